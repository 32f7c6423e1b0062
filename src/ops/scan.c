#include "report/scan.h"
#include "input/source.h"
#include "kernel/choose.h"
#include "kernel/names.h"
#include "kernel/read.h"
#include "ops/goals.h"
#include "ops/scan_layout.h"
#include "report/findings.h"
#include "scan/baseline.h"
#include "scan/findings.h"
#include "scan/order.h"
#include "target/releases.h"

#include <string.h>

/* GitHub shows 10 warnings and 10 errors of a step, and 50 annotations of a job. */
enum { MOST_ANNOTATED_ERRORS = 40, MOST_ANNOTATED_OTHERS = 9 };

/* The request, once its options are understood. */
typedef struct {
    const sp_request *request;
    sp_result *result;
    sp_scan_options options;
    sp_fleet fleet;
    unsigned fail_on;
    int order; /* an sp_scan_order, or -1 */
} scan_run;

/* -1 after an error. `also` is one more word that the flag takes, or NULL. */
static int find_word(sp_findings *findings, const char *flag, const char *word,
                     const char *const *words, int count, const char *also)
{
    sp_text known = {.arena = findings->arena};
    sp_guess guess = {.wrong = word};
    for (int i = 0; i < count; i++) {
        if (!sp_compare_any_case(word, words[i]))
            return i;
        sp_list_add(&known, "%s", words[i]);
        sp_guess_offer(&guess, words[i]);
    }
    sp_report(findings, SP_ERROR, SP_NOWHERE, "%s takes %s%s%s, not '%s'%s", flag, known.data,
              also ? " or " : "", also ? also : "", word, sp_guess_hint(findings->arena, &guess));
    return -1;
}

static void read_fail_on(scan_run *run)
{
    sp_strings words = run->request->fail_on;
    sp_findings *findings = &run->result->findings;
    run->fail_on = words.count ? 0 : 1U << SP_WORSE_OCCUPANCY | 1U << SP_WORSE_STACK;
    if (words.count && !run->request->baseline)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "--fail-on judges changes, so it needs --baseline");
    if (words.count == 1 && !sp_compare_any_case(words.items[0], "none"))
        return;
    for (int i = 0; i < words.count; i++) {
        int what = find_word(findings, "--fail-on", words.items[i], sp_worsening_names,
                             SP_WORSE_COUNT, "just none");
        run->fail_on |= what < 0 ? 0 : 1U << what;
    }
}

static void read_fleet(scan_run *run)
{
    const sp_request *request = run->request;
    sp_findings *findings = &run->result->findings;
    if (request->driver && !(run->fleet.driver = sp_parse_driver(request->driver)))
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "--driver takes a driver's version, such as 535 or 535.104.05, or the CUDA "
                  "version that nvidia-smi shows, such as 12.2; not '%s'",
                  request->driver);
    for (int i = 0; i < request->require.count; i++) {
        int what = find_word(findings, "--require", request->require.items[i], sp_requirement_names,
                             SP_REQUIRE_COUNT, NULL);
        run->fleet.required |= what < 0 ? 0 : 1U << what;
    }
    if (request->emit_layout && (request->driver || request->require.count || request->summary))
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "--emit-layout judges nothing, so it goes with no --driver, --require or --summary");
}

static sp_status read_options(scan_run *run)
{
    const sp_request *request = run->request;
    sp_result *result = run->result;
    read_fail_on(run);
    read_fleet(run);
    run->order = request->sort ? find_word(&result->findings, "--sort", request->sort,
                                           sp_scan_order_names, SP_ORDER_COUNT, NULL)
                               : -1;
    if (request->emit_layout && (request->baseline || request->format > SP_AS_JSON))
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "--emit-layout writes a layout file, so it goes with no --baseline and no other "
                  "format");
    run->options = (sp_scan_options){.threads = request->threads,
                                     .dynamic_bytes = request->dynamic_bytes,
                                     .block_dims = request->block_dims};
    const sp_source *launches =
        request->launches_file
            ? sp_load_input(request, result, request->launches_file, SP_MAX_FILE_MIB)
            : NULL;
    if (launches)
        sp_read_launches(result->arena, &result->findings, launches, &run->options.rules);

    sp_goals goals;
    sp_status status = sp_named_goals(request, result, NULL, &goals);
    sp_target *targets = SP_NEW(result->arena, sp_target, goals.count);
    for (int i = 0; i < goals.count; i++)
        targets[i] = goals.items[i].target;
    run->options.targets = targets;
    run->options.target_count = goals.count;
    return sp_worse(status, result->findings.errors ? SP_STATUS_BAD_INPUT : SP_STATUS_OK);
}

