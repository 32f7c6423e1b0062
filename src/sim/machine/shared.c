#include "sim/machine/shared.h"

#include "sim/machine/faults.h"
#include "sim/machine/widths.h"

enum { LABEL_SLOTS = 2 * SP_MOST_LABELS, OVERFLOW_LABEL = 1 };

struct sp_labels *sp_new_labels(sp_arena *arena)
{
    struct sp_labels *labels = SP_NEW(arena, struct sp_labels, 1);
    labels->count = OVERFLOW_LABEL + 1;
    return labels;
}

uint32_t sp_label_of(sp_sim_run *run, sp_marks marks)
{
    struct sp_labels *labels = run->labels;
    const sp_marks kept = {.origins = marks.origins & ~SP_MIXED_ORIGINS,
                           .facts = marks.facts & ~SP_VARIES};
    if (!kept.origins && !kept.facts)
        return 0;
    uint32_t slot = sp_scramble(kept.origins * 31 + kept.facts) % LABEL_SLOTS;
    for (uint32_t label; (label = labels->slots[slot]); slot = (slot + 1) % LABEL_SLOTS)
        if (labels->marks[label].origins == kept.origins &&
            labels->marks[label].facts == kept.facts)
            return label << SP_LABEL_SHIFT;
    if (labels->count == SP_MOST_LABELS) {
        labels->marks[OVERFLOW_LABEL] = sp_join_marks(labels->marks[OVERFLOW_LABEL], kept);
        return OVERFLOW_LABEL << SP_LABEL_SHIFT;
    }
    labels->marks[labels->count] = kept;
    labels->slots[slot] = labels->count;
    return (uint32_t)labels->count++ << SP_LABEL_SHIFT;
}

/* From a bit for each of four bytes to all their bits, and back. */
static uint32_t bits_of_bytes(uint32_t bytes)
{
    return (bytes * 0x204081U & 0x01010101U) * 0xff;
}

static uint32_t bytes_with_bits(uint32_t bits)
{
    uint32_t bytes = 0;
    for (int byte = 0; byte < 4; byte++)
        bytes |= (uint32_t)((bits >> 8 * byte & 0xff) != 0) << byte;
    return bytes;
}

/* A bit for each byte of the word that an access covers, were it at the word's start. */
static uint32_t covered_bytes(const sp_event *event)
{
    return event->bytes < 4 ? (1U << event->bytes) - 1 : SP_WRITTEN_BYTES;
}

static void mark_each_lane(const sp_sim_warp *warp, const sp_event *event, uint32_t w,
                           sp_word *word)
{
    const sp_sim_block *block = &warp->cluster->blocks[event->owner];
    const uint32_t covered = covered_bytes(event);
    sp_marks marks = {0};
    SP_EACH_LANE(lane, event->lanes)
    {
        const uint32_t index = event->address[lane] / 4 + w, first = event->address[lane] % 4;
        const uint32_t state = block->states[index], unwritten = ~state >> first & covered;
        marks = sp_join_marks(marks, sp_marks_of_label(warp->run, state));
        if (state >> SP_MADE_UP_SHIFT >> first & covered)
            marks.made_up |= 1U << lane;
        if (!unwritten)
            continue;
        marks.unwritten |= 1U << lane;
        word->unwritten.bits[lane] = bits_of_bytes(unwritten);
        word->unwritten.readings[lane] =
            state & SP_COPIED_UNWRITTEN
                ? block->readings[index]
                : (sp_reading){.site = (uint32_t)event->site & 0xffffff,
                               .rank = (uint32_t)event->block & 0xf,
                               .word = index & 0x3fffff,
                               .thread = (uint32_t)sp_thread_of(warp, lane) & 0x3ff};
    }
    word->marks = marks;
}

