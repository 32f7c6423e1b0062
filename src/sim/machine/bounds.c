#include "sim/machine/bounds.h"

#include "base/arith.h"
#include "sim/machine/faults.h"
#include "sim/machine/steering.h"
#include "sim/machine/widths.h"

static void add_bounds(sp_sim_run *run, const sp_shared_array *arrays, int count)
{
    uint32_t seen = 0;
    for (int i = 0; i < count && arrays[i].origin; i++) {
        const uint32_t end = (uint32_t)sp_min(sp_array_end(run, &arrays[i]), run->window_end);
        run->bounds[sp_first_lane(arrays[i].origin)] =
            seen & arrays[i].origin ? (sp_bounds){0, 0} : (sp_bounds){arrays[i].start, end};
        seen |= arrays[i].origin;
    }
}

void sp_set_bounds(sp_sim_run *run)
{
    const sp_window *window = &run->program->window;
    add_bounds(run, window->arrays, window->array_count);
    add_bounds(run, window->buffers, window->buffer_count);
    run->bounds[sp_first_lane(SP_RESERVED_ORIGIN)] = (sp_bounds){0, (uint32_t)window->static_start};
}

/* Trials of arguments tell no sink what they do, so there is nobody to ask. */
static bool has_requested_buffers(sp_sim_run *run)
{
    const sp_sim_request *request = run->request;
    const sp_window *window = &run->program->window;
    if (run->has_other_buffers || !request->has_buffers)
        return !run->has_other_buffers;
    run->work += window->buffer_count / 4;
    if (!run->coverage && request->has_buffers(request->buffers_data))
        return true;
    run->has_other_buffers = true;
    for (int i = 0; i < window->array_count; i++) {
        const sp_shared_array *array = &window->arrays[i];
        if (request->arena < 0 ? array->is_dynamic : array->variable == request->arena)
            SP_EACH_LANE(origin, window->buffer_origins)
            {
                run->bounds[origin] = (sp_bounds){array->start, sp_array_end(run, array)};
            }
    }
    return false;
}

/* The rank in an address, as the instruction takes it. One just below a window is that window's. */
static uint32_t rank_in(const sp_sim_warp *warp, const sp_access_form *form, uint32_t address)
{
    const uint32_t rank = (address + (1U << (SP_RANK_SHIFT - 1))) >> SP_RANK_SHIFT;
    const bool is_valid =
        form->cluster_wide ? rank < (uint32_t)warp->run->launch->cluster_blocks : rank == 0;
    return is_valid ? rank : (uint32_t)warp->block->rank;
}

/* How many bytes of the access lie outside the bounds, or between it and them. */
static int64_t distance(int64_t offset, uint32_t bytes, sp_bounds bounds)
{
    return sp_max(0, sp_max(bounds.start - offset, offset + bytes - bounds.end));
}

/* Of the arrays or buffers that the address may have been made from, the nearest, and then it sets
 * `*outside`. NULL if it is from none. */
static const sp_shared_array *nearest_of(sp_sim_run *run, const sp_shared_array *arrays, int count,
                                         uint32_t origins, int64_t offset,
                                         const sp_access_form *form, int64_t *outside)
{
    const sp_shared_array *nearest = NULL;
    run->work += count / 16;
    for (int i = 0; i < count; i++) {
        const sp_shared_array *array = &arrays[i];
        if (!(array->origin & origins))
            continue;
        const uint32_t end = sp_array_end(run, array) + (form->writes ? 0 : array->overread);
        const int64_t far = distance(offset, form->bytes, (sp_bounds){array->start, end});
        if (!nearest || far < *outside) {
            nearest = array;
            *outside = far;
        }
    }
    return nearest;
}

