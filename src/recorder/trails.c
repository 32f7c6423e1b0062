#include "recorder/trails.h"

typedef struct {
    sp_code_place last[SP_WARP_LANES]; /* with no range before a lane's entry and after its exit */
    int64_t met_at[SP_WARP_LANES];     /* a meeting since then that has been told; else -1 */
    uint32_t were_alone;               /* lanes that had their last record to themselves */
} warp_trail;

struct sp_trails {
    sp_code_walker *walker;
    warp_trail *warps; /* SP_MOST_WARPS for each block */
};

sp_trails *sp_trails_new(sp_arena *arena, const sp_launch_code *code, sp_code_walker *walker)
{
    sp_trails *trails = SP_NEW(arena, sp_trails, 1);
    *trails = (sp_trails){walker,
                          SP_NEW(arena, warp_trail, code->launch->cluster_blocks * SP_MOST_WARPS)};
    return trails;
}

static bool is_same_place(sp_code_place a, sp_code_place b)
{
    return a.range == b.range && a.offset == b.offset;
}

static uint32_t lanes_last_at(const warp_trail *warp, uint32_t lanes, sp_code_place place)
{
    uint32_t found = 0;
    SP_EACH_LANE(lane, lanes)
    {
        found |= (uint32_t)is_same_place(warp->last[lane], place) << lane;
    }
    return found;
}

/* The first lane to be logged after a meeting tells of it, for all that could have come to it. */
static uint32_t lanes_that_meet(sp_trails *trails, warp_trail *warp, const sp_trail *trail,
                                const sp_code_range *range)
{
    sp_code_place meeting = {range, trail->paths.meeting};
    if (meeting.offset >= 0 && warp->met_at[sp_first_lane(trail->lanes)] == meeting.offset)
        return 0;
    uint32_t met = trail->lanes;
    for (uint32_t left = ~met, lanes; left; left &= ~lanes) {
        sp_code_place last = warp->last[sp_first_lane(left)];
        lanes = lanes_last_at(warp, left, last);
        if (last.range &&
            (meeting.offset < 0 || sp_paths_between(trails->walker, last, meeting, false).exists))
            met |= lanes;
    }
    SP_EACH_LANE(lane, met)
    {
        warp->met_at[lane] = meeting.offset;
    }
    return met;
}

/* The two ends of a barrier are two records of one instruction, and nothing counts before an exit.
 */
static bool has_trail(sp_callback callback)
{
    return callback != SP_ON_BARRIER_RELEASE && callback != SP_ON_SYNCWARP_RELEASE &&
           callback != SP_ON_BLOCK_EXIT;
}

int sp_follow_trails(sp_trails *trails, const sp_record *record, sp_code_place place,
                     sp_trail found[SP_WARP_LANES])
{
    if (!sp_code_holds(trails->walker))
        return 0;
    warp_trail *warp = &trails->warps[sp_warp_in_cluster(record)];
    int count = 0;
    for (uint32_t left = has_trail(record->callback) ? record->lanes : 0; left;) {
        sp_code_place last = warp->last[sp_first_lane(left)];
        sp_trail trail = {.lanes = lanes_last_at(warp, left, last)};
        left &= ~trail.lanes;
        if (last.range)
            trail.paths =
                sp_paths_between(trails->walker, last, place, !(trail.lanes & ~warp->were_alone));
        if (last.range && !trail.paths.exists && !is_same_place(last, place))
            trail.paths = sp_unknown_paths(trails->walker);
        if (trail.paths.some & SP_PASSES_MEETING)
            trail.meeting_lanes = lanes_that_meet(trails, warp, &trail, place.range);
        if (trail.paths.some)
            found[count++] = trail;
    }
    SP_EACH_LANE(lane, record->lanes)
    {
        warp->last[lane] = record->callback == SP_ON_BLOCK_EXIT ? (sp_code_place){0} : place;
        warp->met_at[lane] = -1;
    }
    warp->were_alone &= ~record->lanes;
    warp->were_alone |= sp_lane_count(record->lanes) == 1 ? record->lanes : 0;
    return count;
}
