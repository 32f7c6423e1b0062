/* Which array each lane points into. A row's marks have one set of origins for all its lanes. Where
 * the lanes differ, as after `p = t < 16 ? a : b`, the marks have the origins of them all and
 * SP_MIXED_ORIGINS, and the row has a list. What does not keep up the list drops that flag, and the
 * lanes may then reach any of those arrays. */
#ifndef SP_SIM_MACHINE_ORIGINS_H
#define SP_SIM_MACHINE_ORIGINS_H

#include "sim/machine/machine.h"

/* By lane; NULL if they do not differ. */
static inline const uint32_t *sp_mixed_origins(const sp_rows *rows, uint32_t row)
{
    return rows->marks[row].origins & SP_MIXED_ORIGINS ? rows->origins[row] : NULL;
}

/* Those of some lanes together. */
uint32_t sp_origins_of_lanes(const sp_rows *rows, uint32_t row, uint32_t lanes);

/* After a write by `lanes`, to a row whose marks had the origins `old`. */
void sp_blend_origins(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t old, uint32_t lanes,
                      uint32_t origins);

/* The same with `fresh` origins for each lane. Of the other lanes, those that `matter` keep theirs.
 */
void sp_set_origins(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t old, uint32_t lanes,
                    uint32_t matter, const uint32_t *fresh);

#endif
