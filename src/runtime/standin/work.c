#include "runtime/standin/work.h"

#include "runtime/standin/memory.h"
#include "runtime/standin/modules.h"

enum { FREES_ON_LAUNCH = 1 }; /* among the flags of an instance */

/* It stands in for the device's clock. */
static uint64_t work_done;

/* grid.sync() counts in a word of memory that the driver provides. */
static sp_cuda_status make_workspace(uint64_t *address)
{
    enum { BYTES = 8 };
    static void *workspace;
    sp_cuda_status status = SP_CUDA_OK;
    if (!sp_memory_at(workspace))
        status = sp_allocate(&workspace, (sp_memory){.size = BYTES, .owner = SP_OF_STANDIN});
    *address = (uintptr_t)workspace;
    return status ? status : sp_fill(workspace, 0, 1, BYTES);
}

static sp_cuda_status launch(const sp_stream_work *work)
{
    sp_cuda_function *function;
    sp_cuda_launch call = work->launch;
    sp_cuda_status status = sp_find_cuda_function(work->function, &function);
    if (!status && call.cooperative)
        status = make_workspace(&call.grid_workspace);
    sp_report_lost(work, status);
    return status ? status : sp_send_launch(call, work->parameters, work->parameter_bytes);
}

static char *row_at(sp_memory_rows rows, size_t y, size_t z)
{
    return rows.start + y * rows.row_pitch + z * rows.slice_pitch;
}

bool sp_is_empty_work(const sp_stream_work *work)
{
    return (work->kind == SP_COPY_WORK || work->kind == SP_FILL_WORK) &&
           !(work->width && work->height && work->depth);
}

static bool has_rows(sp_memory_rows rows, const sp_stream_work *work)
{
    size_t row, above, before;
    return !__builtin_mul_overflow(work->width, work->element_bytes, &row) &&
           !__builtin_mul_overflow(work->height - 1, rows.row_pitch, &above) &&
           !__builtin_mul_overflow(work->depth - 1, rows.slice_pitch, &before) &&
           (row | above | before) <= SIZE_MAX / 3 &&
           sp_is_one_stretch(rows.start, before + above + row);
}

sp_cuda_status sp_check_work(const sp_stream_work *work)
{
    if (sp_is_empty_work(work))
        return SP_CUDA_OK;
    switch (work->kind) {
    case SP_LAUNCH_WORK:
        return sp_ask((sp_question){.kind = SP_ASK_CHECK, .launch = work->launch},
                      &(sp_exchange){.bytes = work->parameters, .size = work->parameter_bytes});
    case SP_COPY_WORK:
        return SP_IF_VALID(has_rows(work->to, work) && has_rows(work->from, work), SP_CUDA_OK);
    case SP_FILL_WORK:
        return SP_IF_VALID(sp_memory_at(work->to.start) && has_rows(work->to, work), SP_CUDA_OK);
    case SP_WAIT_WORK:
    case SP_RECORD_WORK:
        return SP_IF_VALID(sp_is(work->event, SP_IS_EVENT), SP_CUDA_OK);
    case SP_FREE_WORK: {
        const sp_memory *memory = sp_memory_at(work->memory);
        return SP_IF_VALID(memory && memory->start == work->memory && memory->owner == SP_OF_GRAPH,
                           SP_CUDA_OK);
    }
    default:
        return SP_CUDA_OK;
    }
}

static sp_cuda_status copy_or_fill(const sp_stream_work *work)
{
    sp_cuda_status status = sp_check_work(work);
    for (size_t z = 0; z < work->depth && !status && !sp_is_empty_work(work); z++)
        for (size_t y = 0; y < work->height && !status; y++) {
            char *to = row_at(work->to, y, z);
            status = work->kind == SP_COPY_WORK
                         ? sp_copy_bytes(to, row_at(work->from, y, z), work->width)
                         : sp_fill(to, work->value, work->element_bytes, work->width);
        }
    return status;
}

static bool holds_live_memory(const sp_cuda_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const sp_stream_work *work = &graph->nodes.items[i]->work;
        const sp_memory *memory =
            work->kind == SP_ALLOCATE_WORK ? sp_memory_at(work->memory) : NULL;
        if (memory && memory->is_live)
            return true;
    }
    return false;
}

static sp_cuda_status run_graph(const sp_cuda_graph *graph)
{
    sp_cuda_status status =
        SP_IF_VALID(graph->flags & FREES_ON_LAUNCH || !holds_live_memory(graph), SP_CUDA_OK);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const sp_node *node = graph->nodes.items[graph->order[i]];
        if (node->is_disabled)
            continue;
        sp_report_lost(&node->work, status);
        status = status ? status : sp_do_work(&node->work);
    }
    return status;
}

static sp_cuda_status call_host(const sp_stream_work *work)
{
    const sp_cuda_status status = sp_finish_launches();
    sp_set_in_callback(true);
    if (!status)
        work->host_function(work->data);
    sp_set_in_callback(false);
    return status;
}

static sp_cuda_status record(sp_cuda_event *event)
{
    event->is_recorded = true;
    event->time = work_done;
    event->capture = NULL;
    return SP_CUDA_OK;
}

static sp_cuda_status set_live(sp_memory *memory, bool is_live)
{
    if (memory)
        memory->is_live = is_live;
    return SP_CUDA_OK;
}

sp_cuda_status sp_do_work(const sp_stream_work *work)
{
    work_done += work->kind < SP_NO_WORK;
    switch (work->kind) {
    case SP_LAUNCH_WORK:
        return launch(work);
    case SP_COPY_WORK:
    case SP_FILL_WORK:
        return copy_or_fill(work);
    case SP_HOST_WORK:
        return call_host(work);
    case SP_GRAPH_WORK:
        return run_graph(work->graph);
    case SP_RECORD_WORK:
        return record(work->event);
    case SP_ALLOCATE_WORK:
    case SP_FREE_WORK:
        return set_live(sp_memory_at(work->memory), work->kind == SP_ALLOCATE_WORK);
    default:
        return SP_CUDA_OK;
    }
}

void sp_report_lost(const sp_stream_work *work, sp_cuda_status why)
{
    if (why && work->kind == SP_LAUNCH_WORK)
        sp_ask((sp_question){SP_TELL_LOST, .error = why, .launch = work->launch}, NULL);
    for (size_t i = 0; why && work->graph && i < work->graph->nodes.count; i++)
        sp_report_lost(&work->graph->nodes.items[i]->work, why);
}
