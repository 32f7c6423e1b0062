#include "judge/postponed.h"

#include <string.h>

enum { FIRST_CAPACITY = 1 << 8, MOST_POSTPONED = 1 << 14 };

static void empty(sp_postponed *postponed)
{
    postponed->count = postponed->looked_at = 0;
    postponed->round++;
}

static void place(sp_shadow *shadow, const sp_postponed_read *read)
{
    sp_shadow_page *pages = shadow->pages[read->memory];
    sp_kept_access access = read->access;
    SP_EACH_LANE(lane, read->shape->lanes)
    {
        access.lanes = read->as_one ? access.lanes : 1U << lane;
        uint32_t at = read->first + read->shape->from_first[lane], lane_end = at + read->bytes;
        while (at < lane_end) {
            sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
            uint32_t end = sp_end_in_page(at, lane_end);
            for (sp_shadow_cell *cell = sp_cells_for(shadow, page, at, end); at < end;
                 at += 1U << page->shift)
                sp_shadow_add(shadow, cell++, &access);
        }
    }
}

void sp_place_postponed(sp_postponed *postponed)
{
    for (int i = 0; i < postponed->count; i++) {
        if (!sp_is_settled(postponed->shadow->settling, &postponed->items[i].access))
            place(postponed->shadow, &postponed->items[i]);
    }
    empty(postponed);
}

void sp_drop_settled_reads(sp_postponed *postponed)
{
    int kept = postponed->looked_at;
    for (int i = kept; i < postponed->count; i++) {
        if (!sp_is_settled(postponed->shadow->settling, &postponed->items[i].access))
            postponed->items[kept++] = postponed->items[i];
    }
    postponed->count = postponed->looked_at = kept;
    if (!kept)
        empty(postponed);
}

/* Keeps only the last of the reads that a loop makes again and again. */
static void drop_repeats(sp_postponed *postponed)
{
    sp_shadow *shadow = postponed->shadow;
    sp_arena_reset(shadow->scratch);
    sp_keys seen = {.arena = shadow->scratch};
    sp_postponed_read *end = postponed->items + postponed->count, *kept = end;
    for (const sp_postponed_read *read = end; read-- > postponed->items;) {
        uint64_t where = (uint64_t)read->shape->number << 48 | (uint64_t)read->bytes << 26 |
                         (uint64_t)read->first << 5 | (uint64_t)read->memory;
        uint64_t key = sp_mix(sp_mix(sp_access_key(shadow->settling, &read->access)) +
                              read->access.lanes) ^ where;
        int count = seen.count;
        if (!sp_is_settled(shadow->settling, &read->access) && sp_keys_add(&seen, key) == count)
            *--kept = *read;
    }
    postponed->count = postponed->looked_at = (int)(end - kept);
    memmove(postponed->items, kept, (size_t)postponed->count * sizeof *kept);
}

void sp_make_room_to_postpone(sp_postponed *postponed)
{
    if (postponed->capacity == MOST_POSTPONED) {
        drop_repeats(postponed);
        if (postponed->count > MOST_POSTPONED / 2)
            sp_place_postponed(postponed);
        return;
    }
    const sp_postponed_read *old = postponed->items;
    postponed->capacity = old ? 4 * postponed->capacity : FIRST_CAPACITY;
    postponed->items = SP_SPEND(postponed->shadow->memory, sp_postponed_read, postponed->capacity);
    if (old)
        memcpy(postponed->items, old, (size_t)postponed->count * sizeof *old);
}
