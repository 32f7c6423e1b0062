/* From the flags and the files of `simulate` to the kernels that are to run. */
#include "ops/simulation.h"

#include "base/path.h"
#include "input/argument_place.h"
#include "kernel/names.h"
#include "lifetimes/zones.h"
#include "ops/header.h"
#include "ops/numbers.h"
#include "ops/subject.h"
#include "simulate/drift.h"

#include <inttypes.h>
#include <string.h>

enum { BUDGET_UNIT = 1000000 };

/* "2=96", or "0+16=96" for a member of a struct. */
static bool read_argument(sp_result *result, const char *text, sp_given_argument *argument)
{
    const char *at =
        sp_read_argument_place(text + strspn(text, " "), &argument->index, &argument->offset);
    int64_t number;
    at = at ? at + strspn(at, " ") : "";
    if (*at != '=' || !at[1])
        return sp_error(
            &result->findings, SP_NOWHERE,
            "--arg takes the argument's place, from 0, and its value, as in --arg 2=96; "
            "not '%s'",
            text);
    argument->value = at + 1 + strspn(at + 1, " ");
    if (!strcmp(argument->value, "true") || !strcmp(argument->value, "false"))
        argument->value = *argument->value == 't' ? "1" : "0";
    else if (sp_flag_number(result->arena, argument->value, &number))
        argument->value = sp_format(result->arena, "%" PRId64, number);
    return true;
}

static bool read_launch_flags(sp_simulation *s)
{
    const sp_request *request = s->request;
    sp_given_argument *arguments =
        SP_NEW(s->result->arena, sp_given_argument, request->arguments.count);
    sp_sim_request *launch = &s->job.launch;
    *launch = (sp_sim_request){.dynamic_bytes = request->dynamic_bytes,
                               .arguments = arguments,
                               .argument_count = request->arguments.count,
                               .blocks = request->block_count > 0 ? request->block_count : 0,
                               .budget = request->budget > 0 ? request->budget * BUDGET_UNIT : 0};
    memcpy(launch->block, request->block_dims, sizeof launch->block);
    memcpy(launch->grid, request->grid_dims, sizeof launch->grid);
    memcpy(launch->cluster, request->cluster_dims, sizeof launch->cluster);
    s->job.draws_layout = request->emit_layout;
    s->job.keeps_events = request->save || request->emit_layout;
    for (int i = 0; i < request->arguments.count; i++)
        if (!read_argument(s->result, request->arguments.items[i], &arguments[i]))
            return false;
    return true;
}

static sp_status choose_target(sp_simulation *s)
{
    if (s->request->targets.count > 1) {
        sp_report(&s->result->findings, SP_ERROR, SP_NOWHERE,
                  "simulate takes one target, and -t names %d; run it once for each",
                  s->request->targets.count);
        return SP_STATUS_BAD_INPUT;
    }
    sp_goals goals;
    sp_status status = sp_named_goals(s->request, s->result, s->subject.layout, &goals);
    s->job.target = goals.count ? &goals.items->target : NULL;
    return status;
}

sp_status sp_complete_subject(sp_simulation *s)
{
    if (!s->subject.layout || s->subject.count)
        return SP_STATUS_OK;
    sp_status status = sp_plan_subject(s->request, s->result, &s->subject);
    for (int i = 0; status == SP_STATUS_OK && i < s->subject.count; i++)
        if (!sp_real_placement(s->request, s->result, &s->subject, i))
            return SP_STATUS_BAD_INPUT;
    return status;
}

static bool is_source(const char *path)
{
    static const char *const endings[] = {".cu", ".cuh", ".CU"};
    for (int i = 0; i < SP_COUNT(endings); i++)
        if (sp_has_ending(path, endings[i]))
            return true;
    return false;
}

/* A finding with no access and no buffer is about the launch itself. */
static void point_at_launch(const sp_simulation *s, const sp_traced_launch *launch)
{
    const char *name = sp_unqualified(launch->name);
    const sp_source_launch *found = sp_launch_in_source(
        &s->outline, sp_substring(s->result->arena, name, sp_word_length(name)));
    for (sp_trace_finding *item = launch->findings;
         found && item < launch->findings + launch->finding_count; item++) {
        if (!item->access_count && !item->buffers.count) {
            item->finding.file = found->file;
            item->finding.line = found->line;
        }
    }
}

static sp_status add_source(sp_simulation *s, const char *path, sp_ptx_kernels *kernels)
{
    sp_source_build source;
    sp_status status = sp_prepare_source(s, path, &source);
    if (status != SP_STATUS_OK)
        return status;
    if (source.is_program) {
        status = sp_complete_subject(s);
        if (status == SP_STATUS_OK)
            status = sp_simulate_main(s, &source);
        for (int i = 0; i < s->trace.launch_count; i++)
            point_at_launch(s, &s->trace.launches[i]);
        return status;
    }
    const sp_source *ptx = sp_source_to_ptx(s, &source);
    s->job.target = s->job.target ? s->job.target : source.target;
    return ptx && sp_add_kernels_of_text(kernels, ptx, false) ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
}

