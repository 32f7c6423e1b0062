/* cp.async.bulk and cp.reduce.async.bulk, of a plain run of bytes, and their groups. */
#include "sim/async/families.h"
#include "sim/async/transfer.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/global.h"
#include "sim/machine/groups.h"
#include "sim/machine/shared.h"
#include "sim/machine/steering.h"

#include <string.h>

enum { SIZE_SOURCE = SP_OWN_SOURCES, BATCH = SP_WARP_LANES * SP_CHUNK_BYTES, WHOLE_CHUNK = 0xffff };

typedef struct {
    sp_copy_form form;
    sp_reduction reduction;
    bool between_blocks;
    bool masks_bytes; /* of each chunk, by the source that is otherwise a multicast's mask */
} plain_copy;

static uint64_t far_address(const sp_bulk_copy *copy)
{
    return sp_source_value(&copy->by, SP_FAR_SIDE) + (uint64_t)copy->form->offsets[SP_FAR_SIDE];
}

static uint32_t batch_at(const sp_bulk_copy *copy, uint32_t at)
{
    return copy->row_bytes - at < BATCH ? copy->row_bytes - at : BATCH;
}

static void load(sp_bulk_copy *copy)
{
    const sp_issuer *by = &copy->by;
    const sp_marks far = sp_causes(by->warp, 1U << by->lane, sp_address_marks(by, SP_FAR_SIDE, 1));
    uint8_t bytes[BATCH], marks[BATCH];
    for (uint32_t at = 0; at < copy->row_bytes; at += BATCH) {
        const uint32_t size = batch_at(copy, at);
        if (sp_read_global(by->warp->run, far_address(copy) + at, size, 0, 4, bytes, marks) ||
            far.made_up)
            memset(marks, SP_BYTE_MADE_UP, size);
        sp_deliver(copy, at, size, bytes, marks);
    }
}

static void store(const sp_bulk_copy *copy, const plain_copy *how)
{
    const sp_issuer *by = &copy->by;
    const uint32_t wanted =
        how->masks_bytes ? sp_source_value(by, SP_MASK_SOURCE) & WHOLE_CHUNK : WHOLE_CHUNK;
    uint8_t bytes[SP_CHUNK_BYTES], marks[SP_CHUNK_BYTES];
    sp_address_marks(by, SP_FAR_SIDE, 1);
    for (uint32_t at = 0; at < copy->row_bytes; at += SP_CHUNK_BYTES) {
        const uint64_t address = far_address(copy) + at;
        sp_take_chunk(by, copy->place.rank, copy->place.offset + at, wanted, bytes, marks);
        if (wanted == WHOLE_CHUNK)
            sp_send_out(by, address, SP_CHUNK_BYTES, bytes, marks, how->reduction);
        SP_EACH_LANE(byte, wanted == WHOLE_CHUNK ? 0 : wanted)
        {
            sp_send_out(by, address + byte, 1, bytes + byte, marks + byte, how->reduction);
        }
    }
}

/* Some of a range, as if each lane of a warp moved one chunk. */
static void spread_batch(sp_event *batch, const sp_issuer *by, const sp_shared_range *range,
                         uint32_t at, uint32_t size)
{
    sp_begin_range_event(batch, by, SP_EVENT_BULK_READ, range);
    batch->bytes = SP_CHUNK_BYTES;
    batch->lanes = SP_ALL_LANES >> (SP_WARP_LANES - size / SP_CHUNK_BYTES);
    SP_EACH_LANE(lane, batch->lanes)
    {
        batch->address[lane] += at + lane * SP_CHUNK_BYTES;
    }
}

/* Between blocks, elements have 32 or 64 bits. */
static void combine(sp_word *words, const sp_word *old, uint32_t lanes, sp_reduction reduction)
{
    const uint32_t step = reduction.element_bytes == 8 ? 2 : 1;
    for (uint32_t w = 0; w < SP_MAX_LANE_WORDS; w += step) {
        const uint32_t high = w + step - 1;
        SP_EACH_LANE(lane, lanes)
        {
            const uint64_t value = reduction.combine(
                (uint64_t)old[high].lanes[lane] << 32 | old[w].lanes[lane],
                (uint64_t)words[high].lanes[lane] << 32 | words[w].lanes[lane], 0, true);
            words[high].lanes[lane] = (uint32_t)(value >> 32);
            words[w].lanes[lane] = (uint32_t)value;
        }
    }
    for (uint32_t w = 0; w < SP_MAX_LANE_WORDS; w++) {
        sp_spoil_like(&words[w], &old[w], lanes);
        words[w].marks.made_up |= old[w].marks.made_up;
        words[w].marks.facts |= old[w].marks.facts;
    }
}

