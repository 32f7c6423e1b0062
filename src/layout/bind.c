/* Binding: replaces params and types, puts them in an order in which they can be evaluated, and
 * follows the runtime params through them. */
#include "layout/layout.h"

#include "base/arith.h"
#include "layout/visit.h"

#include <string.h>

enum { UNSEEN = 0, ON_PATH = -1 };

/* The nodes of the graph are the params, then the types, then the block. */
typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    sp_layout *layout;
    int *height; /* the longest chain from a node, or one of the marks above */
    int path[SP_MAX_NESTING];
} binder;

typedef struct {
    int *items;
    int count;
} node_list;

static int find_param(sp_findings *findings, const sp_layout *layout, const char *name, sp_loc loc)
{
    int param = sp_names_find(&layout->scope.params, name);
    if (param < 0) {
        sp_guess guess = {.wrong = name};
        sp_guess_offer_all(&guess, &layout->scope.params);
        sp_report(findings, SP_ERROR, loc, "the layout has no param '%s'%s", name,
                  sp_guess_hint(findings->arena, &guess));
    }
    return param;
}

static void lay_instance_over(sp_layout *layout, const sp_instance *instance)
{
    for (int i = 0; i < instance->param_count; i++)
        layout->params[instance->params[i].param].value = instance->params[i].value;
    for (int i = 0; i < instance->type_count; i++) {
        sp_type_override given = instance->types[i];
        sp_type_desc *type = &layout->types[given.type];
        *type = (sp_type_desc){.name = type->name,
                               .loc = given.loc,
                               .kind = SP_TYPE_RENAMED,
                               .renames = given.renames};
    }
}

static void define(binder *b, const char *definition)
{
    sp_layout *layout = b->layout;
    sp_loc loc = sp_flag_loc(b->arena, "-D", definition);
    size_t length = strcspn(definition, "=");
    if (!definition[length]) {
        sp_report(b->findings, SP_ERROR, loc, "-D takes NAME=VALUE, not '%s'", definition);
        return;
    }
    const char *name = sp_substring(b->arena, definition, length), *value = definition + length + 1;
    sp_loc value_loc = {loc.source, length + 1};
    int index = sp_names_find(&layout->scope.types, name);
    if (index >= 0 && sp_names_find(&layout->scope.params, name) < 0) {
        sp_type_desc *type = &layout->types[index];
        *type = (sp_type_desc){.name = type->name, .loc = value_loc, .kind = SP_TYPE_RENAMED};
        sp_type_find(b->findings, &layout->scope.types, value, value_loc, &type->renames);
    } else if ((index = find_param(b->findings, layout, name, loc)) >= 0) {
        layout->params[index].value =
            sp_expr_parse(b->arena, b->findings, &layout->scope, SP_IN_LAYOUT, value, value_loc);
    }
}

static bool is_block_size(const sp_expr *expr)
{
    return expr->op == SP_OP_VARIABLE &&
           (expr->value == SP_VAR_THREADS || expr->value == SP_VAR_WARPS);
}

static sp_step step_of(const sp_layout *layout, int node)
{
    int type = node - layout->param_count;
    if (type < 0)
        return (sp_step){SP_STEP_PARAM, node};
    return type < layout->type_count ? (sp_step){SP_STEP_TYPE, type} : (sp_step){SP_STEP_BLOCK, 0};
}

static const char *name_of(const sp_layout *layout, int node, sp_loc *loc)
{
    sp_step step = step_of(layout, node);
    if (step.kind == SP_STEP_PARAM) {
        *loc = layout->params[step.index].value->loc;
        return layout->params[step.index].name;
    }
    *loc = step.kind == SP_STEP_TYPE ? layout->types[step.index].loc : layout->block.loc;
    return step.kind == SP_STEP_TYPE ? layout->types[step.index].name : "block";
}

static void need_type(binder *b, node_list *needs, int id)
{
    if (id >= 0)
        *SP_PUSH(b->arena, needs->items, needs->count) = b->layout->param_count + id;
}

