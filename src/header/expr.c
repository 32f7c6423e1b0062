/* Expressions as code that is C11 and constant C++14 at once. Each operator becomes a call of a
 * small function, which the header defines if it is used. Those that can fail test first, then
 * clear `ok` and give 0, so nothing ever overflows. Comparisons are calls too: written out, a
 * user's `n == n` or `(n < 2) & 4` would draw the compiler's warnings. */
#include "header/expr.h"

#include "base/arith.h"
#include "header/writer.h"

#include <stdlib.h>
#include <string.h>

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
                   "                : (b > 0 ? a < @_IMPL_MIN / b : a < 0 && b < @_IMPL_MAX / a)",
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
    [SP_HELPER_UP_TO] = {"up_to", 2, FAILS, "a < 0 || a > b", "a"},
    [SP_HELPER_POWER_OF_2] = {"power_of_2", 2, FAILS, "a < 1 || a > b || (a & (a - 1))", "a"},
    [SP_HELPER_WHOLE_BYTES] = {"whole_bytes", 1, FAILS, "a % 8", "a / 8"},
};

const char *sp_header_op_name(sp_op op)
{
    return helpers[op].name;
}

bool sp_header_is_constant(const char *code, int64_t *value)
{
    size_t digits = strspn(code, "0123456789");
    *value = strtoll(code, NULL, 10);
    return digits > 0 && (!code[digits] || !strcmp(code + digits, "LL"));
}

/* What a helper gives for operands that are not negative; false if it fails. */
static bool evaluate(int id, int64_t a, int64_t b, int64_t *result)
{
    *result = a;
    switch (id) {
    case SP_HELPER_SIZE:
        return a <= SP_MAX_BYTES;
    case SP_HELPER_POSITIVE:
        return a >= 1 && a <= SP_MAX_BYTES;
    case SP_HELPER_UP_TO:
        return a <= b;
    case SP_HELPER_POWER_OF_2:
        return sp_is_pow2(a) && a <= b;
    case SP_HELPER_WHOLE_BYTES:
        *result = a / 8;
        return a % 8 == 0;
    default: {
        const sp_expr first = {.op = SP_OP_NUMBER, .value = a};
        const sp_expr second = {.op = SP_OP_NUMBER, .value = b};
        const sp_expr whole = {.op = (sp_op)id,
                               .operands = {&first, helpers[id].operands > 1 ? &second : NULL}};
        sp_findings muted = {.muted = true};
        return sp_expr_eval(&muted, &(sp_values){0}, &whole, result);
    }
    }
}

const char *sp_header_call(sp_header_writer *w, int id, const char *a, const char *b)
{
    int64_t first, second = 0, result;
    bool b_is_known = !b || sp_header_is_constant(b, &second);
    if (sp_header_is_constant(a, &first) && b_is_known && evaluate(id, first, second, &result))
        return sp_header_literal(w->arena, result);
    if ((id == SP_OP_MUL || id == SP_OP_ALIGN_UP) && b_is_known && second == 1)
        return a;
    w->helpers |= BIT(id) | helpers[id].calls;
    w->may_fail |= (helpers[id].calls & FAILS) != 0;
    return sp_format(w->arena, "$_impl_%s(%s%s%s%s)", helpers[id].name,
                     helpers[id].calls & FAILS ? "&ok, " : "", a, b ? ", " : "", b ? b : "");
}

static const char *type_figure(sp_header_writer *w, int type, const char *figure, int64_t planned)
{
    if (!sp_type_depends(&w->on, type))
        return sp_header_literal(w->arena, planned);
    /* A type's name can be any text, unless it is a template's argument. */
    type = sp_underlying_type(&w->on, type);
    const char *name = w->layout->types[type].name;
    return sp_is_identifier(name) ? sp_format(w->arena, "%s_%s", figure, name)
                                  : sp_format(w->arena, "%s_%d", figure, type);
}

const char *sp_header_type_bits(sp_header_writer *w, int type)
{
    return type_figure(w, type, "bits", sp_type_of(w->resolved->values.types, type)->bits);
}

const char *sp_header_type_align(sp_header_writer *w, int type)
{
    return type_figure(w, type, "alignof", sp_type_of(w->resolved->values.types, type)->align);
}

