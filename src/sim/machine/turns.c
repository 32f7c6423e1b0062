#include "sim/machine/turns.h"

#include "base/arith.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/steering.h"

/* In work. A thread that spins in a way that we do not notice holds up the others this long. */
enum { LONGEST_TURN = 8192 };

static void run_guarded(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_marks *marks = sp_marks_of(warp, op->guard);
    if (sp_is_in_doubt(*marks, lanes) || marks->unwritten & lanes) {
        sp_run_with_doubtful_guard(warp, op, lanes);
        return;
    }
    lanes &= sp_true_lanes(warp, op->guard) ^ op->guard_flip;
    if (lanes)
        op->run(warp, op, lanes);
}

static inline void run_op(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (op->guard)
        run_guarded(warp, op, lanes);
    else
        op->run(warp, op, lanes);
}

__attribute__((cold)) static void run_watched(sp_sim_warp *warp, const sp_segment *segment,
                                              uint32_t lanes)
{
    for (const sp_sim_op *op = segment->first; op < segment->end; op++) {
        warp->run->watcher.before_op(warp, op, lanes);
        run_op(warp, op, lanes);
    }
}

static void run_segment(sp_sim_warp *warp, sp_sim_run *run)
{
    const sp_segment *segment = &run->program->segments[warp->next];
    const uint32_t lanes = warp->running;
    if (segment->is_join && (warp->by_memory.lanes | warp->by_arguments.lanes) & lanes)
        sp_rejoin(warp, lanes, warp->next);
    warp->next++;
    run->instructions += segment->instructions;
    run->work += segment->end - segment->first;
    if (run->watcher.data) {
        run_watched(warp, segment, lanes);
        return;
    }
    for (const sp_sim_op *op = segment->first, *end = segment->end; op < end; op++)
        run_op(warp, op, lanes);
}

/* False if lanes are still ready when the time is up. */
static bool run_for_a_while(sp_sim_warp *warp)
{
    sp_sim_run *run = warp->run;
    const int64_t end = sp_min(run->work + LONGEST_TURN, run->budget);
    while (warp->ready_count && run->work <= end && !run->stopped) {
        sp_choose_lanes(warp);
        do
            run_segment(warp, run);
        while (warp->running && !warp->ready_count && run->work <= end && !run->stopped);
        if (warp->running)
            sp_send_lanes(warp, warp->running, warp->next);
    }
    return !warp->ready_count;
}

static void take_turn(sp_sim_warp *warp)
{
    sp_wake_dozers(warp);
    if (run_for_a_while(warp))
        return;
    warp->cluster->idling |= SP_COMPUTED;
    warp->long_turns = (warp->long_turns + 1) % SP_LONG_TURNS;
    while (!warp->long_turns && warp->ready_count) {
        sp_choose_lanes(warp);
        sp_doze(warp, warp->running, warp->next);
        run_for_a_while(warp);
    }
}

void sp_run_round(sp_sim_cluster *cluster)
{
    sp_sim_run *run = cluster->run;
    cluster->idling = 0;
    run->work += run->launch->cluster_blocks * run->warps_per_block / 8 + 1;
    for (int rank = 0; rank < run->launch->cluster_blocks; rank++)
        for (int w = 0; w < run->warps_per_block && run->work <= run->budget; w++) {
            sp_sim_warp *warp = &cluster->blocks[rank].warps[w];
            if (warp->ready_count || warp->dozing_count)
                take_turn(warp);
        }
}