static void describe_overrun(sp_sim_run *run, sp_fault *fault, const char *what,
                             const sp_shared_array *array, int64_t offset, uint32_t bytes)
{
    const int64_t start = array ? array->start : run->program->window.static_start;
    const int64_t size = (array ? sp_array_end(run, array) : run->window_end) - start;
    const char *cure = "check the index, and the size of the array";
    const char *limit = sp_format(run->keep, "which has %s", sp_counted(run->keep, size, "byte"));
    if (!array || array->is_dynamic) {
        const bool is_given = run->request->dynamic_bytes >= 0;
        const int64_t needed = offset + bytes - run->program->window.dynamic_start;
        limit = sp_format(run->keep, "to which %s %s",
                          is_given ? "the launch gives" : "a launch can give at most",
                          sp_counted(run->keep, size, "byte"));
        if (is_given && needed < SP_MAX_WINDOW / 64)
            cure = sp_format(run->keep,
                             "check the index, or launch with more dynamic shared memory: this "
                             "access needs %s",
                             sp_counted(run->keep, needed, "byte"));
    }
    const char *name = array ? sp_format(run->keep, "'%s'", array->name) : "shared memory";
    if (offset < start)
        sp_describe_fault(run, fault, "check the index", "%s at byte %s of %s, before its start",
                          what, sp_commas(offset - start).text, name);
    else
        sp_describe_fault(run, fault, cure, "%s at byte %s of %s, %s", what,
                          sp_commas(offset - start).text, name, limit);
}

static bool check_lane(sp_sim_warp *warp, const sp_sim_op *op, const sp_access_form *form,
                       uint32_t lane, int64_t offset, sp_marks marks)
{
    sp_sim_run *run = warp->run;
    const sp_window *window = &run->program->window;
    int64_t outside =
        distance(offset, form->bytes, sp_bounds_of(run, marks.origins & SP_RESERVED_ORIGIN));
    int64_t outside_buffer = 0;
    const sp_shared_array *array = marks.origins & SP_RESERVED_ORIGIN && !outside
                                       ? NULL
                                       : nearest_of(run, window->arrays, window->array_count,
                                                    marks.origins, offset, form, &outside);
    const sp_shared_array *buffer = nearest_of(run, window->buffers, window->buffer_count,
                                               marks.origins, offset, form, &outside_buffer);
    if (outside_buffer && !has_requested_buffers(run))
        outside_buffer = 0;
    if (outside_buffer) {
        array = buffer;
        outside = outside_buffer;
    }
    if (!outside && offset % form->alignment == 0)
        return true;

    const sp_marks causes = sp_causes(warp, 1U << lane, marks);
    int64_t *needed = &run->launch->simulated->needed_dynamic_bytes;
    if (outside && array && array->is_dynamic && !causes.made_up && offset < SP_MAX_WINDOW / 64)
        *needed = sp_max(*needed, offset + form->bytes - array->start);
    if (!outside_buffer)
        array = sp_buffer_near(run, array, offset);
    warp->cluster->dropped_store |= form->writes;
    sp_fault *fault =
        sp_begin_fault(run, outside ? SP_OUT_OF_BOUNDS : SP_MISALIGNED, SP_ERROR, causes,
                       array ? array->name : NULL,
                       sp_access_by(warp, op, lane, sp_operation_name(form->kind), form->writes));
    if (!fault)
        return false;
    const char *what = sp_format(
        run->keep, "%s %s %s", sp_thread_name(run, warp->block->rank, sp_thread_of(warp, lane)),
        form->writes ? "writes" : "reads", sp_counted(run->keep, form->bytes, "byte"));
    if (outside)
        describe_overrun(run, fault, what, array, offset, form->bytes);
    else
        sp_describe_fault(run, fault,
                          "round the offset up to that alignment, and declare the array with "
                          "__align__",
                          "%s at byte %s of %s, whose address %s is no multiple of %d", what,
                          sp_commas(offset - (array ? array->start : 0)).text,
                          array ? sp_format(run->keep, "'%s'", array->name) : "shared memory",
                          sp_commas(offset).text, (int)form->alignment);
    return false;
}

