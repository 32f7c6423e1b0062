/* struct k_layout and k_layout_for(): resolving and placing once more, as straight-line code. What
 * does not depend on a runtime param is written as a number. Every size is checked against
 * SP_MAX_BYTES, so offsets need only plain sums. */
#include "header/record.h"
#include "header/writer.h"

#include "base/arith.h"

#include <string.h>

static const char *literal(sp_header_writer *w, int64_t value)
{
    return sp_header_literal(w->arena, value);
}

static const char *member(sp_header_writer *w, const sp_buffer *buffer, const char *figure)
{
    return sp_format(w->arena, "layout.%s_%s", buffer->name, figure);
}

static void assign(sp_header_writer *w, const char *variable, const char *value)
{
    sp_header_line(w, "    %s = %s;", variable, value);
}

static void fail_if(sp_header_writer *w, const char *condition)
{
    sp_header_line(w, "    if (%s)", condition);
    sp_header_code(w, "        ok = 0;\n");
}

/* A figure whose expression (may be NULL) gave `planned`, passed through `check` if it varies. */
static const char *figure(sp_header_writer *w, int check, const sp_expr *expr, int64_t planned)
{
    if (!sp_expr_varies(w->layout, expr))
        return literal(w, planned);
    return sp_header_call(w, check, sp_header_expr(w, expr), NULL);
}

/* The expression as the file has it, since the code is far harder to read. */
static void quote(sp_header_writer *w, const char *what, const sp_expr *expr)
{
    if (expr && sp_expr_varies(w->layout, expr) && expr->text && expr->operands[0])
        sp_header_comment(w, "    ", "%s: %s", what, expr->text);
}

static const char *product(sp_header_writer *w, const char *key, const sp_exprs *dims,
                           const int64_t planned[3])
{
    const char *code = NULL;
    for (int i = 0; i < dims->count; i++) {
        quote(w, key, dims->items[i]);
        const char *size = figure(w, SP_HELPER_POSITIVE, dims->items[i], planned[i]);
        code = code ? sp_header_call(w, SP_OP_MUL, code, size) : size;
    }
    return dims->count > 1 ? sp_header_call(w, SP_HELPER_SIZE, code, NULL) : code;
}

static void write_params(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    if (!layout->threads_vary)
        assign(w, "layout.threads", literal(w, w->resolved->threads));
    for (int i = 0; i < layout->step_count; i++) {
        sp_step step = layout->steps[i];
        if (step.kind == SP_STEP_BLOCK && layout->threads_vary)
            assign(w, "layout.threads", product(w, "block", &layout->block, w->resolved->block));
        if (step.kind != SP_STEP_PARAM || !layout->params[step.index].varies)
            continue;
        const sp_param *param = &layout->params[step.index];
        const char *name = sp_header_claim_name(
            w, "param", param->name, (sp_header_claim){"param", param->name, param->loc});
        if (!param->runtime) {
            quote(w, param->name, param->value);
            sp_header_line(w, "    const long long %s = %s;", name,
                           sp_header_expr(w, param->value));
        }
    }
}

static void evaluate_limit(sp_header_writer *w, const char *key, const sp_expr *expr)
{
    quote(w, key, expr);
    if (sp_expr_varies(w->layout, expr))
        sp_header_line(w, "    (void)%s;", figure(w, SP_HELPER_SIZE, expr, 0));
}

/* What sizes nothing, but can fail. */
static void write_rules(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    if (sp_grid_varies(layout))
        sp_header_line(w, "    (void)%s;", product(w, "grid", &layout->grid, w->resolved->grid));
    evaluate_limit(w, "min_blocks_per_sm", layout->min_blocks);
    evaluate_limit(w, "max_bytes", layout->max_bytes);
    for (int i = 0; i < layout->asserts.count; i++) {
        const sp_expr *rule = layout->asserts.items[i];
        quote(w, "assert", rule);
        if (sp_expr_varies(layout, rule))
            fail_if(w, sp_format(w->arena, "!%s", sp_header_truth(w, rule)));
    }
}

