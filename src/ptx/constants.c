/* Constant expressions have C's operators, on 64-bit integers and doubles. Integers wrap.
 * Where the ISA and ptxas differ, as on the sign of a remainder, this follows ptxas. */
#include "ptx/constants.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    sp_ptx_operand_kind kind;
    bool is_unsigned;
    uint64_t bits;
} constant;

static constant integer(uint64_t bits, bool is_unsigned)
{
    return (constant){SP_PTX_INTEGER, is_unsigned, bits};
}

static constant real(double value)
{
    constant result = {.kind = SP_PTX_FLOAT64};
    memcpy(&result.bits, &value, sizeof value);
    return result;
}

static double as_double(constant value)
{
    if (value.kind == SP_PTX_INTEGER)
        return value.is_unsigned ? (double)value.bits : (double)(int64_t)value.bits;
    double wide;
    float narrow;
    memcpy(&wide, &value.bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)value.bits}, sizeof narrow);
    return value.kind == SP_PTX_FLOAT64 ? wide : narrow;
}

static _Noreturn void bad_number(sp_ptx_lexer *lexer, sp_ptx_token token)
{
    sp_ptx_fail(lexer, token, "%s is not a number", sp_ptx_quote(lexer, token));
}

static uint64_t digits(sp_ptx_lexer *lexer, sp_ptx_token token, size_t from, size_t to,
                       unsigned base)
{
    uint64_t value = 0;
    if (from >= to)
        bad_number(lexer, token);
    for (size_t i = from; i < to; i++) {
        char c = token.text[i];
        unsigned digit = c <= '9' ? (unsigned)(c - '0') : (unsigned)((c | 32) - 'a' + 10);
        if (digit >= base)
            bad_number(lexer, token);
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            sp_ptx_fail(lexer, token, "%s does not fit in 64 bits", sp_ptx_quote(lexer, token));
    }
    return value;
}

