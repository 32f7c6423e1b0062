/* How far a candidate, or an instance of the template with its values, is from its limits. */
#ifndef SP_FIT_MARGIN_H
#define SP_FIT_MARGIN_H

#include "fit/result.h"
#include "layout/resolve.h"

/* What a candidate's size leaves of the bytes that the target and the requirements allow. */
typedef struct {
    unsigned faults;     /* 1 << sp_code */
    int64_t spare_bytes; /* negative when over */
    bool only_bytes;     /* it has no fault, or would have none with that many bytes fewer */
    bool undecided;      /* it has faults, but would have none at its lower bound */
} sp_margin;

/* Adds the flags' requirements to the file's. */
void sp_add_requirements(sp_resolved *resolved, const sp_fit_options *options);
/* Whether pins collide in a packing, or an alias races with its host. */
bool sp_overlaps_wrongly(sp_arena *scratch, const sp_resolved *space, const int64_t *offsets,
                         bool no_overlap);
/* `faults` are those that no size would show. */
sp_margin sp_margin_at(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t columns, unsigned faults);

/* Packs and judges the instance of `binding` with a candidate's values. Where it is over by more
 * than `worth_bytes`, the figure need not be exact. An error in the layout is bad-input. */
sp_margin sp_margin_of_instance(sp_arena *scratch, sp_findings *findings, sp_binding *binding,
                                const sp_goal *goal, const sp_fit_options *options,
                                int64_t candidate, int64_t worth_bytes);

#endif
