#include "layout/describe.h"

#include <inttypes.h>

enum { MAX_DIMENSIONS = 8, MAX_VALUES = 8 };

const char *sp_describe_shape(sp_arena *arena, const sp_buffer *buffer)
{
    sp_text text = {.arena = arena};
    const sp_buffer_desc *desc = buffer->desc;
    sp_text_put(&text, desc->columns ? sp_counted(arena, buffer->row_stride, "column")
                                     : buffer->type->name);
    for (int i = 0; i < desc->shape.count && i < MAX_DIMENSIONS; i++)
        sp_text_printf(&text, "[%" PRId64 "]", buffer->shape[i]);
    if (desc->shape.count > MAX_DIMENSIONS)
        sp_text_put(&text, "...");
    if (desc->per_thread)
        sp_text_put(&text, " per thread");
    if (buffer->stages != 1)
        sp_list_add(&text, "%s", sp_counted(arena, buffer->stages, "stage"));
    if (buffer->pad)
        sp_list_add(&text, "pad %" PRId64, buffer->pad);
    if (buffer->swizzle)
        sp_list_add(&text, "swizzle %d", buffer->swizzle);
    if (buffer->overread)
        sp_list_add(&text, "overread %" PRId64, buffer->overread);
    if (buffer->pin >= 0)
        sp_list_add(&text, "pinned");
    return text.data;
}

typedef struct {
    const sp_resolved *resolved;
    sp_text text;
    sp_names seen;
    int count;
} value_list;

static const char *name_of_leaf(sp_arena *arena, const sp_layout *layout, const sp_expr *leaf)
{
    if (leaf->op == SP_OP_PARAM)
        return layout->params[leaf->value].name;
    if (leaf->op == SP_OP_VARIABLE)
        return sp_variable_name((sp_variable)leaf->value);
    int type = (int)leaf->value;
    return sp_format(arena, "%s(%s)", leaf->op == SP_OP_SIZEOF ? "sizeof" : "alignof",
                     type < 0 ? sp_type_of(NULL, type)->name : layout->types[type].name);
}

static void list_values(value_list *list, const sp_expr *expr)
{
    if (!expr || expr->op == SP_OP_NUMBER)
        return;
    if (expr->operands[0]) {
        for (int i = 0; i < SP_COUNT(expr->operands); i++)
            list_values(list, expr->operands[i]);
        return;
    }
    sp_arena *arena = list->text.arena;
    const char *name = name_of_leaf(arena, list->resolved->layout, expr);
    /* sizeof a four-bit type has no value, and may stand in a branch that was not taken. */
    sp_findings muted = {.arena = arena, .muted = true};
    int64_t value;
    if (sp_names_add(&list->seen, name, 0) < 0 &&
        sp_expr_eval(&muted, &list->resolved->values, expr, &value) && list->count++ < MAX_VALUES)
        sp_list_add(&list->text, "%s = %" PRId64, name, value);
}

const char *sp_describe_values(sp_arena *arena, const sp_resolved *resolved, const sp_expr *expr)
{
    value_list list = {resolved, {.arena = arena}, {.arena = arena}, 0};
    list_values(&list, expr);
    if (list.count > MAX_VALUES)
        sp_text_printf(&list.text, " and %d more", list.count - MAX_VALUES);
    return list.text.data;
}

const char *sp_describe_arguments(sp_arena *arena, const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    sp_text list = {.arena = arena};
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_template_arg arg = layout->template_args[i];
        if (arg.is_type)
            sp_list_add(&list, "%s", resolved->values.types[arg.index].name);
        else
            sp_list_add(&list, "%" PRId64, resolved->values.params[arg.index]);
    }
    return sp_format(arena, "<%s>", sp_text_string(&list));
}
