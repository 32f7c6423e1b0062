#include "sim/machine/steering.h"

#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

static void update_path(sp_sim_warp *warp)
{
    warp->path.made_up = warp->by_memory.lanes;
    warp->path.facts = warp->by_arguments.lanes ? SP_STEERED : 0;
    if (!warp->by_arguments.lanes)
        warp->steering_arguments = 0;
}

static uint32_t place_of(const sp_sim_warp *warp, uint32_t lane, int segment)
{
    return (uint32_t)warp->depth[lane] << 24 | (uint32_t)segment;
}

/* Lanes that are steered already stay so for at least as long. */
static void add_lanes(const sp_sim_warp *warp, sp_steering *steering, uint32_t lanes, int join)
{
    SP_EACH_LANE(lane, lanes & ~steering->lanes)
    {
        steering->until[lane] = place_of(warp, lane, join);
    }
    if (lanes & ~steering->lanes)
        steering->joins = (steering->lanes ? steering->joins : 0) | UINT64_C(1) << join % 64;
    steering->lanes |= lanes;
}

void sp_doubt_arrays(sp_sim_cluster *cluster, uint32_t origins, sp_marks causes)
{
    cluster->doubted_arrays |= origins;
    cluster->doubted_values.made_up |= causes.made_up ? SP_ALL_LANES : 0;
    cluster->doubted_values.facts |= causes.facts ? SP_STEERED : 0;
    cluster->steering_arguments |= causes.facts;
}

/* `traits` and `stores_to` are those of the ops that the marked value lets run or not. */
static void steer(sp_sim_warp *warp, uint32_t lanes, sp_marks marks, unsigned traits,
                  uint32_t stores_to, int join)
{
    sp_sim_cluster *cluster = warp->cluster;
    sp_marks causes = {.made_up = (marks.made_up | marks.unwritten) & lanes,
                       .facts = marks.facts & SP_ARGUMENT_FACTS};
    if (marks.facts & SP_STEERED)
        causes.facts |= sp_causes(warp, lanes, marks).facts;
    add_lanes(warp, &warp->by_memory, causes.made_up, join);
    add_lanes(warp, &warp->by_arguments, causes.facts ? lanes : 0, join);
    warp->steering_arguments |= causes.facts;
    cluster->steering_arguments |= causes.facts;
    warp->run->telling_arguments |= causes.facts;
    update_path(warp);
    if (traits & SP_MAY_WRITE_SHARED)
        cluster->doubted_writes = sp_join_marks(cluster->doubted_writes, causes);
    if (stores_to && (causes.made_up || causes.facts))
        sp_doubt_arrays(cluster, stores_to, causes);
    if (traits & SP_MAY_UPDATE_SHARED)
        cluster->doubted_updates = sp_join_marks(cluster->doubted_updates, causes);
    if (traits & SP_SYNCHRONIZES)
        cluster->doubted_syncs = sp_join_marks(cluster->doubted_syncs, causes);
}

void sp_steer(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_reg deciding)
{
    const sp_segment *segment = &warp->run->program->segments[op->segment];
    sp_check_written(warp, op, deciding, lanes, "a branch");
    steer(warp, lanes, *sp_marks_of(warp, deciding), segment->between, segment->stores_to,
          segment->join);
}

static void remove_lanes(const sp_sim_warp *warp, sp_steering *steering, uint32_t lanes,
                         int segment)
{
    const uint32_t compared = segment == SP_NO_SEGMENT ? ~(uint32_t)SP_NO_SEGMENT : UINT32_MAX;
    uint32_t here = 0;
    if (!(lanes & steering->lanes) ||
        (segment != SP_NO_SEGMENT && !(steering->joins >> segment % 64 & 1)))
        return;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        here |= (steering->until[lane] ^ place_of(warp, lane, segment)) & compared
                    ? 0
                    : sp_bit_of_lane[lane];
    steering->lanes &= ~(lanes & here);
}