static void note_file(void *data, const char *path)
{
    sp_note_input(((scan_run *)data)->result, path);
}

static void show_progress(void *data, int64_t kernels, int64_t bytes)
{
    sp_show_progress(&((scan_run *)data)->request->host, "scanning: %s kernels in %s MiB",
                     sp_commas(kernels).text, sp_commas(bytes >> 20).text);
}

static sp_read_options reading(scan_run *run, sp_read_remarks *remarks)
{
    const sp_request *request = run->request;
    return (sp_read_options){.targets = run->options.targets,
                             .target_count = run->options.target_count,
                             .kernel = request->kernel,
                             .jobs = request->jobs < 0 ? 0 : (int)request->jobs,
                             .supplied = request->texts,
                             .supplied_count = request->text_count,
                             .remarks = remarks,
                             .on_file = note_file,
                             .on_progress = request->host.progress ? show_progress : NULL,
                             .data = run};
}

static sp_kernel_list read_kernels(scan_run *run, sp_strings paths, const sp_read_options *options)
{
    sp_kernel_list kernels = {0};
    sp_read_all_kernels(run->result->arena, &run->result->findings, paths, options, &kernels);
    sp_end_progress(&run->request->host);
    for (int i = 0; i < kernels.count; i++)
        if (kernels.items[i].flaw)
            sp_report(&run->result->findings, SP_ERROR, kernels.items[i].loc, "%s",
                      kernels.items[i].flaw);
    return kernels;
}

static const char *inputs_phrase(sp_arena *arena, sp_strings paths)
{
    return paths.count == 1 ? sp_format(arena, "'%s'", paths.items[0]) : "the input";
}

/* The targets may have ruled out the only image that has the kernel, and a message about a name
 * that is not there should say what is. So then it looks again, at all there is. */
static sp_kernel_list read_inputs(scan_run *run, sp_read_remarks *remarks)
{
    const sp_request *request = run->request;
    sp_result *result = run->result;
    sp_read_options options = reading(run, remarks);
    bool can_read_again = true;
    for (int i = 0; i < request->files.count; i++)
        can_read_again &= !sp_is_stream(request->files.items[i]);
    sp_kernel_list kernels = {0};
    if (!request->kernel || can_read_again)
        kernels = read_kernels(run, request->files, &options);
    if (!kernels.count && request->kernel) {
        options.kernel = NULL;
        options.target_count = 0;
        sp_kernel_list all = read_kernels(run, request->files, &options);
        for (int i = 0; i < all.count; i++) {
            if (sp_match_kernel(&all.items[i], request->kernel))
                *SP_PUSH(result->arena, kernels.items, kernels.count) = all.items[i];
            else
                *SP_PUSH(result->arena, remarks->ruled_out, remarks->ruled_out_count) =
                    (sp_kernel_names){all.items[i].mangled, all.items[i].name};
        }
        if (all.count && !kernels.count)
            sp_choose_kernel(result->arena, &result->findings, all, request->kernel,
                             inputs_phrase(result->arena, request->files));
    }
    if (!kernels.count && !result->findings.errors)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "%s has no CUDA kernel",
                  inputs_phrase(result->arena, request->files));
    return kernels;
}

/* NULL if any of it cannot be read: all that is missing would pass for new, and so for no worse. */
static const sp_changes *compare_with_baseline(scan_run *run, const sp_compared_side *now)
{
    sp_result *result = run->result;
    const char *path = run->request->baseline;
    sp_read_remarks remarks = {0};
    sp_read_options options = reading(run, &remarks);
    options.takes_saved_scans = true;
    int64_t errors = result->findings.errors;
    sp_kernel_list kernels = read_kernels(run, (sp_strings){&path, 1}, &options);
    if (!kernels.count && !options.kernel && result->findings.errors == errors)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "the baseline '%s' has no CUDA kernel",
                  path);
    if (result->findings.errors > errors)
        return NULL;
    /* What a saved library held may be the code of kernels that --kernel now leaves out. */
    if (remarks.ruled_out_count)
        remarks.nameless_count = 0;
    remarks.ruled_out_count = 0;
    sp_scan_options of_baseline = run->options;
    of_baseline.lists_all = true;
    of_baseline.remarks = &remarks;
    sp_compared_side before = {kernels, sp_scan_kernels(result->arena, kernels, &of_baseline),
                               &remarks};
    return sp_compare_with_baseline(result->arena, &before, now, options.kernel, run->fail_on);
}