static void need_names(binder *b, node_list *needs, const sp_expr *expr)
{
    if (!expr)
        return;
    if (expr->op == SP_OP_PARAM)
        *SP_PUSH(b->arena, needs->items, needs->count) = (int)expr->value;
    else if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF)
        need_type(b, needs, (int)expr->value);
    else if (is_block_size(expr))
        *SP_PUSH(b->arena, needs->items, needs->count) =
            b->layout->param_count + b->layout->type_count;
    for (int i = 0; i < 3; i++)
        need_names(b, needs, expr->operands[i]);
}

static node_list needs_of(binder *b, sp_step step)
{
    node_list needs = {0};
    if (step.kind == SP_STEP_PARAM) {
        need_names(b, &needs, b->layout->params[step.index].value);
    } else if (step.kind == SP_STEP_BLOCK) {
        for (int i = 0; i < b->layout->block.count; i++)
            need_names(b, &needs, b->layout->block.items[i]);
    } else {
        const sp_type_desc *type = &b->layout->types[step.index];
        if (type->kind == SP_TYPE_RENAMED)
            need_type(b, &needs, type->renames);
        need_names(b, &needs, type->size);
        need_names(b, &needs, type->align);
        for (int i = 0; i < type->field_count; i++) {
            need_type(b, &needs, type->fields[i].type);
            need_names(b, &needs, type->fields[i].count);
        }
    }
    return needs;
}

static bool report_cycle(binder *b, int node, int depth)
{
    sp_text cycle = {.arena = b->arena};
    sp_loc loc;
    for (int i = 0; i < depth; i++) {
        if (cycle.length || b->path[i] == node)
            sp_text_printf(&cycle, "%s -> ", name_of(b->layout, b->path[i], &loc));
    }
    const char *name = name_of(b->layout, node, &loc);
    return sp_error(b->findings, loc, "'%s' depends on itself, through the cycle %s%s", name,
                    sp_text_string(&cycle), name);
}

/* Appends a node's step after those of all that it needs. */
static bool visit(binder *b, int node, int depth)
{
    sp_layout *layout = b->layout;
    if (b->height[node] == ON_PATH)
        return report_cycle(b, node, depth);
    if (depth + sp_max(b->height[node], 1) > SP_MAX_NESTING) {
        sp_loc loc;
        const char *name = name_of(layout, b->path[0], &loc);
        return sp_error(
            b->findings, loc,
            "'%s' starts a chain of params or types past the limit of %d levels of nesting", name,
            SP_MAX_NESTING);
    }
    if (b->height[node] != UNSEEN)
        return true;
    b->height[node] = ON_PATH;
    b->path[depth] = node;
    sp_step step = step_of(layout, node);
    node_list needs = needs_of(b, step);
    int64_t below = 0;
    for (int i = 0; i < needs.count; i++) {
        if (!visit(b, needs.items[i], depth + 1))
            return false;
        below = sp_max(below, b->height[needs.items[i]]);
    }
    b->height[node] = (int)below + 1;
    layout->steps[layout->step_count++] = step;
    return true;
}

bool sp_expr_varies(const sp_layout *layout, const sp_expr *expr)
{
    if (!expr || !layout->runtime_count)
        return false;
    if (expr->op == SP_OP_PARAM)
        return layout->params[expr->value].varies;
    if (is_block_size(expr))
        return layout->threads_vary;
    return sp_expr_varies(layout, expr->operands[0]) || sp_expr_varies(layout, expr->operands[1]) ||
           sp_expr_varies(layout, expr->operands[2]);
}

static bool any_varies(const sp_layout *layout, sp_exprs list)
{
    for (int i = 0; i < list.count; i++) {
        if (sp_expr_varies(layout, list.items[i]))
            return true;
    }
    return false;
}

bool sp_buffer_varies(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    return any_varies(layout, buffer->shape) || sp_expr_varies(layout, buffer->pad) ||
           sp_expr_varies(layout, buffer->stages) || (buffer->per_thread && layout->threads_vary);
}

