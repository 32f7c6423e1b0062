/* At run time each free buffer starts at the first aligned byte above the buffers beneath it, and
 * each pin or alias checks that they end in time. Naming every conflicting pair would make the
 * code quadratic, so a buffer names only those that it touches when all are laid down in order,
 * with the sets as columns. That is enough because ends never fall along a column: a buffer that
 * turns out empty takes its floor as its end.
 *
 * A buffer that is empty as planned must not do that, since its floor in one column would lift what
 * follows in another, away from the plan. So a free one goes on top of everything. A pinned one
 * stays at its pin but hides nothing: what follows rests both on it and on what is below. */
#include "header/stack.h"

#include "base/arith.h"
#include "base/skyline.h"

#include <stdlib.h>

typedef struct {
    int host;
    int64_t start;
    bool solid;
    int buffer;
} place;

typedef struct {
    sp_arena *arena;
    sp_stack *stack;
    const sp_buffer *buffers;
    /* Heights are places in the order, from 1. The first skyline lacks the empty pins. */
    sp_skyline *solid, *all;
    int group_start; /* the height that the present host's aliases lie above */
    int *named_by;   /* for each buffer, the height of the last one to rest on it */
} builder;

int64_t sp_fixed_start(const sp_buffer *buffer)
{
    return buffer->host >= 0 ? buffer->alias_offset : buffer->pin;
}

bool sp_end_varies(const sp_stack *stack, int buffer)
{
    const sp_slot *slot = &stack->slots[buffer];
    bool is_free = sp_fixed_start(&stack->placement->resolved->buffers[buffer]) < 0;
    return slot->size_varies || (is_free && slot->floor_varies);
}

static int64_t planned_start(const sp_placement *placement, int buffer)
{
    int64_t fixed = sp_fixed_start(&placement->resolved->buffers[buffer]);
    return fixed >= 0 ? fixed : placement->offsets[buffer];
}

int64_t sp_planned_end(const sp_stack *stack, int buffer)
{
    return planned_start(stack->placement, buffer) +
           stack->placement->resolved->buffers[buffer].bytes;
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    if (a->host != b->host)
        return sp_compare(a->host, b->host);
    if (a->start != b->start)
        return sp_compare(a->start, b->start);
    return a->solid != b->solid ? sp_compare(a->solid, b->solid) : sp_compare(a->buffer, b->buffer);
}

static void sort_buffers(sp_arena *arena, sp_stack *stack)
{
    const sp_resolved *resolved = stack->placement->resolved;
    place *places = SP_NEW(arena, place, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        sp_slot *slot = &stack->slots[i];
        bool solid = buffer->bytes > 0;
        slot->size_varies = stack->all_vary || sp_buffer_varies(resolved->layout, buffer->desc);
        if (!solid && !slot->size_varies)
            continue;
        slot->empty_pin = !solid && sp_fixed_start(buffer) >= 0;
        int64_t start = solid || slot->empty_pin ? planned_start(stack->placement, i) : INT64_MAX;
        places[stack->count++] = (place){buffer->host, start, solid, i};
    }
    qsort(places, (size_t)stack->count, sizeof *places, compare_places);
    stack->order = SP_NEW(arena, int, stack->count);
    for (int i = 0; i < stack->count; i++)
        stack->order[i] = places[i].buffer;
}

static sp_runs columns_of(const builder *b, int buffer)
{
    static const sp_run one_for_all = {0, 1};
    if (b->stack->placement->no_overlap && b->buffers[buffer].host < 0)
        return (sp_runs){&one_for_all, 1};
    return b->buffers[buffer].sets;
}

/* Adds every buffer that shows in the skyline under the one at `height`. The latest buffer in a
 * run of columns shows wherever it has one of them, so only its gaps need another look. */
static void find_beneath(builder *b, const sp_skyline *skyline, int height)
{
    int buffer = b->stack->order[height - 1];
    sp_slot *slot = &b->stack->slots[buffer];
    sp_runs own = columns_of(b, buffer);
    sp_run *queue = NULL;
    int queued = 0;
    for (int i = 0; i < own.count; i++)
        *SP_PUSH(b->arena, queue, queued) = own.items[i];
    for (int next = 0; next < queued; next++) {
        sp_run run = queue[next];
        sp_roof roof = sp_skyline_highest(skyline, (sp_runs){&run, 1});
        if (roof.height <= b->group_start)
            continue;
        if (b->named_by[roof.owner] != height)
            *SP_PUSH(b->arena, slot->beneath, slot->beneath_count) = roof.owner;
        b->named_by[roof.owner] = height;
        sp_runs taken = columns_of(b, roof.owner);
        for (int i = sp_runs_search(taken, run.begin);
             i < taken.count && taken.items[i].begin < run.end; i++) {
            if (run.begin < taken.items[i].begin)
                *SP_PUSH(b->arena, queue, queued) = (sp_run){run.begin, taken.items[i].begin};
            run.begin = taken.items[i].end;
        }
        if (run.begin < run.end)
            *SP_PUSH(b->arena, queue, queued) = run;
    }
}

