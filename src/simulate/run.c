#include "simulate/run.h"

#include "base/arith.h"
#include "judge/judge.h"
#include "lifetimes/lifetimes.h"
#include "lifetimes/match.h"
#include "ptx/debug_types.h"
#include "recording/stream.h"
#include "sim/program/window.h"
#include "simulate/arrays.h"
#include "simulate/causes.h"
#include "simulate/further_runs.h"
#include "simulate/map_code.h"
#include "simulate/refusals.h"
#include "simulate/sites.h"

#include <stdlib.h>
#include <string.h>

/* Enough to reach the start of a kernel's work, where it declares its arena. */
enum { PROBE_BUDGET = 100000 };

typedef struct {
    sp_arena *arena;
    const sp_launch_job *job;
    const sp_subject *subject; /* may be NULL */
    int instance;              /* in the subject */
    bool uses_header;
    sp_settled_launch real;   /* the launch of the build that ships */
    int64_t static_bytes;     /* of that build */
    sp_trace_findings before; /* what is known without running */
    const sp_judge *judge;    /* while it runs */
} runner;

static bool has_runtime_params(const sp_subject *subject)
{
    return subject && subject->layout->runtime_count > 0;
}

static bool has_dynamic_arena(const runner *r)
{
    return r->subject && r->uses_header && !r->subject->layout->static_storage;
}

/* What the red zones and the unshared buffers add. */
static int64_t traced_surplus(const sp_subject *subject, int instance)
{
    return subject->aparts[instance]->bytes - subject->plans[instance]->launch_bytes;
}

static int64_t real_bytes_of(const sp_subject *subject, int instance, int64_t bytes)
{
    const sp_apart *apart = subject->aparts[instance];
    bool is_traced = bytes >= apart->bytes - apart->red_zone && bytes > apart->real->bytes;
    return is_traced ? sp_max(0, bytes - traced_surplus(subject, instance)) : bytes;
}

int64_t sp_real_dynamic_bytes(const sp_subject *subject, int64_t bytes)
{
    if (!subject || !subject->count || subject->layout->static_storage)
        return bytes;
    int nearest = 0;
    for (int i = 1; i < subject->count; i++)
        if (llabs(subject->aparts[i]->bytes - bytes) <
            llabs(subject->aparts[nearest]->bytes - bytes))
            nearest = i;
    return real_bytes_of(subject, nearest, bytes);
}

static void settle(runner *r, int instance)
{
    const sp_plan *plan = r->subject ? r->subject->plans[instance] : NULL;
    r->instance = instance;
    r->real = sp_settle_launch(r->arena, r->job, plan);
    r->static_bytes = sp_sim_static_bytes(r->arena, r->job->kernel.module, r->job->kernel.function);
    if (has_dynamic_arena(r) && r->job->is_from_program)
        r->real.launch.dynamic_bytes =
            real_bytes_of(r->subject, instance, r->real.launch.dynamic_bytes);
    else if (plan && r->uses_header && !has_dynamic_arena(r))
        r->static_bytes = sp_max(0, r->static_bytes - r->subject->aparts[instance]->bytes) +
                          plan->placement->bytes;
}

/* The traced build is given as much more or less than its header says as the real one is. */
static sp_sim_request traced_launch(const runner *r)
{
    sp_sim_request launch = r->real.launch;
    if (has_dynamic_arena(r) && r->job->is_from_program && has_runtime_params(r->subject)) {
        launch.dynamic_bytes = r->job->launch.dynamic_bytes;
    } else if (has_dynamic_arena(r)) {
        const sp_apart *apart = r->subject->aparts[r->instance];
        int64_t more = launch.dynamic_bytes - r->subject->plans[r->instance]->launch_bytes;
        launch.dynamic_bytes = apart->bytes + sp_max(more, -apart->red_zone);
    }
    if (r->subject && r->uses_header) {
        sp_name_buffers(r->arena, r->subject, r->subject->aparts[r->instance], &launch);
        launch.tags_columns = r->subject->aparts[r->instance]->tags_columns;
    }
    int64_t fixed = sp_sim_static_bytes(r->arena, launch.module, launch.kernel);
    launch.most_bytes = sp_max(launch.most_bytes, fixed + launch.dynamic_bytes);
    return launch;
}

static bool can_be_simulated(const sp_sim_request *launch)
{
    for (int d = 0; d < 3; d++)
        if (launch->grid[d] % launch->cluster[d] || launch->grid[d] > sp_grid_limit(d))
            return false;
    return launch->block[0] && sp_volume(launch->block) <= (int64_t)SP_MAX_WARPS * SP_WARP_LANES &&
           sp_volume(launch->cluster) <= SP_MAX_CLUSTER_BLOCKS &&
           launch->most_bytes < SP_MAX_TRACED_WINDOW - SP_MAX_ALIGN;
}

