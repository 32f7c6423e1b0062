#include "sim/machine/ranges.h"

#include "sim/machine/access.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/mbarrier.h"
#include "sim/machine/shared.h"
#include "sim/machine/steering.h"

#include <string.h>

sp_marks sp_address_marks(const sp_issuer *by, int first, int count)
{
    const uint32_t own = 1U << by->lane;
    sp_marks marks = {0};
    for (int i = first; i < first + count; i++) {
        marks = sp_join_marks(marks, *sp_marks_of(by->warp, by->op->sources[i]));
        marks.made_up |= sp_check_written(by->warp, by->op, by->op->sources[i], own, "an address");
    }
    marks.made_up = marks.made_up & own ? SP_ALL_LANES : 0;
    marks.unwritten = 0;
    return marks;
}

bool sp_find_range(const sp_issuer *by, const sp_access_form *form, int source, int64_t offset,
                   sp_marks size_marks, sp_shared_range *range)
{
    sp_sim_access access;
    sp_begin_access(&access, by->warp, by->op, form, 1U << by->lane, by->op->sources[source],
                    offset);
    size_marks.origins = 0;
    access.marks = sp_join_marks(access.marks, size_marks);
    *range = (sp_shared_range){by->warp->block->rank, 0, form->bytes, access.marks};
    if (!sp_next_part(&access))
        return false;
    if (access.space != SP_PTX_SHARED) {
        sp_stop_thread(by->warp, by->op, by->lane, "gave an address that is not in shared memory");
        return false;
    }
    range->rank = access.event.owner;
    range->offset = access.event.address[by->lane];
    return true;
}

void sp_begin_range_event(sp_event *event, const sp_issuer *by, sp_event_kind kind,
                          const sp_shared_range *range)
{
    sp_begin_event(event, by->warp, by->op, kind, 1U << by->lane);
    event->owner = range->rank;
    event->bytes = range->bytes;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        event->address[lane] = range->offset;
    sp_add_doubts(event, by->warp, range->marks);
}

bool sp_find_signal(const sp_issuer *by, sp_access_form form, int source, int64_t offset,
                    sp_shared_range *range)
{
    form.writes = false;
    form.bytes = form.alignment = sizeof(uint64_t);
    sp_note_sync_operand(by->warp, by->op, 1U << by->lane, by->op->sources[source]);
    const bool found = sp_find_range(by, &form, source, offset, (sp_marks){0}, range);
    by->warp->cluster->dropped_signal |= !found;
    return found;
}

sp_mbarrier *sp_attach_signal(sp_event *event, const sp_issuer *by, const sp_shared_range *range,
                              int rank)
{
    sp_mbarrier *mbarrier = sp_use_mbarrier(
        by->warp, by->op, by->lane, &by->warp->cluster->blocks[rank], range->offset, range->marks);
    event->mbarrier_owner = rank;
    event->mbarrier = range->offset;
    event->phase = mbarrier ? 1 + mbarrier->phase : 0;
    sp_add_doubts(event, by->warp, range->marks);
    return mbarrier;
}

static uint32_t ranks_in_cluster(const sp_issuer *by, uint32_t ranks, sp_marks marks)
{
    sp_sim_run *run = by->warp->run;
    const int blocks = run->launch->cluster_blocks;
    if (!(ranks >> blocks))
        return ranks;
    by->warp->cluster->dropped_signal = by->warp->cluster->dropped_store = true;
    const sp_fault_access access = sp_access_by(by->warp, by->op, by->lane, "multicast", true);
    sp_fault *fault = sp_begin_fault(run, SP_OUT_OF_BOUNDS, SP_ERROR,
                                     sp_causes(by->warp, 1U << by->lane, marks), NULL, access);
    if (fault)
        sp_describe_fault(run, fault, "launch the kernel with the cluster that it was written for",
                          "%s reaches for block %d of a cluster that has %s",
                          sp_thread_name(run, access.rank, access.thread),
                          blocks + sp_first_lane(ranks >> blocks),
                          sp_counted(run->keep, blocks, "block"));
    return ranks & ((1U << blocks) - 1);
}

