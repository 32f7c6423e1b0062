/* sim/sim.h: decodes the kernel, chooses its arguments, runs the grid, and says what did not run.
 */
#include "sim/sim.h"

#include "base/arith.h"
#include "sim/decode/decode.h"
#include "sim/launch/further.h"
#include "sim/launch/grid.h"
#include "sim/launch/lineage.h"
#include "sim/launch/search.h"
#include "sim/machine/box_sizes.h"
#include "sim/program/window.h"

enum { USUAL_MOST_BYTES = 227 << 10 };

int64_t sp_sim_static_bytes(sp_arena *arena, const sp_ptx_module *module, int kernel)
{
    sp_arena *scratch = sp_arena_child(arena);
    const int64_t bytes = sp_lay_out_window(scratch, module, kernel, 0).static_bytes;
    sp_arena_free(scratch);
    return bytes;
}

/* NULL, or what is wrong with the shape of the launch. */
static const char *take_shape(sp_recorded_launch *launch, const sp_sim_request *request)
{
    int64_t threads = 1, cluster_blocks = 1, blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        launch->grid[axis] = request->grid[axis];
        launch->block[axis] = request->block[axis];
        launch->cluster[axis] = request->cluster[axis];
        if (request->grid[axis] < 1 || request->grid[axis] > INT32_MAX ||
            !sp_mul(blocks, request->grid[axis], &blocks))
            return "the grid is empty, or larger than any GPU's";
        if (request->block[axis] < 1 || !sp_mul(threads, request->block[axis], &threads) ||
            threads > (int64_t)SP_MAX_WARPS * SP_WARP_LANES)
            return "a block has from 1 to 1,024 threads";
        if (request->cluster[axis] < 1 || request->grid[axis] % request->cluster[axis] ||
            (cluster_blocks *= request->cluster[axis]) > SP_MAX_CLUSTER_BLOCKS)
            return "a cluster has from 1 to 16 blocks, and divides the grid";
    }
    launch->threads = (int)threads;
    launch->cluster_blocks = (int)cluster_blocks;
    return NULL;
}

static bool has_dynamic_array(const sp_window *window)
{
    return window->array_count && window->arrays[window->array_count - 1].is_dynamic;
}

/* NULL, or what is wrong with the sizes. */
static const char *take_window(sp_arena *arena, sp_recorded_launch *launch,
                               const sp_sim_request *request, const sp_window *window)
{
    const int64_t most = request->most_bytes > 0 ? request->most_bytes : USUAL_MOST_BYTES;
    launch->static_start = window->static_start;
    launch->static_bytes = window->static_bytes;
    launch->dynamic_start = window->dynamic_start;
    launch->dynamic_bytes = request->dynamic_bytes >= 0 ? request->dynamic_bytes
                            : has_dynamic_array(window) ? sp_max(most - window->static_bytes, 0)
                                                        : 0;
    if (launch->dynamic_bytes >= SP_MAX_WINDOW / 2 - window->dynamic_start)
        return "the block has 8 MiB of shared memory or more, which is past the simulator's limit";
    /* Unsized arrays are all the same bytes, so the first stands for them. */
    for (int i = 0; i < window->array_count && !(i && window->arrays[i - 1].is_dynamic); i++) {
        const sp_shared_array *array = &window->arrays[i];
        *SP_PUSH(arena, launch->arrays, launch->array_count) =
            (sp_array){array->name, array->start,
                       array->is_dynamic ? launch->dynamic_bytes : array->bytes, array->alignment};
    }
    return NULL;
}

static void list_unrun(sp_sim_run *run)
{
    const sp_program *program = run->program;
    const sp_sim_op *const end = program->ops + program->op_count;
    sp_simulated *simulated = run->launch->simulated;
    bool *is_done = SP_NEW(run->arena, bool, program->place_count);
    for (const sp_sim_op *op = program->ops; op < end; op++)
        if (sp_may_touch_shared(op) && run->ran[op->access])
            is_done[program->site_places[op->site]] = true;
    for (const sp_sim_op *op = program->ops; op < end; op++)
        if (op->traits & SP_TOUCHES_SHARED && !is_done[program->site_places[op->site]]) {
            is_done[program->site_places[op->site]] = true;
            *SP_PUSH(run->keep, simulated->unrun, simulated->unrun_count) = op->site;
        }
}

static void finish(sp_sim_run *run)
{
    sp_recorded_launch *launch = run->launch;
    sp_simulated *simulated = launch->simulated;
    const int64_t touched = sp_max(run->touched_end - launch->dynamic_start, 0);
    simulated->instructions = run->instructions;
    simulated->printed = run->printed.data;
    simulated->needed_dynamic_bytes = sp_max(simulated->needed_dynamic_bytes, touched);
    if (run->request->dynamic_bytes < 0) {
        launch->dynamic_bytes = simulated->needed_dynamic_bytes = touched;
        if (has_dynamic_array(&run->program->window))
            launch->arrays[launch->array_count - 1].bytes = touched;
    }
    list_unrun(run);
}