static bool have_one_mark(const sp_subject *subject, int a, int b)
{
    return sp_mark_of(subject->aparts[a]).offsets == sp_mark_of(subject->aparts[b]).offsets;
}

/* -1 if the kernel's name tells none. */
static int named_instance(const runner *r)
{
    int index = r->subject->count - 1;
    while (index >= 0 && r->subject->plans[index] != r->job->named_instance)
        index--;
    return index;
}

/* Runs the kernel's first instructions: its mark, or the sizes of its arrays, tell which of the
 * layout's instances it is. */
static int probe_instance(const runner *r)
{
    sp_sim_request launch = traced_launch(r);
    launch = (sp_sim_request){launch.module,
                              launch.kernel,
                              launch.device,
                              launch.arch,
                              .grid = {1, 1, 1},
                              .block = {SP_WARP_LANES, 1, 1},
                              .cluster = {1, 1, 1},
                              .dynamic_bytes = launch.dynamic_bytes,
                              .most_bytes = launch.most_bytes,
                              .budget = PROBE_BUDGET};
    sp_arena *scratch = sp_arena_child(r->arena);
    sp_judge *judge = sp_judge_new(scratch);
    sp_event_sink sink = sp_judge_sink(judge);
    sp_sim_error error;
    const sp_recorded_launch *ran =
        can_be_simulated(&launch) ? sp_simulate(scratch, &launch, &sink, &error) : NULL;
    int instance = 0;
    if (ran && r->uses_header) {
        sp_match match =
            sp_match_launch(sp_judge_survey(judge), r->subject->aparts, r->subject->count, false);
        instance = match.kind == SP_MATCHED ? match.instance : 0;
    }
    for (int i = r->subject->count - 1; ran && !r->uses_header && i >= 0; i--) {
        sp_trace_findings mismatches = {0};
        sp_arena_of_arrays(scratch, ran, r->subject->shipped[i], &mismatches);
        instance = mismatches.count ? instance : i;
    }
    sp_arena_free(scratch);
    return instance;
}

/* Instances may differ in nothing that a probe sees, such as their block. */
static int find_instance(const runner *r)
{
    int named = named_instance(r);
    if (named >= 0 && has_runtime_params(r->subject))
        return named;
    int probed = probe_instance(r);
    return named >= 0 && have_one_mark(r->subject, named, probed) ? named : probed;
}

static sp_simulation_facts *facts_of(const runner *r)
{
    const sp_settled_launch *real = &r->real;
    sp_simulation_facts *facts = SP_NEW(r->arena, sp_simulation_facts, 1);
    *facts = (sp_simulation_facts){.file = r->job->kernel.ptx->name,
                                   .place = sp_start_of_kernel(&r->job->kernel),
                                   .static_bytes = r->static_bytes,
                                   .dynamic_bytes = sp_max(real->launch.dynamic_bytes, 0),
                                   .has_dynamic_bytes = real->launch.dynamic_bytes >= 0};
    if (real->assumed)
        facts->assumed =
            sp_format(r->arena, "The launch was assumed to have %s; give %s if it has not",
                      real->assumed, real->settled_by);
    return facts;
}

static sp_traced_launch not_run(const runner *r, const char *reason)
{
    const sp_sim_request *asked = &r->real.launch;
    sp_recorded_launch *recorded = SP_NEW(r->arena, sp_recorded_launch, 1);
    *recorded =
        (sp_recorded_launch){.kernel = asked->module->functions[asked->kernel].name,
                             .device = asked->device,
                             .arch = asked->arch,
                             .threads = (int)sp_min(sp_volume(asked->block), INT32_MAX),
                             .cluster_blocks = (int)sp_min(sp_volume(asked->cluster), INT32_MAX),
                             .static_bytes = r->static_bytes,
                             .dynamic_bytes = sp_max(asked->dynamic_bytes, 0),
                             .simulated = SP_NEW(r->arena, sp_simulated, 1)};
    memcpy(recorded->grid, asked->grid, sizeof asked->grid);
    memcpy(recorded->block, asked->block, sizeof asked->block);
    memcpy(recorded->cluster, asked->cluster, sizeof asked->cluster);
    sp_traced_launch launch = {.recorded = recorded,
                               .name = r->job->kernel.name,
                               .has_header = r->subject != NULL,
                               .facts = facts_of(r)};
    if (!r->before.count)
        sp_add_unseen(r->arena, &launch, reason);
    sp_put_findings_first(r->arena, &launch, r->before);
    return launch;
}

static runner new_runner(sp_arena *arena, const sp_launch_job *job)
{
    runner r = {.arena = arena, .job = job, .subject = job->subject};
    r.uses_header = r.subject && sp_uses_header(arena, r.subject, &job->kernel);
    settle(&r, 0);
    return r;
}

