/* A stretch is what a block runs from one barrier of all its threads to the next. The two barriers
 * name it, so the last trip of a loop is another stretch than the trips that go round again. */
#ifndef SP_LIFETIMES_STRETCHES_H
#define SP_LIFETIMES_STRETCHES_H

#include "lifetimes/regions.h"

enum { SP_MAX_STRETCHES = 1000 };

/* What a stretch does with a region. */
typedef struct {
    bool used;
    bool carried; /* contents from before its start were read, in it or later */
    bool written; /* it has written all of the region anew */
} sp_stretch_use;

typedef struct {
    int from, to;         /* barriers; 0 is the start, or the end */
    const sp_site *site;  /* of `from`; NULL for the start */
    int64_t times;        /* that it ran; 0 for one that only the code has */
    int earliest_next;    /* the first in the list that has come straight after it; -1 for none */
    sp_stretch_use *uses; /* for each region */
} sp_stretch;

typedef struct {
    sp_stretch *items; /* in the order in which they first ran */
    int count;
    bool incomplete; /* past a limit */
} sp_stretches;

/* Follows every block that has a log, and fills in each region's first access and alignment. `map`
 * may be NULL. */
sp_stretches sp_find_stretches(sp_arena *arena, const sp_survey *survey, const sp_code_map *map,
                               sp_regions *regions);

#endif