const char *sp_header_truth(sp_header_writer *w, const sp_expr *expr)
{
    int64_t value;
    if (sp_fold(&w->on, expr, &value))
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

static const char *leaf(sp_header_writer *w, const sp_expr *expr)
{
    int index = (int)expr->value;
    if (expr->op == SP_OP_PARAM) {
        w->param_used[index] = true;
        return sp_format(w->arena, "param_%s", w->layout->params[index].name);
    }
    if (expr->op == SP_OP_SIZEOF)
        return sp_header_call(w, SP_HELPER_WHOLE_BYTES, sp_header_type_bits(w, index), NULL);
    if (expr->op == SP_OP_ALIGNOF)
        return sp_header_type_align(w, index);
    if (index == SP_VAR_LANE || index == SP_VAR_WARP)
        return index == SP_VAR_LANE ? "thread % 32" : "thread / 32";
    return index == SP_VAR_THREADS ? "layout.threads"
                                   : sp_header_call(w, SP_OP_CEIL_DIV, "layout.threads", "32");
}

const char *sp_header_expr(sp_header_writer *w, const sp_expr *expr)
{
    int64_t value;
    if (sp_fold(&w->on, expr, &value))
        return sp_header_literal(w->arena, value);
    if (!expr->operands[0])
        return leaf(w, expr);
    if (w->depth == MAX_DEPTH) {
        sp_report(w->findings, SP_ERROR, expr->loc,
                  "more than %d operators in a row are too many for the header's compiler; move "
                  "some into a param of their own",
                  MAX_DEPTH);
        return "0";
    }
    w->depth++;
    const char *code = operation(w, expr);
    w->depth--;
    return code;
}

const char *sp_header_size(sp_header_writer *w, const sp_expr *expr, const char *absent)
{
    return expr ? sp_header_call(w, SP_HELPER_SIZE, sp_header_expr(w, expr), NULL) : absent;
}

void sp_header_quote(sp_header_writer *w, const char *key, const sp_expr *expr)
{
    if (expr && sp_expr_depends(&w->on, expr) && expr->text && expr->operands[0])
        sp_header_comment(w, "%s: %s", key, expr->text);
}

void sp_header_fail_if(sp_header_writer *w, const char *condition)
{
    sp_header_if(w, condition, "ok", "0");
    w->may_fail = true;
}

void sp_header_rule(sp_header_writer *w, unsigned depends, const char *format, ...)
{
    if (!w->is_template || !w->may_fail)
        return;
    w->may_fail = false;
    int number = -1;
    if (!(depends & SP_ON_RUNTIME)) {
        sp_text message = {.arena = w->arena};
        va_list arguments;
        va_start(arguments, format);
        sp_text_vprintf(&message, format, arguments);
        va_end(arguments);
        *SP_PUSH(w->keep, w->rules.items, w->rules.count) =
            sp_format(w->keep, "%s_smem: %s", w->prefix, message.data);
        number = w->rules.count;
    }
    sp_header_line(w, "$_impl_blame(&ok, &all.broken, %d);", number);
}

static void write_helper(sp_header_writer *w, int id)
{
    const helper *h = &helpers[id];
    const char *head =
        sp_format(w->arena, "@_IMPL_CONSTEXPR %s $_impl_%s(%slong long a%s)",
                  BIT(id) & TESTS ? "bool" : "long long", h->name,
                  h->calls & FAILS ? "int *ok, " : "", h->operands == 2 ? ", long long b" : "");
    if (id != SP_OP_NEXT_POW2) {
        sp_header_code(w, "%s\n{ return ", head);
        if (h->failure)
            sp_header_code(w, "(%s)%s? $_impl_fail(ok) : ", h->failure,
                           id == SP_OP_MUL || id == SP_OP_SHL ? "\n    " : " ");
        sp_header_code(w, "%s; }\n", h->result);
        return;
    }
    sp_header_code(w, "%s\n{\n", head);
    sp_header_code(w,
                   "    long long power = 1;\n"
                   "    if (%s)\n        return $_impl_fail(ok);\n"
                   "    while (power < a)\n        power *= 2;\n"
                   "    return %s;\n}\n",
                   h->failure, h->result);
}

void sp_header_write_helpers(sp_header_writer *w)
{
    if (w->helpers & FAILS)
        sp_header_code(w, "\n/* Checked arithmetic: what would overflow clears `ok` instead. */\n"
                          "@_IMPL_CONSTEXPR long long $_impl_fail(int *ok) { return *ok = 0; }\n");
    if (w->is_template)
        sp_header_code(w, "\n/* Keeps the number of the first rule that fails. One that a runtime "
                          "param breaks has -1. */\n"
                          "@_IMPL_CONSTEXPR void $_impl_blame(int *ok, int *broken, int rule)\n"
                          "{\n"
                          "    if (!*ok && *broken <= 0)\n"
                          "        *broken = rule;\n"
                          "    *ok = 1;\n"
                          "}\n\n");
    for (int id = 0; id < SP_HELPER_COUNT; id++) {
        if (!(w->helpers & BIT(id)))
            continue;
        sp_header_claim_name(w, w->prefix, sp_format(w->arena, "impl_%s", helpers[id].name),
                             sp_header_own_claim(w));
        if (helpers[id].result)
            write_helper(w, id);
    }
}