void sp_report_wrong_space(sp_sim_warp *warp, const sp_sim_op *op, const sp_access_form *form,
                           uint32_t lane, uint32_t address, sp_marks marks)
{
    sp_sim_run *run = warp->run;
    const sp_shared_array *array = sp_array_holding(run, address % SP_MAX_WINDOW);
    const sp_fault_access access =
        sp_access_by(warp, op, lane, sp_operation_name(form->kind), form->writes);
    warp->cluster->dropped_store |= form->writes;
    sp_fault *fault =
        sp_begin_fault(run, SP_OUT_OF_BOUNDS, SP_ERROR, sp_causes(warp, 1U << lane, marks),
                       array ? array->name : NULL, access);
    if (fault)
        sp_describe_fault(
            run, fault, "use a plain access: __ldg() and its like reach only global memory",
            "%s gives an address in %s to an instruction for global memory",
            sp_thread_name(run, access.rank, access.thread),
            array ? sp_format(run->keep, "the shared array '%s'", array->name) : "shared memory");
}

typedef struct {
    uint32_t low, high, bits; /* the last are those that any has */
} extent;

/* Lanes that are left out get the first lane's offset. */
static void take_offsets(uint32_t *restrict offsets, const uint32_t *restrict addresses,
                         uint32_t lanes, uint32_t base, extent *taken)
{
    const uint32_t first = addresses[sp_first_lane(lanes)];
    uint32_t low = UINT32_MAX, high = 0, bits = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint32_t address = addresses[lane];
        const uint32_t offset = (lanes & sp_bit_of_lane[lane] ? address : first) - base;
        offsets[lane] = offset;
        low = offset < low ? offset : low;
        high = offset > high ? offset : high;
        bits |= offset;
    }
    *taken = (extent){low, high, bits};
}
SP_BY_WIDTH(take_offsets,
            (uint32_t *restrict offsets, const uint32_t *restrict addresses, uint32_t lanes,
             uint32_t base, extent *taken),
            (offsets, addresses, lanes, base, taken))

uint32_t sp_check_shared(sp_sim_warp *warp, const sp_sim_op *op, const sp_access_form *form,
                         const uint32_t addresses[SP_WARP_LANES], uint32_t lanes, sp_marks marks,
                         const uint32_t *origins, sp_event *event)
{
    sp_sim_run *run = warp->run;
    const uint32_t rank = rank_in(warp, form, addresses[sp_first_lane(lanes)]);
    const uint32_t base = rank << SP_RANK_SHIFT;
    const sp_bounds bounds = sp_bounds_of(run, marks.origins);
    extent taken;
    take_offsets_by_width[run->program->vectors](event->address, addresses, lanes, base, &taken);
    sp_note_coverage(warp, op, lanes, marks);
    event->owner = form->cluster_wide ? (int)rank : warp->block->rank;
    event->lanes = lanes;
    if (taken.low < bounds.start || (uint64_t)taken.high + form->bytes > bounds.end ||
        taken.bits & (form->alignment - 1)) {
        run->work += 8;
        SP_EACH_LANE(lane, lanes)
        {
            sp_marks own = marks;
            own.origins = origins ? origins[lane] : marks.origins;
            if (rank_in(warp, form, addresses[lane]) != rank)
                lanes &= ~(1U << lane);
            else if (check_lane(warp, op, form, lane, (int32_t)(addresses[lane] - base), own))
                continue;
            event->lanes &= ~(1U << lane);
        }
        if (!event->lanes)
            return lanes;
        take_offsets(event->address, addresses, event->lanes, base, &taken);
    }
    if (taken.high + form->bytes > run->touched_end)
        run->touched_end = taken.high + form->bytes;
    if (form->writes && sp_is_in_doubt(marks, lanes)) {
        sp_marks *doubted = op->traits & SP_MAY_UPDATE_SHARED ? &warp->cluster->doubted_updates
                                                              : &warp->cluster->doubted_writes;
        const sp_marks causes = sp_causes(warp, lanes, marks);
        *doubted = sp_join_marks(*doubted, causes);
        if (op->stores_to)
            sp_doubt_arrays(warp->cluster, sp_arrays_in_reach(&run->program->window, marks.origins),
                            causes);
    }
    return lanes;
}
