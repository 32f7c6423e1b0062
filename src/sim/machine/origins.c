#include "sim/machine/origins.h"

#include "sim/machine/faults.h"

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

void sp_set_origins(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t old, uint32_t lanes,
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
    sp_set_origins(warp, rows, row, old, lanes, warp->live, fresh);
}