void sp_load_shared(const sp_sim_warp *warp, const sp_event *event, sp_word *words)
{
    const sp_sim_block *block = &warp->cluster->blocks[event->owner];
    for (uint32_t w = 0; w * 4 < event->bytes; w++) {
        const uint32_t *values = block->words + w, *states = block->states + w;
        const uint32_t first = states[event->address[0] / 4];
        sp_word *word = &words[w];
        uint32_t differences = 0;
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            const uint32_t index = event->address[lane] / 4;
            word->lanes[lane] = values[index];
            differences |= states[index] ^ first;
        }
        for (int lane = 0; lane < SP_WARP_LANES && event->bytes < 4; lane++)
            word->lanes[lane] >>= event->address[lane] % 4 * 8;
        const uint32_t bytes = first & (SP_WRITTEN_BYTES | SP_MADE_UP_BYTES);
        if (differences ||
            (bytes != SP_WRITTEN_BYTES && bytes != (SP_WRITTEN_BYTES | SP_MADE_UP_BYTES))) {
            mark_each_lane(warp, event, w, word);
        } else {
            word->marks = sp_marks_of_label(warp->run, first);
            word->marks.made_up = first & SP_MADE_UP_BYTES ? SP_ALL_LANES : 0;
        }
    }
}

void sp_overwrite_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                           sp_sim_block *block, uint32_t state)
{
    sp_sim_run *run = warp->run;
    sp_mbarrier *mbarrier = &block->mbarriers[state >> SP_LABEL_SHIFT];
    const sp_shared_array *array = sp_array_holding(run, mbarrier->address);
    for (uint32_t w = 0; w < 2; w++)
        block->states[mbarrier->address / 4 + w] = SP_WRITTEN_BYTES | SP_MADE_UP_BYTES;
    mbarrier->valid = false;
    mbarrier->overwrite = sp_access_by(warp, op, lane, "store", true);
    sp_fault *fault = sp_begin_fault(run, SP_BAD_MBARRIER, SP_WARNING, (sp_marks){0},
                                     array ? array->name : NULL, mbarrier->overwrite);
    if (!fault)
        return;
    sp_add_fault_access(fault, mbarrier->init);
    sp_describe_fault(run, fault, "run mbarrier.inval on it before its bytes are used again",
                      "%s writes over %s, which was never invalidated",
                      sp_thread_name(run, warp->block->rank, sp_thread_of(warp, lane)),
                      sp_mbarrier_name(run, mbarrier->address));
}

/* The state of a word after a write to `bytes` of it. */
static uint32_t state_after(sp_sim_warp *warp, sp_sim_block *block, uint32_t index, uint32_t bytes,
                            const sp_word *word, uint32_t lane)
{
    sp_sim_run *run = warp->run;
    const uint32_t old = bytes == SP_WRITTEN_BYTES ? 0 : block->states[index];
    uint32_t state = (old & (SP_WRITTEN_BYTES | SP_MADE_UP_BYTES | SP_COPIED_UNWRITTEN)) | bytes;
    state &= ~(bytes << SP_MADE_UP_SHIFT);
    if (word->marks.made_up >> lane & 1)
        state |= bytes << SP_MADE_UP_SHIFT;
    const uint32_t unwritten =
        word->marks.unwritten >> lane & 1
            ? bytes_with_bits(word->unwritten.bits[lane]) << sp_first_lane(bytes) & bytes
            : 0;
    if (unwritten) {
        if (!block->readings) {
            sp_take_memory(run, 2 * (int64_t)run->window_end);
            block->readings = SP_NEW(warp->cluster->arena, sp_reading, run->window_end / 4 + 1);
        }
        block->readings[index] = word->unwritten.readings[lane];
        state = (state & ~unwritten) | SP_COPIED_UNWRITTEN;
    }
    if ((state & SP_WRITTEN_BYTES) == SP_WRITTEN_BYTES)
        state &= ~(uint32_t)SP_COPIED_UNWRITTEN;
    return state | sp_label_of(run, sp_join_marks(word->marks, sp_marks_of_label(run, old)));
}

