/* The part of the layout function that gives each buffer its offset, as straight-line code in the
 * order of a stack. What cannot differ from the plan is written as a number. */
#include "header/writer.h"

#include "base/arith.h"

#include <string.h>

typedef struct {
    sp_header_writer *w;
    const sp_stack *stack;
    const sp_buffer *buffers;
    int count;
} placer;

static placer placer_of(sp_header_writer *w, const sp_stack *stack)
{
    const sp_resolved *resolved = stack->placement->resolved;
    return (placer){w, stack, resolved->buffers, resolved->buffer_count};
}

static const char *literal(const placer *p, int64_t value)
{
    return sp_header_literal(p->w->arena, value);
}

static const char *bytes_of(const placer *p, int index)
{
    return sp_header_figure(p->w, p->buffers[index].desc, SP_BYTES);
}

static const char *offset_of(const placer *p, int index)
{
    return sp_header_figure(p->w, p->buffers[index].desc, SP_OFFSET);
}

/* One of the variables that sizes.c declares for a template, or else its planned value. */
static const char *open_figure(const placer *p, int index, const char *kind, int64_t planned)
{
    return p->stack->all_vary ? sp_format(p->w->arena, "%s_%s", kind, p->buffers[index].name)
                              : literal(p, planned);
}

static const char *align_of(const placer *p, int index)
{
    return open_figure(p, index, "align", p->buffers[index].align);
}

static const char *start_of(const placer *p, int index)
{
    return open_figure(p, index, "start", sp_fixed_start(&p->buffers[index]));
}

static const char *end_of(const placer *p, int index)
{
    if (!sp_end_varies(p->stack, index))
        return literal(p, sp_planned_end(p->stack, index));
    return sp_format(p->w->arena, "end_%s", p->buffers[index].name);
}

/* Either may be "0". */
static const char *sum(const placer *p, const char *a, const char *b)
{
    return !strcmp(a, "0") ? b : !strcmp(b, "0") ? a : sp_format(p->w->arena, "%s + %s", a, b);
}

static void blame(const placer *p, const char *what, int index)
{
    bool varies = p->w->has_runtime && p->stack->placement->resolved->space == SP_SHARED;
    sp_header_rule(p->w, varies ? SP_ON_RUNTIME : 0, "'%s' %s", p->buffers[index].name, what);
}

/* The code for the highest end among some buffers, after any statements that build it up. */
static const char *highest_end(const placer *p, const int *buffers, int count)
{
    int64_t fixed = 0;
    for (int i = 0; i < count; i++)
        if (!sp_end_varies(p->stack, buffers[i]))
            fixed = sp_max(fixed, sp_planned_end(p->stack, buffers[i]));
    const char *highest = fixed > 0 ? literal(p, fixed) : NULL;
    for (int i = 0; i < count; i++) {
        if (!sp_end_varies(p->stack, buffers[i]))
            continue;
        const char *end = end_of(p, buffers[i]);
        if (highest)
            sp_header_assign(p->w, "top", sp_header_call(p->w, SP_OP_MAX, highest, end));
        highest = highest ? "top" : end;
    }
    return highest ? highest : "0";
}

/* An empty pin hides only other empty pins, so that as planned it lifts nothing. */
static const char *highest_empty_pin(const placer *p, const sp_slot *slot)
{
    int *pins = NULL, count = 0;
    for (int i = 0; i < slot->beneath_count; i++)
        if (p->stack->slots[slot->beneath[i]].empty_pin)
            *SP_PUSH(p->w->arena, pins, count) = slot->beneath[i];
    return highest_end(p, pins, count);
}

/* An empty buffer is at 0. */
static void set_offset(const placer *p, int index, const char *start)
{
    if (p->stack->slots[index].size_varies && strcmp(start, "0") != 0)
        start = sp_format(p->w->arena, "%s ? %s : 0", bytes_of(p, index), start);
    sp_header_assign(p->w, offset_of(p, index), start);
}

static void write_free_place(const placer *p, int index)
{
    sp_header_writer *w = p->w;
    const sp_slot *slot = &p->stack->slots[index];
    const char *name = p->buffers[index].name;
    const char *bytes = bytes_of(p, index), *offset = offset_of(p, index);
    const char *floor = highest_end(p, slot->beneath, slot->beneath_count);
    if (slot->offset_varies)
        set_offset(p, index, sp_header_call(w, SP_OP_ALIGN_UP, floor, align_of(p, index)));
    if (slot->size_varies && slot->beneath_count > 0)
        sp_header_line(w, "const long long end_%s = %s ? %s + %s : %s;", name, bytes, offset, bytes,
                       floor);
    else
        sp_header_line(w, "const long long end_%s = %s + %s;", name, offset, bytes);
    w->may_fail = false; /* aligning a sum of sizes cannot overflow */
}

static void write_fixed_place(const placer *p, int index)
{
    sp_header_writer *w = p->w;
    const sp_buffer *buffer = &p->buffers[index];
    const sp_slot *slot = &p->stack->slots[index];
    const char *bytes = bytes_of(p, index), *start = start_of(p, index);
    const char *floor = highest_end(p, slot->beneath, slot->beneath_count);
    if (slot->floor_varies || (slot->empty_pin && slot->beneath_count > 0)) {
        sp_header_fail_if(w, sp_format(w->arena, "%s && %s > %s", bytes, floor, start));
        blame(p, "must start at its offset, but a buffer beneath it has grown past that", index);
    }
    if (slot->size_varies)
        sp_header_line(w, "const long long end_%s = %s ? %s : %s;", buffer->name, bytes,
                       sum(p, start, bytes), slot->empty_pin ? highest_empty_pin(p, slot) : floor);
    if (buffer->host >= 0) {
        if (slot->size_varies || p->stack->slots[buffer->host].size_varies) {
            sp_header_fail_if(
                w, sp_format(w->arena, "%s > %s", end_of(p, index), bytes_of(p, buffer->host)));
            blame(p, "does not fit inside the buffer that it is an alias of", index);
        }
        start = sum(p, offset_of(p, buffer->host), start);
    }
    if (slot->offset_varies)
        set_offset(p, index, start);
}