static void follow_runtime(sp_layout *layout)
{
    for (int i = 0; i < layout->step_count; i++) {
        if (layout->steps[i].kind == SP_STEP_BLOCK) {
            layout->threads_vary = any_varies(layout, layout->block);
        } else if (layout->steps[i].kind == SP_STEP_PARAM) {
            sp_param *param = &layout->params[layout->steps[i].index];
            param->varies = param->runtime || sp_expr_varies(layout, param->value);
        }
    }
}

static void check_expr(void *data, const sp_expr *expr, const char *fixed_key)
{
    binder *b = data;
    if (expr->op == SP_OP_VARIABLE && expr->value == SP_VAR_ARCH)
        b->layout->uses_arch = true;
    bool is_warp = expr->op == SP_OP_VARIABLE && expr->value == SP_VAR_WARP;
    if ((is_block_size(expr) || is_warp) && !b->layout->block.count)
        sp_report(b->findings, SP_ERROR, expr->loc,
                  "'%s' needs the block size: add \"block\" to the file",
                  sp_variable_name((sp_variable)expr->value));
    if (fixed_key && !expr->operands[0] && sp_expr_varies(b->layout, expr))
        sp_report(b->findings, SP_ERROR, expr->loc,
                  "'%s' cannot depend on a runtime param; only block, grid, require and a shared "
                  "buffer's count, shape, pad and stages can",
                  fixed_key);
    for (int i = 0; i < 3 && expr->operands[i]; i++)
        check_expr(b, expr->operands[i], fixed_key);
}

static void check_layout(binder *b)
{
    const sp_layout *layout = b->layout;
    for (int node = 0; node < layout->step_count; node++)
        sp_visit_step(layout, step_of(layout, node), check_expr, b);
    sp_visit_launch(layout, check_expr, b);
    for (int i = 0; i < layout->asserts.count; i++)
        check_expr(b, layout->asserts.items[i], NULL);
    for (int i = 0; i < layout->buffer_count; i++) {
        const sp_buffer_desc *buffer = &layout->buffers[i];
        sp_visit_buffer(buffer, check_expr, b);
        if (buffer->per_thread && !layout->block.count)
            sp_report(b->findings, SP_ERROR, buffer->loc,
                      "'per_thread' needs the block size: add \"block\" to the file");
    }
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_template_arg arg = layout->template_args[i];
        if (!arg.is_type && layout->params[arg.index].varies)
            sp_report(b->findings, SP_ERROR, layout->params[arg.index].value->loc,
                      "'%s' is in 'template', so it cannot depend on a runtime param", arg.name);
    }
}

sp_layout *sp_layout_bind(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                          const sp_target_desc *target, sp_strings defines)
{
    return sp_layout_bind_instance(arena, findings, layout, target, defines, NULL);
}

sp_layout *sp_layout_bind_instance(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                                   const sp_target_desc *target, sp_strings defines,
                                   const sp_instance *instance)
{
    int64_t errors = findings->errors;
    int nodes = layout->param_count + layout->type_count + 1;
    sp_layout *bound = sp_copy(arena, layout, 1, sizeof *layout);
    bound->params = sp_copy(arena, layout->params, (size_t)layout->param_count, sizeof(sp_param));
    bound->types = sp_copy(arena, layout->types, (size_t)layout->type_count, sizeof(sp_type_desc));
    bound->steps = SP_NEW(arena, sp_step, nodes);
    bound->step_count = 0;
    binder b = {arena, findings, bound, SP_NEW(arena, int, nodes), {0}};
    for (int i = 0; target && i < target->param_count; i++)
        bound->params[target->params[i].param].value = target->params[i].value;
    for (int i = 0; i < defines.count; i++)
        define(&b, defines.items[i]);
    bound->instance = instance;
    if (instance)
        lay_instance_over(bound, instance);
    for (int node = 0; node < nodes && findings->errors == errors; node++)
        visit(&b, node, 0);
    if (findings->errors > errors)
        return NULL;
    follow_runtime(bound);
    check_layout(&b);
    return findings->errors > errors ? NULL : bound;
}
