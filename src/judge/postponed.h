/* Reads that have not been put in their cells yet. Most never are: a barrier comes first, or the
 * next write to their page knows all of them from the page's summary. That is why a read costs a few
 * nanoseconds and not some for each lane. */
#ifndef SP_JUDGE_POSTPONED_H
#define SP_JUDGE_POSTPONED_H

#include "judge/shadow.h"

typedef struct {
    sp_kept_access access;
    int memory;
    uint32_t first, bytes; /* the first lane's address, and each lane's size */
    const sp_shape *shape;
    bool as_one;
} sp_postponed_read;

/* Start with {.shadow = shadow, .round = 1}. */
typedef struct {
    sp_shadow *shadow;
    sp_postponed_read *items; /* the oldest first */
    int count, capacity;
    int looked_at;  /* how many were there when settled ones were last dropped */
    uint64_t round; /* goes up when the list is emptied. A page's `read_in` is such a number */
} sp_postponed;

void sp_make_room_to_postpone(sp_postponed *postponed);

/* The read must lie within the shadow, and have a shape. */
static inline void sp_postpone(sp_postponed *postponed, const sp_kept_access *access,
                               const sp_touch *touch)
{
    if (postponed->count == postponed->capacity)
        sp_make_room_to_postpone(postponed);
    int memory = sp_memory_of(touch);
    postponed->items[postponed->count++] = (sp_postponed_read){
        *access, memory, touch->low + touch->shape->below, touch->bytes, touch->shape,
        touch->as_one != 0};
    sp_shadow_page *pages = postponed->shadow->pages[memory];
    for (uint32_t at = touch->low, end; at < touch->high; at = end) {
        sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
        end = sp_end_in_page(at, touch->high);
        if (page->read_in != postponed->round)
            page->read.count = 0;
        page->read_in = postponed->round;
        sp_summarise(postponed->shadow->memory, &page->read, access, at, end);
    }
}

/* The summary of a page's postponed reads, or NULL if it has none. */
static inline sp_summary *sp_postponed_in(const sp_postponed *postponed, sp_shadow_page *page)
{
    return page->read_in == postponed->round ? &page->read : NULL;
}

/* Puts them all in their cells. */
void sp_place_postponed(sp_postponed *postponed);
/* For when all threads have passed a barrier. */
void sp_drop_settled_reads(sp_postponed *postponed);

#endif
