#include "report/memory_map.h"

#include "base/arith.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_TITLE_PARAMS = 6 };

sp_target_group *sp_target_groups_of(sp_arena *arena, const sp_plans *plans, int *count)
{
    sp_target_group *groups = SP_NEW(arena, sp_target_group, plans->count);
    *count = 0;
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        sp_target_group *group = groups;
        while (group->placement && group->placement != plan->placement)
            group++;
        if (!group->placement) {
            *group =
                (sp_target_group){plan->placement, SP_NEW(arena, const sp_plan *, plans->count - i),
                                  SP_NEW(arena, const char *, plans->count - i), 0};
            ++*count;
        }
        group->plans[group->count] = plan;
        group->names[group->count++] = plan->target.name;
    }
    return groups;
}

const char *sp_target_group_title(sp_arena *arena, const sp_plans *plans,
                                  const sp_target_group *group)
{
    const int64_t *own = group->placement->resolved->values.params;
    sp_text params = {.arena = arena};
    for (int p = 0, shown = 0; p < plans->layout->param_count && shown < MAX_TITLE_PARAMS; p++) {
        bool within = false, beyond = false;
        for (int i = 0; i < plans->count; i++) {
            const sp_plan *plan = &plans->plans[i];
            bool differs = plan->resolved->values.params[p] != own[p];
            *(plan->placement == group->plans[0]->placement ? &within : &beyond) |= differs;
        }
        if (beyond && !within) {
            sp_list_add(&params, "%s=%" PRId64, plans->layout->params[p].name, own[p]);
            shown++;
        }
    }
    const char *names = sp_name_list(arena, group->names, group->count);
    return params.length ? sp_format(arena, "%s (%s)", names, params.data) : names;
}

sp_target_group sp_tensor_group(const sp_target_group *group)
{
    sp_target_group tensor = *group;
    tensor.placement = group->placement->tensor;
    return tensor;
}

const sp_advice *sp_group_advice(const sp_target_group *group, int target)
{
    const sp_advice *advice = &group->plans[target]->advice;
    return group->placement->resolved->space == SP_TENSOR && advice->tensor ? advice->tensor
                                                                            : advice;
}

const char *sp_unit_of(const sp_placement *placement)
{
    return sp_spaces[placement->resolved->space].unit;
}

const char *sp_size_label(sp_arena *arena, const sp_buffer *buffer)
{
    return buffer->desc->space == SP_TENSOR ? sp_counted(arena, buffer->bytes, "col")
                                            : sp_short_size(arena, buffer->bytes);
}

sp_launch sp_arena_launch(const sp_plan *plan)
{
    sp_launch launch = plan->launch;
    if (plan->resolved->layout->static_storage && plan->block_runs) {
        launch.dynamic_bytes = sp_min(plan->placement->bytes, launch.static_bytes);
        launch.static_bytes -= launch.dynamic_bytes;
    }
    return launch;
}

int sp_sweep_ceiling(const sp_target *target, const sp_sweep *sweep)
{
    int64_t threads = 0;
    for (int i = 0; i < sweep->step_count; i++)
        threads = sp_max(threads, sweep->steps[i].residency.warps * SP_WARP_LANES);
    int percent = 25;
    while (percent < 100 && threads * 100 > percent * target->max_threads_per_sm)
        percent *= 2;
    return percent;
}

static int by_index(const void *left, const void *right)
{
    return sp_compare(((const sp_box *)left)->index, ((const sp_box *)right)->index);
}

/* Hosts come before aliases, so that no alias is shown without its host. */
static int by_importance(const void *left, const void *right)
{
    const sp_box *a = left, *b = right;
    int order = sp_compare(b->buffer->host < 0, a->buffer->host < 0);
    order = order ? order : sp_compare(b->buffer->bytes, a->buffer->bytes);
    return order ? order : by_index(a, b);
}

sp_box *sp_box_of(sp_boxes boxes, int index)
{
    sp_box key = {.index = index};
    return bsearch(&key, boxes.items, (size_t)boxes.count, sizeof key, by_index);
}

bool sp_box_is_solid(const sp_box *box)
{
    return box->buffer->host < 0 && box->end > box->begin;
}

