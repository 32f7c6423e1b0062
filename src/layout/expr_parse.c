/* Parses an expression by precedence climbing. It stops at the first error. */
#include "layout/expr.h"

#include "base/arith.h"

#include <string.h>

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_scope *scope;
    sp_expr_place place;
    const char *text, *at;
    sp_loc loc;
    int depth;
} parser;

static const struct {
    const char *name;
    sp_expr_place place; /* SP_IN_LAYOUT: anywhere */
    bool reserved;       /* else a param may take the name, and then hides the variable */
} variables[SP_VAR_COUNT] = {
    {"threads", SP_IN_LAYOUT, true},
    {"warps", SP_IN_LAYOUT, true},
    {"arch", SP_IN_LAYOUT, true},
    {"lane", SP_IN_ACCESS, true},
    {"warp", SP_IN_ACCESS, false},
    {"bytes", SP_IN_OBJECTIVE, false},
    {"blocks_per_sm", SP_IN_OBJECTIVE, false},
    {"warps_per_sm", SP_IN_OBJECTIVE, false},
    {"resident_blocks", SP_IN_OBJECTIVE, false},
    {"tensor_columns", SP_IN_OBJECTIVE, false},
};

typedef struct {
    const char *name;
    sp_op op;
    int number; /* an operator's precedence; a function's operands, 0 if it takes a type */
} spelling;

/* The longer of two that start alike comes first. */
static const spelling operators[] = {
    {"||", SP_OP_OR, 1},     {"&&", SP_OP_AND, 2}, {"|", SP_OP_BIT_OR, 3}, {"^", SP_OP_BIT_XOR, 4},
    {"&", SP_OP_BIT_AND, 5}, {"==", SP_OP_EQ, 6},  {"!=", SP_OP_NE, 6},    {"<<", SP_OP_SHL, 8},
    {">>", SP_OP_SHR, 8},    {"<=", SP_OP_LE, 7},  {">=", SP_OP_GE, 7},    {"<", SP_OP_LT, 7},
    {">", SP_OP_GT, 7},      {"+", SP_OP_ADD, 9},  {"-", SP_OP_SUB, 9},    {"*", SP_OP_MUL, 10},
    {"/", SP_OP_DIV, 10},    {"%", SP_OP_MOD, 10},
};

static const spelling functions[] = {
    {"min", SP_OP_MIN, 2},
    {"max", SP_OP_MAX, 2},
    {"ceil_div", SP_OP_CEIL_DIV, 2},
    {"align_up", SP_OP_ALIGN_UP, 2},
    {"next_pow2", SP_OP_NEXT_POW2, 1},
    {"sizeof", SP_OP_SIZEOF, 0},
    {"alignof", SP_OP_ALIGNOF, 0},
};

static sp_expr *parse_choice(parser *p);

static sp_loc place_of(const parser *p, const char *at)
{
    return (sp_loc){p->loc.source, p->loc.offset + (size_t)(at - p->text)};
}

/* Reports an error and is NULL. */
#define FAIL(p, at, ...)                                                                           \
    (sp_report((p)->findings, SP_ERROR, place_of(p, at), __VA_ARGS__), (sp_expr *)NULL)

static char peek(parser *p)
{
    p->at += strspn(p->at, " \t\r\n");
    return *p->at;
}

static bool accept(parser *p, char wanted)
{
    bool found = peek(p) == wanted;
    p->at += found;
    return found;
}

static sp_expr *expected(parser *p, const char *what)
{
    if (!peek(p))
        return FAIL(p, p->at, "expected %s at the end of \"%s\"", what, p->text);
    uint32_t code;
    size_t length = sp_word_length(p->at);
    if (!length)
        length = (size_t)sp_max(1, sp_utf8_decode(p->at, strlen(p->at), &code));
    return FAIL(p, p->at, "expected %s, not '%.*s', in \"%s\"", what, (int)length, p->at, p->text);
}

static sp_expr *node(parser *p, const char *at, sp_op op, const sp_expr *a, const sp_expr *b)
{
    sp_expr *expr = SP_NEW(p->arena, sp_expr, 1);
    *expr = (sp_expr){.op = op, .operands = {a, b}, .loc = place_of(p, at)};
    return expr;
}

static sp_expr *leaf(parser *p, const char *at, sp_op op, int64_t value)
{
    sp_expr *expr = node(p, at, op, NULL, NULL);
    expr->value = value;
    return expr;
}

static sp_expr *nested(parser *p, sp_expr *(*parse)(parser *))
{
    if (p->depth == SP_MAX_NESTING)
        return FAIL(p, p->at, "the expression has more than the limit of %d levels of nesting",
                    SP_MAX_NESTING);
    p->depth++;
    sp_expr *expr = parse(p);
    p->depth--;
    return expr;
}

