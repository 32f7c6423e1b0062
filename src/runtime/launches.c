/* The first launches of a kernel and shape are judged. Later ones only run, for the program's sake,
 * until together they have spent a budget. Where a launch does not run to its end, all that it may
 * have written is made up from then on. */
#include "runtime/launches.h"

#include "runtime/limits.h"
#include "runtime/outputs.h"
#include "simulate/repeats.h"
#include "simulate/run.h"

#include <inttypes.h>
#include <stdio.h>

/* An allocation up to this size is looked through for pointers to others. */
enum { MOST_SEARCHED_BYTES = 1 << 20 };

typedef struct sp_launch_shape_record {
    int64_t count, first_number;
    /* Of the first, once it has finished. */
    int64_t instructions;
    bool is_complete;
    bool has_later_fault; /* a repeat was kept for one */
} shape;

struct sp_launch_task {
    sp_launch_task *next_kept;
    sp_launches *launches;
    sp_arena *arena, *attempt; /* a root of its own, and a child for each run */
    const sp_loaded_kernel *kernel;
    shape *shape;
    int64_t repeat, ordinal, waits;
    sp_launch_job job;
    sp_sim_device device;
    const uint8_t *parameters;
    sp_trace_findings refusals;
    bool is_judged, follows_made_up;

    /* What comes of it. */
    sp_turn *turn;
    const sp_recorded_launch *ran; /* NULL if it was skipped */
    sp_traced_launch judged;
    sp_sim_error error;
    sp_text printed;
    bool ran_short;
};

static void keep_printed(void *data, const char *text, size_t length)
{
    sp_text_add(data, text, length);
}

static bool is_within_budget(const sp_launch_task *task)
{
    const int64_t budget = task->job.launch.budget ? task->job.launch.budget : SP_SIM_BUDGET;
    return !task->repeat ||
           (task->shape->is_complete && task->shape->instructions <= budget / task->repeat);
}

static void simulate(void *data)
{
    sp_launch_task *task = data;
    sp_arena *arena = task->attempt = sp_arena_child(task->arena);
    task->printed = (sp_text){.arena = arena};
    if (task->refusals.count) {
        task->judged = sp_launch_not_run(arena, &task->job, task->refusals, NULL);
    } else if (task->is_judged) {
        task->ran = sp_run_launch(arena, &task->job, &task->judged, &task->error)
                        ? task->judged.recorded
                        : NULL;
    } else if (is_within_budget(task)) {
        task->ran = sp_run_unjudged(arena, &task->job, &task->error);
    }
}

static void run_task(void *data, sp_turn *turn)
{
    sp_launch_task *task = data;
    if (task->attempt)
        sp_arena_free(task->attempt);
    task->attempt = NULL;
    task->ran = NULL;
    task->error = (sp_sim_error){0};
    task->device.data = turn;
    task->job.launch.stop = sp_stop_of(turn);
    task->ran_short = !sp_arena_try(task->arena, simulate, task);
}

static void make_up_pointees(const sp_launch_task *task, const uint8_t *bytes, uint64_t size,
                             uint64_t wanted, int depth);

static void make_up(const sp_launch_task *task, sp_mapped *mapped, int depth)
{
    if (!mapped || mapped->made_up_in == task->waits + 1)
        return;
    mapped->made_up_in = task->waits + 1;
    memset(mapped->memory.marks, SP_BYTE_MADE_UP, mapped->memory.size);
    if (depth && mapped->memory.size <= MOST_SEARCHED_BYTES)
        make_up_pointees(task, mapped->memory.bytes, mapped->memory.size, UINT64_MAX, depth - 1);
}

