#include "sim/async/transfer.h"

#include "base/arith.h"
#include "sim/instructions/loads.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/global.h"
#include "sim/machine/groups.h"
#include "sim/machine/mbarrier.h"

#include <string.h>

sp_copy_form sp_add_copy_sources(sp_decoder *d, int mbarrier)
{
    const bool loads = d->form->spaces[0] == SP_PTX_SHARED;
    sp_copy_form form = {.shared = {.space = SP_PTX_SHARED,
                                    .cluster_wide = sp_with(d, "shared::cluster"),
                                    .writes = loads,
                                    .kind = loads ? SP_EVENT_BULK_WRITE : SP_EVENT_BULK_READ},
                         .multicasts = sp_with(d, "multicast::cluster") ||
                                       sp_with(d, "multicast::cluster::16b"),
                         .pairs = sp_with(d, "cta_group::2")};
    sp_ptx_space far = d->form->spaces[loads], near = SP_PTX_SHARED;
    if (loads)
        sp_emit_giving_way(d);
    form.offsets[SP_SHARED_SIDE] = sp_add_address(d, sp_operand(d, !loads), &near);
    form.offsets[SP_FAR_SIDE] = sp_add_address(d, sp_operand(d, loads), &far);
    if (loads)
        form.offsets[SP_MBARRIER_SOURCE] = sp_add_address(d, sp_operand(d, mbarrier), &near);
    else
        sp_add_source_register(d, SP_NO_REG);
    if (near != SP_PTX_SHARED)
        sp_refuse_operands(d);
    return form;
}

void sp_emit_bulk_copy(sp_decoder *d, sp_op_function *run, const sp_copy_form *form,
                       const void *detail)
{
    const unsigned traits =
        sp_traits_of_access(&form->shared) | SP_HAS_SOURCE_ADDRESS | SP_TAKES_LONG;
    if (!form->shared.writes)
        sp_name_operation(d, sp_operation_name(SP_EVENT_BULK_READ));
    sp_emit(d, run, traits | (form->shared.writes ? SP_SYNCHRONIZES : 0))->detail = detail;
}

void sp_check_bulk_size(const sp_issuer *by, int source, uint32_t unit, bool writes)
{
    sp_sim_run *run = by->warp->run;
    const uint32_t size = (uint32_t)sp_source_value(by, source);
    if (size % unit == 0)
        return;
    const sp_fault_access access = sp_access_by(by->warp, by->op, by->lane, "bulk copy", writes);
    const sp_marks causes = sp_causes(by->warp, 1U << by->lane, sp_address_marks(by, source, 1));
    sp_fault *fault = sp_begin_fault(run, SP_MISALIGNED, SP_ERROR, causes, NULL, access);
    by->warp->cluster->dropped_store |= writes;
    if (fault)
        sp_describe_fault(run, fault, sp_format(run->keep, "give it a multiple of %u bytes", unit),
                          "%s starts a bulk operation on %s",
                          sp_thread_name(run, access.rank, access.thread),
                          sp_counted(run->keep, size, "byte"));
}

void sp_begin_bulk_copy(sp_bulk_copy *copy, uint32_t alignment, sp_marks size_marks)
{
    const sp_issuer *by = &copy->by;
    const sp_copy_form *form = copy->form;
    sp_access_form shared = form->shared;
    const int64_t span = sp_max(copy->swizzle.span, 1);
    shared.bytes =
        (uint32_t)sp_min(sp_align_up((int64_t)copy->rows * copy->pitch, span), UINT32_MAX);
    shared.alignment = alignment;
    copy->is_placed = sp_find_range(by, &shared, SP_SHARED_SIDE, form->offsets[SP_SHARED_SIDE],
                                    size_marks, &copy->place);
    copy->ranks = 1U << copy->place.rank;
    if (form->multicasts)
        copy->ranks = sp_multicast_ranks(by, SP_MASK_SOURCE);
    if (copy->is_placed)
        by->warp->run->work += 16 + (int64_t)shared.bytes / 32 * sp_lane_count(copy->ranks);
    if (!shared.writes)
        return;
    shared.cluster_wide |= form->pairs;
    copy->has_mbarrier = sp_find_signal(by, shared, SP_MBARRIER_SOURCE,
                                        form->offsets[SP_MBARRIER_SOURCE], &copy->mbarrier);
    if (copy->is_placed && copy->has_mbarrier && !form->multicasts)
        sp_check_signal_goes_along(by, &copy->mbarrier, &copy->place, form->pairs);
}

