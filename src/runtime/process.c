#include "runtime/process.h"

#include "base/files.h"
#include "base/parallel.h"
#include "kernel/limits.h"
#include "kernel/names.h"
#include "runtime/limits.h"
#include "runtime/outputs.h"
#include "runtime/wire.h"
#include "simulate/arrays.h"
#include "simulate/defaults.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A question, and what is to follow its answer. */
typedef struct {
    sp_served_process *process;
    sp_arena *scratch;
    sp_question question;
    const char *text; /* its bytes, and a NUL */
    sp_bytes bytes;
    int file;
    sp_text answer;
} exchange;

#define ANSWER_WITH(e, value) sp_text_add(&(e)->answer, (const char *)&(value), sizeof(value))

static void show(sp_program_run *run, const char *line)
{
    pthread_mutex_lock(&run->progress_lock);
    if (run->program->progress)
        run->program->progress(run->program->progress_data, line);
    pthread_mutex_unlock(&run->progress_lock);
}

/* The program is silent while it waits, so a line of progress gets in the way of nothing. */
static void drain(sp_served_process *process)
{
    sp_launches *launches = &process->launches;
    bool has_shown = false;
    for (; !sp_drain(launches->queue); has_shown = true) {
        char line[256];
        snprintf(line, sizeof line, "simulating up to launch %s, %s",
                 sp_commas(launches->count).text, launches->latest);
        show(process->run, line);
        if (process->run->is_interrupted)
            sp_abandon(launches->queue);
    }
    if (has_shown)
        show(process->run, NULL);
    launches->waits++;
    launches->may_speak = false;
}

static sp_cuda_status wait_for_launches(exchange *e)
{
    sp_launches *launches = &e->process->launches;
    if (e->question.kind == SP_ASK_CATCH_UP && !launches->may_speak &&
        !launches->allocations.host_visible_count)
        return SP_CUDA_NOT_READY;
    drain(e->process);
    if (launches->printed.length)
        sp_text_add(&e->answer, launches->printed.data, launches->printed.length);
    launches->printed.length = 0;
    const sp_cuda_status failure = launches->failure;
    launches->failure = SP_CUDA_OK;
    return failure;
}

static sp_cuda_status open_device(exchange *e)
{
    sp_served_process *process = e->process;
    const sp_whole_program *program = process->run->program;
    const sp_arch_name own = sp_latest_ptx_in(e->scratch, e->bytes);
    const sp_target *target =
        program->job.target
            ? program->job.target
            : sp_target_for_ptx(process->arena,
                                &(sp_ptx_module){.target = own.arch, .target_suffix = own.suffix});
    process->modules = (sp_modules){.arena = process->arena, .program = program, .target = target};
    process->launches = (sp_launches){.arena = process->arena, .job = program->job};
    process->launches.job.target = target;
    sp_start_launches(&process->launches, program->threads ? program->threads : sp_core_count());
    const sp_device_facts facts = sp_facts_of_target(target);
    ANSWER_WITH(e, facts);
    return SP_CUDA_OK;
}

static sp_cuda_status note_once(sp_arena *arena, sp_strings *list, const char *text)
{
    for (int i = 0; i < list->count; i++)
        if (!strcmp(list->items[i], text))
            return SP_CUDA_OK;
    *SP_PUSH(arena, list->items, list->count) = sp_format(arena, "%s", text);
    return SP_CUDA_OK;
}

static sp_cuda_status load_module(exchange *e)
{
    sp_module_facts facts = {0};
    const char *problem;
    const sp_cuda_status status = sp_load_module(&e->process->modules, e->bytes, &facts, &problem);
    if (status)
        note_once(e->process->arena, &e->process->damage, problem);
    ANSWER_WITH(e, facts);
    return status;
}

static sp_cuda_status find_variable(exchange *e)
{
    sp_variable_facts facts = {0};
    const sp_cuda_status status =
        sp_find_variable(&e->process->modules, e->question.module, e->text, &facts);
    ANSWER_WITH(e, facts);
    return status;
}