/* An empty buffer has offset 0, so a size that varies moves any buffer that starts elsewhere. */
static bool offset_varies(const sp_stack *stack, int index)
{
    const sp_buffer *buffer = &stack->placement->resolved->buffers[index];
    const sp_slot *slot = &stack->slots[index];
    if (buffer->host >= 0)
        return stack->slots[buffer->host].offset_varies ||
               (slot->size_varies &&
                stack->placement->offsets[buffer->host] + buffer->alias_offset > 0);
    if (buffer->pin >= 0)
        return slot->size_varies && buffer->pin > 0;
    return slot->floor_varies || (slot->size_varies && slot->beneath_count > 0);
}

static void lay_down(builder *b, int height)
{
    sp_stack *stack = b->stack;
    int buffer = stack->order[height - 1];
    sp_slot *slot = &stack->slots[buffer];
    if (height > 1 && b->buffers[stack->order[height - 2]].host != b->buffers[buffer].host)
        b->group_start = height - 1;
    find_beneath(b, b->solid, height);
    find_beneath(b, b->all, height);
    for (int i = 0; i < slot->beneath_count; i++) {
        sp_slot *below = &stack->slots[slot->beneath[i]];
        slot->floor_varies |= sp_end_varies(stack, slot->beneath[i]);
        below->covered |= below->empty_pin || !slot->empty_pin;
    }
    slot->offset_varies = stack->all_vary || offset_varies(stack, buffer);
    sp_skyline_raise(b->all, columns_of(b, buffer), (sp_roof){height, buffer});
    if (!slot->empty_pin)
        sp_skyline_raise(b->solid, columns_of(b, buffer), (sp_roof){height, buffer});
}

static bool moves_the_top(const sp_stack *stack, int index)
{
    const sp_buffer *buffer = &stack->placement->resolved->buffers[index];
    const sp_slot *slot = &stack->slots[index];
    if (buffer->desc->overread && (slot->size_varies || slot->offset_varies))
        return true;
    return buffer->host < 0 && !slot->covered && sp_end_varies(stack, index);
}

static sp_stack build(sp_arena *arena, const sp_placement *placement, bool all_vary)
{
    const sp_resolved *resolved = placement->resolved;
    sp_stack stack = {.placement = placement,
                      .slots = SP_NEW(arena, sp_slot, resolved->buffer_count),
                      .all_vary = all_vary};
    if (!all_vary && (resolved->layout->runtime_count == 0 || resolved->space != SP_SHARED))
        return stack;
    sort_buffers(arena, &stack);
    builder b = {.arena = arena,
                 .stack = &stack,
                 .buffers = resolved->buffers,
                 .solid = sp_skyline_new(arena, resolved->set_count + 1),
                 .all = sp_skyline_new(arena, resolved->set_count + 1),
                 .named_by = SP_NEW(arena, int, resolved->buffer_count)};
    for (int height = 1; height <= stack.count; height++)
        lay_down(&b, height);
    for (int i = 0; i < resolved->buffer_count; i++)
        stack.bytes_vary |= moves_the_top(&stack, i);
    return stack;
}

sp_stack sp_stack_of(sp_arena *arena, const sp_placement *placement)
{
    return build(arena, placement, false);
}

sp_stack sp_stack_of_worst_case(sp_arena *arena, const sp_placement *placement)
{
    return build(arena, placement, true);
}

/* Traced buffers lie in the file's order, so the first size that varies moves all that follow. */
sp_stack sp_traced_stack(sp_arena *arena, const sp_apart *apart)
{
    const sp_resolved *resolved = apart->real->resolved;
    sp_placement *traced = sp_copy(arena, apart->real, 1, sizeof *traced);
    traced->offsets = apart->offsets;
    traced->bytes = apart->bytes;
    sp_stack stack = {.placement = traced, .slots = SP_NEW(arena, sp_slot, resolved->buffer_count)};
    bool *overread_varies = SP_NEW(arena, bool, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer_desc *desc = resolved->buffers[i].desc;
        stack.slots[i].size_varies = sp_buffer_varies(resolved->layout, desc);
        overread_varies[sp_outermost(resolved, i)] |= desc->overread && stack.slots[i].size_varies;
    }
    for (int i = 0; apart->all_apart && i < resolved->buffer_count; i++) {
        sp_slot *slot = &stack.slots[i];
        if (resolved->buffers[i].host >= 0)
            continue;
        slot->offset_varies = stack.bytes_vary || slot->size_varies;
        stack.bytes_vary |= slot->size_varies || overread_varies[i];
    }
    for (int i = 0; apart->all_apart && i < resolved->buffer_count; i++) {
        int host = resolved->buffers[i].host;
        if (host >= 0)
            stack.slots[i].offset_varies =
                stack.slots[i].size_varies || stack.slots[host].offset_varies;
    }
    return stack;
}