static const char *row_stride(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_buffer_desc *desc = buffer->desc;
    int last = desc->shape.count - 1;
    if (!sp_row_stride_varies(w->layout, desc))
        return literal(w, buffer->row_stride);
    const char *row =
        last < 0 ? "1" : figure(w, SP_HELPER_SIZE, desc->shape.items[last], buffer->shape[last]);
    if (!desc->pad && !buffer->pad)
        return row;
    return sp_format(w->arena, "%s + %s", row, figure(w, SP_HELPER_SIZE, desc->pad, buffer->pad));
}

/* The stage stride is built up in its own member, from the row's elements. */
static void write_stage_stride(sp_header_writer *w, const sp_buffer *buffer, const char *row)
{
    const sp_buffer_desc *desc = buffer->desc;
    const char *stride = member(w, buffer, "stage_stride"), *size = row;
    for (int i = 0; i < desc->shape.count - 1; i++) {
        const char *outer = figure(w, SP_HELPER_SIZE, desc->shape.items[i], buffer->shape[i]);
        assign(w, stride, sp_header_call(w, SP_OP_MUL, size, outer));
        size = stride;
    }
    if (desc->per_thread)
        size = sp_header_call(w, SP_OP_MUL, size, "layout.threads");
    if (buffer->type->bits == 4)
        size = sp_header_call(w, SP_OP_CEIL_DIV, size, "2");
    else if (buffer->type->bits != 8)
        size = sp_header_call(w, SP_OP_MUL, size, literal(w, buffer->type->bits / 8));
    if (desc->stages)
        size = sp_header_call(w, SP_OP_ALIGN_UP, size, literal(w, buffer->own_align));
    assign(w, stride, sp_header_call(w, SP_HELPER_SIZE, size, NULL));
}

static void write_sizes(sp_header_writer *w, int index)
{
    const sp_buffer *buffer = &w->resolved->buffers[index];
    const sp_buffer_desc *desc = buffer->desc;
    sp_header_code(w, "\n");
    for (int i = 0; i < desc->shape.count; i++)
        quote(w, "shape", desc->shape.items[i]);
    quote(w, "pad", desc->pad);
    quote(w, "stages", desc->stages);
    const char *stride = member(w, buffer, "stage_stride");
    if (!buffer->swizzle)
        assign(w, member(w, buffer, "row_stride"), row_stride(w, buffer));
    if (sp_stage_stride_varies(w->layout, desc))
        write_stage_stride(
            w, buffer, buffer->swizzle ? row_stride(w, buffer) : member(w, buffer, "row_stride"));
    else
        assign(w, stride, literal(w, buffer->stage_stride));
    const char *bytes = w->stack.slots[index].size_varies ? stride : literal(w, buffer->bytes);
    if (w->stack.slots[index].size_varies && desc->stages) {
        const char *stages = figure(w, SP_HELPER_SIZE, desc->stages, buffer->stages);
        bytes =
            sp_header_call(w, SP_HELPER_SIZE, sp_header_call(w, SP_OP_MUL, stride, stages), NULL);
    }
    assign(w, member(w, buffer, "bytes"), bytes);
    if (!w->stack.slots[index].offset_varies)
        assign(w, member(w, buffer, "offset"), literal(w, w->plan->placement->offsets[index]));
}

static const char *end_of(sp_header_writer *w, int index)
{
    if (!sp_end_varies(&w->stack, index))
        return literal(w, sp_planned_end(&w->stack, index));
    return sp_format(w->arena, "end_%s", w->resolved->buffers[index].name);
}

