/* Each file gets a result of its own, so that a bad one hides nothing of the others and memory does
 * not grow with their number. */
#include "base/path.h"
#include "input/walk.h"
#include "kernel/choose.h"
#include "layout/describe.h"
#include "ops/check_header.h"
#include "ops/check_simulate.h"
#include "ops/goals.h"
#include "plan/planner.h"
#include "report/findings.h"
#include "report/phrases.h"
#include "report/plan.h"

#include <string.h>

/* What is loaded once for all files. */
typedef struct {
    const sp_request *request;
    sp_compiled compiled;
    sp_goals named;                 /* by -t */
    sp_simulated_layout *simulated; /* for each file; NULL without --simulate */
} checker;

static sp_status goals_for(const checker *c, sp_result *own, const sp_layout *layout,
                           sp_goals *goals)
{
    sp_status status = SP_STATUS_OK;
    *goals =
        (sp_goals){.items = SP_NEW(own->arena, sp_goal, c->named.count), .count = c->named.count};
    for (int i = 0; i < c->named.count; i++)
        status =
            sp_worse(status, sp_goal_for(own, layout, &c->named.items[i].target, &goals->items[i]));
    if (!c->named.count)
        status = sp_named_goals(c->request, own, layout, goals);
    sp_kernel_list builds;
    if (!sp_choose_builds(c->request, own, c->compiled, layout, &builds))
        return SP_STATUS_BAD_INPUT;
    return status == SP_STATUS_OK ? sp_attach_builds(own, layout, builds, goals) : status;
}

static sp_status plan_layout(const checker *c, sp_result *own, const sp_layout *layout,
                             const sp_plans **plans)
{
    sp_goals goals;
    sp_status status = goals_for(c, own, layout, &goals);
    bool has_other_checks =
        c->request->header || layout->header.path || (c->simulated && layout->kernel_source.path);
    if (status != SP_STATUS_OK || (!goals.count && has_other_checks))
        return status;
    if (!goals.count) {
        sp_report(&own->findings, SP_ERROR, layout->loc,
                  "no target to check against; add \"targets\" to the file, or pass -t");
        return SP_STATUS_BAD_INPUT;
    }
    sp_ask_for_clusters(c->request, own, layout, goals);
    sp_plan_options options = sp_plan_options_of(c->request);
    options.all_instances = true;
    *plans = sp_plan_all(own->arena, &own->findings, layout, goals, &options);
    return *plans ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
}

static void add_of_plan(sp_findings *findings, sp_names *seen, const sp_plan *plan,
                        sp_finding finding)
{
    const sp_instance *instance = plan->resolved->layout->instance;
    if (instance)
        finding.message =
            sp_format(findings->arena, "instance %d %s: %s", instance->index,
                      sp_describe_arguments(findings->arena, plan->resolved), finding.message);
    sp_add_for_target(findings, seen, finding, plan->target.name);
}

static void add_plan_findings(sp_findings *findings, const sp_plans *plans)
{
    sp_names seen = {.arena = findings->arena};
    for (const sp_plan *plan = plans->plans; plan < plans->plans + plans->count; plan++) {
        for (int i = 0; i < plan->problem_count; i++)
            add_of_plan(findings, &seen, plan, plan->problems[i]);
        for (int i = 0; i < plan->remark_count; i++) {
            if (plan->remarks[i].severity != SP_NOTE) /* `check` is quiet when all is well */
                add_of_plan(findings, &seen, plan, plan->remarks[i]);
        }
        const char *local = sp_local_memory_phrase(findings->arena, plan->compiled);
        if (!local)
            continue;
        sp_finding warning = {
            .code = SP_LOCAL_MEMORY,
            .severity = SP_WARNING,
            .loc = plans->layout->loc,
            .message = sp_format(findings->arena, "the kernel uses local memory: %s", local)};
        add_of_plan(findings, &seen, plan, warning);
    }
}

