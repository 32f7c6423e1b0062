#include "layout/expr.h"

#include "base/arith.h"

#include <inttypes.h>

/* The functions that can fail give NULL, or the cause. */
static const char overflow[] = "the result overflows 64 bits";

static const char *unary(sp_op op, int64_t a, int64_t *result)
{
    if (op == SP_OP_NEGATE)
        return sp_sub(0, a, result) ? NULL : overflow;
    if (op == SP_OP_NEXT_POW2) {
        for (*result = 1; *result < a;) {
            if (!sp_mul(*result, 2, result))
                return overflow;
        }
        return NULL;
    }
    *result = op == SP_OP_NOT ? !a : ~a;
    return NULL;
}

static const char *shift(sp_op op, int64_t a, int64_t count, int64_t *result)
{
    if (count < 0 || count > 63)
        return count < 0 ? "the shift count is negative" : "a shift by more than 63 overflows";
    if (op == SP_OP_SHL)
        return __builtin_mul_overflow(a, UINT64_C(1) << count, result) ? overflow : NULL;
    *result = a < 0 ? ~(~a >> count) : a >> count;
    return NULL;
}

static const char *divide(sp_op op, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0)
        return "division by zero";
    if (a == INT64_MIN && b == -1)
        return overflow;
    if (op == SP_OP_DIV || op == SP_OP_MOD) {
        *result = op == SP_OP_DIV ? a / b : a % b;
        return NULL;
    }
    if (b < 0)
        return "cannot round up to a negative unit";
    *result = a / b + (a % b > 0);
    return op == SP_OP_CEIL_DIV || sp_mul(*result, b, result) ? NULL : overflow;
}

static int64_t cannot_fail(sp_op op, int64_t a, int64_t b)
{
    switch (op) {
    case SP_OP_LT:
        return a < b;
    case SP_OP_LE:
        return a <= b;
    case SP_OP_GT:
        return a > b;
    case SP_OP_GE:
        return a >= b;
    case SP_OP_EQ:
        return a == b;
    case SP_OP_NE:
        return a != b;
    case SP_OP_BIT_AND:
        return a & b;
    case SP_OP_BIT_XOR:
        return a ^ b;
    case SP_OP_BIT_OR:
        return a | b;
    case SP_OP_MIN:
        return sp_min(a, b);
    case SP_OP_MAX:
        return sp_max(a, b);
    default:
        return b != 0; /* && and ||, when the first operand did not decide */
    }
}

static const char *binary(sp_op op, int64_t a, int64_t b, int64_t *result)
{
    switch (op) {
    case SP_OP_MUL:
        return sp_mul(a, b, result) ? NULL : overflow;
    case SP_OP_ADD:
        return sp_add(a, b, result) ? NULL : overflow;
    case SP_OP_SUB:
        return sp_sub(a, b, result) ? NULL : overflow;
    case SP_OP_SHL:
    case SP_OP_SHR:
        return shift(op, a, b, result);
    case SP_OP_DIV:
    case SP_OP_MOD:
    case SP_OP_CEIL_DIV:
    case SP_OP_ALIGN_UP:
        return divide(op, a, b, result);
    default:
        *result = cannot_fail(op, a, b);
        return NULL;
    }
}

static bool eval_type(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                      int64_t *result)
{
    const sp_type *type = sp_type_of(values->types, (int)expr->value);
    if (expr->op == SP_OP_SIZEOF && type->bits % 8)
        return sp_error(findings, expr->loc,
                        "sizeof(%s) is not a whole number of bytes: it has four bits", type->name);
    *result = expr->op == SP_OP_SIZEOF ? type->bits / 8 : type->align;
    return true;
}

static bool eval_operator(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                          int64_t *result);

/* Most nodes are leaves, and a search spends its time here, so those take no call. */
static inline bool eval(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                        int64_t *result)
{
    if (expr->op == SP_OP_NUMBER)
        *result = expr->value;
    else if (expr->op == SP_OP_PARAM)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without params, none parses */
        *result = values->params[expr->value];
    else if (expr->op == SP_OP_VARIABLE)
        *result = values->variables[expr->value];
    else
        return eval_operator(findings, values, expr, result);
    return true;
}

static bool eval_operator(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                          int64_t *result)
{
    if (!expr->operands[0])
        return eval_type(findings, values, expr, result);
    int64_t a, b;
    if (!eval(findings, values, expr->operands[0], &a))
        return false;
    if (!expr->operands[1]) {
        const char *cause = unary(expr->op, a, result);
        return !cause || sp_error(findings, expr->loc, "%s (the operand is %" PRId64 ")", cause, a);
    }
    if (expr->op == SP_OP_CHOOSE)
        return eval(findings, values, expr->operands[a ? 1 : 2], result);
    if (expr->op == (a ? SP_OP_OR : SP_OP_AND)) {
        *result = a != 0;
        return true;
    }
    if (!eval(findings, values, expr->operands[1], &b))
        return false;
    const char *cause = binary(expr->op, a, b, result);
    return !cause || sp_error(findings, expr->loc,
                              "%s (the operands are %" PRId64 " and %" PRId64 ")", cause, a, b);
}

bool sp_expr_eval(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                  int64_t *result)
{
    return eval(findings, values, expr, result);
}

unsigned sp_expr_variables(const sp_expr *expr)
{
    if (!expr)
        return 0;
    return (expr->op == SP_OP_VARIABLE ? 1U << expr->value : 0) |
           sp_expr_variables(expr->operands[0]) | sp_expr_variables(expr->operands[1]) |
           sp_expr_variables(expr->operands[2]);
}

bool sp_expr_constant(sp_arena *arena, sp_findings *findings, const char *text, sp_loc loc,
                      int64_t *result)
{
    const sp_scope no_names = {{.arena = arena}, {.arena = arena}};
    const sp_expr *expr = sp_expr_parse(arena, findings, &no_names, SP_IN_LAYOUT, text, loc);
    if (sp_expr_variables(expr))
        return sp_error(findings, loc, "expected a number, not '%s'", text);
    return expr && sp_expr_eval(findings, &(sp_values){0}, expr, result);
}
