#include "sim/instructions/pointers.h"

#include "sim/machine/bounds.h"
#include "sim/machine/origins.h"
#include "sim/machine/registers.h"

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
        sp_set_origins(warp, &warp->registers, reg / SP_REG_STEP, sp_marks_of(warp, reg)->origins,
                       lanes, reg & SP_REG_TEMPORARY ? lanes : warp->live, origins);
}