/* From a trial of the first cluster. NULL if no copy in it had a made-up tensor map. */
static struct sp_box_sizes *learn_box_sizes(sp_arena *arena, const sp_sim_request *request,
                                            const sp_program *program, sp_recorded_launch launch,
                                            const sp_parameters *parameters)
{
    if (!program->has_tensor_copies || request->device_memory)
        return NULL;
    sp_arena *scratch = sp_arena_child(arena);
    launch.simulated = SP_NEW(scratch, sp_simulated, 1);
    sp_sim_run *run = sp_begin_run(scratch, scratch, request, program, &launch, parameters);
    run->coverage =
        SP_NEW(scratch, sp_access_coverage, (int64_t)program->access_count * run->warps_per_block);
    run->comparisons = SP_NEW(scratch, sp_comparison, SP_MAX_COMPARISONS);
    sp_run_grid(run, 1, NULL, NULL);
    struct sp_box_sizes *sizes = sp_settle_box_sizes(arena, run);
    sp_arena_free(scratch);
    return sizes;
}

/* The search's best trial; NULL if there was no search. */
static const sp_sim_trial *choose_arguments(sp_sim_trials *trials, sp_arguments *arguments)
{
    const sp_choice *choice = trials->request.choice;
    const sp_sim_trial *best = choice ? NULL : sp_search_arguments(trials);
    const sp_argument_field *chosen = best ? best->fields : choice ? choice->fields : NULL;
    for (int i = 0; chosen && i < arguments->count; i++)
        arguments->fields[i] = chosen[i];
    sp_fill_parameters(arguments);
    return best;
}

static bool left_an_access_unrun(const sp_sim_run *run)
{
    const sp_program *program = run->program;
    for (const sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++)
        if (op->traits & SP_TOUCHES_SHARED && !run->ran[op->access])
            return true;
    return false;
}

/* With no search, only a later cluster can run more than the first did. */
static void choose_further(const sp_sim_run *run, sp_sim_trials *trials, const sp_sim_trial *best)
{
    const sp_sim_request *request = run->request;
    if (!request->further || request->choice || !run->program->window.array_count)
        return;
    if (!best && request->grid_is_unknown && left_an_access_unrun(run))
        best = sp_try_fields(trials, trials->arguments.fields);
    if (best)
        *request->further = sp_further_choices(run->keep, trials, best);
}

/* `launch` is as it was before the first run. */
static void look_again(sp_arena *arena, const sp_sim_run *first, sp_recorded_launch launch,
                       const sp_arguments *arguments)
{
    sp_sim_request request = *first->request;
    const sp_event_sink *sink = request.second_look && !request.device_memory && !first->stopped
                                    ? request.second_look(request.second_look_data)
                                    : NULL;
    if (!sink)
        return;
    request.progress = NULL;
    launch.simulated = SP_NEW(arena, sp_simulated, 1);
    sp_sim_run *run =
        sp_begin_run(arena, arena, &request, first->program, &launch, &arguments->parameters);
    run->boxes = first->boxes;
    sp_name_arguments(arguments, run);
    sp_follow_lineage(run);
    sink->begin_launch(sink->data, &launch);
    sp_run_grid(run, 1, sink, NULL);
}

static sp_recorded_launch *simulate(sp_arena *keep, sp_arena *arena, const sp_sim_request *request,
                                    const sp_event_sink *sink, sp_sim_error *error)
{
    sp_recorded_launch *launch = SP_NEW(keep, sp_recorded_launch, 1);
    sp_arguments arguments;
    *error = (sp_sim_error){take_shape(launch, request), 0};
    const sp_program *program =
        error->message ? NULL : sp_decode_kernel(keep, arena, request, error);
    if (!program || (error->message = take_window(keep, launch, request, &program->window)) ||
        !sp_find_arguments(arena, keep, request, program, &arguments, error))
        return NULL;
    launch->kernel = request->module->functions[request->kernel].name;
    launch->device = request->device;
    launch->arch = request->arch;
    launch->tells = SP_TELLS_ALL;
    launch->sites = program->sites;
    launch->site_count = program->site_count;
    launch->simulated = SP_NEW(keep, sp_simulated, 1);

    const sp_recorded_launch blank = *launch;
    sp_sim_trials trials = sp_begin_trials(arena, request, program, &blank, &arguments);
    const sp_sim_trial *best = choose_arguments(&trials, &arguments);
    sp_sim_run *run = sp_begin_run(arena, keep, request, program, launch, &arguments.parameters);
    run->boxes = learn_box_sizes(arena, request, program, *launch, &arguments.parameters);
    sp_name_arguments(&arguments, run);
    sp_list_made_up(&arguments, run);
    if (sink)
        sink->begin_launch(sink->data, launch);
    const sp_recorded_launch before = *launch;
    sp_run_grid(run, request->blocks, sink, finish);
    look_again(arena, run, before, &arguments);
    choose_further(run, &trials, best);
    return launch;
}

sp_recorded_launch *sp_simulate(sp_arena *arena, const sp_sim_request *request,
                                const sp_event_sink *sink, sp_sim_error *error)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_recorded_launch *launch = simulate(arena, scratch, request, sink, error);
    sp_arena_free(scratch);
    return launch;
}