/* The code for the highest end among some buffers, after any statements that build it up. */
static const char *highest_end(sp_header_writer *w, const int *buffers, int count)
{
    int64_t fixed = 0;
    for (int i = 0; i < count; i++)
        if (!sp_end_varies(&w->stack, buffers[i]))
            fixed = sp_max(fixed, sp_planned_end(&w->stack, buffers[i]));
    const char *highest = fixed > 0 ? literal(w, fixed) : NULL;
    for (int i = 0; i < count; i++) {
        if (!sp_end_varies(&w->stack, buffers[i]))
            continue;
        const char *end = end_of(w, buffers[i]);
        if (highest)
            assign(w, "top", sp_header_call(w, SP_OP_MAX, highest, end));
        highest = highest ? "top" : end;
    }
    return highest ? highest : "0";
}

/* A ghost hides only other ghosts, so that as planned it lifts nothing. */
static const char *ghost_floor_of(sp_header_writer *w, const sp_slot *slot)
{
    sp_slot ghosts = {0};
    for (int i = 0; i < slot->beneath_count; i++)
        if (w->stack.slots[slot->beneath[i]].ghost)
            *SP_PUSH(w->arena, ghosts.beneath, ghosts.beneath_count) = slot->beneath[i];
    return highest_end(w, ghosts.beneath, ghosts.beneath_count);
}

static void write_free_place(sp_header_writer *w, const sp_buffer *buffer, const sp_slot *slot)
{
    const char *bytes = member(w, buffer, "bytes"), *offset = member(w, buffer, "offset");
    const char *floor = highest_end(w, slot->beneath, slot->beneath_count);
    if (slot->offset_varies) {
        const char *start = buffer->align == 1 ? floor
                                               : sp_header_call(w, SP_OP_ALIGN_UP, floor,
                                                                literal(w, buffer->align));
        assign(w, offset,
               slot->size_varies ? sp_format(w->arena, "%s ? %s : 0", bytes, start) : start);
    }
    if (slot->size_varies && slot->beneath_count > 0)
        sp_header_line(w, "    const long long end_%s = %s ? %s + %s : %s;", buffer->name, bytes,
                       offset, bytes, floor);
    else
        sp_header_line(w, "    const long long end_%s = %s + %s;", buffer->name, offset, bytes);
}

/* Either may be "0". */
static const char *sum(sp_header_writer *w, const char *a, const char *b)
{
    return !strcmp(a, "0") ? b : !strcmp(b, "0") ? a : sp_format(w->arena, "%s + %s", a, b);
}

static void write_fixed_place(sp_header_writer *w, int index)
{
    const sp_buffer *buffer = &w->resolved->buffers[index];
    const sp_slot *slot = &w->stack.slots[index];
    const char *bytes = member(w, buffer, "bytes"), *start = literal(w, sp_fixed_start(buffer));
    const char *floor = highest_end(w, slot->beneath, slot->beneath_count);
    if (slot->floor_varies || (slot->ghost && slot->beneath_count > 0))
        fail_if(w, sp_format(w->arena, "%s && %s > %s", bytes, floor, start));
    if (slot->size_varies)
        sp_header_line(w, "    const long long end_%s = %s ? %s : %s;", buffer->name, bytes,
                       sum(w, start, bytes), slot->ghost ? ghost_floor_of(w, slot) : floor);
    if (buffer->host >= 0) {
        const sp_buffer *host = &w->resolved->buffers[buffer->host];
        if (slot->size_varies || w->stack.slots[buffer->host].size_varies)
            fail_if(w, sp_format(w->arena, "%s > %s", end_of(w, index), member(w, host, "bytes")));
        start = sum(w, member(w, host, "offset"), start);
    }
    if (slot->offset_varies)
        assign(w, member(w, buffer, "offset"), sp_format(w->arena, "%s ? %s : 0", bytes, start));
}

