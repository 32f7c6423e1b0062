/* Reads that have not been put in their cells yet. Most never are: a barrier comes first, or the
 * next write to their page knows all of them from the page's summary. That is why a read costs a
 * few nanoseconds and not some for each lane. */
#ifndef SP_JUDGE_POSTPONED_H
#define SP_JUDGE_POSTPONED_H

#include "judge/shadow.h"

typedef struct {
    sp_kept_access access;
    uint32_t low, high; /* as in sp_touch */
    uint8_t memory;
    bool as_one;
    const sp_shape *shape;
} sp_postponed_read;

typedef struct {
    sp_postponed_read *items; /* the oldest first */
    int count, limit;
} sp_postponed_reads;

/* Start with {.shadow = shadow, .round = 1}. */
typedef struct {
    sp_shadow *shadow;
    sp_postponed_reads recent; /* these are in the summaries of their pages */
    uint64_t
        round; /* goes up when those summaries are emptied. A page's `read_in` is such a number */
    /* Those that all threads know, and that matter only to a bulk copy, for want of a proxy fence.
     */
    sp_postponed_reads unfenced;
    sp_summary of_unfenced;
} sp_postponed;

void sp_make_room_for_read(sp_shadow *shadow, sp_postponed_reads *list);

static inline void sp_summarise_read(sp_postponed *postponed, const sp_postponed_read *read)
{
    sp_shadow_page *pages = postponed->shadow->pages[read->memory];
    for (uint32_t at = read->low, end; at < read->high; at = end) {
        sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
        end = sp_end_in_page(at, read->high);
        if (page->read_in != postponed->round)
            page->read.count = 0;
        page->read_in = postponed->round;
        sp_summarise(postponed->shadow->memory, &page->read, &read->access, at, end);
    }
}

/* The read must lie within the shadow, and have a shape. */
static inline void sp_postpone(sp_postponed *postponed, const sp_kept_access *access,
                               const sp_touch *touch)
{
    sp_postponed_reads *list = &postponed->recent;
    if (list->count == list->limit)
        sp_make_room_for_read(postponed->shadow, list);
    sp_postponed_read *read = &list->items[list->count++];
    *read = (sp_postponed_read){
        *access,     touch->low, touch->high, (uint8_t)sp_memory_of(touch), touch->as_one != 0,
        touch->shape};
    sp_summarise_read(postponed, read);
}

/* The summary of a page's postponed reads, or NULL if it has none. */
static inline sp_summary *sp_postponed_in(const sp_postponed *postponed, sp_shadow_page *page)
{
    return page->read_in == postponed->round ? &page->read : NULL;
}

/* Call this before a read is put in its cells. Once memory is nearly spent, all but the first reads
 * after a barrier are kept only in the `blurred` clocks of their pages, and then it gives true.
 * That is enough for a write that knows them all, as it does after the next barrier. */
bool sp_blur_if_need_be(sp_shadow *shadow, const sp_kept_access *access, int memory, uint32_t low,
                        uint32_t high);

/* Each puts reads in their cells: the recent ones that touch the page at an address, and the
 * unfenced. */
void sp_place_reads_of_page(sp_postponed *postponed, int memory, uint32_t address);
void sp_place_unfenced_reads(sp_postponed *postponed);
/* For when all threads have passed a barrier. */
void sp_drop_settled_reads(sp_postponed *postponed);

#endif