/* Gives the lanes that changed nothing. */
static uint32_t store_word(sp_sim_warp *warp, const sp_sim_op *op, const sp_event *event,
                           uint32_t lanes, uint32_t w, const sp_word *word)
{
    sp_sim_block *block = &warp->cluster->blocks[event->owner];
    const uint32_t covered = covered_bytes(event), mask = bits_of_bytes(covered);
    const uint32_t label = sp_label_of(warp->run, word->marks), made_up = word->marks.made_up;
    const bool is_plain = covered == SP_WRITTEN_BYTES && !(word->marks.unwritten & event->lanes);
    uint32_t unchanged = 0;
    SP_EACH_LANE(lane, lanes)
    {
        const uint32_t index = event->address[lane] / 4 + w, first = event->address[lane] % 4;
        const uint32_t old = block->words[index], state = block->states[index];
        const uint32_t change = (old ^ word->lanes[lane] << 8 * first) & mask << 8 * first;
        if (state & SP_HOLDS_MBARRIER)
            sp_overwrite_mbarrier(warp, op, lane, block, state);
        else
            unchanged |= (uint32_t) !(change | (~state >> first & covered)) << lane;
        block->words[index] = old ^ change;
        block->states[index] =
            is_plain ? label | SP_WRITTEN_BYTES | (made_up >> lane & 1 ? SP_MADE_UP_BYTES : 0)
                     : state_after(warp, block, index, covered << first, word, lane);
    }
    return unchanged;
}

typedef struct {
    uint32_t left, unchanged; /* lanes */
} plain_store;

/* The same for whole words that all get one state. It stops at an mbarrier. */
static void store_plainly(const sp_sim_block *block, const uint32_t *restrict offsets, uint32_t w,
                          const uint32_t *restrict values, uint32_t state, plain_store *store)
{
    uint32_t *restrict words = block->words + w, *restrict states = block->states + w;
    uint32_t strays = ~store->left, unchanged = 0, old_states = 0;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        strays |= offsets[lane] ^ (offsets[0] + 4 * lane);
    if (!strays) {
        uint32_t *restrict row = words + offsets[0] / 4, *restrict row_states =
                                                             states + offsets[0] / 4;
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            const uint32_t change =
                (row[lane] ^ values[lane]) | (~row_states[lane] & SP_WRITTEN_BYTES);
            unchanged |= sp_bit_of_lane[lane] & sp_mask_if(!change);
            old_states |= row_states[lane];
        }
        if (old_states & SP_HOLDS_MBARRIER)
            return;
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            row[lane] = values[lane];
            row_states[lane] = state;
        }
        *store = (plain_store){0, unchanged};
        return;
    }
    uint32_t left = store->left;
    for (; left; left &= left - 1) {
        const uint32_t lane = (uint32_t)sp_first_lane(left), index = offsets[lane] / 4;
        if (states[index] & SP_HOLDS_MBARRIER)
            break;
        unchanged |=
            (uint32_t) !((words[index] ^ values[lane]) | (~states[index] & SP_WRITTEN_BYTES))
            << lane;
        words[index] = values[lane];
        states[index] = state;
    }
    *store = (plain_store){left, unchanged};
}
SP_BY_WIDTH(store_plainly,
            (const sp_sim_block *block, const uint32_t *restrict offsets, uint32_t w,
             const uint32_t *restrict values, uint32_t state, plain_store *store),
            (block, offsets, w, values, state, store))

void sp_store_shared(sp_sim_warp *warp, const sp_sim_op *op, sp_event *event, const sp_word *words)
{
    for (uint32_t w = 0; w * 4 < event->bytes; w++) {
        const sp_marks marks = words[w].marks;
        const uint32_t made_up = marks.made_up & event->lanes;
        plain_store store = {event->lanes, 0};
        if (event->bytes >= 4 && !(marks.unwritten & event->lanes) &&
            (!made_up || made_up == event->lanes))
            store_plainly_by_width[warp->run->program->vectors](
                &warp->cluster->blocks[event->owner], event->address, w, words[w].lanes,
                sp_label_of(warp->run, marks) | SP_WRITTEN_BYTES | (made_up ? SP_MADE_UP_BYTES : 0),
                &store);
        event->unchanged[w] =
            store.unchanged |
            (store.left ? store_word(warp, op, event, store.left, w, &words[w]) : 0);
        warp->run->changes += event->unchanged[w] != event->lanes;
        if (words[w].marks.facts & SP_UNMODELLED)
            event->flags |= SP_UNKNOWN_VALUE;
    }
    if (warp->run->watcher.data)
        warp->run->watcher.after_store(warp, op, event);
}
