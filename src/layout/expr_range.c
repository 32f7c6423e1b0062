/* If an operator only rises or only falls with each operand while the other is held, its extremes
 * are at the ends of the operands' ranges. So it is evaluated at those corners. */
#include "layout/expr_range.h"

#include "base/arith.h"

static bool is_point(sp_range range)
{
    return range.least == range.most;
}

static bool peaks_at_corners(sp_op op, sp_range a, sp_range b)
{
    switch (op) {
    case SP_OP_NEGATE:
    case SP_OP_MUL:
    case SP_OP_ADD:
    case SP_OP_SUB:
    case SP_OP_SHL:
    case SP_OP_SHR:
    case SP_OP_LT:
    case SP_OP_LE:
    case SP_OP_GT:
    case SP_OP_GE:
    case SP_OP_MIN:
    case SP_OP_MAX:
        return true;
    case SP_OP_DIV:
    case SP_OP_CEIL_DIV:
        return b.least > 0 || b.most < 0;
    default:
        return is_point(a) && is_point(b);
    }
}

static bool eval_corners(const sp_values *values, const sp_expr *expr, sp_range a, sp_range b,
                         sp_range *range)
{
    static const sp_expr number = {.op = SP_OP_NUMBER};
    sp_findings muted = {.muted = true};
    sp_expr left = number, right = number;
    const sp_expr corner = {.op = expr->op, .operands = {&left, expr->operands[1] ? &right : NULL}};
    *range = (sp_range){INT64_MAX, INT64_MIN};
    for (int i = is_point(a); i < 2; i++) {
        for (int j = is_point(b); j < 2; j++) {
            int64_t value;
            left.value = i ? a.most : a.least;
            right.value = j ? b.most : b.least;
            if (!sp_expr_eval(&muted, values, &corner, &value))
                return false;
            *range = (sp_range){sp_min(range->least, value), sp_max(range->most, value)};
        }
    }
    return true;
}

bool sp_expr_range(const sp_values *values, const sp_range *variables, const sp_expr *expr,
                   sp_range *range)
{
    if (expr->op == SP_OP_VARIABLE && expr->value >= SP_VAR_BYTES) {
        *range = variables[expr->value];
        return true;
    }
    if (!expr->operands[0]) {
        bool ok = sp_expr_eval(&(sp_findings){.muted = true}, values, expr, &range->least);
        range->most = range->least;
        return ok;
    }
    sp_range a, b = {0, 0};
    if (!sp_expr_range(values, variables, expr->operands[0], &a))
        return false;
    if (expr->op == SP_OP_CHOOSE)
        return is_point(a) &&
               sp_expr_range(values, variables, expr->operands[a.least ? 1 : 2], range);
    return (!expr->operands[1] || sp_expr_range(values, variables, expr->operands[1], &b)) &&
           peaks_at_corners(expr->op, a, b) && eval_corners(values, expr, a, b, range);
}