static void add_all(sp_findings *findings, const sp_findings *more)
{
    for (int i = 0; i < more->count; i++)
        sp_add_finding(findings, more->items[i]);
}

/* That of --header, or else the layout's own, if there is one. */
static sp_status check_header(const checker *c, sp_result *own, const sp_layout *layout,
                              const sp_plans *plans, sp_findings *problems)
{
    sp_request request = *c->request;
    request.header = request.header ? request.header : layout->header.path;
    if (!request.header)
        return SP_STATUS_OK;
    if (c->request->header || sp_is_supplied(&request, request.header) ||
        sp_is_regular_file(request.header))
        return sp_check_header(&request, own, layout, plans, problems);
    sp_add_finding(problems,
                   (sp_finding){.code = SP_STALE_HEADER,
                                .loc = layout->header.loc,
                                .message = sp_format(
                                    own->arena, "%s does not exist; write it with smemplan header",
                                    request.header)});
    return SP_STATUS_NO;
}

static void add_not_simulated(sp_checked_file *file, const sp_layout *layout, const char *why)
{
    sp_finding warning = sp_not_judged(file->findings.arena, layout->loc, "not simulated: %s", why);
    warning.severity = SP_WARNING;
    sp_add_finding(&file->findings, warning);
}

/* A build against a header that is wrong may well fail, and that is no news. */
static sp_status add_simulated(sp_result *own, const sp_layout *layout, bool header_is_wrong,
                               const sp_simulated_layout *simulated, sp_checked_file *file)
{
    if (!layout->kernel_source.path) {
        add_not_simulated(file, layout, "the layout has no \"source\"");
        return SP_STATUS_OK;
    }
    if (simulated->status != SP_STATUS_OK && header_is_wrong) {
        add_not_simulated(file, layout, "write its header first");
        return SP_STATUS_OK;
    }
    add_all(&file->findings, &simulated->findings);
    sp_text_put(&own->messages, sp_text_string(&simulated->messages));
    file->simulated_runs = simulated->status == SP_STATUS_OK ? simulated->runs : 0;
    return simulated->status;
}

static sp_status check_file(const checker *c, sp_result *own, const sp_found_file *input,
                            const sp_simulated_layout *simulated, sp_checked_file *file)
{
    if (input->error)
        sp_report(&own->findings, SP_ERROR, SP_NOWHERE, "%s", input->error);
    const sp_layout *layout = input->error ? NULL : sp_load_layout(c->request, own, input->path);
    sp_status status = layout ? plan_layout(c, own, layout, &file->plans) : SP_STATUS_BAD_INPUT;
    sp_findings of_header = {.arena = own->arena};
    bool is_valid = status == SP_STATUS_OK;
    sp_status of_its_header =
        layout ? check_header(c, own, layout, file->plans, &of_header) : status;
    status = sp_worse(status, of_its_header);
    add_all(&file->findings, &own->findings);
    for (const sp_plans *plans = file->plans; plans; plans = plans->next)
        add_plan_findings(&file->findings, plans);
    add_all(&file->findings, &of_header);
    if (layout && is_valid && simulated)
        status = sp_worse(
            status, add_simulated(own, layout, of_its_header != SP_STATUS_OK, simulated, file));
    sp_locate_findings(&file->findings, file->path);
    file->outcome =
        sp_both(status == SP_STATUS_OK ? SP_HOLDS : SP_FAILS,
                sp_outcome_of(file->findings.items, file->findings.count, c->request->strict));
    return sp_worse(status, sp_status_of(file->outcome));
}

/* A message with no place would not say which of many files it is about. */
static void mention_file(sp_findings *findings, const char *path)
{
    for (int i = 0; i < findings->count; i++) {
        sp_finding *finding = &findings->items[i];
        if (!strstr(finding->message, path) &&
            (!finding->loc.source || strcmp(finding->loc.source->name, path) != 0))
            finding->message =
                sp_format(findings->arena, "%s (checking '%s')", finding->message, path);
    }
}

