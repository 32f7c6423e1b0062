#include "sim/instructions/plumbing.h"

#include "sim/instructions/pointers.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/widths.h"

void sp_run_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_reg from = op->sources[0], to = op->results[0];
    const sp_marks marks = *sp_marks_of(warp, from);
    if (marks.origins & SP_MIXED_ORIGINS) {
        sp_run_resize(warp, op, lanes);
    } else if (marks.unwritten & lanes || from / SP_REG_STEP == to / SP_REG_STEP) {
        sp_word words[2];
        sp_get(warp, from, words);
        sp_put(warp, to, lanes, words);
    } else {
        sp_put_row(warp, to, lanes, sp_row_of(warp, from), marks);
    }
}

void sp_run_resize(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t low = (uint32_t)op->offset, high = (uint32_t)((uint64_t)op->offset >> 32);
    const bool is_mixed = sp_marks_of(warp, op->sources[0])->origins & SP_MIXED_ORIGINS;
    uint32_t origins[SP_WARP_LANES];
    sp_word words[2];
    if (is_mixed)
        sp_derive_origins(warp, op, SP_FROM_ALL, lanes, origins);
    sp_pack_words(warp, op->sources, 1, 64, words);
    for (int lane = 0; lane < SP_WARP_LANES && op->variant; lane++)
        words[1].lanes[lane] = (uint32_t)((int32_t)words[0].lanes[lane] >> 31);
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        words[0].lanes[lane] += low;
        words[1].lanes[lane] += high + (words[0].lanes[lane] < low);
    }
    sp_put(warp, op->results[0], lanes, words);
    if (is_mixed)
        sp_put_origins(warp, op, lanes, origins);
}

void sp_run_not(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word word;
    sp_get(warp, op->sources[0], &word);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        word.lanes[lane] ^= 1;
    sp_put(warp, op->results[0], lanes, &word);
}

void sp_run_index(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_reg index = op->sources[1];
    sp_word words[2], by[2];
    sp_pack_words(warp, &index, 1, 64, by);
    sp_marks marks = sp_join_marks(*sp_marks_of(warp, op->sources[0]), by->marks);
    for (int w = 0; w < 2; w++) {
        sp_fill_word(&words[w], 0, marks);
        sp_spoil_like(words, &by[w], lanes);
    }
    SP_EACH_LANE(lane, lanes)
    {
        const uint64_t count = sp_lane_value(warp, index, lane);
        const uint64_t address =
            sp_lane_value(warp, op->sources[0], lane) +
            (index & SP_REG_WIDE ? count : (uint64_t)(int32_t)count) * op->variant;
        words[0].lanes[lane] = (uint32_t)address;
        words[1].lanes[lane] = (uint32_t)(address >> 32);
    }
    sp_put(warp, op->results[0], lanes, words);
}

void sp_run_sign(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word words[2];
    sp_get(warp, op->sources[0], words);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        words[1].lanes[lane] = (uint32_t)((int32_t)words[1].lanes[lane] >> 31);
    words[0] = words[1];
    sp_put(warp, op->results[0], lanes, words);
}

void sp_run_high_clock(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_put_value(warp, op->results[0], lanes,
                 (warp->run->clock + (uint64_t)warp->run->instructions) >> 32,
                 (sp_marks){.made_up = SP_ALL_LANES});
}

void sp_run_clock(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_put_value(warp, op->results[0], lanes, warp->run->clock + (uint64_t)warp->run->instructions,
                 (sp_marks){.made_up = SP_ALL_LANES});
}

static void fold_in(uint32_t *restrict hash, const uint32_t *restrict values)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        hash[lane] = (hash[lane] << 5 | hash[lane] >> 27) + values[lane];
}

static void hash_sources(const sp_sim_warp *warp, const sp_sim_op *op, int first, sp_word *hash)
{
    sp_fill_word(hash, 1, (sp_marks){0});
    for (int i = first; i < op->source_count; i++) {
        const sp_reg source = op->sources[i];
        sp_word words[2];
        hash->marks = sp_join_marks(hash->marks, *sp_marks_of(warp, source));
        if (!(source & SP_REG_WIDTH)) {
            fold_in(hash->lanes, sp_lanes_of(warp, source));
            continue;
        }
        sp_get(warp, source, words);
        for (int w = 0; w < sp_words_in(source); w++)
            fold_in(hash->lanes, words[w].lanes);
    }
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        hash->lanes[lane] = sp_scramble(hash->lanes[lane]);
    warp->run->work += op->source_count / 4 + op->result_count / 2;
}

SP_BY_WIDTH(hash_sources, (const sp_sim_warp *warp, const sp_sim_op *op, int first, sp_word *hash),
            (warp, op, first, hash))

void sp_hash_sources(const sp_sim_warp *warp, const sp_sim_op *op, int first, sp_word *hash)
{
    hash_sources_by_width[warp->run->program->vectors](warp, op, first, hash);
}

void sp_make_up_result(const sp_word *restrict hash, int index, sp_word words[restrict 2])
{
    const uint32_t salt = sp_scramble((uint32_t)index);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        words[0].lanes[lane] = words[1].lanes[lane] = sp_modest_float(hash->lanes[lane] + salt);
    words[0].marks = words[1].marks =
        (sp_marks){.made_up = SP_ALL_LANES, .facts = SP_UNMODELLED | SP_VARIES};
}

void sp_run_made_up(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word hash, spoilt, words[2];
    sp_hash_sources(warp, op, 0, &hash);
    sp_fill_word(&spoilt, 0, (sp_marks){0});
    for (int i = 0; i < op->source_count && hash.marks.unwritten & lanes; i++) {
        sp_get(warp, op->sources[i], words);
        for (int w = 0; w < sp_words_in(op->sources[i]); w++)
            sp_spoil_like(&spoilt, &words[w], lanes);
    }
    for (int i = 0; i < op->result_count; i++) {
        sp_make_up_result(&hash, i, words);
        for (int w = 0; w < 2; w++)
            sp_spoil_like(&words[w], &spoilt, lanes);
        sp_put(warp, op->results[i], lanes, words);
    }
}

void sp_run_unknown(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    (void)lanes;
    sp_stop_run(warp->run, op, "the simulator does not know the instruction '%s', at %s",
                op->instruction->form->text, sp_where_is(warp->run, op->site));
}

void sp_run_nothing(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    (void)warp, (void)op, (void)lanes;
}

void sp_only_meet(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    if (meeting->is_first)
        sp_tell_simply(warp, op, SP_EVENT_LANES_MEET, lanes | meeting->members, 0, 0);
}
