#include "lifetimes/regions.h"

#include "base/arith.h"
#include "plan/apart.h"

enum {
    PADDING = 128, /* regions that are live alike are one, if no more than this lies between */
    PLAIN_ALIGN = 16
};

const sp_mapped_instruction *sp_mapped_at(const sp_code_map *map, const sp_site *site)
{
    int low = 0, high = map->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (map->items[middle].line < (int)site->offset)
            low = middle + 1;
        else
            high = middle;
    }
    return map->items + low;
}

static bool are_alike(const sp_region *a, const sp_region *b)
{
    return sp_runs_equal(a->live, b->live) && sp_runs_equal(a->fresh, b->fresh) && a->site &&
           b->site && a->site->line == b->site->line && a->kind == b->kind;
}

/* Joins each region to the one before it, if less than `gap` bytes lie between them. */
static void join_neighbours(sp_regions *regions, int64_t gap, bool only_alike)
{
    int count = 0;
    for (int i = 0; i < regions->count; i++) {
        sp_region *next = &regions->items[i], *last = count ? &regions->items[count - 1] : NULL;
        if (!last || last->start < regions->start ||
            next->start >= last->start + last->bytes + gap ||
            (only_alike && !are_alike(last, next))) {
            regions->items[count++] = *next;
            continue;
        }
        last->bytes = sp_max(last->bytes, next->start + next->bytes - last->start);
        last->align = sp_max(last->align, next->align);
    }
    regions->count = count;
}

/* One wgmma reads two operands, which are found by the instructions that wrote them. */
static void cut_by_instructions(sp_arena *arena, sp_regions *regions, const sp_survey *survey,
                                int array, bool missing)
{
    int count = 0, arrays = regions->count;
    int64_t end = regions->start + regions->bytes;
    sp_keyed *order = SP_NEW(arena, sp_keyed, survey->launch->site_count);
    for (int i = 0; i < survey->launch->site_count; i++) {
        const sp_site_summary *site = &survey->sites[i];
        bool is_operand = site->kind == SP_EVENT_MMA_READ || site->kind == SP_EVENT_TENSOR_MMA_READ;
        if (site->high > regions->start && site->low < end && (!is_operand || missing))
            order[count++] = (sp_keyed){sp_max(site->low, regions->start), i};
    }
    sp_sort_keyed(order, count);
    for (int i = 0; i < count; i++)
        *SP_PUSH(arena, regions->items, regions->count) = (sp_region){
            order[i].key, sp_min(survey->sites[order[i].index].high, end) - order[i].key,
            .align = 1, .array = array};
    join_neighbours(regions, 0, false);
    for (int64_t gap = 1; regions->count > sp_max(SP_MAX_TRACED_BUFFERS, arrays + 1); gap *= 2)
        join_neighbours(regions, gap, false);
}

static void fill_memory(sp_arena *arena, sp_regions *regions, int first, int array)
{
    if (regions->count == first)
        *SP_PUSH(arena, regions->items, regions->count) =
            (sp_region){.align = PLAIN_ALIGN, .array = array};
    regions->items[first].start = regions->start;
    for (int i = first; i < regions->count; i++) {
        int64_t end =
            i + 1 < regions->count ? regions->items[i + 1].start : regions->start + regions->bytes;
        regions->items[i].bytes = end - regions->items[i].start;
    }
}

static uint64_t arrays_touched(const sp_recorded_launch *launch, const sp_site_summary *site)
{
    uint64_t arrays = 0;
    for (int i = 0; i < launch->array_count; i++) {
        const sp_array *array = &launch->arrays[i];
        if (site->low < array->start + array->bytes && array->start < site->high)
            arrays |= UINT64_C(1) << i % 64;
    }
    return arrays;
}

static const char *say_never_ran(sp_arena *arena, const sp_recorded_launch *launch, int line)
{
    for (int i = 0; i < launch->site_count; i++) {
        if ((int)launch->sites[i].offset == line)
            return sp_format(arena, "its access at %s never ran",
                             sp_site_name(arena, &launch->sites[i]));
    }
    return "an access to it never ran";
}