static sp_cuda_status load_kernel(exchange *e)
{
    sp_modules *modules = &e->process->modules;
    const sp_subject *subject = modules->program->job.subject;
    sp_loaded_kernel *kernel = sp_kernel_named(modules, e->question.module, e->text);
    if (!kernel)
        return SP_CUDA_NOT_FOUND;
    const sp_kernel names = {.mangled = kernel->mangled, .name = kernel->ptx.name};
    kernel->is_wanted = sp_match_kernel(&names, modules->program->kernel) != SP_NO_MATCH;
    if (!kernel->problem) {
        const bool is_named = subject && modules->program->kernel && kernel->is_wanted &&
                              sp_buffers_named_by(e->scratch, subject->layout, &kernel->ptx);
        if (is_named || (subject && sp_is_layouts_kernel(e->scratch, subject, &kernel->ptx)))
            kernel->subject = subject;
        kernel->outputs = sp_output_parameters(e->scratch, kernel->ptx.module, kernel->ptx.function,
                                               kernel->parameters);
        sp_limit_kernel(e->scratch, modules->target, kernel);
    }
    ANSWER_WITH(e, kernel->facts);
    for (uint32_t i = 0; i < kernel->facts.parameter_count; i++)
        ANSWER_WITH(e, kernel->parameters[i]);
    return SP_CUDA_OK;
}

static sp_cuda_status note_lost_launch(exchange *e)
{
    const sp_modules *modules = &e->process->modules;
    const uint32_t kernel = e->question.launch.kernel;
    sp_cuda_status *first = kernel < (uint32_t)modules->kernel_count
                                ? &modules->kernels[kernel]->lost_by
                                : &e->process->lost_by;
    *first = *first ? *first : (sp_cuda_status)e->question.error;
    return SP_CUDA_OK;
}

static sp_cuda_status tell_occupancy(exchange *e, const sp_loaded_kernel *kernel,
                                     const sp_cuda_launch *call)
{
    const sp_target *target = e->process->modules.target;
    if (e->question.kind == SP_ASK_CLUSTERS &&
        !sp_has_valid_cluster(e->scratch, target, kernel, call))
        return SP_CUDA_INVALID_CLUSTER_SIZE;
    const sp_occupancy_facts facts = sp_occupancy_of_call(e->scratch, target, kernel, call);
    ANSWER_WITH(e, facts);
    return SP_CUDA_OK;
}

static sp_cuda_status answer_for_kernel(exchange *e)
{
    enum { FIRST_ARCH_TO_PREFER = 100 };
    sp_served_process *process = e->process;
    const uint32_t kind = e->question.kind;
    if (e->question.launch.kernel >= (uint32_t)process->modules.kernel_count)
        return SP_CUDA_INVALID_HANDLE;
    sp_loaded_kernel *kernel = process->modules.kernels[e->question.launch.kernel];
    if (kernel->problem) {
        kernel->launches += kind == SP_ASK_LAUNCH || kind == SP_ASK_CHECK;
        return (sp_cuda_status)kernel->facts.status;
    }
    const sp_cuda_launch call = sp_call_as_run(kernel, e->question.launch);
    switch (kind) {
    case SP_ASK_LAUNCH:
        kernel->prefers_clusters |=
            process->modules.target->arch >= FIRST_ARCH_TO_PREFER && call.preferred_cluster[0] &&
            memcmp(call.preferred_cluster, call.cluster, sizeof call.cluster) != 0;
        return sp_submit_launch(&process->launches, kernel, &call, e->bytes,
                                process->run->program->launches);
    case SP_ASK_CHECK:
        return sp_check_node(&process->launches, kernel, &call, e->bytes);
    case SP_TELL_OPT_IN:
        kernel->refused_opt_in = (int64_t)(call.dynamic_bytes & INT32_MAX);
        return SP_CUDA_OK;
    default:
        return tell_occupancy(e, kernel, &call);
    }
}