void sp_check_signal_goes_along(const sp_issuer *by, const sp_shared_range *signal,
                                const sp_shared_range *place, bool pairs)
{
    if (signal->rank >> pairs != place->rank >> pairs)
        sp_misuse_mbarrier(by->warp, by->op, by->lane, signal->offset,
                           sp_join_marks(signal->marks, place->marks),
                           "sends bytes to one block, and counts them on an mbarrier of another",
                           "name an mbarrier in the block that gets the bytes; with cta_group::2, "
                           "it may be in that block's peer");
}

int sp_signalled_rank(const sp_bulk_copy *copy, int rank)
{
    if (!copy->form->multicasts)
        return copy->mbarrier.rank;
    const int paired = (rank & ~1) | (copy->mbarrier.rank & 1);
    return copy->form->pairs && paired < copy->by.warp->run->launch->cluster_blocks ? paired : rank;
}

void sp_deliver(sp_bulk_copy *copy, uint32_t offset, uint32_t size, const uint8_t *bytes,
                const uint8_t *marks)
{
    const uint32_t piece = copy->swizzle.span ? SP_CHUNK_BYTES : size;
    for (uint32_t at = 0; at < size; at += piece) {
        const uint32_t address = sp_swizzled(copy->swizzle, copy->place.offset + offset + at);
        SP_EACH_LANE(rank, copy->ranks)
        {
            if (sp_put_bytes(&copy->by, (int)rank, address, piece, bytes + at, marks + at))
                copy->changed |= 1U << rank;
        }
    }
}

/* A swizzle keeps within whole spans. Any other bytes take an event for each chunk. */
static void tell_rows(const sp_bulk_copy *copy, sp_event *event)
{
    if (copy->row_bytes == copy->pitch && copy->rows * copy->pitch == event->bytes) {
        sp_tell(copy->by.warp, event);
        return;
    }
    event->bytes = SP_CHUNK_BYTES;
    for (uint32_t row = 0; row < copy->rows; row++)
        for (uint32_t at = 0; at < copy->row_bytes; at += SP_CHUNK_BYTES) {
            event->address[copy->by.lane] =
                sp_swizzled(copy->swizzle, copy->place.offset + row * copy->pitch + at);
            sp_tell(copy->by.warp, event);
        }
}

void sp_end_bulk_copy(const sp_bulk_copy *copy, uint32_t counted)
{
    const sp_issuer *by = &copy->by;
    if (!copy->form->shared.writes && copy->is_placed)
        sp_note_bulk_store(by->warp, by->op, by->lane);
    SP_EACH_LANE(rank, copy->ranks)
    {
        sp_mbarrier *mbarrier = NULL;
        sp_event event;
        sp_begin_range_event(&event, by, copy->form->shared.kind, &copy->place);
        event.owner = (int)rank;
        event.flags |= copy->flags;
        if (copy->has_mbarrier)
            mbarrier =
                sp_attach_signal(&event, by, &copy->mbarrier, sp_signalled_rank(copy, (int)rank));
        for (int w = 0; mbarrier && !(copy->changed >> rank & 1) && w < SP_MAX_LANE_WORDS; w++)
            event.unchanged[w] = event.lanes;
        if (copy->is_placed && event.bytes && (mbarrier || !copy->form->shared.writes))
            tell_rows(copy, &event);
        if (mbarrier && event.bytes && event.owner == event.block)
            sp_note_own_copy(by->warp, by->op, by->lane, mbarrier);
        if (mbarrier)
            sp_complete_bytes(by->warp->run, mbarrier, counted);
    }
}

static void reduce(sp_sim_run *run, uint64_t address, uint32_t size, uint8_t *bytes, uint8_t *marks,
                   sp_reduction reduction)
{
    const uint32_t step = reduction.element_bytes;
    for (uint32_t at = 0; at + step <= size; at += step) {
        uint64_t old = 0, own = 0;
        uint8_t old_marks[sizeof old];
        sp_read_global(run, address + at, step, 0, step, (uint8_t *)&old, old_marks);
        memcpy(&own, bytes + at, step);
        if (!reduction.combine || memchr(old_marks, SP_BYTE_MADE_UP, step) ||
            memchr(marks + at, SP_BYTE_MADE_UP, step))
            memset(marks + at, SP_BYTE_MADE_UP, step);
        own = reduction.combine ? reduction.combine(old, own, 0, false) : own;
        memcpy(bytes + at, &own, step);
        run->work++;
    }
}

void sp_send_out(const sp_issuer *by, uint64_t address, uint32_t size, uint8_t *bytes,
                 uint8_t *marks, sp_reduction reduction)
{
    if (by->warp->path.made_up >> by->lane & 1)
        memset(marks, SP_BYTE_MADE_UP, size);
    if (reduction.element_bytes)
        reduce(by->warp->run, address, size, bytes, marks, reduction);
    sp_write_global(by->warp->run, address, size, bytes, marks, false);
}
