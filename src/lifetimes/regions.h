/* The buffers of a layout that is drawn from a launch. Each static array is one. Other memory is
 * cut into regions: each instruction touches a range of addresses, and ranges that overlap make
 * one. */
#ifndef SP_LIFETIMES_REGIONS_H
#define SP_LIFETIMES_REGIONS_H

#include "base/runs.h"
#include "judge/survey.h"
#include "lifetimes/code_map.h"

typedef struct {
    int64_t start, bytes; /* in the window */
    int64_t align;
    int array; /* the launch's array that it lies in, or -1 */
    bool is_whole_array;
    const char *kept_because; /* why it must live throughout, or NULL */
    sp_runs live, fresh;      /* phases */
    const sp_site *site;      /* its first access; NULL if there was none */
    sp_event_kind kind;       /* of that access */
} sp_region;

typedef struct {
    sp_region *items; /* by their starts */
    int count;
    /* The memory that is cut up: the launch's dynamic bytes, or with no arrays and none of those,
     * its static ones. */
    int64_t start, bytes;
} sp_regions;

/* `map` is NULL for a recording. If accesses are `missing`, the regions fill the memory. */
sp_regions sp_find_regions(sp_arena *arena, const sp_survey *survey, const sp_code_map *map,
                           bool missing);
/* Joins neighbours that nothing tells apart, and lowers alignments to those that they had. */
void sp_settle_regions(sp_regions *regions);
/* The first instruction of the map at the site's line, or past the last. Others may follow it. */
const sp_mapped_instruction *sp_mapped_at(const sp_code_map *map, const sp_site *site);

/* A loop over the instructions of the map at a site's line. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define SP_EACH_MAPPED(item, map, site)                                                            \
    for (const sp_mapped_instruction *item = sp_mapped_at(map, site);                              \
         item < (map)->items + (map)->count && item->line == (int)(site)->offset; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