static void list_findings(const scan_run *run, sp_scan_outcome *outcome)
{
    const sp_findings *of_inputs = &run->result->findings;
    for (int i = 0; i < of_inputs->count; i++)
        sp_add_finding(&outcome->findings, of_inputs->items[i]);
    sp_output_format format = run->request->format;
    if (format != SP_AS_TEXT && format != SP_AS_MARKDOWN)
        sp_add_general_findings(&outcome->findings, outcome);
    if (format == SP_AS_JSON || format == SP_AS_GITHUB || format == SP_AS_SARIF)
        sp_add_kernel_findings(&outcome->findings, outcome, run->request->all);
    sp_locate_findings(&outcome->findings, NULL);
}

/* The first errors and the first warnings, and a note that counts the rest. */
static sp_findings first_findings(const sp_findings *all)
{
    sp_findings first = {.arena = all->arena};
    for (int i = 0; i < all->count; i++)
        if (all->items[i].severity == SP_ERROR ? first.errors < MOST_ANNOTATED_ERRORS
                                               : first.count - first.errors < MOST_ANNOTATED_OTHERS)
            sp_add_finding(&first, all->items[i]);
    if (first.count < all->count)
        sp_add_finding(
            &first, (sp_finding){.code = all->items[all->count - 1].code,
                                 .severity = SP_NOTE,
                                 .message = sp_format(all->arena, "and %s more; see --all",
                                                      sp_commas(all->count - first.count).text)});
    return first;
}

static void write_report(const scan_run *run, const sp_scan_outcome *outcome, sp_status status)
{
    const sp_request *request = run->request;
    sp_text *out = &run->result->out;
    sp_json_writer json = {.out = out};
    switch (request->format) {
    case SP_AS_JSON:
        sp_write_scan_json(out, outcome);
        break;
    case SP_AS_CSV:
        sp_write_scan_csv(out, outcome);
        sp_write_finding_lines(&run->result->messages, &outcome->findings);
        break;
    case SP_AS_MARKDOWN:
        sp_write_scan_markdown(out, outcome, request->all);
        break;
    case SP_AS_SARIF: {
        sp_sarif_log log = sp_sarif_begin(&json);
        sp_sarif_add(&log, &outcome->findings);
        sp_sarif_end(&log, (int)status);
        break;
    }
    case SP_AS_GITHUB: {
        sp_findings shown = request->all ? outcome->findings : first_findings(&outcome->findings);
        sp_write_annotations(out, &shown);
        /* GitHub's runner shows them in its log, and would obey commands in a quoted line. */
        if (!request->output)
            run->result->findings = (sp_findings){.arena = run->result->arena};
        break;
    }
    default:
        if (outcome->scan->kernel_count)
            sp_write_scan_text(out, &request->style, outcome,
                               request->all      ? SP_LIST_ALL
                               : request->kernel ? SP_LIST_NAMED
                               : request->sort   ? SP_LIST_FIRST
                                                 : SP_LIST_IF_FEW);
    }
}

sp_status sp_op_scan(const sp_request *request, sp_result *result)
{
    sp_arena *arena = result->arena;
    scan_run run = {.request = request, .result = result};
    sp_status status = read_options(&run);
    if (status != SP_STATUS_OK)
        return status;
    sp_read_remarks remarks = {0};
    sp_kernel_list kernels = read_inputs(&run, &remarks);
    if (request->emit_layout)
        return result->findings.errors
                   ? SP_STATUS_BAD_INPUT
                   : sp_emit_layout(request, result, kernels, inputs_phrase(arena, request->files),
                                    &run.options);

    run.options.remarks = &remarks;
    sp_scan *scan = sp_scan_kernels(arena, kernels, &run.options);
    if (run.order >= 0)
        sp_sort_builds(scan->builds, scan->build_count, (sp_scan_order)run.order);
    sp_compared_side now = {kernels, scan, &remarks};
    sp_scan_outcome outcome = {
        .subject = request->files.count == 1 ? request->files.items[0]
                                             : sp_counted(arena, request->files.count, "input"),
        .kernel = request->kernel,
        .scan = scan,
        .changes = request->baseline && kernels.count ? compare_with_baseline(&run, &now) : NULL,
        .is_summary = request->summary,
        .findings.arena = arena};
    outcome.input_errors = result->findings.errors;
    sp_judge_scan(arena, &outcome, run.fleet);
    status = outcome.input_errors ? SP_STATUS_BAD_INPUT : sp_status_of(outcome.outcome);
    list_findings(&run, &outcome);
    write_report(&run, &outcome, status);
    return status;
}