sp_traced_launch sp_launch_not_run(sp_arena *arena, const sp_launch_job *job,
                                   sp_trace_findings findings, const char *reason)
{
    runner r = new_runner(arena, job);
    r.before = findings;
    return not_run(&r, reason);
}

/* The kernel works out its buffers' places from its arguments. */
static bool has_made_up_sizes(const runner *r, const sp_simulated *simulated)
{
    for (int i = 0; has_runtime_params(r->subject) && i < simulated->made_up_count; i++)
        if (strcmp(simulated->made_up[i].value, "a pointer") != 0)
            return true;
    return false;
}

/* NULL, with *arena, if the launch can be held to the layout; else why not. */
static const char *find_arena(runner *r, const sp_recorded_launch *ran, const sp_survey *survey,
                              sp_traced_arena *arena)
{
    const sp_subject *subject = r->subject;
    if (has_made_up_sizes(r, ran->simulated))
        return "the lifetimes: the layout has runtime params, and arguments were made up; give "
               "each number with --arg, and the params that follow from them with -D";
    if (!r->uses_header) {
        int before = r->before.count;
        *arena = sp_arena_of_arrays(r->arena, ran, subject->shipped[r->instance], &r->before);
        return r->before.count == before ? NULL : "the lifetimes, since the layout does not match";
    }
    sp_match match = sp_match_launch(survey, subject->aparts, subject->count, true);
    if (match.kind == SP_SEVERAL_INSTANCES && r->instance == named_instance(r))
        match = (sp_match){SP_MATCHED, r->instance, match.base};
    if (match.kind == SP_MATCHED && have_one_mark(subject, match.instance, r->instance))
        match.instance = r->instance;
    if (match.kind == SP_MATCHED && subject->count > 1 && has_runtime_params(subject) &&
        !r->job->is_from_program && named_instance(r) < 0)
        return "the lifetimes: which instance of the layout this kernel is; simulate a program "
               "that "
               "launches it";
    if (match.kind != SP_MATCHED)
        return sp_why_not_matched(match.kind);
    if (match.instance != r->instance)
        return "where its buffers lie: its instance of the layout was known too late; declare the "
               "arena at the start of the kernel";
    *arena = (sp_traced_arena){.apart = subject->aparts[match.instance],
                               .real = subject->shipped[match.instance],
                               .base = match.base};
    return NULL;
}

/* A kernel's mark comes before its accesses, so the events so far tell its sizes. */
static bool has_instances_buffers(void *data)
{
    runner *r = data;
    const sp_survey *survey = sp_judge_survey_so_far(r->judge);
    sp_traced_arena arena;
    return !find_arena(r, survey->launch, survey, &arena);
}

/* Adds what it takes to draw a layout. */
static const sp_simulation_facts *with_code(const runner *r, const sp_recorded_launch *ran,
                                            const sp_simulation_facts *of_run)
{
    sp_simulation_facts *facts = sp_copy(r->arena, of_run, 1, sizeof *of_run);
    const sp_ptx_kernel *kernel = &r->job->kernel;
    const sp_source *debug = r->job->debug_ptx ? r->job->debug_ptx : kernel->ptx;
    const sp_debug_types *known = sp_read_debug_types(r->arena, debug->text);
    sp_window window = sp_lay_out_window(r->arena, kernel->module, kernel->function, ran->arch);
    sp_debug_type *types = SP_NEW(r->arena, sp_debug_type, window.array_count);
    int *variables = SP_NEW(r->arena, int, window.array_count);
    for (int i = 0; i < window.array_count; i++) {
        variables[i] = window.arrays[i].variable;
        types[i] = sp_debug_type_of(known, kernel->module->variables[variables[i]].name);
    }
    facts->array_types = types;
    facts->code_map =
        sp_map_code(r->arena, kernel->module, kernel->function, variables, window.array_count);
    facts->is_from_program = r->job->is_from_program;
    return facts;
}

static sp_traced_launch judge_run(runner *r, const sp_recorded_launch *ran, sp_judge *judge)
{
    sp_traced_arena traced;
    const char *why_not = r->subject ? find_arena(r, ran, sp_judge_survey(judge), &traced) : NULL;
    sp_traced_launch launch = r->subject && !why_not
                                  ? sp_judge_with_layout(r->arena, judge, &traced)
                                  : sp_judge_result(r->arena, judge, NULL);
    if (why_not)
        sp_add_unseen(r->arena, &launch, why_not);
    sp_simulation_facts *facts = facts_of(r);
    facts->needed_dynamic_bytes = has_dynamic_arena(r)
                                      ? r->subject->plans[r->instance]->launch_bytes
                                      : ran->simulated->needed_dynamic_bytes;
    if (!facts->has_dynamic_bytes)
        facts->dynamic_bytes = ran->dynamic_bytes;
    launch.facts = facts;
    launch.name = r->job->kernel.name;
    launch.has_header = r->subject != NULL;
    if (launch.arena && r->uses_header)
        sp_drop_reads_of_red_zones(r->arena, &launch);
    sp_doubt_what_was_assumed(r->arena, &r->real, &launch);
    sp_put_findings_first(r->arena, &launch, r->before);
    return launch;
}

