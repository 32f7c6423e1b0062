/* st.async and red.async, which an mbarrier counts like a bulk copy; and st.bulk. */
#include "sim/async/families.h"
#include "sim/async/transfer.h"
#include "sim/instructions/families.h"
#include "sim/instructions/loads.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/mbarrier.h"
#include "sim/machine/ranges.h"

#include <string.h>

enum { ADDRESS_SOURCE, MBARRIER_SOURCE, VALUE_SOURCES };

typedef struct {
    sp_transfer transfer;
    int64_t mbarrier_offset;
    sp_math_atomic *combine; /* NULL for a store */
} async_store;

static void combine(sp_sim_access *access, const async_store *how, uint32_t lane, sp_word *words)
{
    const uint32_t high = how->transfer.bits == 64;
    sp_word old[SP_MAX_WORDS];
    sp_read_part(access, old);
    const uint64_t value =
        how->combine((uint64_t)old[high].lanes[lane] << 32 | old->lanes[lane],
                     (uint64_t)words[high].lanes[lane] << 32 | words->lanes[lane], 0, true);
    words[high].lanes[lane] = (uint32_t)(value >> 32);
    words->lanes[lane] = (uint32_t)value;
    for (uint32_t w = 0; w <= high; w++) {
        sp_spoil_like(&words[w], &old[w], 1U << lane);
        words[w].marks.made_up |= old[w].marks.made_up & 1U << lane;
        words[w].marks.facts |= old[w].marks.facts;
    }
}

/* A lane at a time, since each may end the mbarrier's phase. */
static void run_async_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const async_store *how = op->detail;
    const sp_transfer *transfer = &how->transfer;
    sp_word words[SP_MAX_WORDS];
    sp_pack_words(warp, op->sources + VALUE_SOURCES, transfer->count, transfer->bits, words);
    SP_EACH_LANE(lane, lanes)
    {
        const sp_issuer by = {warp, op, lane};
        sp_sim_access access;
        sp_shared_range signal;
        sp_begin_access(&access, warp, op, &transfer->form, 1U << lane, op->sources[ADDRESS_SOURCE],
                        op->offset);
        sp_begin_event(&access.event, warp, op, transfer->form.kind, 1U << lane);
        const bool is_placed = sp_next_part(&access);
        if (is_placed && access.space != SP_PTX_SHARED) {
            sp_stop_thread(warp, op, lane, "gave an address that is not in shared memory");
            return;
        }
        if (is_placed && how->combine)
            combine(&access, how, lane, words);
        if (is_placed)
            sp_write_part(&access, words);
        sp_mbarrier *mbarrier =
            sp_find_signal(&by, transfer->form, MBARRIER_SOURCE, how->mbarrier_offset, &signal)
                ? sp_attach_signal(&access.event, &by, &signal, signal.rank)
                : NULL;
        if (is_placed && mbarrier) {
            const sp_shared_range place = {.rank = access.event.owner, .marks = access.marks};
            sp_check_signal_goes_along(&by, &signal, &place, false);
            sp_tell_part(&access);
        }
        if (mbarrier && signal.rank == warp->block->rank)
            sp_note_own_copy(warp, op, lane, mbarrier);
        if (mbarrier)
            sp_complete_bytes(warp->run, mbarrier, transfer->form.bytes);
        warp->run->work += 8;
    }
}

bool sp_decode_async_store(sp_decoder *d)
{
    const bool reduces = !strcmp(d->form->opcode, "red");
    async_store how = {.combine = reduces ? sp_math_find_atomic(d->instruction) : NULL};
    sp_access_form *form = &how.transfer.form;
    /* The form with no mbarrier is a release in global memory. */
    if (!sp_with(d, "mbarrier::complete_tx::bytes"))
        return sp_with(d, "release") && (reduces ? sp_decode_atomic(d) : sp_decode_st(d));
    if (!sp_read_transfer(d, SP_EVENT_ASYNC_STORE, &how.transfer) ||
        reduces != (how.combine != NULL) || how.transfer.bits < 32 ||
        form->bytes > 4 * SP_MAX_LANE_WORDS)
        return false;
    form->flags = reduces ? SP_REDUCES : 0;
    form->scope = SP_SCOPE_CLUSTER;
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &form->space);
    how.mbarrier_offset = sp_add_address(d, sp_operand(d, 2), &form->space);
    sp_add_stored(d, sp_operand(d, 1), &how.transfer);
    sp_name_operation(d, reduces ? "red.async" : "st.async");
    sp_sim_op *op = sp_emit(d, run_async_store, sp_traits_of_access(form) | SP_SYNCHRONIZES);
    op->offset = offset;
    op->detail = SP_DETAIL(d, how);
    return true;
}

/* The sources are the address and the size. It is a run of ordinary stores of zeros. */
static void run_bulk_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_access_form *form = op->detail;
    sp_word zeros[SP_MAX_WORDS];
    sp_sim_access access;
    sp_check_written(warp, op, op->sources[1], lanes, "an address");
    SP_EACH_LANE(lane, lanes)
    {
        const sp_issuer by = {warp, op, lane};
        sp_check_bulk_size(&by, 1, form->bytes, true);
    }
    for (uint64_t at = 0; lanes; at += form->bytes) {
        SP_EACH_LANE(lane, lanes)
        {
            lanes &= at < sp_lane_value(warp, op->sources[1], lane) ? lanes : ~(1U << lane);
        }
        for (uint32_t w = 0; w * 4 < form->bytes; w++)
            sp_fill_word(&zeros[w], 0, (sp_marks){0});
        sp_begin_access(&access, warp, op, form, lanes, op->sources[0], op->offset + (int64_t)at);
        access.marks.made_up |= sp_marks_of(warp, op->sources[1])->made_up;
        access.marks.facts |= sp_marks_of(warp, op->sources[1])->facts;
        lanes = access.in_shared;
        sp_write_all(&access, zeros);
        lanes &= ~access.refused;
        warp->run->work += 2;
    }
}

bool sp_decode_bulk_store(sp_decoder *d)
{
    sp_access_form form = sp_access_form_of(d, SP_EVENT_STORE);
    form.bytes = form.alignment = 8;
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &form.space);
    sp_add_source(d, sp_operand(d, 1), 0);
    sp_name_operation(d, "st.bulk");
    sp_sim_op *op =
        sp_emit(d, run_bulk_store, sp_traits_of_access(&form) | SP_TOUCHES_SHARED | SP_TAKES_LONG);
    op->offset = offset;
    op->detail = SP_DETAIL(d, form);
    return true;
}
