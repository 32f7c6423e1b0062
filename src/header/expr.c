/* Expressions as code that is C11 and constant C++14 at once. Each operator becomes a call of a
 * small function, which the header defines if it is used. Those that can fail test first, then
 * clear `ok` and give 0, so nothing ever overflows. Comparisons are calls too: written out, a
 * user's `n == n` or `(n < 2) & 4` would draw the compiler's warnings. */
#include "header/record.h"
#include "header/writer.h"

/* Compilers stop at 256 nested brackets. */
enum { MAX_DEPTH = 200 };

#define BIT(helper) (UINT64_C(1) << (helper))
#define FAILS BIT(SP_HELPER_FAIL)
#define MULTIPLIES (FAILS | BIT(SP_OP_MUL))
/* These give bool, since clang warns of any other constant operand of && or ||. */
#define TESTS                                                                                      \
    (BIT(SP_OP_NOT) | BIT(SP_OP_LT) | BIT(SP_OP_LE) | BIT(SP_OP_GT) | BIT(SP_OP_GE) |              \
     BIT(SP_OP_EQ) | BIT(SP_OP_NE) | BIT(SP_OP_AND) | BIT(SP_OP_OR))

typedef struct {
    const char *name;
    int operands;
    uint64_t calls;      /* the helpers that it needs, each earlier in the order of writing */
    const char *failure; /* the condition on which it fails, or NULL */
    const char *result;  /* NULL for what is written in another way */
} helper;

static const helper helpers[SP_HELPER_COUNT] = {
    [SP_OP_NEGATE] = {"negate", 1, FAILS, "a == @_IMPL_MIN", "-a"},
    [SP_OP_NOT] = {"not", 1, 0, NULL, "!a"},
    [SP_OP_COMPLEMENT] = {"complement", 1, 0, NULL, "~a"},
    [SP_OP_NEXT_POW2] = {"next_pow2", 1, FAILS, "a > 1LL << 62", "power"},
    [SP_OP_MUL] = {"mul", 2, FAILS,
                   "a > 0 ? (b > 0 ? a > @_IMPL_MAX / b : b < @_IMPL_MIN / a)\n"
                   "              : (b > 0 ? a < @_IMPL_MIN / b : a < 0 && b < @_IMPL_MAX / a)",
                   "a * b"},
    [SP_OP_DIV] = {"div", 2, FAILS, "b == 0 || (a == @_IMPL_MIN && b == -1)", "a / b"},
    [SP_OP_MOD] = {"mod", 2, FAILS, "b == 0 || (a == @_IMPL_MIN && b == -1)", "a % b"},
    [SP_OP_ADD] = {"add", 2, FAILS, "b > 0 ? a > @_IMPL_MAX - b : a < @_IMPL_MIN - b", "a + b"},
    [SP_OP_SUB] = {"sub", 2, FAILS, "b < 0 ? a > @_IMPL_MAX + b : a < @_IMPL_MIN + b", "a - b"},
    [SP_OP_SHL] = {"shl", 2, MULTIPLIES, "b < 0 || b > 63",
                   "$_impl_mul(ok, $_impl_mul(ok, a, 1LL << (b / 2)), 1LL << (b - b / 2))"},
    [SP_OP_SHR] = {"shr", 2, FAILS, "b < 0 || b > 63", "a < 0 ? ~(~a >> b) : a >> b"},
    [SP_OP_LT] = {"lt", 2, 0, NULL, "a < b"},
    [SP_OP_LE] = {"le", 2, 0, NULL, "a <= b"},
    [SP_OP_GT] = {"gt", 2, 0, NULL, "a > b"},
    [SP_OP_GE] = {"ge", 2, 0, NULL, "a >= b"},
    [SP_OP_EQ] = {"eq", 2, 0, NULL, "a == b"},
    [SP_OP_NE] = {"ne", 2, 0, NULL, "a != b"},
    [SP_OP_BIT_AND] = {"bit_and", 2, 0, NULL, "a & b"},
    [SP_OP_BIT_XOR] = {"bit_xor", 2, 0, NULL, "a ^ b"},
    [SP_OP_BIT_OR] = {"bit_or", 2, 0, NULL, "a | b"},
    [SP_OP_MIN] = {"min", 2, 0, NULL, "a < b ? a : b"},
    [SP_OP_MAX] = {"max", 2, 0, NULL, "a > b ? a : b"},
    [SP_OP_CEIL_DIV] = {"ceil_div", 2, FAILS, "b <= 0", "a / b + (a % b > 0)"},
    [SP_OP_ALIGN_UP] = {"align_up", 2, MULTIPLIES | BIT(SP_OP_CEIL_DIV), NULL,
                        "$_impl_mul(ok, $_impl_ceil_div(ok, a, b), b)"},
    [SP_OP_AND] = {"and", 2, 0, NULL, NULL},
    [SP_OP_OR] = {"or", 2, 0, NULL, NULL},
    [SP_OP_CHOOSE] = {"choose", 3, 0, NULL, NULL},
    [SP_HELPER_FAIL] = {"fail", 0, 0, NULL, NULL},
    [SP_HELPER_SIZE] = {"size", 1, FAILS, "a < 0 || a > 1LL << 40", "a"},
    [SP_HELPER_POSITIVE] = {"positive", 1, FAILS, "a < 1 || a > 1LL << 40", "a"},
};