/* For each array, modulo 64, why it must be kept if some place in the source can access it but did
 * not in this run. */
static const char **find_unrun_accesses(sp_arena *arena, const sp_survey *survey,
                                        const sp_code_map *map)
{
    const sp_recorded_launch *launch = survey->launch;
    const char **reasons = SP_NEW(arena, const char *, 64);
    uint64_t *touched = SP_NEW(arena, uint64_t, map ? map->place_count : 0);
    for (int i = 0; map && i < launch->site_count; i++) {
        SP_EACH_MAPPED(item, map, &launch->sites[i])
        {
            touched[item->place] |= arrays_touched(launch, &survey->sites[i]);
            /* An instruction's summary is of its data, and it may have an mbarrier too. */
            if (survey->sites[i].high && survey->sites[i].kind > SP_EVENT_COPY)
                touched[item->place] |= item->arrays;
        }
    }
    for (int i = 0; map && i < map->count; i++) {
        const sp_mapped_instruction *item = &map->items[i];
        bool is_unknown = item->is_shared && !item->arrays && !touched[item->place];
        uint64_t unrun = is_unknown ? UINT64_MAX : item->arrays & ~touched[item->place];
        for (; unrun; unrun &= unrun - 1) {
            const char **reason = &reasons[__builtin_ctzll(unrun)];
            *reason = *reason ? *reason : say_never_ran(arena, launch, item->line);
        }
    }
    return reasons;
}

static bool rests_on_made_up_values(const sp_survey *survey, const sp_regions *regions)
{
    for (int i = 0; i < survey->launch->site_count; i++) {
        if (survey->sites[i].high > regions->start && survey->sites[i].flags & SP_MADE_UP_ADDRESS)
            return true;
    }
    return false;
}

sp_regions sp_find_regions(sp_arena *arena, const sp_survey *survey, const sp_code_map *map,
                           bool missing)
{
    const sp_recorded_launch *launch = survey->launch;
    bool is_static = !launch->array_count && !launch->dynamic_bytes;
    sp_regions regions = {.start = is_static ? launch->static_start : launch->dynamic_start,
                          .bytes = is_static ? launch->static_bytes : launch->dynamic_bytes};
    const char **unrun = find_unrun_accesses(arena, survey, map);
    const char *kept_whole =
        rests_on_made_up_values(survey, &regions) ? "made-up values went into its addresses" : NULL;
    int dynamic = -1;
    for (int i = 0; i < launch->array_count; i++) {
        const sp_array *array = &launch->arrays[i];
        const char *kept = unrun[i % 64];
        if (array->start >= launch->static_start + launch->static_bytes) {
            dynamic = dynamic < 0 ? i : dynamic;
            kept_whole = kept ? kept : kept_whole;
        } else if (array->bytes) {
            *SP_PUSH(arena, regions.items, regions.count) = (sp_region){
                array->start, array->bytes, array->align, i, true, .kept_because = kept};
        }
    }
    int first = regions.count;
    if (!kept_whole && regions.bytes)
        cut_by_instructions(arena, &regions, survey, dynamic, missing);
    if ((kept_whole || missing) && regions.bytes) {
        fill_memory(arena, &regions, first, dynamic);
        regions.items[first].kept_because = kept_whole;
    }
    for (int i = 0; missing && i < regions.count; i++)
        regions.items[i].kept_because = "some accesses were not seen";
    return regions;
}

void sp_settle_regions(sp_regions *regions)
{
    join_neighbours(regions, PADDING, true);
    for (int i = 0; i < regions->count; i++) {
        sp_region *region = &regions->items[i];
        if (region->start)
            region->align = sp_min(region->align, region->start & -region->start);
        region->is_whole_array |= region->array >= 0 && region->start == regions->start &&
                                  region->bytes == regions->bytes;
    }
}
