/* Cuts a layout into parts that each depend on only some of the varied params. */
#ifndef SP_FIT_PARTS_H
#define SP_FIT_PARTS_H

#include "layout/candidates.h"

enum { SP_MAX_PARTS = 64 };

/* A bit for each of sp_parts.axes. Fewer than 32 axes can have several values. */
typedef uint32_t sp_axis_set;

typedef struct {
    sp_axis_set axes;
    sp_layout layout; /* bound; it shares the whole one's params, and so their values */
    int *origins;     /* for each of its buffers, the index in the whole layout */
    /* The objective's params, types and variables that have just these axes. */
    const sp_expr **leaves;
    int leaf_count;
} sp_part;

/* The whole layout has an error exactly when one of the parts has. */
typedef struct {
    sp_part items[SP_MAX_PARTS + 1]; /* the last takes whatever finds no room */
    int count;
    int launch;   /* the part that has the block, the grid, the registers and the like */
    int axes[32]; /* of the candidates: the params that have several values */
    int axis_count;
} sp_parts;

/* `objective` may be NULL. NULL if that would take too many parts. */
sp_parts *sp_cut_layout(sp_arena *arena, const sp_layout *bound, const sp_candidates *candidates,
                        const sp_expr *objective);

#endif
