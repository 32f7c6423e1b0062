/* The first part of the layout function: the params, types and launch, and the layout's rules. It
 * repeats what layout/resolve.c does, for all that is not known when the header is written. */
#include "header/writer.h"

#include "base/arith.h"
#include "target/warpgroups.h"

static const char *literal(sp_header_writer *w, int64_t value)
{
    return sp_header_literal(w->arena, value);
}

static const char *dimension(sp_header_writer *w, const char *key, const sp_expr *expr)
{
    sp_header_quote(w, key, expr);
    return sp_header_call(w, SP_HELPER_POSITIVE, sp_header_expr(w, expr), NULL);
}

static const char *product(sp_header_writer *w, const char *key, sp_exprs dims)
{
    const char *code = dimension(w, key, dims.items[0]);
    for (int i = 1; i < dims.count; i++)
        code = sp_header_call(w, SP_OP_MUL, code, dimension(w, key, dims.items[i]));
    return dims.count > 1 ? sp_header_call(w, SP_HELPER_SIZE, code, NULL) : code;
}

static void write_param(sp_header_writer *w, int index)
{
    const sp_param *param = &w->layout->params[index];
    const char *name = sp_header_claim_name(w, "param", param->name,
                                            (sp_header_claim){"param", param->name, param->loc});
    if (sp_is_argument(&w->on, index))
        return;
    sp_header_quote(w, param->name, param->value);
    sp_header_line(w, "const long long %s = %s;", name, sp_header_expr(w, param->value));
    sp_header_rule(w, sp_param_depends(&w->on, index), "param '%s' overflows or divides by zero",
                   param->name);
}

static const char *alignment(sp_header_writer *w, const char *code)
{
    return sp_header_call(w, SP_HELPER_POWER_OF_2, code, literal(w, SP_MAX_ALIGN));
}

/* The size is built up in the variable for the bits. */
static void write_fields(sp_header_writer *w, const sp_type_desc *type, const char *size,
                         const char *align)
{
    for (const sp_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *field_align = sp_header_type_align(w, field->type);
        const char *bits = sp_header_call(w, SP_OP_MUL, sp_header_size(w, field->count, "1"),
                                          sp_header_type_bits(w, field->type));
        const char *end =
            sp_header_call(w, SP_OP_ADD, sp_header_call(w, SP_OP_ALIGN_UP, size, field_align),
                           sp_header_call(w, SP_OP_CEIL_DIV, bits, "8"));
        sp_header_assign(w, size, sp_header_call(w, SP_HELPER_SIZE, end, NULL));
        sp_header_assign(w, align, sp_header_call(w, SP_OP_MAX, align, field_align));
    }
    sp_header_assign(w, size, sp_header_call(w, SP_OP_ALIGN_UP, size, align));
}

static void write_type(sp_header_writer *w, int index)
{
    const sp_type_desc *type = &w->layout->types[index];
    const char *bits = sp_header_type_bits(w, index), *align = sp_header_type_align(w, index);
    if (w->on.is_type_argument[index]) {
        sp_header_line(w, "(void)%s;", alignment(w, align));
        sp_header_fail_if(w,
                          sp_format(w->arena, "%s != 4 && (%s < 8 || %s %% 8)", bits, bits, bits));
        sp_header_rule(w, 0, "type '%s' must be four bits or whole bytes, aligned to at most %d",
                       type->name, SP_MAX_ALIGN);
        return;
    }
    if (type->kind == SP_TYPE_RENAMED)
        return;
    sp_header_line(w, "long long %s = 0, %s = 1;", bits, align);
    if (type->kind == SP_TYPE_STRUCT) {
        write_fields(w, type, bits, align);
    } else {
        sp_header_assign(w, bits, dimension(w, "size", type->size));
        if (type->align)
            sp_header_assign(
                w, align,
                sp_header_call(w, SP_OP_MAX, alignment(w, sp_header_expr(w, type->align)), "1"));
        sp_header_fail_if(w, sp_header_call(w, SP_OP_MOD, bits, align));
    }
    sp_header_assign(w, bits, sp_header_call(w, SP_OP_MUL, bits, "8"));
    sp_header_line(w, "(void)%s;", bits);
    sp_header_rule(w, 0, "type '%s' has a size, an alignment or a count that is not allowed",
                   type->name);
}

static void write_steps(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    unsigned threads_depend = sp_threads_depend(&w->on);
    if (!threads_depend)
        sp_header_assign(w, "layout.threads", literal(w, w->resolved->threads));
    for (const sp_step *step = layout->steps; step < layout->steps + layout->step_count; step++) {
        if (step->kind == SP_STEP_PARAM && sp_param_depends(&w->on, step->index)) {
            write_param(w, step->index);
        } else if (step->kind == SP_STEP_TYPE && sp_type_depends(&w->on, step->index)) {
            write_type(w, step->index);
        } else if (step->kind == SP_STEP_BLOCK && threads_depend) {
            sp_header_assign(w, "layout.threads", product(w, "block", layout->block));
            sp_header_keep_block(w);
            sp_header_rule(w, threads_depend, "each dimension of 'block' must be at least 1");
        }
        sp_arena_reset(w->arena);
    }
}

static void write_limit(sp_header_writer *w, const char *key, const sp_expr *expr)
{
    unsigned depends = sp_expr_depends(&w->on, expr);
    if (!depends)
        return;
    sp_header_quote(w, key, expr);
    sp_header_line(w, "(void)%s;", sp_header_size(w, expr, NULL));
    sp_header_rule(w, depends, "'%s' must be from 0 to 2^40", key);
}