/* strtod() takes the decimal point from the locale, so it is given "15e-1" for "1.5". */
static constant decimal_fraction(sp_ptx_lexer *lexer, sp_ptx_token token)
{
    enum { MOST_DIGITS = 1100, HUGE_EXPONENT = 100000 };
    char text[MOST_DIGITS + 32];
    size_t length = 0, at = 0;
    int64_t exponent = 0;
    for (bool past_point = false; at < token.length && (token.text[at] | 32) != 'e'; at++) {
        char c = token.text[at];
        if (c == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (c < '0' || c > '9' || length == MOST_DIGITS)
            bad_number(lexer, token);
        text[length++] = c;
        exponent -= past_point;
    }
    if (at++ < token.length) {
        bool negative = at < token.length && token.text[at] == '-';
        at += negative || (at < token.length && token.text[at] == '+');
        uint64_t written = digits(lexer, token, at, token.length, 10);
        exponent +=
            (negative ? -1 : 1) * (written > HUGE_EXPONENT ? HUGE_EXPONENT : (int64_t)written);
    }
    snprintf(text + length, sizeof text - length, "e%" PRId64, exponent);
    return real(strtod(text, NULL));
}

static constant number(sp_ptx_lexer *lexer)
{
    sp_ptx_token token = sp_ptx_expect(lexer, SP_TOKEN_NUMBER, "a number");
    bool zero_first = token.text[0] == '0' && token.length > 1;
    int prefix = zero_first ? token.text[1] | 32 : 0;
    if (prefix == 'f' || prefix == 'd') {
        if (token.length != (prefix == 'f' ? 10 : 18))
            bad_number(lexer, token);
        return (constant){prefix == 'f' ? SP_PTX_FLOAT32 : SP_PTX_FLOAT64, false,
                          digits(lexer, token, 2, token.length, 16)};
    }
    for (size_t i = 0; prefix != 'x' && i < token.length; i++)
        if (token.text[i] == '.' || (token.text[i] | 32) == 'e')
            return decimal_fraction(lexer, token);
    bool suffix = token.text[token.length - 1] == 'U';
    unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : zero_first ? 8 : 10;
    uint64_t bits =
        digits(lexer, token, base == 16 || base == 2 ? 2 : 0, token.length - suffix, base);
    return integer(bits, suffix || bits > INT64_MAX);
}

static void need_integer(sp_ptx_lexer *lexer, sp_ptx_token at, constant value)
{
    if (value.kind != SP_PTX_INTEGER)
        sp_ptx_fail(lexer, at, "an integer is needed at %s", sp_ptx_quote(lexer, at));
}

static constant expression(sp_ptx_lexer *lexer, int depth);

static constant unary(sp_ptx_lexer *lexer, int depth)
{
    sp_ptx_token first = lexer->token;
    if (first.kind == SP_TOKEN_NUMBER)
        return number(lexer);
    if (sp_ptx_accept_text(lexer, "WARP_SZ"))
        return integer(32, false);
    sp_ptx_check_depth(lexer, depth);
    if (sp_ptx_accept(lexer, '(')) {
        bool to_unsigned = sp_ptx_accept_text(lexer, ".u64");
        bool cast = to_unsigned || sp_ptx_accept_text(lexer, ".s64");
        constant value = cast ? integer(0, false) : expression(lexer, depth + 1);
        sp_ptx_expect(lexer, ')', "')'");
        if (!cast)
            return value;
        value = unary(lexer, depth + 1);
        need_integer(lexer, first, value);
        return integer(value.bits, to_unsigned);
    }
    if (first.kind != '+' && first.kind != '-' && first.kind != '!' && first.kind != '~')
        sp_ptx_expected(lexer, "a value");
    sp_ptx_advance(lexer);
    constant value = unary(lexer, depth + 1);
    if (first.kind == '-' && value.kind == SP_PTX_INTEGER)
        value.bits = 0 - value.bits;
    else if (first.kind == '-')
        value.bits ^= UINT64_C(1) << (value.kind == SP_PTX_FLOAT32 ? 31 : 63);
    if (first.kind == '+' || first.kind == '-')
        return value;
    need_integer(lexer, first, value);
    return first.kind == '!' ? integer(!value.bits, false) : integer(~value.bits, true);
}

/* Operators of two characters come first, and are known here by a letter. */
typedef struct {
    char text[3], code;
    int binding;
} binary_operator;

static const binary_operator *next_operator(const sp_ptx_lexer *lexer)
{
    static const binary_operator operators[] = {
        {"||", 'o', 1}, {"&&", 'a', 2}, {"==", 'e', 6}, {"!=", 'n', 6}, {"<=", 'l', 7},
        {">=", 'g', 7}, {"<<", 'L', 8}, {">>", 'R', 8}, {"|", '|', 3},  {"^", '^', 4},
        {"&", '&', 5},  {"<", '<', 7},  {">", '>', 7},  {"+", '+', 9},  {"-", '-', 9},
        {"*", '*', 10}, {"/", '/', 10}, {"%", '%', 10},
    };
    sp_ptx_token token = lexer->token;
    if (token.kind == ',' || token.kind == ';' || token.kind == ']')
        return NULL;
    for (int i = 0; i < SP_COUNT(operators); i++) {
        const char *text = operators[i].text;
        if (text[0] == token.kind &&
            (!text[1] || (lexer->end - token.text > 1 && token.text[1] == text[1])))
            return &operators[i];
    }
    return NULL;
}

static constant compared(char code, bool less, bool equal, bool greater)
{
    bool holds = code == 'e'   ? equal
                 : code == 'n' ? !equal
                 : code == '<' ? less
                 : code == '>' ? greater
                 : code == 'l' ? less || equal
                               : greater || equal;
    return integer(holds, false);
}

static constant apply_to_reals(sp_ptx_lexer *lexer, sp_ptx_token at, char code, double a, double b)
{
    if (strchr("en<>lg", code))
        return compared(code, a<b, a == b, a> b);
    if (!strchr("+-*/", code))
        need_integer(lexer, at, real(a));
    if (code == '/' && b == 0)
        sp_ptx_fail(lexer, at, "this divides by zero");
    return real(code == '+' ? a + b : code == '-' ? a - b : code == '*' ? a * b : a / b);
}

static constant apply(sp_ptx_lexer *lexer, sp_ptx_token at, char code, constant left,
                      constant right)
{
    if (left.kind != SP_PTX_INTEGER || right.kind != SP_PTX_INTEGER)
        return apply_to_reals(lexer, at, code, as_double(left), as_double(right));
    uint64_t a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    if ((code == '/' || code == '%') && !b)
        sp_ptx_fail(lexer, at, "this divides by zero");
    switch (code) {
    case 'o':
        return integer(a || b, false);
    case 'a':
        return integer(a && b, false);
    case '|':
        return integer(a | b, is_unsigned);
    case '^':
        return integer(a ^ b, is_unsigned);
    case '&':
        return integer(a & b, is_unsigned);
    case '+':
        return integer(a + b, is_unsigned);
    case '-':
        return integer(a - b, is_unsigned);
    case '*':
        return integer(a * b, is_unsigned);
    case '%':
        return integer(a % b, true);
    case '/':
        if (is_unsigned)
            return integer(a / b, true);
        return integer(b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b), false);
    case 'L':
        return integer(a << b % 64, left.is_unsigned);
    case 'R':
        if (left.is_unsigned)
            return integer(a >> b % 64, true);
        return integer((uint64_t)((int64_t)a >> b % 64), false);
    default:
        return compared(code, less, a == b, !less && a != b);
    }
}