static sp_cuda_status answer(exchange *e)
{
    sp_served_process *process = e->process;
    sp_launches *launches = &process->launches;
    const sp_question *question = &e->question;
    if (!launches->queue)
        return question->kind == SP_ASK_DEVICE ? open_device(e) : SP_CUDA_NOT_INITIALIZED;
    switch (question->kind) {
    case SP_ASK_ALLOCATE:
        return sp_map_allocation(&launches->allocations, question, e->file, launches->count);
    case SP_ASK_FREE:
        drain(process);
        sp_unmap_allocation(&launches->allocations, question->address);
        return SP_CUDA_OK;
    case SP_ASK_WAIT:
    case SP_ASK_CATCH_UP:
        return wait_for_launches(e);
    case SP_ASK_LOAD:
        return load_module(e);
    case SP_ASK_PLACE:
        return sp_place_module(&process->modules, question->module,
                               sp_allocation_at(&launches->allocations, question->address));
    case SP_ASK_VARIABLE:
        return find_variable(e);
    case SP_ASK_KERNEL:
        return load_kernel(e);
    case SP_ASK_OCCUPANCY:
    case SP_ASK_CLUSTERS:
    case SP_ASK_LAUNCH:
    case SP_ASK_CHECK:
    case SP_TELL_OPT_IN:
        return answer_for_kernel(e);
    case SP_TELL_LOST:
        return note_lost_launch(e);
    case SP_TELL_LACKING:
        return note_once(process->arena, &process->lacking, e->text);
    case SP_TELL_STATIC:
        return note_once(process->arena, &process->static_runtimes, e->text);
    case SP_TELL_MADE_UP:
        launches->copied_made_up = true;
        return SP_CUDA_OK;
    default:
        return SP_CUDA_UNKNOWN;
    }
}

/* False once the process has gone. */
static bool serve_one(sp_served_process *process, sp_arena *scratch)
{
    exchange *e = SP_NEW(scratch, exchange, 1);
    *e = (exchange){process, scratch, .file = -1, .answer.arena = scratch};
    sp_arena_defer(scratch, sp_close_descriptor, &e->file);
    if (!sp_receive(process->connection, &e->question, sizeof e->question, &e->file))
        return false;
    if (e->question.following > SP_MIB(SP_MAX_MEMBER_MIB))
        sp_arena_fail(scratch);
    char *bytes = SP_NEW(scratch, char, e->question.following + 1);
    e->text = bytes;
    e->bytes = sp_bytes_in_memory(bytes, e->question.following);
    if (!sp_receive(process->connection, bytes, e->question.following, NULL))
        return false;
    sp_answer reply = {.status = answer(e)};
    reply.following = e->answer.length;
    return sp_send(process->connection, &reply, sizeof reply, NULL) &&
           sp_send(process->connection, e->answer.data, e->answer.length, NULL);
}

static void serve_all(void *data)
{
    sp_served_process *process = data;
    sp_arena *scratch = sp_arena_child(process->arena);
    while (serve_one(process, scratch))
        sp_arena_reset(scratch);
    sp_arena_free(scratch);
}

/* Launches outlive the process that made them, since their memory is mapped here too. */
static void *serve(void *data)
{
    sp_served_process *process = data;
    process->ran_short = !sp_arena_try(process->arena, serve_all, process);
    shutdown(process->connection, SHUT_RDWR);
    if (process->launches.queue) {
        drain(process);
        sp_free_queue(process->launches.queue);
        sp_unmap_all(&process->launches.allocations);
    }
    process->ran_short |= process->launches.ran_short;
    process->has_gone = true;
    return NULL;
}

sp_served_process *sp_start_process(sp_program_run *run, int connection)
{
    sp_served_process *process = malloc(sizeof *process);
    if (process)
        *process =
            (sp_served_process){.run = run, .connection = connection, .arena = sp_arena_new()};
    if (process && process->arena && !pthread_create(&process->thread, NULL, serve, process))
        return process;
    close(connection);
    if (process && process->arena)
        sp_arena_free(process->arena);
    free(process);
    return NULL;
}

bool sp_is_connected(const sp_served_process *process)
{
    struct pollfd state = {.fd = process->connection};
    return process->connection >= 0 && poll(&state, 1, 0) == 0;
}

void sp_end_process(sp_served_process *process)
{
    if (process->connection < 0)
        return;
    shutdown(process->connection, SHUT_RDWR);
    pthread_join(process->thread, NULL);
    close(process->connection);
    process->connection = -1;
}

void sp_free_process(sp_served_process *process)
{
    sp_free_launches(&process->launches);
    sp_arena_free(process->arena);
    free(process);
}
