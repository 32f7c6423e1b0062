/* Bounds on a candidate's size, for a small part of what resolving it would cost. */
#ifndef SP_PLAN_FIT_ESTIMATE_H
#define SP_PLAN_FIT_ESTIMATE_H

#include "layout/candidates.h"
#include "layout/resolve.h"

typedef struct sp_estimator sp_estimator;

/* It holds until the next one is made. */
typedef struct {
    sp_resolved *launch; /* without buffers, asserts or values */
    sp_values *values;   /* only those that the objective uses */
    bool asserts_hold;
    /* The packed size of each space lies between these, unless pins collide. `most` also covers
     * the padding of static variables, which `launch` lacks. */
    int64_t least[SP_SPACE_COUNT], most[SP_SPACE_COUNT];
} sp_estimate;

/* For the candidates of --vary that have the types with which `binding` is bound now. `objective`
 * may be NULL. NULL if estimates would save nothing. */
sp_estimator *sp_estimator_new(sp_arena *arena, sp_binding *binding, int arch,
                               const sp_expr *objective, bool no_overlap);
/* `places` has the place of the candidate's value on each axis. False exactly when sp_resolve()
 * would fail. */
bool sp_estimate_candidate(sp_estimator *estimator, int64_t candidate, const int64_t *places,
                           sp_estimate *estimate);

#endif
