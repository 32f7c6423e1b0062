/* The layout under test, as `trace` and `simulate` hold launches to it. */
#ifndef SP_LIFETIMES_SUBJECT_H
#define SP_LIFETIMES_SUBJECT_H

#include "plan/apart.h"

/* The arrays have an item for the layout's own values and for each instance; where a build has
 * several headers of the layout, that many for each. */
typedef struct {
    const sp_layout *layout; /* NULL for none */
    const sp_plan **plans;
    const sp_apart **aparts;      /* what a traced header has */
    const sp_placement **shipped; /* the offsets to judge by */
    int count;
    sp_strings prefixes; /* of the headers that were replaced by traced ones */
} sp_subject;

#endif