const char *sp_header_op_name(sp_op op)
{
    return helpers[op].name;
}

bool sp_header_fold(const sp_resolved *resolved, const sp_expr *expr, int64_t *value)
{
    sp_findings muted = {.muted = true};
    return !sp_expr_varies(resolved->layout, expr) &&
           sp_expr_eval(&muted, &resolved->values, expr, value);
}

const char *sp_header_call(sp_header_writer *w, int id, const char *a, const char *b)
{
    w->helpers |= BIT(id) | helpers[id].calls;
    return sp_format(w->arena, "$_impl_%s(%s%s%s%s)", helpers[id].name,
                     helpers[id].calls & FAILS ? "&ok, " : "", a, b ? ", " : "", b ? b : "");
}

const char *sp_header_truth(sp_header_writer *w, const sp_expr *expr)
{
    int64_t value;
    if (sp_header_fold(w->resolved, expr, &value))
        return value ? "true" : "false";
    const char *code = sp_header_expr(w, expr);
    return BIT(expr->op) & TESTS ? code : sp_header_call(w, SP_OP_NE, code, "0");
}

static const char *operation(sp_header_writer *w, const sp_expr *expr)
{
    const sp_expr *const *operands = expr->operands;
    bool logical = expr->op == SP_OP_AND || expr->op == SP_OP_OR, choice = expr->op == SP_OP_CHOOSE;
    const char *a = (logical || choice ? sp_header_truth : sp_header_expr)(w, operands[0]);
    const char *b =
        operands[1] ? (logical ? sp_header_truth : sp_header_expr)(w, operands[1]) : NULL;
    if (logical)
        return sp_format(w->arena, "(%s %s %s)", a, expr->op == SP_OP_AND ? "&&" : "||", b);
    if (choice)
        return sp_format(w->arena, "(%s ? %s : %s)", a, b, sp_header_expr(w, operands[2]));
    return sp_header_call(w, (int)expr->op, a, b);
}

const char *sp_header_expr(sp_header_writer *w, const sp_expr *expr)
{
    int64_t value;
    if (sp_header_fold(w->resolved, expr, &value))
        return sp_header_literal(w->arena, value);
    if (expr->op == SP_OP_PARAM) {
        w->param_used[expr->value] = true;
        return sp_format(w->arena, "param_%s", w->layout->params[expr->value].name);
    }
    if (expr->op == SP_OP_VARIABLE)
        return expr->value == SP_VAR_THREADS
                   ? "layout.threads"
                   : sp_header_call(w, SP_OP_CEIL_DIV, "layout.threads", "32");
    if (w->depth == MAX_DEPTH) {
        sp_report(w->findings, SP_ERROR, expr->loc,
                  "more than %d operators in a row on a runtime param are too many for a C "
                  "compiler; move some into a param of their own",
                  MAX_DEPTH);
        return "0";
    }
    w->depth++;
    const char *code = operation(w, expr);
    w->depth--;
    return code;
}

static void write_helper(sp_header_writer *w, int id)
{
    const helper *h = &helpers[id];
    sp_header_code(w, "\n@_IMPL_CONSTEXPR %s $_impl_%s(%slong long a%s)\n{\n",
                   BIT(id) & TESTS ? "bool" : "long long", h->name,
                   h->calls & FAILS ? "int *ok, " : "", h->operands == 2 ? ", long long b" : "");
    if (id == SP_OP_NEXT_POW2)
        sp_header_code(w, "    long long power = 1;\n");
    if (h->failure)
        sp_header_code(w, "    if (%s)\n        return $_impl_fail(ok);\n", h->failure);
    if (id == SP_OP_NEXT_POW2)
        sp_header_code(w, "    while (power < a)\n        power *= 2;\n");
    sp_header_code(w, "    return %s;\n}\n", h->result);
}

void sp_header_write_helpers(sp_header_writer *w)
{
    if (w->helpers & FAILS)
        sp_header_code(w, "\n/* Checked arithmetic: what would overflow clears `ok` instead. */\n"
                          "@_IMPL_CONSTEXPR long long $_impl_fail(int *ok)\n"
                          "{\n"
                          "    *ok = 0;\n"
                          "    return 0;\n"
                          "}\n");
    for (int id = 0; id < SP_HELPER_COUNT; id++) {
        if (!(w->helpers & BIT(id)))
            continue;
        sp_header_claim_name(w, w->prefix, sp_format(w->arena, "impl_%s", helpers[id].name),
                             (sp_header_claim){.loc = w->layout->loc});
        if (helpers[id].result)
            write_helper(w, id);
    }
}