/* NULL, with *error, as from sp_simulate(). */
static sp_recorded_launch *run_and_judge(runner *r, const sp_sim_request *request,
                                         sp_traced_launch *launch, sp_sim_error *error)
{
    sp_arena *scratch = sp_arena_child(r->arena);
    sp_judge *judge = sp_judge_new(scratch);
    sp_sim_request own = *request;
    if (r->subject && r->uses_header &&
        (has_runtime_params(r->subject) || r->subject->layout->template_arg_count))
        own.has_buffers = has_instances_buffers;
    own.buffers_data = r;
    r->judge = judge;
    if (request->budget)
        sp_limit_judge(judge, request->budget);
    sp_event_sink sink = sp_judge_sink(judge);
    if (r->subject || (r->job->keeps_events && !request->choice))
        sink = sp_keep_logs(r->arena, sink);
    sink = sp_with_ptx_lines(r->arena, &r->job->kernel, sink);
    own.second_look = sp_judge_second_look;
    own.second_look_data = judge;
    sp_recorded_launch *ran = sp_simulate(r->arena, &own, &sink, error);
    if (ran)
        *launch = judge_run(r, ran, judge);
    sp_arena_free(scratch);
    return ran;
}

/* Most add no finding, and then nothing of them is kept. */
static void run_further(const runner *first, sp_sim_request request, const sp_choice *choice,
                        sp_traced_launch *launch, sp_recorded_launch *recorded)
{
    runner r = *first;
    r.arena = sp_arena_child(first->arena);
    r.before = (sp_trace_findings){0};
    if (sp_is_later_cluster(choice->cluster)) {
        r.real.assumed = "a grid with that block";
        r.real.settled_by = "--grid";
    }
    request.choice = choice;
    request.blocks = 1;
    request.progress = NULL;
    sp_traced_launch further;
    sp_sim_error error;
    const int known = launch->finding_count;
    if (run_and_judge(&r, &request, &further, &error))
        sp_add_further_run(first->arena, launch, recorded, &further, choice->difference);
    if (launch->finding_count == known)
        sp_arena_free(r.arena);
}

/* Past these, the kernel would still do what it does on a GPU that takes it. */
static bool is_worth_running(sp_trace_findings refusals)
{
    for (int i = 0; i < refusals.count; i++) {
        sp_code code = refusals.items[i].finding.code;
        if (code != SP_TOO_LARGE && code != SP_TENSOR_TOO_LARGE)
            return false;
    }
    return true;
}

bool sp_run_launch(sp_arena *arena, const sp_launch_job *job, sp_traced_launch *launch,
                   sp_sim_error *error)
{
    runner r = new_runner(arena, job);
    if (r.subject && r.subject->count > 1)
        settle(&r, find_instance(&r));
    if (!r.real.launch.block[0]) {
        *launch = not_run(&r, "the whole kernel: its block is unknown; give --threads with "
                              "--kernel, or a --launch-file");
        return true;
    }
    /* A binary may have machine code for the target, and Triton would compile anew. */
    const sp_ptx_module *module = job->kernel.module;
    sp_arch_name built = {module->target, module->target_suffix};
    if ((!job->kernel.is_text || job->kernel.triton) &&
        !sp_code_rank(built, SP_PTX, job->target->arch)) {
        *launch = not_run(
            &r, sp_format(arena,
                          "the whole kernel: its PTX is for %s; build PTX for %s, or leave out -t",
                          sp_arch_text(arena, built), job->target->name));
        return true;
    }
    sp_find_refusals(arena, job, &r.real.launch, r.static_bytes, &r.before);
    bool runs = is_worth_running(r.before);
    if (r.subject)
        sp_find_launch_mismatches(
            arena, &r.real.launch, r.subject->plans[r.instance],
            r.uses_header && !(job->is_from_program && has_runtime_params(r.subject)), &r.before);
    sp_sim_request request = traced_launch(&r);
    if (!runs || !can_be_simulated(&request)) {
        *launch = not_run(&r, "the whole kernel: it has more shared memory than can be simulated");
        return true;
    }
    sp_choices choices = {0};
    request.further = &choices;
    sp_recorded_launch *ran = run_and_judge(&r, &request, launch, error);
    if (!ran)
        return false;
    if (job->draws_layout)
        launch->facts = with_code(&r, ran, launch->facts);
    for (int i = 0; i < choices.count; i++)
        run_further(&r, request, &choices.items[i], launch, ran);
    return true;
}