/* The expressions that give no size, but can still fail. */
static void write_requirements(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    unsigned grid_depends = sp_exprs_depend(&w->on, layout->grid);
    if (grid_depends) {
        sp_header_line(w, "(void)%s;", product(w, "grid", layout->grid));
        sp_header_rule(w, grid_depends, "each dimension of 'grid' must be at least 1");
    }
    write_limit(w, "min_blocks_per_sm", layout->min_blocks);
    write_limit(w, "max_bytes", layout->max_bytes);
    for (int i = 0; i < layout->asserts.count; i++) {
        const sp_expr *rule = layout->asserts.items[i];
        unsigned depends = sp_expr_depends(&w->on, rule);
        if (!depends)
            continue;
        sp_header_quote(w, "assert", rule);
        sp_header_fail_if(w, sp_format(w->arena, "!%s", sp_header_truth(w, rule)));
        sp_header_rule(w, depends, "assert failed: %s", rule->text ? rule->text : "");
        sp_arena_reset(w->arena);
    }
}

/* A thread's registers at the launch, in whole steps: the layout's, or the most that can launch. */
static const char *launch_registers(sp_header_writer *w)
{
    if (w->layout->registers)
        return sp_header_call(w, SP_OP_ALIGN_UP, sp_header_size(w, w->layout->registers, NULL),
                              literal(w, SP_REGISTER_UNIT));
    int64_t most =
        w->plans.plans[0]->target.registers_per_block / SP_WARPGROUP / w->layout->warpgroups.count;
    return literal(w, sp_min(most / SP_REGISTER_UNIT * SP_REGISTER_UNIT, SP_MOST_BUDGET));
}

/* Whether the block differs from `warpgroups`. Only a last one with no budget may lack warps. */
static const char *wrong_block(sp_header_writer *w, const char *last_budget)
{
    int most = w->layout->warpgroups.count * SP_WARPGROUP;
    return sp_format(w->arena, "layout.threads > %d || layout.threads <= (%s ? %d : %d)", most,
                     sp_header_call(w, SP_OP_NE, last_budget, "0"), most - SP_WARP_LANES,
                     most - SP_WARPGROUP);
}

/* Budgets that are wrong hang the GPU, and the compiler does not see it. */
static void write_budgets(sp_header_writer *w)
{
    sp_exprs budgets = w->layout->warpgroups;
    sp_header_line(w, "const long long at_launch = %s;", launch_registers(w));
    sp_header_line(w, "long long registers = 0, budgets = 0;");
    for (int i = 0; i < budgets.count; i++) {
        const char *budget = sp_format(w->arena, "all.warpgroup_%d_registers", i);
        sp_header_assign(w, budget, sp_header_size(w, budgets.items[i], NULL));
        sp_header_fail_if(w, sp_format(w->arena, "%s && (%s < %d || %s > %d || %s %% %d)", budget,
                                       budget, SP_LEAST_BUDGET, budget, SP_MOST_BUDGET, budget,
                                       SP_REGISTER_UNIT));
        sp_header_line(w, "registers += %s ? %s : at_launch;", budget, budget);
        sp_header_line(w, "budgets += %s;", budget);
    }
    sp_header_rule(w, 0, "a warpgroup's registers must be 0, or %d to %d in steps of %d",
                   SP_LEAST_BUDGET, SP_MOST_BUDGET, SP_REGISTER_UNIT);
    sp_header_fail_if(w,
                      sp_format(w->arena, "budgets && registers > %d * at_launch", budgets.count));
    sp_header_rule(w, 0,
                   "the warpgroups' registers add up to more than the block has, so the kernel "
                   "would hang");
    sp_header_fail_if(w, sp_format(w->arena, "budgets && (%s)",
                                   wrong_block(w, sp_format(w->arena, "all.warpgroup_%d_registers",
                                                            budgets.count - 1))));
    sp_header_rule(w, sp_threads_depend(&w->on),
                   "'warpgroups' needs a block of %d warpgroups, whole if they have a budget",
                   budgets.count);
}

/* These are macros where there is no template, since no runtime param can change them. */
static void write_template_launch(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    for (int i = 0; layout->cluster.count > 0 && i < 3; i++)
        sp_header_assign(
            w, sp_format(w->arena, "all.cluster_%c", "xyz"[i]),
            i < layout->cluster.count ? dimension(w, "cluster", layout->cluster.items[i]) : "1");
    sp_header_rule(w, 0, "each dimension of 'cluster' must be at least 1");
    if (layout->carveout) {
        sp_header_assign(
            w, "all.carveout",
            sp_header_call(w, SP_HELPER_UP_TO, sp_header_expr(w, layout->carveout), "100"));
        sp_header_rule(w, 0, "'carveout' must be from 0 to 100");
    }
    if (sp_expr_depends(&w->on, layout->cooperative)) {
        sp_header_assign(w, "all.cooperative", sp_header_truth(w, layout->cooperative));
        sp_header_rule(w, 0, "'cooperative' overflows or divides by zero");
    }
    if (layout->warpgroups.count > 0)
        write_budgets(w);
}

void sp_header_write_values(sp_header_writer *w)
{
    sp_warpgroups budgets = {w->resolved->warpgroups, w->resolved->warpgroup_count};
    write_steps(w);
    write_requirements(w);
    if (w->is_template)
        write_template_launch(w);
    else if (w->layout->threads_vary && sp_uses_budgets(budgets))
        sp_header_fail_if(w, wrong_block(w, literal(w, budgets.registers[budgets.count - 1])));
}