static int digit_value(char c)
{
    const char *digits = "0123456789abcdefABCDEF", *found = c ? strchr(digits, c) : NULL;
    int index = found ? (int)(found - digits) : -1;
    return index < 0 ? 16 : index < 16 ? index : index - 6;
}

static bool accept_word(parser *p, const char *word)
{
    size_t length = strlen(word);
    bool found = peek(p) && sp_word_length(p->at) == length && !strncmp(p->at, word, length);
    p->at += found ? length : 0;
    return found;
}

static sp_expr *parse_number(parser *p)
{
    const char *start = p->at;
    int base = start[0] == '0' && (start[1] == 'x' || start[1] == 'X') && digit_value(start[2]) < 16
                   ? 16
                   : 10;
    int64_t value = 0;
    bool fits = true;
    for (p->at += base == 16 ? 2 : 0; digit_value(*p->at) < base; p->at++)
        fits = fits && sp_mul(value, base, &value) && sp_add(value, digit_value(*p->at), &value);
    int length = (int)(p->at - start);
    if (start[0] == '0' && digit_value(start[1]) < 10)
        return FAIL(p, start, "'%.*s' has a leading 0, which C would read as octal", length, start);
    if (*p->at == '.') {
        /* "16.0" is 16, but in "1.000" the point may separate thousands. */
        size_t digits = strspn(p->at + 1, "0123456789"), zeros = strspn(p->at + 1, "0");
        if (!digits || zeros < digits || digits == 3 || base == 16)
            return FAIL(p, start,
                        "'%.*s' is not an integer; expressions have no fractions or separators",
                        length + 1 + (int)digits, start);
        p->at += 1 + digits;
    }
    const char *end = p->at;
    if (accept_word(p, "KiB") || accept_word(p, "KB"))
        fits = fits && sp_mul(value, 1024, &value);
    else if (sp_word_length(end))
        return FAIL(p, end, "'%.*s' is not a number; the only suffixes are KB and KiB",
                    (int)(end + sp_word_length(end) - start), start);
    if (!fits)
        return FAIL(p, start, "the number '%.*s' overflows 64 bits", length, start);
    return leaf(p, start, SP_OP_NUMBER, value);
}

static sp_expr *parse_type_operand(parser *p, const char *start, sp_op op)
{
    peek(p);
    const char *name = p->at;
    size_t length = strcspn(name, ")");
    p->at += length;
    while (length && name[length - 1] == ' ')
        length--;
    if (!length)
        return expected(p, "a type");
    if (!accept(p, ')'))
        return expected(p, "')'");
    int id;
    if (!sp_type_find(p->findings, &p->scope->types, sp_substring(p->arena, name, length),
                      place_of(p, name), &id))
        return NULL;
    return leaf(p, start, op, id);
}

static sp_expr *parse_arguments(parser *p, const char *start, const spelling *function)
{
    bool open_ended = function->op == SP_OP_MIN || function->op == SP_OP_MAX;
    sp_expr *expr = nested(p, parse_choice);
    int count = 1;
    for (; expr && accept(p, ','); count++) {
        sp_expr *next = nested(p, parse_choice);
        expr = next ? node(p, start, function->op, expr, next) : NULL;
    }
    if (!expr)
        return NULL;
    if (!accept(p, ')'))
        return expected(p, "')'");
    if (count < function->number || (count > function->number && !open_ended))
        return FAIL(p, start, "'%s' takes %d argument%s%s, not %d", function->name,
                    function->number, sp_plural(function->number), open_ended ? " or more" : "",
                    count);
    return count == 1 ? node(p, start, function->op, expr, NULL) : expr;
}

static sp_expr *parse_call(parser *p, const char *start, const char *name)
{
    sp_guess guess = {.wrong = name};
    for (const spelling *f = functions; f < functions + SP_COUNT(functions); f++) {
        if (!strcmp(name, f->name))
            return f->number ? parse_arguments(p, start, f) : parse_type_operand(p, start, f->op);
        sp_guess_offer(&guess, f->name);
    }
    return FAIL(p, start, "unknown function '%s'%s", name,
                guess.best
                    ? sp_guess_hint(p->arena, &guess)
                    : "; there are min, max, ceil_div, align_up, next_pow2, sizeof and alignof");
}