static constant binary(sp_ptx_lexer *lexer, int least_binding, int depth)
{
    constant left = unary(lexer, depth);
    for (const binary_operator *op; (op = next_operator(lexer)) && op->binding >= least_binding;) {
        lexer->token.length = strlen(op->text);
        sp_ptx_token at = sp_ptx_take(lexer);
        left = apply(lexer, at, op->code, left, binary(lexer, op->binding + 1, depth));
    }
    return left;
}

static constant expression(sp_ptx_lexer *lexer, int depth)
{
    constant condition = binary(lexer, 1, depth);
    if (lexer->token.kind != '?')
        return condition;
    sp_ptx_check_depth(lexer, depth);
    need_integer(lexer, sp_ptx_take(lexer), condition);
    constant if_true = expression(lexer, depth + 1);
    sp_ptx_expect(lexer, ':', "':'");
    constant if_false = expression(lexer, depth + 1);
    return condition.bits ? if_true : if_false;
}

static sp_ptx_operand as_operand(constant value)
{
    return (sp_ptx_operand){.kind = value.kind, .index = -1, .value = (int64_t)value.bits};
}

sp_ptx_operand sp_ptx_read_number(sp_ptx_lexer *lexer)
{
    return as_operand(number(lexer));
}

sp_ptx_operand sp_ptx_read_constant(sp_ptx_lexer *lexer)
{
    return as_operand(expression(lexer, 1));
}

int64_t sp_ptx_read_integer(sp_ptx_lexer *lexer)
{
    sp_ptx_token first = lexer->token;
    constant value = expression(lexer, 1);
    need_integer(lexer, first, value);
    return (int64_t)value.bits;
}

int64_t sp_ptx_read_count(sp_ptx_lexer *lexer, const char *what, int64_t least, int64_t most)
{
    sp_ptx_token token = lexer->token;
    if (token.kind != SP_TOKEN_NUMBER)
        sp_ptx_expected(lexer, what);
    constant value = number(lexer);
    if (value.kind != SP_PTX_INTEGER || value.bits < (uint64_t)least || value.bits > (uint64_t)most)
        sp_ptx_fail(lexer, token, "%s must be an integer from %s to %s, not %s", what,
                    sp_commas(least).text, sp_commas(most).text, sp_ptx_quote(lexer, token));
    return (int64_t)value.bits;
}