static void add_aliases_phases(sp_arena *arena, sp_boxes boxes, const sp_resolved *resolved)
{
    struct {
        sp_run *items;
        int count;
    } *lists = sp_alloc(arena, (size_t)boxes.count, sizeof *lists);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        sp_box *host = buffer->host < 0 ? NULL : sp_box_of(boxes, buffer->host);
        if (host && buffer->bytes)
            host->is_host = true;
        for (int r = 0; host && r < buffer->live.count; r++)
            *SP_PUSH(arena, lists[host - boxes.items].items, lists[host - boxes.items].count) =
                buffer->live.items[r];
    }
    for (int i = 0; i < boxes.count; i++) {
        if (lists[i].count)
            boxes.items[i].used = sp_runs_union(arena, boxes.items[i].used,
                                                sp_runs_from(lists[i].items, lists[i].count));
    }
}

static bool touch(const sp_box *a, const sp_box *b)
{
    sp_runs x = a->buffer->held, y = b->buffer->held;
    return a->begin <= b->end && b->begin <= a->end && x.count && y.count &&
           x.items[0].begin <= y.items[y.count - 1].end &&
           y.items[0].begin <= x.items[x.count - 1].end;
}

/* Takes the hues in turn, passing over those of earlier boxes that touch. */
static void choose_hues(sp_boxes boxes)
{
    int next = 0;
    for (int i = 0; i < boxes.count; i++) {
        sp_box *box = &boxes.items[i];
        if (!sp_box_is_solid(box))
            continue;
        unsigned taken = 0;
        for (const sp_box *other = boxes.items; other < box; other++) {
            if (sp_box_is_solid(other) && touch(other, box))
                taken |= 1u << other->hue;
        }
        for (int tries = 0; tries < SP_HUES && taken & 1u << next; tries++)
            next = (next + 1) % SP_HUES;
        box->hue = next;
        next = (next + 1) % SP_HUES;
    }
    for (int i = 0; i < boxes.count; i++) {
        const sp_box *host = sp_box_of(boxes, boxes.items[i].buffer->host);
        if (host)
            boxes.items[i].hue = host->hue;
    }
}

sp_boxes sp_boxes_of(sp_arena *arena, const sp_placement *placement, int limit)
{
    const sp_resolved *resolved = placement->resolved;
    sp_arena *scratch = resolved->buffer_count > limit ? sp_arena_child(arena) : arena;
    sp_boxes boxes = {SP_NEW(scratch, sp_box, resolved->buffer_count), resolved->buffer_count};
    for (int i = 0; i < boxes.count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        boxes.items[i] = (sp_box){.buffer = buffer,
                                  .index = i,
                                  .begin = placement->offsets[i],
                                  .end = placement->offsets[i] + buffer->bytes,
                                  .used = buffer->live};
    }
    for (int i = 0; i < placement->collision_count; i++) {
        boxes.items[placement->collisions[i].buffer].collides = true;
        boxes.items[placement->collisions[i].other].collides = true;
    }
    if (boxes.count > limit) {
        qsort(boxes.items, (size_t)boxes.count, sizeof *boxes.items, by_importance);
        boxes = (sp_boxes){sp_copy(arena, boxes.items, (size_t)limit, sizeof *boxes.items), limit};
        qsort(boxes.items, (size_t)limit, sizeof *boxes.items, by_index);
        sp_arena_free(scratch);
    }
    add_aliases_phases(arena, boxes, resolved);
    choose_hues(boxes);
    return boxes;
}

static int by_offset(const void *left, const void *right)
{
    return sp_compare(*(const int64_t *)left, *(const int64_t *)right);
}

void sp_cuts_sort(sp_cuts *cuts)
{
    qsort(cuts->items, (size_t)cuts->count, sizeof *cuts->items, by_offset);
    int kept = 0;
    for (int i = 0; i < cuts->count; i++) {
        if (kept == 0 || cuts->items[i] != cuts->items[kept - 1])
            cuts->items[kept++] = cuts->items[i];
    }
    cuts->count = kept;
}

int sp_cut_at(sp_cuts cuts, int64_t offset)
{
    int low = 0, high = cuts.count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (cuts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}
