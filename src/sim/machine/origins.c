#include "sim/machine/origins.h"

#include "sim/machine/bounds.h"
#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

#include <string.h>

uint32_t sp_origins_of_lanes(const sp_rows *rows, uint32_t row, uint32_t lanes)
{
    const uint32_t *mixed = sp_mixed_origins(rows, row);
    uint32_t origins = 0;
    if (!mixed)
        return rows->marks[row].origins;
    SP_EACH_LANE(lane, lanes)
    {
        origins |= mixed[lane];
    }
    return origins;
}

/* The lanes in `lanes` get `fresh`, and the rest of those that `matter` keep what they had. */
static void settle(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t old, uint32_t lanes,
                   uint32_t matter, const uint32_t *fresh)
{
    uint32_t all[SP_WARP_LANES] = {0}, in_any = 0, in_each = UINT32_MAX;
    SP_EACH_LANE(lane, matter | lanes)
    {
        all[lane] = lanes >> lane & 1        ? fresh[lane]
                    : old & SP_MIXED_ORIGINS ? rows->origins[row][lane]
                                             : old;
        in_any |= all[lane];
        in_each &= all[lane];
    }
    warp->run->work += 2;
    rows->marks[row].origins = in_any;
    if (in_any == in_each)
        return;
    if (!rows->origins[row]) {
        sp_take_memory(warp->run, sizeof all);
        rows->origins[row] = SP_NEW(warp->cluster->arena, uint32_t, SP_WARP_LANES);
    }
    memcpy(rows->origins[row], all, sizeof all);
    rows->marks[row].origins |= SP_MIXED_ORIGINS;
}

void sp_blend_origins(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t old, uint32_t lanes,
                      uint32_t origins)
{
    uint32_t fresh[SP_WARP_LANES];
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        fresh[lane] = origins;
    settle(warp, rows, row, old, lanes, warp->live, fresh);
}

static uint32_t of_source(const sp_sim_warp *warp, const sp_sim_op *op, int source, uint32_t lane)
{
    return sp_origins_of_lanes(&warp->registers, op->sources[source] / SP_REG_STEP, 1U << lane);
}

/* p - q is an index, which may serve for any array. p - p % 16 is still a pointer. */
static bool is_index(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    const uint32_t origins = of_source(warp, op, 0, lane);
    return origins == of_source(warp, op, 1, lane) &&
           sp_lane_value(warp, op->sources[1], lane) % SP_MAX_WINDOW >=
               sp_bounds_of(warp->run, origins).start;
}

void sp_derive_origins(const sp_sim_warp *warp, const sp_sim_op *op, sp_origin_rule rule,
                       uint32_t lanes, uint32_t origins[SP_WARP_LANES])
{
    SP_EACH_LANE(lane, lanes)
    {
        origins[lane] = 0;
        if (rule == SP_FROM_CHOSEN)
            origins[lane] = of_source(warp, op, !sp_lane_value(warp, op->sources[2], lane), lane);
        else if (rule == SP_FROM_ALL || !is_index(warp, op, lane))
            for (int i = 0; i < op->source_count; i++)
                origins[lane] |= of_source(warp, op, i, lane);
    }
}

void sp_put_origins(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                    const uint32_t origins[SP_WARP_LANES])
{
    const sp_reg reg = op->results[0];
    if (!(reg & SP_REG_PREDICATE))
        settle(warp, &warp->registers, reg / SP_REG_STEP, sp_marks_of(warp, reg)->origins, lanes,
               reg & SP_REG_TEMPORARY ? lanes : warp->live, origins);
}
