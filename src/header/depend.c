#include "header/depend.h"

#include "layout/visit.h"

sp_dependence sp_dependence_of_plan(const sp_resolved *resolved)
{
    return (sp_dependence){.resolved = resolved};
}

unsigned sp_param_depends(const sp_dependence *on, int param)
{
    return (on->resolved->layout->params[param].varies ? SP_ON_RUNTIME : 0U) |
           (on->params && on->params[param] ? SP_ON_TEMPLATE : 0U);
}

unsigned sp_type_depends(const sp_dependence *on, int type)
{
    return type >= 0 && on->types && on->types[type] ? SP_ON_TEMPLATE : 0U;
}

unsigned sp_threads_depend(const sp_dependence *on)
{
    return (on->resolved->layout->threads_vary ? SP_ON_RUNTIME : 0U) |
           (on->threads ? SP_ON_TEMPLATE : 0U);
}

unsigned sp_expr_depends(const sp_dependence *on, const sp_expr *expr)
{
    if (!expr)
        return 0;
    if (expr->op == SP_OP_PARAM)
        return sp_param_depends(on, (int)expr->value);
    if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF)
        return sp_type_depends(on, (int)expr->value);
    if (expr->op == SP_OP_VARIABLE && (expr->value == SP_VAR_LANE || expr->value == SP_VAR_WARP))
        return SP_ON_THREAD;
    if (expr->op == SP_OP_VARIABLE && expr->value != SP_VAR_ARCH)
        return sp_threads_depend(on);
    return sp_expr_depends(on, expr->operands[0]) | sp_expr_depends(on, expr->operands[1]) |
           sp_expr_depends(on, expr->operands[2]);
}

unsigned sp_exprs_depend(const sp_dependence *on, sp_exprs list)
{
    unsigned all = 0;
    for (int i = 0; i < list.count; i++)
        all |= sp_expr_depends(on, list.items[i]);
    return all;
}

typedef struct {
    const sp_dependence *on;
    unsigned found;
} search;

static void note_expr(void *data, const sp_expr *expr, const char *fixed_key)
{
    (void)fixed_key;
    search *s = data;
    s->found |= sp_expr_depends(s->on, expr);
}

static bool step_follows_template(const sp_dependence *on, sp_step step)
{
    const sp_layout *layout = on->resolved->layout;
    search s = {on, 0};
    sp_visit_step(layout, step, note_expr, &s);
    if (step.kind == SP_STEP_TYPE) {
        const sp_type_desc *type = &layout->types[step.index];
        if (type->kind == SP_TYPE_RENAMED)
            s.found |= sp_type_depends(on, type->renames);
        for (int i = 0; i < type->field_count; i++)
            s.found |= sp_type_depends(on, type->fields[i].type);
    }
    return s.found & SP_ON_TEMPLATE;
}

sp_dependence sp_dependence_of_header(sp_arena *arena, const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    sp_dependence on = sp_dependence_of_plan(resolved);
    if (layout->template_arg_count == 0)
        return on;
    on.params = SP_NEW(arena, bool, layout->param_count);
    on.types = SP_NEW(arena, bool, layout->type_count);
    on.is_type_argument = SP_NEW(arena, bool, layout->type_count);
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_template_arg arg = layout->template_args[i];
        if (arg.is_type)
            on.types[arg.index] = on.is_type_argument[arg.index] = true;
        else
            on.params[arg.index] = true;
    }
    for (int i = 0; i < layout->step_count; i++) {
        sp_step step = layout->steps[i];
        if (step.kind == SP_STEP_BLOCK)
            on.threads = step_follows_template(&on, step);
        else if (step.kind == SP_STEP_TYPE)
            on.types[step.index] |= step_follows_template(&on, step);
        else if (!layout->params[step.index].runtime) /* whose value the caller gives */
            on.params[step.index] |= step_follows_template(&on, step);
    }
    return on;
}

bool sp_is_argument(const sp_dependence *on, int param)
{
    const sp_layout *layout = on->resolved->layout;
    for (int i = 0; i < layout->template_arg_count; i++) {
        if (!layout->template_args[i].is_type && layout->template_args[i].index == param)
            return true;
    }
    return layout->params[param].runtime;
}

bool sp_fold(const sp_dependence *on, const sp_expr *expr, int64_t *value)
{
    sp_findings muted = {.muted = true};
    return !sp_expr_depends(on, expr) && sp_expr_eval(&muted, &on->resolved->values, expr, value);
}

bool sp_always(const sp_dependence *on, const sp_expr *when)
{
    int64_t value;
    return !when || (sp_fold(on, when, &value) && value);
}

bool sp_never(const sp_dependence *on, const sp_expr *when)
{
    int64_t value;
    return when && sp_fold(on, when, &value) && !value;
}

int sp_underlying_type(const sp_dependence *on, int type)
{
    const sp_type_desc *types = on->resolved->layout->types;
    while (type >= 0 && types[type].kind == SP_TYPE_RENAMED &&
           !(on->is_type_argument && on->is_type_argument[type]))
        type = types[type].renames;
    return type;
}

bool sp_row_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    int rank = buffer->shape.count;
    return sp_expr_varies(layout, buffer->pad) ||
           (rank > 0 && sp_expr_varies(layout, buffer->shape.items[rank - 1]));
}

bool sp_stage_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    sp_buffer_desc one_stage = *buffer;
    one_stage.stages = NULL;
    return sp_buffer_varies(layout, &one_stage);
}

bool sp_accesses_vary(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    return layout->threads_vary || sp_buffer_varies(layout, buffer);
}