static void make_up_pointees(const sp_launch_task *task, const uint8_t *bytes, uint64_t size,
                             uint64_t wanted, int depth)
{
    for (uint64_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
        if (wanted & sp_parameter_bit(at))
            make_up(task, sp_claim(task->turn, sp_u64(bytes + at)), depth);
}

static void make_up_outputs(const sp_launch_task *task)
{
    enum { DEEPEST_POINTERS = 4 };
    const sp_loaded_kernel *kernel = task->kernel;
    const bool loads_pointers = kernel->outputs == UINT64_MAX;
    make_up_pointees(task, task->parameters, kernel->facts.parameter_bytes, kernel->outputs,
                     loads_pointers ? DEEPEST_POINTERS : 0);
    /* A module's variables share an allocation with its constants. */
    const sp_mapped *variables =
        kernel->global_count ? sp_claim(task->turn, kernel->globals->address) : NULL;
    for (int i = 0; variables && i < kernel->global_count; i++)
        memset(variables->memory.marks + (kernel->globals[i].address - variables->memory.address),
               SP_BYTE_MADE_UP, kernel->globals[i].size);
    sp_mapped *written;
    for (int i = 0; (written = sp_written_by(task->turn, i)); i++)
        if (written != variables)
            make_up(task, written, 0);
}

static void take_outcome(void *data)
{
    sp_launch_task *task = data;
    sp_launches *all = task->launches;
    const sp_simulated *simulated = task->ran ? task->ran->simulated : NULL;
    if (!task->repeat && simulated) {
        task->shape->instructions = simulated->instructions;
        task->shape->is_complete = simulated->complete;
    }
    if (!task->is_judged && simulated && task->kernel->is_wanted && !task->shape->has_later_fault)
        task->is_judged = task->shape->has_later_fault =
            sp_faults_of_unjudged(task->attempt, &task->job, task->ran, &task->judged);
    if (task->judged.recorded && !task->error.message) {
        sp_recorded_launch *numbered =
            sp_copy(task->attempt, task->judged.recorded, 1, sizeof *numbered);
        numbered->ordinal = task->ordinal;
        task->judged.recorded = numbered;
        if (task->follows_made_up || all->wrote_made_up)
            sp_doubt_faults(task->attempt, &task->judged);
    }
    if (task->refusals.count)
        return;
    if (!simulated || !simulated->complete)
        make_up_outputs(task);
    const sp_mapped *written;
    for (int i = 0; !all->wrote_made_up && (written = sp_written_by(task->turn, i)); i++)
        all->wrote_made_up = written->host_visible &&
                             memchr(written->memory.marks, SP_BYTE_MADE_UP, written->memory.size);
    if (simulated && (simulated->asserted || simulated->trapped) && !all->failure) {
        all->failure = simulated->asserted ? SP_CUDA_ASSERT : SP_CUDA_LAUNCH_FAILED;
        all->failed_kernel = task->kernel->ptx.name;
    }
    if (sp_went_astray(task->turn) && !all->stray_kernel)
        all->stray_kernel = task->kernel->ptx.name;
    all->unjudged += !task->is_judged && task->kernel->is_wanted;
    all->skipped += !simulated;
}

static void take_printed(void *data)
{
    const sp_launch_task *task = data;
    sp_text_add(&task->launches->printed, task->printed.data, task->printed.length);
}

static void finish_task(void *data, sp_turn *turn)
{
    sp_launch_task *task = data;
    sp_launches *all = task->launches;
    task->turn = turn;
    all->ran_short |=
        task->ran_short || !sp_arena_try(task->arena, take_outcome, task) || sp_ran_short(turn) ||
        (task->printed.length && !sp_arena_try(all->printed.arena, take_printed, task));
    if (!task->is_judged && !task->error.message) {
        sp_arena_free(task->arena);
        return;
    }
    *(all->first_kept ? &all->last_kept->next_kept : &all->first_kept) = task;
    all->last_kept = task;
}

void sp_start_launches(sp_launches *launches, int threads)
{
    launches->allocations = (sp_allocations){.lock = PTHREAD_MUTEX_INITIALIZER};
    launches->by_shape.arena = launches->arena;
    launches->printed.arena = sp_arena_new();
    launches->queue =
        sp_new_queue(&launches->allocations, (sp_task_calls){run_task, finish_task}, threads);
    if (!launches->printed.arena || !launches->queue)
        sp_arena_fail(launches->arena);
}

static shape *shape_of(sp_launches *all, const sp_cuda_launch *call, sp_cuda_status refusal)
{
    char key[256];
    snprintf(key, sizeof key, "%u %u,%u,%u %u,%u,%u %u,%u,%u %" PRIu64 " %d %d", call->kernel,
             call->grid[0], call->grid[1], call->grid[2], call->block[0], call->block[1],
             call->block[2], call->cluster[0], call->cluster[1], call->cluster[2],
             call->dynamic_bytes, call->cooperative, (int)refusal);
    const int index = sp_names_find(&all->by_shape, key);
    if (index >= 0)
        return all->shapes[index];
    sp_names_add(&all->by_shape, sp_format(all->arena, "%s", key), all->shape_count);
    shape *added = SP_NEW(all->arena, shape, 1);
    added->first_number = all->count;
    return *SP_PUSH(all->arena, all->shapes, all->shape_count) = added;
}

typedef struct {
    sp_launch_task task, *made;
    const sp_cuda_launch *call;
    sp_bytes parameters;
    sp_cuda_status refusal;
} preparation;

static void prepare(void *data)
{
    preparation *p = data;
    sp_arena *arena = p->task.arena;
    sp_launch_task *task = p->made = sp_copy(arena, &p->task, 1, sizeof p->task);
    const sp_loaded_kernel *kernel = task->kernel;
    task->parameters = sp_copy(arena, p->parameters.memory, p->parameters.size, 1);
    const uint8_t **each = SP_NEW(arena, const uint8_t *, kernel->facts.parameter_count);
    for (uint32_t i = 0; i < kernel->facts.parameter_count; i++)
        each[i] = task->parameters + kernel->parameters[i].offset;
    task->device = (sp_sim_device){sp_reach_in_turn,       NULL, kernel->variables,
                                   kernel->variable_count, each, p->call->grid_workspace};
    task->job = sp_job_of_call(task->launches->job, kernel, p->call);
    task->job.launch.device_memory = &task->device;
    task->job.launch.print = keep_printed;
    task->job.launch.print_data = &task->printed;
    p->refusal = sp_refuse_call(arena, &task->job, kernel, p->call, false, &task->refusals);
}

static void free_unless_queued(void *data)
{
    sp_arena **arena = data;
    if (*arena)
        sp_arena_free(*arena);
}

sp_cuda_status sp_submit_launch(sp_launches *all, sp_loaded_kernel *kernel,
                                const sp_cuda_launch *call, sp_bytes parameters,
                                int64_t most_judged)
{
    if (parameters.size != kernel->facts.parameter_bytes)
        return SP_CUDA_INVALID_VALUE;
    sp_arena *scratch = sp_arena_child(all->arena);
    sp_arena **own = SP_NEW(scratch, sp_arena *, 1);
    *own = sp_arena_new();
    sp_arena_defer(scratch, free_unless_queued, (void *)own);
    preparation p = {{.launches = all,
                      .arena = *own,
                      .kernel = kernel,
                      .waits = all->waits,
                      .follows_made_up = all->copied_made_up},
                     .call = call,
                     .parameters = parameters};
    if (!*own || !sp_arena_try(*own, prepare, &p))
        sp_arena_fail(scratch);
    sp_launch_task *task = p.made;
    task->shape = shape_of(all, call, p.refusal);
    task->repeat = task->shape->count++;
    task->ordinal = kernel->launches++;
    task->is_judged = kernel->is_wanted && task->repeat < (p.refusal ? 1 : most_judged);
    const bool needs_first = !task->is_judged && task->repeat;
    if (!p.refusal || task->is_judged) {
        if (!sp_enqueue(all->queue, task, needs_first ? task->shape->first_number + 1 : 0))
            sp_arena_fail(scratch);
        *own = NULL;
        all->count++;
        all->may_speak |= kernel->speaks;
        all->latest = kernel->ptx.name;
    }
    sp_arena_free(scratch);
    return p.refusal;
}

sp_cuda_status sp_check_node(sp_launches *all, sp_loaded_kernel *kernel, const sp_cuda_launch *call,
                             sp_bytes parameters)
{
    sp_arena *scratch = sp_arena_child(all->arena);
    sp_trace_findings found = {0};
    const sp_launch_job job = sp_job_of_call(all->job, kernel, call);
    const sp_cuda_status refusal = sp_refuse_call(scratch, &job, kernel, call, true, &found);
    sp_arena_free(scratch);
    return refusal ? sp_submit_launch(all, kernel, call, parameters, 1) : SP_CUDA_OK;
}

bool sp_collect_launches(sp_arena *arena, sp_findings *findings, const sp_launches *launches,
                         sp_trace_result *trace)
{
    for (const sp_launch_task *task = launches->first_kept; task; task = task->next_kept) {
        if (task->error.message) {
            sp_report_in_ptx(findings, &task->job.kernel, task->error.line, task->error.message);
            return false;
        }
        *SP_PUSH(arena, trace->launches, trace->launch_count) = task->judged;
    }
    return true;
}

void sp_free_launches(sp_launches *launches)
{
    for (sp_launch_task *task = launches->first_kept, *next; task; task = next) {
        next = task->next_kept;
        sp_arena_free(task->arena);
    }
    if (launches->printed.arena)
        sp_arena_free(launches->printed.arena);
}