static void copy_to_peer(sp_bulk_copy *copy, const plain_copy *how)
{
    const sp_issuer *by = &copy->by;
    const sp_access_form form = {.space = SP_PTX_SHARED,
                                 .kind = SP_EVENT_BULK_READ,
                                 .bytes = copy->row_bytes,
                                 .alignment = SP_CHUNK_BYTES};
    sp_word words[SP_MAX_LANE_WORDS], old[SP_MAX_LANE_WORDS];
    sp_shared_range from;
    sp_event event;
    if (!sp_find_range(by, &form, SP_FAR_SIDE, copy->form->offsets[SP_FAR_SIDE],
                       sp_address_marks(by, SIZE_SOURCE, 1), &from)) {
        by->warp->cluster->dropped_store = true;
        return;
    }
    for (uint32_t at = 0; at < copy->row_bytes; at += BATCH) {
        spread_batch(&event, by, &from, at, batch_at(copy, at));
        sp_load_shared(by->warp, &event, words);
        spread_batch(&event, by, &copy->place, at, batch_at(copy, at));
        if (how->reduction.element_bytes) {
            sp_load_shared(by->warp, &event, old);
            combine(words, old, event.lanes, how->reduction);
        }
        sp_store_shared(by->warp, by->op, &event, words);
    }
    copy->changed = copy->ranks;
    copy->flags = how->reduction.element_bytes ? SP_REDUCES : 0;
    sp_begin_range_event(&event, by, SP_EVENT_BULK_READ, &from);
    event.flags |= SP_HAS_MBARRIER;
    if (event.bytes && copy->has_mbarrier &&
        sp_attach_signal(&event, by, &copy->mbarrier, copy->mbarrier.rank))
        sp_tell(by->warp, &event);
}

static void run_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const plain_copy *how = op->detail;
    const bool writes = how->form.shared.writes;
    if (writes)
        sp_note_sync_operand(warp, op, lanes, op->sources[SIZE_SOURCE]);
    SP_EACH_LANE(lane, lanes)
    {
        sp_bulk_copy copy = {.by = {warp, op, lane}, .form = &how->form, .rows = 1};
        const uint32_t size = (uint32_t)sp_source_value(&copy.by, SIZE_SOURCE);
        const sp_marks size_marks = sp_address_marks(&copy.by, SIZE_SOURCE, 1);
        sp_check_bulk_size(&copy.by, SIZE_SOURCE, SP_CHUNK_BYTES, writes);
        copy.row_bytes = copy.pitch = size - size % SP_CHUNK_BYTES;
        sp_begin_bulk_copy(&copy, SP_CHUNK_BYTES, size_marks);
        if (copy.is_placed && how->between_blocks)
            copy_to_peer(&copy, how);
        else if (copy.is_placed && writes)
            load(&copy);
        else if (copy.is_placed)
            store(&copy, how);
        sp_end_bulk_copy(&copy, size);
    }
}

bool sp_decode_bulk_copy(sp_decoder *d)
{
    plain_copy how = {.between_blocks = d->form->spaces[0] == d->form->spaces[1],
                      .masks_bytes = sp_with(d, "cp_mask")};
    if (sp_with(d, "reduce"))
        how.reduction = (sp_reduction){sp_math_find_atomic(d->instruction),
                                       (uint32_t)sp_ptx_type_bits(d->form->types[0]) / 8};
    if (!sp_with_only(d, "cp reduce async bulk global shared shared::cta shared::cluster weak "
                         "mbarrier::complete_tx::bytes bulk_group multicast::cluster "
                         "multicast::cluster::16b L2::cache_hint cp_mask noftz and or xor add inc "
                         "dec min max") ||
        (d->form->spaces[0] != SP_PTX_SHARED && d->form->spaces[1] != SP_PTX_SHARED) ||
        (sp_with(d, "reduce") &&
         (how.reduction.element_bytes - 2 > 6 || (how.between_blocks && !how.reduction.combine))))
        return false;
    how.form = sp_add_copy_sources(d, 3);
    if (how.form.multicasts || how.masks_bytes)
        sp_add_source(d, sp_operand(d, how.masks_bytes ? d->instruction->operand_count - 1 : 4),
                      32);
    else
        sp_add_source_register(d, SP_NO_REG);
    sp_add_source(d, sp_operand(d, 2), 32);
    sp_emit_bulk_copy(d, run_copy, &how.form, SP_DETAIL(d, how));
    return true;
}

static void run_group(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_tell_simply(warp, op, (sp_event_kind)op->variant, lanes, (uint32_t)op->offset, 0);
    if (op->variant == SP_EVENT_BULK_WAIT)
        sp_wait_for_bulk_stores(warp, lanes, (uint32_t)op->offset);
    else
        sp_commit_bulk_stores(warp, lanes);
}

/* With .read or without, a wait ends the reads of shared memory. */
bool sp_decode_bulk_group(sp_decoder *d)
{
    const bool waits = sp_with(d, "wait_group");
    const int64_t pending = waits ? sp_small_integer(d, sp_operand(d, 0)) : 0;
    sp_sim_op *op = sp_emit(d, run_group, 0);
    op->variant = waits ? SP_EVENT_BULK_WAIT : SP_EVENT_BULK_COMMIT;
    op->offset = pending;
    return true;
}
