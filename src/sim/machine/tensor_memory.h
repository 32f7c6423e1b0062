/* A block's tensor memory: 512 columns of 128 lanes, with 32 bits in each cell. A warp reaches one
 * quarter of the lanes. An address has the lane in its high half and the column in its low one. */
#ifndef SP_SIM_MACHINE_TENSOR_MEMORY_H
#define SP_SIM_MACHINE_TENSOR_MEMORY_H

#include "sim/machine/ranges.h"

enum { SP_TENSOR_COLUMNS = 512, SP_QUARTERS = 4 };

/* Kernels that count lanes from their warp's number in the block name lanes past the last. */
static inline uint32_t sp_lane_in_address(uint32_t address)
{
    return (address >> 16) % (SP_QUARTERS * SP_WARP_LANES);
}

/* What the issuer's block does. The first is false while too few columns are free. */
bool sp_allocate_columns(const sp_issuer *by, uint32_t columns, sp_marks marks, uint32_t *first);
void sp_free_columns(const sp_issuer *by, uint32_t address, uint32_t columns, sp_marks marks);
void sp_give_up_allocating(const sp_issuer *by);
/* Call this when a block's last thread exits. It reports what is still allocated. */
void sp_leave_tensor_memory(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane);

/* Some lanes of each quarter, in a run of columns. */
typedef struct {
    int rank;
    uint32_t column, columns; /* the first as in its address, with any tag: see sim.h */
    uint32_t lanes[SP_QUARTERS];
    sp_marks marks; /* of the address */
} sp_cells;

/* Makes their event; or is false, with a fault, if they are not allocated. The functions below are
 * for cells that have passed, and count columns from the first of those. */
bool sp_reach_cells(const sp_issuer *by, sp_event_kind kind, const sp_cells *cells);
/* Reports the address of a whole matrix, unless its lane is one where that may start. */
void sp_check_first_lane(const sp_issuer *by, uint32_t address, bool is_lawful, sp_marks marks,
                         const char *cure);

void sp_read_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                   sp_word *word);
/* It writes the cells' lanes of the word. */
void sp_write_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                    const sp_word *word);

/* Fills the cells with the made-up results of a tensor core. */
void sp_compute_cells(const sp_issuer *by, const sp_cells *cells, uint32_t seed, bool accumulates);
/* The cells' lanes in one column where some of `bits` are unwritten. If any, it sets *reading. */
uint32_t sp_unwritten_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column,
                            int quarter, uint32_t bits, sp_reading *reading);
/* Notes that unwritten bits went into the results in these lanes. */
void sp_spoil_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                    uint32_t lanes, sp_reading reading);

#endif
