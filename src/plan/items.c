#include "plan/placement.h"

#include "base/arith.h"

sp_pack_problem sp_problem_of(sp_arena *arena, const sp_resolved *resolved, bool no_overlap)
{
    static const sp_run only_set = {0, 1};
    sp_item *items = SP_NEW(arena, sp_item, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        items[i] = (sp_item){buffer->host < 0 ? buffer->bytes : 0, buffer->align, buffer->pin,
                             no_overlap ? (sp_runs){&only_set, 1} : buffer->sets, 0};
    }
    /* What an alias reads past the end of its host counts as the host's. */
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (!buffer->overread)
            continue;
        sp_item *item = &items[sp_outermost(resolved, i)];
        int64_t reach = buffer->alias_offset + buffer->bytes + buffer->overread;
        item->overread = sp_max(item->overread, reach - item->size);
    }
    return (sp_pack_problem){items, resolved->buffer_count, no_overlap ? 1 : resolved->set_count};
}

sp_item *sp_edit_items(sp_arena *arena, sp_pack_problem *problem)
{
    sp_item *items = sp_copy(arena, problem->items, (size_t)problem->item_count, sizeof *items);
    problem->items = items;
    return items;
}

sp_keyed *sp_solid_by_offset(sp_arena *arena, const sp_resolved *resolved, const int64_t *offsets,
                             int *count)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, resolved->buffer_count);
    *count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (resolved->buffers[i].host < 0 && resolved->buffers[i].bytes)
            order[(*count)++] = (sp_keyed){offsets[i], i};
    }
    sp_sort_keyed(order, *count);
    return order;
}

int sp_outermost(const sp_resolved *resolved, int buffer)
{
    int host = resolved->buffers[buffer].host;
    return host < 0 ? buffer : host;
}

bool sp_has_pins(const sp_resolved *resolved)
{
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (resolved->buffers[i].pin >= 0 && resolved->buffers[i].bytes)
            return true;
    }
    return false;
}
