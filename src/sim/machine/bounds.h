/* Holds a shared address to the array that it was made from. */
#ifndef SP_SIM_MACHINE_BOUNDS_H
#define SP_SIM_MACHINE_BOUNDS_H

#include "sim/machine/machine.h"

/* How an instruction reaches memory. */
typedef struct {
    sp_ptx_space space;
    bool cluster_wide; /* a shared address may be another block's */
    bool writes;
    sp_event_kind kind;
    uint32_t bytes, alignment; /* for each lane; the second is a power of two */
    unsigned flags;            /* sp_event_flag */
    sp_memory_scope scope;
} sp_access_form;

/* Fills in the run's bounds, once it has its window_end. */
void sp_set_bounds(sp_sim_run *run);

/* Where every address with these origins may lie; empty if that takes a closer look. */
static inline sp_bounds sp_bounds_of(const sp_sim_run *run, uint32_t origins)
{
    origins = sp_nearest_origins(&run->program->window, origins);
    if (!origins)
        return (sp_bounds){(uint32_t)run->program->window.static_start, run->window_end};
    return origins & (origins - 1) ? (sp_bounds){0, 0} : run->bounds[sp_first_lane(origins)];
}

/* NULL unless arguments are being tried out. */
static inline sp_access_coverage *sp_coverage_of(const sp_sim_warp *warp, const sp_sim_op *op)
{
    const sp_sim_run *run = warp->run;
    return run->coverage && op->access >= 0
               ? &run->coverage[(int64_t)op->access * run->warps_per_block + warp->index]
               : NULL;
}

static inline void sp_note_coverage(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                                    sp_marks marks)
{
    sp_sim_run *run = warp->run;
    if (op->access < 0)
        return;
    run->ran[op->access] = true;
    sp_access_coverage *coverage = sp_coverage_of(warp, op);
    if (!coverage)
        return;
    coverage->lanes |= lanes;
    coverage->times += warp->block->rank == 0;
    run->telling_arguments |= marks.facts & SP_ARGUMENT_FACTS;
}

/* Takes, of `lanes`, those whose addresses are in the same block as the first's, and gives them.
 * The event gets that block, their offsets, and as its lanes those that are in bounds and aligned.
 * The rest are reported. `marks` are the addresses', and `origins` is NULL or has each lane's own.
 */
uint32_t sp_check_shared(sp_sim_warp *warp, const sp_sim_op *op, const sp_access_form *form,
                         const uint32_t addresses[SP_WARP_LANES], uint32_t lanes, sp_marks marks,
                         const uint32_t *origins, sp_event *event);

/* Reports that an instruction for global memory was given the generic address of shared bytes. */
void sp_report_wrong_space(sp_sim_warp *warp, const sp_sim_op *op, const sp_access_form *form,
                           uint32_t lane, uint32_t address, sp_marks marks);

#endif
