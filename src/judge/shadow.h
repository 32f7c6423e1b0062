/* Shadow memory: for each few bytes of a cluster's memory, a cell with the accesses to them that
 * may still matter.
 *
 * Memory is cut into pages. A page starts as one cell, and is split only as finely as its accesses
 * need: a bulk copy costs a cell for each page, and a store of floats one for each float. */
#ifndef SP_JUDGE_SHADOW_H
#define SP_JUDGE_SHADOW_H

#include "judge/settled.h"
#include "judge/summary.h"

enum { SP_PAGE_SHIFT = 9, SP_PAGE_BYTES = 1 << SP_PAGE_SHIFT };

/* A link in a chain of accesses, which has the newest first. */
typedef struct sp_link {
    sp_kept_access access;
    uint32_t version; /* of a write: the cell's, after it */
    struct sp_link *next;
} sp_link;

typedef struct {
    sp_link writes; /* those that are not strong; its time is 0 if there are none */
    sp_link *reads, *strong;
    uint32_t version;      /* goes up with each write that changes the value */
    uint32_t links, limit; /* in the three chains; when there are more, it is tidied */
} sp_shadow_cell;

typedef struct {
    sp_shadow_cell *cells; /* NULL until they are needed */
    int shift;             /* a cell has 1 << shift bytes */
    sp_summary written;
    /* For postponed.h. */
    sp_summary read;
    sp_clock *blurred; /* NULL as a rule */
    uint64_t read_in, eager_in;
} sp_shadow_page;

typedef struct {
    sp_allowance *memory;
    sp_clocks *clocks;
    const sp_settling *settling;
    uint32_t end[2];                    /* of shared and of tensor memory */
    sp_shadow_page *pages[SP_MEMORIES]; /* each NULL until it is needed */
    sp_link *unused;
    int64_t placed_reads; /* since all threads last passed a barrier */
    sp_arena *scratch;
} sp_shadow;

void sp_shadow_start(sp_shadow *shadow, sp_clocks *clocks, const sp_settling *settling,
                     const sp_recorded_launch *launch);

/* Accesses from here on are out of bounds, and have no shadow. */
static inline uint32_t sp_shadow_end(const sp_shadow *shadow, int memory)
{
    return shadow->end[memory >= SP_MAX_CLUSTER_BLOCKS];
}

static inline sp_shadow_page *sp_shadow_pages(sp_shadow *shadow, int memory)
{
    if (!shadow->pages[memory])
        shadow->pages[memory] = SP_SPEND(shadow->memory, sp_shadow_page,
                                         sp_shadow_end(shadow, memory) / SP_PAGE_BYTES + 1);
    return shadow->pages[memory];
}

/* Afterwards the page has cells of at most 1 << shift bytes. */
void sp_split_page(sp_shadow *shadow, sp_shadow_page *page, int shift);

/* The first of the cells for the bytes from `begin` to `end`, which lie in this page. */
static inline sp_shadow_cell *sp_cells_for(sp_shadow *shadow, sp_shadow_page *page, uint32_t begin,
                                           uint32_t end)
{
    int shift = __builtin_ctz(begin | end | SP_PAGE_BYTES);
    if (!page->cells || shift < page->shift)
        sp_split_page(shadow, page, shift);
    return &page->cells[begin % SP_PAGE_BYTES >> page->shift];
}

/* The end of the part of a range that lies in the page of its start. */
static inline uint32_t sp_end_in_page(uint32_t begin, uint32_t end)
{
    uint32_t page_end = (begin | (SP_PAGE_BYTES - 1)) + 1;
    return end < page_end ? end : page_end;
}

/* For a plain write, which can speak for all that it knows. False if some are not known to all. */
bool sp_drop_links_if_all_know(sp_shadow *shadow, sp_shadow_cell *cell);
/* Adds an access. A write must be the newest; a read may be of any age. */
void sp_shadow_add(sp_shadow *shadow, sp_shadow_cell *cell, const sp_kept_access *access);

#endif