static void write_file(sp_json_writer *json, sp_sarif_log *log, sp_output_format format,
                       const sp_checked_file *file)
{
    if (format == SP_AS_JSON)
        sp_check_json_add(json, file);
    else if (format == SP_AS_SARIF)
        sp_sarif_add(log, &file->findings);
    else if (format == SP_AS_GITHUB)
        sp_write_annotations(json->out, &file->findings);
    else
        sp_write_finding_lines(json->out, &file->findings);
}

static sp_status check_all(const checker *c, sp_result *result, sp_found_files inputs)
{
    sp_output_format format = c->request->format;
    sp_json_writer json = {.out = &result->out};
    sp_sarif_log log = {0};
    if (format == SP_AS_JSON)
        sp_check_json_begin(&json);
    else if (format == SP_AS_SARIF)
        log = sp_sarif_begin(&json);
    sp_status status = SP_STATUS_OK;
    sp_outcome outcome = SP_HOLDS;
    sp_code_set codes = 0;
    sp_arena *scratch = sp_arena_child(result->arena);
    for (int i = 0; i < inputs.count; i++) {
        sp_result own = sp_new_result(scratch);
        sp_checked_file file = {.path = inputs.items[i].path, .findings.arena = scratch};
        status = sp_worse(status, check_file(c, &own, &inputs.items[i],
                                             c->simulated ? &c->simulated[i] : NULL, &file));
        outcome = sp_both(outcome, file.outcome);
        write_file(&json, &log, format, &file);
        codes |= sp_codes_of(&file.findings);
        if (inputs.count > 1)
            mention_file(&own.findings, file.path);
        /* GitHub's runner shows annotations in its log, and would obey commands in a quoted line.
         */
        if (format != SP_AS_GITHUB || c->request->output)
            sp_take_messages(result, &own.findings);
        sp_text_put(&result->messages, sp_text_string(&own.messages));
        for (int j = 0; j < own.inputs.count; j++)
            sp_note_input(result, own.inputs.items[j]);
        sp_arena_reset(scratch);
    }
    if (format == SP_AS_JSON)
        sp_check_json_end(&json, outcome);
    else if (format == SP_AS_SARIF)
        sp_sarif_end(&log, (int)status);
    const char *explain = format == SP_AS_TEXT ? sp_explain_command(result->arena, codes) : NULL;
    if (explain)
        sp_text_printf(&result->out, "smemplan: note: for how to fix this, run: %s\n", explain);
    return status;
}

/* What is wrong for every file is reported once: a --kernel that is not there, or a target that the
 * only kernel has no build for. */
static bool has_the_builds(const checker *c, sp_result *result)
{
    sp_result trial = sp_new_result(result->arena);
    sp_kernel_list builds;
    bool serves_all = c->request->kernel || !c->compiled.kernels.count;
    if (!sp_choose_builds(c->request, serves_all ? result : &trial, c->compiled, NULL, &builds))
        return !serves_all;
    for (int i = 0; builds.count && i < c->named.count; i++)
        if (!sp_choose_build(result->arena, &result->findings, builds, &c->named.items[i].target))
            return false;
    return true;
}

sp_status sp_op_check(const sp_request *request, sp_result *result)
{
    checker c = {.request = request};
    if (!sp_check_simulate_options(request, &result->findings) ||
        !sp_load_compiled(request, result, &c.compiled))
        return SP_STATUS_BAD_INPUT;
    sp_status status = sp_named_goals(request, result, NULL, &c.named);
    if (status == SP_STATUS_OK && !has_the_builds(&c, result))
        status = SP_STATUS_BAD_INPUT;
    if (status != SP_STATUS_OK)
        return status;
    sp_found_files inputs = sp_find_layouts(result->arena, request->files);
    if (request->header && inputs.count > 1) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "--header goes with the one layout that made it, not with %d", inputs.count);
        return SP_STATUS_BAD_INPUT;
    }
    if (request->simulate)
        c.simulated = sp_simulate_layouts(request, result, inputs);
    return check_all(&c, result, inputs);
}