/* A source that is a program is run at once, and leaves its launches in place of kernels. */
static sp_status find_kernels(sp_simulation *s, sp_ptx_kernels *kernels)
{
    const sp_request *request = s->request;
    sp_result *result = s->result;
    sp_strings built = {0};
    sp_text from = {.arena = result->arena};
    for (int i = 0; i < request->files.count; i++) {
        const char *path = request->files.items[i];
        sp_list_add(&from, "'%s'", path);
        sp_status status = is_source(path) ? add_source(s, path, kernels) : SP_STATUS_OK;
        if (status != SP_STATUS_OK || s->trace.launch_count)
            return status;
        if (!is_source(path))
            *SP_PUSH(result->arena, built.items, built.count) = path;
    }
    if (built.count == request->files.count &&
        (request->nvcc_flags.count || request->build_folder)) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "%s is for compiling a .cu file, and none is given",
                  request->build_folder ? "-p" : "--nvcc-flags");
        return SP_STATUS_BAD_INPUT;
    }
    sp_read_options options = {.targets = s->job.target,
                               .target_count = s->job.target != NULL,
                               .jobs = request->jobs > 0 ? (int)request->jobs : 0,
                               .supplied = request->texts,
                               .supplied_count = request->text_count};
    bool found = sp_add_kernels_of_files(kernels, built, options) &&
                 sp_finish_kernels(kernels, sp_text_string(&from));
    for (int i = 0; i < kernels->read.count; i++)
        sp_note_input(result, kernels->read.items[i]);
    return found ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
}

static const char *joined(sp_arena *arena, sp_strings words)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < words.count; i++)
        sp_text_printf(&text, "%s%s", i ? " " : "", words.items[i]);
    return sp_text_string(&text);
}

/* It goes with the first launch that is the layout's, unless the build has several headers of the
 * layout, each with its own params. */
static void add_drift(sp_simulation *s)
{
    sp_traced_launch *launch = s->trace.launches, *end = launch + s->trace.launch_count;
    while (launch < end && !launch->has_header)
        launch++;
    if (launch == end || s->subject.prefixes.count > 1)
        return;
    sp_trace_findings found = {0};
    sp_find_drift(s->result->arena, &s->outline, s->subject.plans[0]->resolved, &found);
    sp_put_findings_first(s->result->arena, launch, found);
}

static bool ran_instance(const sp_simulation *s, int index)
{
    const sp_subject *subject = &s->subject;
    for (int i = 0; i < s->trace.launch_count; i++) {
        const sp_traced_arena *traced = s->trace.launches[i].arena;
        for (int k = 0; traced && k < subject->count; k++)
            if (traced->real == subject->shipped[k] &&
                sp_mark_of(subject->aparts[k]).offsets ==
                    sp_mark_of(subject->aparts[index]).offsets)
                return true;
    }
    return false;
}

/* A layout's own source must have a kernel for each of its instances. */
static void note_missing_instances(sp_simulation *s)
{
    sp_arena *arena = s->result->arena;
    for (int i = 0; i < s->subject.count; i++) {
        const sp_plan *plan = s->subject.plans[i];
        if (plan->resolved->layout->instance && !ran_instance(s, i))
            *SP_PUSH(arena, s->trace.unseen.items, s->trace.unseen.count) =
                sp_format(arena, "%sno kernel of '%s' was judged as this one; instantiate it there",
                          sp_instance_label(arena, plan), s->trace.program);
    }
}

sp_status sp_run_simulation(const sp_request *request, sp_result *result, sp_simulation *s)
{
    *s = (sp_simulation){.request = request, .result = result, .kernel = request->kernel};
    const sp_layout *layout = s->subject.layout = request->loaded_layout;
    if (layout && !s->kernel)
        s->kernel = layout->kernel;
    s->trace = (sp_trace_result){.program = joined(result->arena, request->files),
                                 .layout = s->subject.layout,
                                 .is_simulation = true};
    sp_status status = read_launch_flags(s) ? choose_target(s) : SP_STATUS_BAD_INPUT;
    sp_ptx_kernels kernels = {
        .arena = result->arena, .findings = &result->findings, .wanted = s->kernel};
    if (status == SP_STATUS_OK && !request->runs_program)
        status = find_kernels(s, &kernels);
    if (status == SP_STATUS_OK)
        status = sp_complete_subject(s);
    if (status == SP_STATUS_OK && !s->trace.launch_count)
        status = request->runs_program ? sp_simulate_command(s) : sp_simulate_kernels(s, &kernels);
    if (status == SP_STATUS_OK)
        add_drift(s);
    if (status == SP_STATUS_OK && request->is_layouts_run && !request->kernel)
        note_missing_instances(s);
    return status;
}
