/* Items are laid down from the lowest offset up, so an item overlaps an earlier one exactly when
 * the skyline of its sets is above its start. A pin is held only against the items that are free.
 */
#include "pack/check.h"

#include "base/arith.h"
#include "base/skyline.h"

static const char *offset_fault(const sp_item *item, int64_t offset)
{
    if (item->size == 0)
        return offset ? "an empty buffer is not at 0" : NULL;
    if (item->pin >= 0)
        return offset != item->pin ? "a pinned buffer has moved" : NULL;
    return offset < 0 || offset % item->align ? "a buffer is misaligned" : NULL;
}

const char *sp_packing_fault(sp_arena *arena, const sp_pack_problem *problem,
                             const sp_packing *packing)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, problem->item_count);
    int count = 0;
    int64_t bytes = 0;
    for (int i = 0; i < problem->item_count; i++) {
        const sp_item *item = &problem->items[i];
        const char *fault = offset_fault(item, packing->offsets[i]);
        if (fault)
            return fault;
        bytes = sp_max(bytes, packing->offsets[i] + item->size + item->overread);
        if (item->size)
            order[count++] = (sp_keyed){packing->offsets[i], i};
    }
    sp_sort_keyed(order, count);

    sp_skyline *loose = sp_skyline_new(arena, problem->set_count);
    sp_skyline *pinned = sp_skyline_new(arena, problem->set_count);
    for (int i = 0; i < count; i++) {
        const sp_item *item = &problem->items[order[i].index];
        int64_t start = order[i].key, end = start + item->size;
        if (sp_skyline_highest(loose, item->sets).height > start ||
            (item->pin < 0 && sp_skyline_highest(pinned, item->sets).height > start))
            return "two buffers that are live together overlap";
        sp_skyline_raise(item->pin < 0 ? loose : pinned, item->sets, (sp_roof){end, i});
    }
    if (bytes != packing->bytes)
        return "the total is not the furthest end of a buffer and its over-read";
    return packing->lower_bound > bytes ? "the lower bound is above the packing" : NULL;
}
