#include "layout/visit.h"

typedef struct {
    sp_expr_visitor *visit;
    void *data;
} visitor;

static void one(visitor v, const sp_expr *expr, const char *fixed_key)
{
    if (expr)
        v.visit(v.data, expr, fixed_key);
}

static void each(visitor v, sp_exprs list, const char *fixed_key)
{
    for (int i = 0; i < list.count; i++)
        one(v, list.items[i], fixed_key);
}

void sp_visit_step(const sp_layout *layout, sp_step step, sp_expr_visitor *visit, void *data)
{
    const visitor v = {visit, data};
    if (step.kind == SP_STEP_PARAM) {
        one(v, layout->params[step.index].value, NULL);
    } else if (step.kind == SP_STEP_BLOCK) {
        each(v, layout->block, NULL);
    } else {
        const sp_type_desc *type = &layout->types[step.index];
        one(v, type->size, "size");
        one(v, type->align, "align");
        for (int i = 0; i < type->field_count; i++)
            one(v, type->fields[i].count, "fields");
    }
}

void sp_visit_launch(const sp_layout *layout, sp_expr_visitor *visit, void *data)
{
    const visitor v = {visit, data};
    each(v, layout->grid, NULL);
    each(v, layout->cluster, "cluster");
    one(v, layout->cooperative, "cooperative");
    each(v, layout->warpgroups, "warpgroups");
    one(v, layout->registers, "registers");
    one(v, layout->barriers, "barriers");
    one(v, layout->static_bytes, "static_bytes");
    one(v, layout->carveout, "carveout");
    one(v, layout->min_blocks, NULL);
    one(v, layout->max_bytes, NULL);
}

void sp_visit_buffer(const sp_buffer_desc *buffer, sp_expr_visitor *visit, void *data)
{
    const visitor v = {visit, data};
    each(v, buffer->shape, NULL);
    one(v, buffer->pad, NULL);
    one(v, buffer->columns, "columns");
    one(v, buffer->stages, buffer->space == SP_TENSOR ? "stages" : NULL);
    one(v, buffer->overread, "overread");
    one(v, buffer->align, "align");
    one(v, buffer->swizzle, "swizzle");
    one(v, buffer->when, "when");
    one(v, buffer->offset, "offset");
    one(v, buffer->alias_offset, "offset");
    for (int i = 0; i < buffer->live_count; i++)
        one(v, buffer->live[i].when, "when");
    for (int i = 0; i < buffer->access_count; i++) {
        each(v, buffer->accesses[i].index, "index");
        one(v, buffer->accesses[i].bytes, "bytes");
    }
}
