#include "simulate/drift.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DEPTH = 8, MAX_LOOK_UPS = 256 };

typedef struct {
    sp_arena *arena;
    const sp_source_outline *source;
    sp_names only; /* to the constant of that name, if there is just one */
    sp_names repeated;
    int look_ups; /* for the constant at hand */
} constants;

/* Writes a C expression as one of ours: numbers lose their suffixes, and other constants are put in
 * place of their names. False if it has any other name. */
static bool spell_out(constants *c, const char *text, int depth, sp_text *out)
{
    while (*text) {
        size_t length = sp_word_length(text);
        const char *word = sp_substring(c->arena, text, length);
        if (!length) {
            sp_text_add(out, text, length = 1);
        } else if (*text >= '0' && *text <= '9') {
            if (text[0] == '0' && text[1] >= '0' && text[1] <= '9')
                return false; /* octal */
            sp_text_add(out, text, strcspn(word, "uUlL"));
        } else {
            int index = sp_names_find(&c->only, word);
            if (index < 0 || sp_names_find(&c->repeated, word) >= 0 || depth == MAX_DEPTH ||
                ++c->look_ups > MAX_LOOK_UPS)
                return false;
            sp_text_put(out, "(");
            if (!spell_out(c, c->source->constants[index].value, depth + 1, out))
                return false;
            sp_text_put(out, ")");
        }
        text += length;
    }
    return true;
}

static bool value_of(constants *c, const sp_source_constant *constant, int64_t *value)
{
    sp_text text = {.arena = c->arena};
    sp_findings muted = {.arena = c->arena, .muted = true};
    c->look_ups = 0;
    return spell_out(c, constant->value, 0, &text) &&
           sp_expr_constant(c->arena, &muted, sp_text_string(&text), SP_NOWHERE, value);
}

static bool uses_template_argument(const sp_layout *layout, const sp_expr *expr, int depth);

static bool has_one_value(const sp_layout *layout, int param, int depth)
{
    for (int i = 0; i < layout->template_arg_count; i++)
        if (!layout->template_args[i].is_type && layout->template_args[i].index == param)
            return false;
    return !layout->params[param].varies &&
           !uses_template_argument(layout, layout->params[param].value, depth + 1);
}

/* Where that would take long to tell, it may. */
static bool uses_template_argument(const sp_layout *layout, const sp_expr *expr, int depth)
{
    if (!expr || !layout->template_arg_count)
        return false;
    if (depth > MAX_DEPTH || expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF ||
        expr->op == SP_OP_VARIABLE)
        return true;
    if (expr->op == SP_OP_PARAM)
        return !has_one_value(layout, (int)expr->value, depth);
    for (int i = 0; i < SP_COUNT(expr->operands); i++)
        if (uses_template_argument(layout, expr->operands[i], depth + 1))
            return true;
    return false;
}

static void add_drift(sp_arena *arena, const sp_source_constant *constant, int64_t value,
                      const sp_param *param, int64_t wanted, sp_trace_findings *found)
{
    *SP_PUSH(arena, found->items, found->count) = (sp_trace_finding){
        .finding = {.code = SP_LAYOUT_MISMATCH,
                    .loc = constant->file ? SP_NOWHERE : param->loc,
                    .file = constant->file,
                    .line = constant->file ? constant->line : 0,
                    .message = sp_format(
                        arena, "%s is %" PRId64 " in the %s, but %" PRId64 " in the layout",
                        constant->name, value, constant->file ? "source" : "compiler's flags",
                        wanted)},
        .cure = "make the two agree, best by defining it from the header's constant of that param"};
}

void sp_find_drift(sp_arena *arena, const sp_source_outline *source, const sp_resolved *resolved,
                   sp_trace_findings *found)
{
    const sp_layout *layout = resolved->layout;
    constants c = {arena, source, {.arena = arena}, {.arena = arena}, 0};
    for (int i = 0; i < source->constant_count; i++) {
        int first = sp_names_add(&c.only, source->constants[i].name, i);
        if (first >= 0 && strcmp(source->constants[first].value, source->constants[i].value) != 0)
            sp_names_add(&c.repeated, source->constants[i].name, i);
    }
    for (int p = 0; p < layout->param_count; p++) {
        const sp_param *param = &layout->params[p];
        int index = sp_names_find(&c.only, param->name);
        int64_t value, wanted = resolved->values.params[p];
        /* A name with several values may be meant for several kernels. */
        if (index >= 0 && sp_names_find(&c.repeated, param->name) < 0 &&
            has_one_value(layout, p, 0) && value_of(&c, &source->constants[index], &value) &&
            value != wanted)
            add_drift(arena, &source->constants[index], value, param, wanted, found);
    }
}
