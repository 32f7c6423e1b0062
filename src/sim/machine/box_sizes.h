/* How much a tensor copy moves when its tensor map is made up, as for a kernel alone.
 *
 * The request may say. Otherwise a run learns it: there such a copy moves nothing, and once all
 * threads wait, the bytes that its mbarrier still expects are put down to it. */
#ifndef SP_SIM_MACHINE_BOX_SIZES_H
#define SP_SIM_MACHINE_BOX_SIZES_H

#include "sim/machine/ranges.h"

typedef struct {
    sp_box_bytes bytes;
    bool is_guess; /* another size would also agree with what the kernel expects */
} sp_box_size;

/* For the map at an address; `op` may be NULL. False if it is not known. */
bool sp_find_box_size(const sp_sim_run *run, const sp_sim_op *op, uint64_t map, sp_box_size *size);

/* While a run learns: a copy of so many boxes starts at `place`, and signals `mbarrier` if that is
 * not NULL. In any other run this ends the launch. */
void sp_note_unsized_copy(const sp_issuer *by, uint64_t map, uint32_t boxes,
                          const sp_shared_range *place, sp_mbarrier *mbarrier);
/* Ends the phases that lack only such copies. Call it when no thread of the cluster can go on. */
void sp_end_unsized_copies(sp_sim_cluster *cluster);

/* The sizes that follow from a run, for the `boxes` of a later one. They are put in `arena`. */
struct sp_box_sizes *sp_settle_box_sizes(sp_arena *arena, const sp_sim_run *run);

#endif
