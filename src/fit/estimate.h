/* Bounds on a candidate's size, for a small part of what resolving it would cost. */
#ifndef SP_FIT_ESTIMATE_H
#define SP_FIT_ESTIMATE_H

#include "layout/candidates.h"
#include "layout/expr_range.h"
#include "layout/resolve.h"
#include "pack/pack.h"

typedef struct sp_estimator sp_estimator;

typedef struct {
    /* Resolves to the same buffers as the bound layout does, but faster, for it has no accesses. */
    const sp_layout *layout;
    sp_resolved *launch; /* without buffers, asserts or values */
    sp_values *values;   /* only those that the objective uses */
    bool asserts_hold;
    /* Of each space once packed, unless pins collide. The upper end also covers the padding of
     * static variables, which `launch` lacks. */
    sp_range sizes[SP_SPACE_COUNT];
} sp_estimate;

/* For the candidates of --vary that have the types with which `binding` is bound now. `objective`
 * may be NULL. NULL if estimates would save nothing. */
sp_estimator *sp_estimator_new(sp_arena *arena, sp_binding *binding, int arch,
                               const sp_expr *objective, bool no_overlap);
/* `places` has the place of the candidate's value on each axis. NULL exactly when sp_resolve()
 * would fail. The estimate holds until the next call. */
const sp_estimate *sp_estimate_of(sp_estimator *estimator, int64_t candidate,
                                  const int64_t *places);

/* No packing of the items needs more: it is room for them all, one above another. */
int64_t sp_most_bytes(const sp_pack_problem *problem);

#endif
