#include "sim/machine/aligned.h"

#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

bool sp_require_whole_warp(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (lanes == SP_ALL_LANES)
        return true;
    sp_stop_thread(warp, op, (uint32_t)sp_first_lane(lanes),
                   sp_format(warp->run->keep,
                             "ran an instruction that needs all 32 lanes of its warp with only %d",
                             sp_lane_count(lanes)));
    return false;
}

bool sp_require_one_value(sp_sim_warp *warp, const sp_sim_op *op, int source, const char *what)
{
    const sp_reg reg = op->sources[source];
    const sp_marks *marks = sp_marks_of(warp, reg);
    /* Made-up values may differ where the real ones do not. */
    if (!(marks->facts & SP_VARIES) || marks->made_up || marks->unwritten)
        return true;
    for (uint32_t lane = 1; lane < SP_WARP_LANES; lane++)
        if (sp_lane_value(warp, reg, lane) != sp_lane_value(warp, reg, 0)) {
            sp_stop_thread(warp, op, lane,
                           sp_format(warp->run->keep,
                                     "gave another %s than lane 0 to an instruction that needs "
                                     "the same from the whole warp",
                                     what));
            return false;
        }
    return true;
}

bool sp_begin_rows(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                   const sp_access_form *form, uint32_t lanes, uint32_t rows)
{
    const uint32_t wanted = SP_ALL_LANES >> (SP_WARP_LANES - rows);
    if (!sp_require_whole_warp(warp, op, lanes))
        return false;
    sp_begin_access(access, warp, op, form, wanted, op->sources[1], op->offset);
    const uint32_t elsewhere = access->in_local | access->in_global;
    if (elsewhere)
        sp_stop_thread(warp, op, (uint32_t)sp_first_lane(elsewhere),
                       "gave an address that is not in shared memory");
    return !elsewhere;
}