static sp_expr *parse_name(parser *p)
{
    const char *start = p->at;
    p->at += sp_word_length(start);
    const char *name = sp_substring(p->arena, start, (size_t)(p->at - start));
    if (accept(p, '('))
        return parse_call(p, start, name);
    int param = sp_names_find(&p->scope->params, name);
    if (param >= 0)
        return leaf(p, start, SP_OP_PARAM, param);
    if (!sp_compare_any_case(name, "true") || !sp_compare_any_case(name, "false"))
        return leaf(p, start, SP_OP_NUMBER, !sp_compare_any_case(name, "true"));
    sp_guess guess = {.wrong = name};
    for (int i = 0; i < SP_VAR_COUNT; i++) {
        bool usable = variables[i].place == SP_IN_LAYOUT || variables[i].place == p->place;
        if (!strcmp(name, variables[i].name))
            return usable ? leaf(p, start, SP_OP_VARIABLE, i)
                          : FAIL(p, start, "'%s' can be used only in %s", name,
                                 variables[i].place == SP_IN_ACCESS ? "the 'index' of an 'access'"
                                                                    : "--maximize");
        if (usable)
            sp_guess_offer(&guess, variables[i].name);
    }
    sp_guess_offer_all(&guess, &p->scope->params);
    return FAIL(p, start, "unknown name '%s'%s", name,
                guess.best ? sp_guess_hint(p->arena, &guess) : "; define it under 'params'");
}

static sp_expr *parse_operand(parser *p)
{
    char first = peek(p);
    const char *start = p->at;
    if (first == '+' || first == '-' || first == '!' || first == '~') {
        p->at++;
        sp_expr *operand = nested(p, parse_operand);
        sp_op op = first == '-' ? SP_OP_NEGATE : first == '!' ? SP_OP_NOT : SP_OP_COMPLEMENT;
        return operand && first != '+' ? node(p, start, op, operand, NULL) : operand;
    }
    if (accept(p, '(')) {
        sp_expr *inner = nested(p, parse_choice);
        return inner && !accept(p, ')') ? expected(p, "')' to close the parenthesis") : inner;
    }
    if (digit_value(first) < 10)
        return parse_number(p);
    return sp_word_length(start) ? parse_name(p) : expected(p, "a number or a name");
}

static const spelling *next_operator(parser *p)
{
    if (!peek(p))
        return NULL;
    for (const spelling *o = operators; o < operators + SP_COUNT(operators); o++) {
        if (p->at[0] == o->name[0] && (!o->name[1] || p->at[1] == o->name[1]))
            return o;
    }
    return NULL;
}

static sp_expr *parse_binary(parser *p, int weakest)
{
    sp_expr *left = parse_operand(p);
    for (const spelling *o; left && (o = next_operator(p)) && o->number >= weakest;) {
        const char *start = p->at;
        p->at += strlen(o->name);
        sp_expr *right = parse_binary(p, o->number + 1);
        left = right ? node(p, start, o->op, left, right) : NULL;
    }
    return left;
}

static sp_expr *parse_choice(parser *p)
{
    sp_expr *condition = parse_binary(p, 1);
    if (!condition || !accept(p, '?'))
        return condition;
    const char *start = p->at - 1;
    sp_expr *yes = nested(p, parse_choice);
    if (yes && !accept(p, ':'))
        return expected(p, "':'");
    sp_expr *no = yes ? nested(p, parse_choice) : NULL;
    if (!no)
        return NULL;
    sp_expr *choice = node(p, start, SP_OP_CHOOSE, condition, yes);
    choice->operands[2] = no;
    return choice;
}

const sp_expr *sp_expr_parse(sp_arena *arena, sp_findings *findings, const sp_scope *scope,
                             sp_expr_place place, const char *text, sp_loc loc)
{
    parser p = {arena, findings, scope, place, text, text, loc, 0};
    size_t length = strlen(text);
    if (length > SP_MAX_EXPR_LENGTH)
        return FAIL(&p, text, "the expression is longer than the limit of %s characters",
                    sp_commas(SP_MAX_EXPR_LENGTH).text);
    if (!peek(&p))
        return FAIL(&p, text, "the expression is empty");
    sp_expr *expr = parse_choice(&p);
    if (expr && peek(&p) == ',')
        return FAIL(&p, p.at,
                    "stray comma in \"%s\"; numbers have no separators, and a list needs [ ]",
                    text);
    if (expr && peek(&p))
        return expected(&p, "an operator");
    if (expr)
        expr->text = sp_substring(arena, text, length);
    return expr;
}

sp_expr *sp_expr_number(sp_arena *arena, int64_t value, sp_loc loc)
{
    return sp_copy(arena, &(sp_expr){.op = SP_OP_NUMBER, .value = value, .loc = loc}, 1,
                   sizeof(sp_expr));
}

const char *sp_variable_name(sp_variable variable)
{
    return variables[variable].name;
}

bool sp_expr_reserves(const char *name)
{
    for (int i = 0; i < SP_VAR_COUNT; i++) {
        if (variables[i].reserved && !strcmp(name, variables[i].name))
            return true;
    }
    return !strcmp(name, "true") || !strcmp(name, "false");
}