uint32_t sp_multicast_ranks(const sp_issuer *by, int source)
{
    sp_note_sync_operand(by->warp, by->op, 1U << by->lane, by->op->sources[source]);
    return ranks_in_cluster(by, sp_source_value(by, source) & 0xffff,
                            sp_address_marks(by, source, 1));
}

uint32_t sp_ranks_of_group(const sp_issuer *by, bool pairs)
{
    const int rank = by->warp->block->rank;
    return ranks_in_cluster(by, pairs ? 3U << (rank & ~1) : 1U << rank, (sp_marks){0});
}

bool sp_put_bytes(const sp_issuer *by, int rank, uint32_t offset, uint32_t size,
                  const uint8_t *bytes, const uint8_t *marks)
{
    sp_sim_block *block = &by->warp->cluster->blocks[rank];
    uint32_t *words = block->words + offset / 4, *states = block->states + offset / 4, changes = 0;
    for (size_t w = 0; w < size / 4; w++) {
        uint32_t word, four_marks;
        memcpy(&word, bytes + 4 * w, sizeof word);
        memcpy(&four_marks, marks + 4 * w, sizeof four_marks);
        if (states[w] & SP_HOLDS_MBARRIER)
            sp_overwrite_mbarrier(by->warp, by->op, by->lane, block, states[w]);
        changes |= (words[w] ^ word) | (~states[w] & SP_WRITTEN_BYTES);
        words[w] = word;
        /* The product gathers a bit from each byte. */
        const uint32_t made_up = (four_marks / SP_BYTE_MADE_UP & 0x01010101U) * 0x01020408U >> 24;
        states[w] = SP_WRITTEN_BYTES | made_up << SP_MADE_UP_SHIFT;
    }
    return changes != 0;
}

sp_reading sp_reading_of(const sp_issuer *by, const sp_sim_block *block, uint32_t index)
{
    if (block->states[index] & SP_COPIED_UNWRITTEN)
        return block->readings[index];
    return (sp_reading){.site = (uint32_t)by->op->site & 0xffffff,
                        .rank = (uint32_t)by->warp->block->rank & 0xf,
                        .word = index & 0x3fffff,
                        .thread = (uint32_t)sp_thread_of(by->warp, by->lane) & 0x3ff};
}

void sp_take_chunk(const sp_issuer *by, int rank, uint32_t offset, uint32_t wanted, uint8_t *bytes,
                   uint8_t *marks)
{
    const sp_sim_block *block = &by->warp->cluster->blocks[rank];
    memcpy(bytes, block->words + offset / 4, (size_t)4 * SP_MAX_LANE_WORDS);
    const uint32_t *states = block->states + offset / 4;
    const uint32_t results = SP_WRITTEN_BYTES | SP_MADE_UP_BYTES; /* as most are */
    if ((states[0] & states[1] & states[2] & states[3] & results) == results) {
        memset(marks, SP_BYTE_MADE_UP, (size_t)4 * SP_MAX_LANE_WORDS);
        return;
    }
    for (uint32_t w = 0; w < SP_MAX_LANE_WORDS; w++, wanted >>= 4) {
        const uint32_t state = states[w];
        uint32_t made_up = state >> SP_MADE_UP_SHIFT | ~state;
        if (sp_marks_of_label(by->warp->run, state).facts & SP_ARGUMENT_FACTS)
            made_up = SP_WRITTEN_BYTES;
        /* The product spreads a bit to each byte. */
        const uint32_t four_marks =
            ((made_up & 0xf) * 0x204081U & 0x01010101U) * (SP_BYTE_MADE_UP - SP_BYTE_REAL) +
            0x01010101U * SP_BYTE_REAL;
        memcpy(marks + (size_t)4 * w, &four_marks, sizeof four_marks);
        if (~state & wanted & SP_WRITTEN_BYTES) {
            sp_unwritten unwritten;
            unwritten.readings[by->lane] = sp_reading_of(by, block, offset / 4 + w);
            sp_report_unwritten(by->warp, by->op, 1U << by->lane, &unwritten, "global memory");
            wanted = 0;
        }
    }
}