static void write_places(sp_header_writer *w)
{
    int *tops = NULL, top_count = 0;
    sp_header_code(w, "\n");
    sp_header_comment(w, "    ", "Conflicting buffers keep their planned order, from the bottom.");
    for (int i = 0; i < w->stack.count; i++) {
        int index = w->stack.order[i];
        const sp_buffer *buffer = &w->resolved->buffers[index];
        const sp_slot *slot = &w->stack.slots[index];
        if (sp_fixed_start(buffer) >= 0)
            write_fixed_place(w, index);
        else if (sp_end_varies(&w->stack, index))
            write_free_place(w, buffer, slot);
        if (buffer->host < 0 && !slot->covered)
            *SP_PUSH(w->keep, tops, top_count) = index;
        sp_arena_reset(w->arena);
    }
    const char *bytes = highest_end(w, tops, top_count);
    if (strcmp(bytes, "top") != 0)
        assign(w, "top", bytes);
    assign(w, "layout.bytes", "ok && top <= 1LL << 40 ? top : -1");
}

static void write_struct(sp_header_writer *w)
{
    sp_header_code(w, "\n");
    sp_header_comment(w, "",
                      "The figures for one launch. `bytes` is the launch's third argument, or -1 "
                      "if the values are not allowed, and then the rest means nothing.");
    sp_header_code(w, "struct $_layout {\n    long long bytes, threads;\n");
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &w->resolved->buffers[i];
        sp_header_code(w, "    long long %s_offset, %s_bytes, ", buffer->name, buffer->name);
        if (!buffer->swizzle)
            sp_header_code(w, "%s_row_stride, ", buffer->name);
        sp_header_code(w, "%s_stage_stride;\n", buffer->name);
    }
    sp_header_code(w, "};\n");
}

static void write_function(sp_header_writer *w)
{
    sp_text arguments = {.arena = w->arena};
    for (int i = 0; i < w->layout->runtime_count; i++)
        sp_text_printf(&arguments, "%slong long param_%s", i ? ", " : "",
                       w->layout->params[w->layout->runtime[i]].name);
    sp_header_code(w, "\n@_IMPL_CONSTEXPR struct $_layout\n");
    sp_header_line(w, "$_layout_for(%s)", sp_text_string(&arguments));
    sp_header_code(w, "{\n"
                      "#ifdef __cplusplus\n"
                      "    struct $_layout layout = {};\n"
                      "#else\n"
                      "    struct $_layout layout = {0};\n"
                      "#endif\n"
                      "    long long top = 0;\n"
                      "    int ok = 1;\n\n");
    w->param_used = SP_NEW(w->keep, bool, w->layout->param_count);
    write_params(w);
    write_rules(w);
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        write_sizes(w, i);
        sp_arena_reset(w->arena);
    }
    write_places(w);
    for (int i = 0; i < w->layout->param_count; i++)
        if (w->layout->params[i].varies && !w->param_used[i])
            sp_header_code(w, "    (void)param_%s;\n", w->layout->params[i].name);
    sp_header_code(w, "    return layout;\n}\n");
}

void sp_header_write_layout_for(sp_header_writer *w)
{
    write_struct(w);
    /* The function comes last, but says which helpers must come before it. */
    sp_text *out = w->out, function = {.arena = sp_arena_child(w->keep)};
    w->out = &function;
    write_function(w);
    w->out = out;
    sp_header_code(w, "\n#ifdef __cplusplus\n"
                      "#define @_IMPL_CONSTEXPR @_IMPL_FN constexpr\n"
                      "#else\n"
                      "#define @_IMPL_CONSTEXPR @_IMPL_FN\n"
                      "#endif\n"
                      "#define @_IMPL_MAX 9223372036854775807LL\n"
                      "#define @_IMPL_MIN (-@_IMPL_MAX - 1)\n");
    sp_header_write_helpers(w);
    sp_text_add(out, function.data, function.length);
    sp_arena_free(function.arena);
    sp_header_code(w, "\n#undef @_IMPL_CONSTEXPR\n#undef @_IMPL_MAX\n#undef @_IMPL_MIN\n");
}