/* A register that another way would have written is in doubt too, though it kept its value. */
static void doubt_written(sp_sim_warp *warp, const sp_segment *join, uint32_t made_up, bool steered)
{
    const sp_reg *written = warp->run->program->written;
    warp->run->work += (join->end_written - join->first_written) / 8;
    for (int i = join->first_written; i < join->end_written; i++) {
        sp_marks *marks = sp_marks_of(warp, written[i]);
        marks->made_up |= made_up;
        marks->facts |= steered ? SP_STEERED : 0;
    }
}

void sp_rejoin(sp_sim_warp *warp, uint32_t lanes, int segment)
{
    const uint32_t by_memory = warp->by_memory.lanes, by_arguments = warp->by_arguments.lanes;
    remove_lanes(warp, &warp->by_memory, lanes, segment);
    remove_lanes(warp, &warp->by_arguments, lanes, segment);
    if (by_memory == warp->by_memory.lanes && by_arguments == warp->by_arguments.lanes)
        return;
    if (segment != SP_NO_SEGMENT)
        doubt_written(warp, &warp->run->program->segments[segment],
                      by_memory & ~warp->by_memory.lanes, by_arguments != warp->by_arguments.lanes);
    update_path(warp);
}

void sp_forget_steering(sp_sim_warp *warp, uint32_t lanes)
{
    warp->by_memory.lanes &= ~lanes;
    warp->by_arguments.lanes &= ~lanes;
    update_path(warp);
}

/* A guard on arithmetic is a choice between the old value and the new, and no branch. */
static void spoil_results(sp_sim_warp *warp, const sp_sim_op *op, const sp_word *guard,
                          uint32_t lanes)
{
    for (int i = 0; i < op->result_count; i++) {
        sp_word words[2];
        sp_get(warp, op->results[i], words);
        for (int w = 0; w < sp_words_in(op->results[i]); w++)
            sp_spoil_like(&words[w], guard, lanes);
        sp_put(warp, op->results[i], lanes, words);
    }
}

void sp_run_with_doubtful_guard(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t chosen = lanes & (sp_true_lanes(warp, op->guard) ^ op->guard_flip);
    if (op->traits & SP_ENDS_SEGMENT) {
        sp_steer(warp, op, lanes, op->guard);
        if (chosen)
            op->run(warp, op, chosen);
        return;
    }
    const uint32_t by_memory = warp->by_memory.lanes, by_arguments = warp->by_arguments.lanes;
    const uint32_t arguments = warp->steering_arguments;
    sp_marks marks = *sp_marks_of(warp, op->guard);
    const uint32_t spoilt = op->traits & SP_COMPUTES ? marks.unwritten & lanes : 0;
    sp_word guard;
    if (spoilt)
        sp_get(warp, op->guard, &guard);
    else
        sp_check_written(warp, op, op->guard, lanes, "a branch");
    marks.unwritten &= ~spoilt;
    steer(warp, lanes, marks, op->traits, op->stores_to, SP_NO_SEGMENT);
    if (chosen)
        op->run(warp, op, chosen);
    for (int i = 0; i < op->result_count; i++) {
        sp_marks *kept = sp_marks_of(warp, op->results[i]);
        kept->made_up |= warp->path.made_up & lanes;
        kept->facts |= warp->path.facts;
    }
    if (spoilt)
        spoil_results(warp, op, &guard, spoilt);
    warp->by_memory.lanes = by_memory;
    warp->by_arguments.lanes = by_arguments;
    warp->steering_arguments = arguments;
    update_path(warp);
}

void sp_note_sync_operand(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_reg reg)
{
    sp_marks marks = *sp_marks_of(warp, reg);
    if (!sp_is_in_doubt(marks, lanes) && !(marks.unwritten & lanes))
        return;
    marks.made_up |= sp_check_written(warp, op, reg, lanes, "a barrier");
    const sp_marks causes = sp_causes(warp, lanes, marks);
    warp->run->telling_arguments |= causes.facts;
    warp->cluster->doubted_syncs = sp_join_marks(warp->cluster->doubted_syncs, causes);
}
