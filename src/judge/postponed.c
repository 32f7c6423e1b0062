#include "judge/postponed.h"

#include "base/arith.h"

#include <string.h>

enum { FIRST_CAPACITY = 1 << 8, FIRST_LIMIT = 1 << 12, MOST_POSTPONED = 1 << 15 };
enum { NEVER_BLURRED = 1 << 12 };

bool sp_blur_if_need_be(sp_shadow *shadow, const sp_kept_access *access, int memory, uint32_t low,
                        uint32_t high)
{
    if (++shadow->placed_reads <= NEVER_BLURRED || !sp_is_nearly_spent(shadow->memory))
        return false;
    for (uint32_t at = low; at < high; at = sp_end_in_page(at, high)) {
        sp_clock **blurred = &shadow->pages[memory][at >> SP_PAGE_SHIFT].blurred;
        if (!*blurred)
            *blurred = sp_clock_new(shadow->clocks);
        sp_clock_raise(shadow->clocks, blurred, access->column, access->lanes, access->time);
    }
    return true;
}

static void place(sp_shadow *shadow, const sp_postponed_read *read)
{
    const sp_shape *shape = read->shape;
    sp_shadow_page *pages = shadow->pages[read->memory];
    sp_kept_access access = read->access;
    uint32_t first = read->low + shape->below, bytes = read->high - first - shape->above;
    if (sp_is_settled(shadow->settling, &access) ||
        sp_blur_if_need_be(shadow, &access, read->memory, read->low, read->high))
        return;
    SP_EACH_LANE(lane, shape->lanes)
    {
        access.lanes = read->as_one ? access.lanes : 1U << lane;
        for (uint32_t at = first + shape->from_first[lane], lane_end = at + bytes; at < lane_end;) {
            sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
            uint32_t end = sp_end_in_page(at, lane_end);
            for (sp_shadow_cell *cell = sp_cells_for(shadow, page, at, end); at < end;
                 at += 1U << page->shift)
                sp_shadow_add(shadow, cell++, &access);
        }
    }
}

static void place_all(sp_shadow *shadow, sp_postponed_reads *list)
{
    for (int i = 0; i < list->count; i++)
        place(shadow, &list->items[i]);
    list->count = 0;
}

void sp_place_unfenced_reads(sp_postponed *postponed)
{
    place_all(postponed->shadow, &postponed->unfenced);
    postponed->of_unfenced.count = 0;
}

void sp_place_reads_of_page(sp_postponed *postponed, int memory, uint32_t address)
{
    sp_postponed_reads *list = &postponed->recent;
    uint32_t page = address >> SP_PAGE_SHIFT;
    int kept = 0;
    for (const sp_postponed_read *read = list->items; read < list->items + list->count; read++) {
        if (read->memory == memory && read->low >> SP_PAGE_SHIFT <= page &&
            (read->high - 1) >> SP_PAGE_SHIFT >= page)
            place(postponed->shadow, read);
        else
            list->items[kept++] = *read;
    }
    list->count = kept;
    postponed->shadow->pages[memory][page].read_in = 0;
}

static void keep_for_a_fence(sp_postponed *postponed, const sp_postponed_read *read)
{
    sp_postponed_reads *list = &postponed->unfenced;
    if (list->count == list->limit)
        sp_make_room_for_read(postponed->shadow, list);
    list->items[list->count++] = *read;
    sp_summarise(postponed->shadow->memory, &postponed->of_unfenced, &read->access, read->low,
                 read->high);
}

void sp_drop_settled_reads(sp_postponed *postponed)
{
    const sp_settling *settling = postponed->shadow->settling;
    sp_postponed_reads *list = &postponed->recent;
    int count = list->count;
    if (sp_summary_is_fenced(&postponed->of_unfenced, settling->threads, settling->known_to_all))
        postponed->unfenced.count = postponed->of_unfenced.count = 0;
    list->count = 0;
    postponed->round++;
    postponed->shadow->placed_reads = 0;
    for (const sp_postponed_read *read = list->items; count--; read++) {
        if (!sp_all_know(settling, &read->access)) {
            list->items[list->count++] = *read;
            sp_summarise_read(postponed, read);
        } else if (settling->reads_need_fences && !sp_is_settled(settling, &read->access)) {
            keep_for_a_fence(postponed, read);
        }
    }
}

/* Keeps only the last of the reads that a loop makes again and again. */
static void drop_repeats(sp_shadow *shadow, sp_postponed_reads *list)
{
    sp_arena_reset(shadow->scratch);
    sp_keys seen = {.arena = shadow->scratch};
    sp_postponed_read *end = list->items + list->count, *kept = end;
    for (const sp_postponed_read *read = end; read-- > list->items;) {
        uint64_t where = (uint64_t)read->shape->number << 48 | (uint64_t)read->high << 26 |
                         (uint64_t)read->low << 5 | read->memory;
        uint64_t what = sp_mix(sp_access_key(shadow->settling, &read->access)) + read->access.lanes;
        int count = seen.count;
        if (sp_keys_add(&seen, sp_mix(what) ^ where) == count)
            *--kept = *read;
    }
    list->count = (int)(end - kept);
    memmove(list->items, kept, (size_t)list->count * sizeof *kept);
}

void sp_make_room_for_read(sp_shadow *shadow, sp_postponed_reads *list)
{
    if (list->count >= FIRST_LIMIT)
        drop_repeats(shadow, list);
    if (list->count > MOST_POSTPONED / 2)
        place_all(shadow, list);
    int wanted = (int)sp_min(sp_max(4 * (int64_t)list->count, FIRST_CAPACITY), MOST_POSTPONED);
    if (wanted <= list->limit)
        return;
    const sp_postponed_read *old = list->items;
    list->limit = (int)sp_min(sp_max(wanted, 2 * (int64_t)list->limit), MOST_POSTPONED);
    list->items = SP_SPEND(shadow->memory, sp_postponed_read, list->limit);
    if (old)
        memcpy(list->items, old, (size_t)list->count * sizeof *old);
}