/* Raises `top` to the end of what a buffer over-reads. */
static void write_overread(const placer *p, int index)
{
    sp_header_writer *w = p->w;
    const sp_expr *expr = p->buffers[index].desc->overread;
    if (!expr)
        return;
    const char *bytes = bytes_of(p, index);
    const char *overread = w->is_template
                               ? sp_format(w->arena, "overread_%s", p->buffers[index].name)
                               : sp_header_size(w, expr, NULL);
    sp_header_if(
        w, bytes, "top",
        sp_header_call(w, SP_OP_MAX, "top", sum(p, sum(p, offset_of(p, index), bytes), overread)));
}

static void write_fixed_offsets(const placer *p)
{
    for (int i = 0; i < p->count; i++) {
        if (!p->stack->slots[i].offset_varies)
            sp_header_assign(p->w, offset_of(p, i), literal(p, p->stack->placement->offsets[i]));
        sp_arena_reset(p->w->arena);
    }
}

void sp_header_write_places(sp_header_writer *w, const sp_stack *stack)
{
    const placer p = placer_of(w, stack);
    write_fixed_offsets(&p);
    if (stack->count == 0) {
        sp_header_assign(w, "top", literal(&p, stack->placement->bytes));
        return;
    }
    int *tops = NULL, top_count = 0;
    for (int i = 0; i < stack->count; i++) {
        int index = stack->order[i];
        if (sp_fixed_start(&p.buffers[index]) >= 0)
            write_fixed_place(&p, index);
        else if (sp_end_varies(stack, index))
            write_free_place(&p, index);
        if (p.buffers[index].host < 0 && !stack->slots[index].covered)
            *SP_PUSH(w->keep, tops, top_count) = index;
        sp_arena_reset(w->arena);
    }
    const char *highest = highest_end(&p, tops, top_count);
    if (strcmp(highest, "top") != 0)
        sp_header_assign(w, "top", highest);
    for (int i = 0; i < p.count; i++) {
        write_overread(&p, i);
        sp_arena_reset(w->arena);
    }
}

/* The rule of plan/apart.h. */
static void write_apart(const placer *p, int64_t red_zone)
{
    sp_header_writer *w = p->w;
    int *next_alias = SP_NEW(w->keep, int, p->count); /* a list from each host; indices from 1 */
    for (int i = p->count - 1; i >= 0; i--) {
        if (p->buffers[i].host >= 0) {
            next_alias[i] = next_alias[p->buffers[i].host];
            next_alias[p->buffers[i].host] = i + 1;
        }
    }
    sp_header_assign(w, "top", "0");
    for (int i = 0; i < p->count; i++) {
        if (p->buffers[i].host >= 0)
            continue;
        const char *unit = sp_header_call(w, SP_OP_MAX, align_of(p, i), literal(p, red_zone));
        sp_header_open(w, sp_format(w->arena, "if (%s)", bytes_of(p, i)));
        sp_header_assign(
            w, offset_of(p, i),
            sp_header_call(w, SP_OP_ALIGN_UP, sum(p, "top", literal(p, red_zone)), unit));
        sp_header_assign(w, "top", sum(p, offset_of(p, i), bytes_of(p, i)));
        write_overread(p, i);
        for (int alias = next_alias[i] - 1; alias >= 0; alias = next_alias[alias] - 1) {
            sp_header_if(w, bytes_of(p, alias), offset_of(p, alias),
                         sum(p, offset_of(p, i), start_of(p, alias)));
            write_overread(p, alias);
        }
        sp_header_close(w);
        sp_arena_reset(w->arena);
    }
    sp_header_assign(w, "top",
                     sp_header_call(w, SP_OP_MAX, sum(p, "top", literal(p, red_zone)),
                                    literal(p, SP_MARK_BYTES)));
}

/* It follows the real places, so that a traced build refuses whatever the real one does. */
void sp_header_write_traced_places(sp_header_writer *w, const sp_stack *stack,
                                   const sp_apart *apart)
{
    const placer p = placer_of(w, stack);
    if (w->keeps_real_top)
        sp_header_assign(w, "real_top", "top");
    sp_header_comment(w, "For tracing, the buffers lie apart instead.");
    if (stack->all_vary || (w->has_runtime && apart->all_apart)) {
        write_apart(&p, apart->red_zone);
        return;
    }
    for (int i = 0; i < p.count; i++)
        sp_header_assign(w, offset_of(&p, i), literal(&p, apart->offsets[i]));
    sp_header_assign(w, "top", literal(&p, apart->bytes));
    /* With too little room to separate them all, these offsets suit the planned values alone. */
    for (int i = 0; i < w->layout->runtime_count; i++) {
        int param = w->layout->runtime[i];
        sp_header_fail_if(w, sp_format(w->arena, "param_%s != %s", w->layout->params[param].name,
                                       literal(&p, apart->real->resolved->values.params[param])));
    }
    sp_header_rule(w, SP_ON_RUNTIME, "only the planned values are traced");
}
