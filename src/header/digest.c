#include "header/digest.h"

#include "header/expr.h"

sp_digest sp_digest_start(const sp_dependence *on)
{
    return (sp_digest){on, UINT64_C(0xcbf29ce484222325)};
}

void sp_digest_byte(sp_digest *d, unsigned char byte)
{
    d->value = (d->value ^ byte) * UINT64_C(0x100000001b3);
}

void sp_digest_bits(sp_digest *d, uint64_t bits)
{
    for (int i = 0; i < 64; i += 8)
        sp_digest_byte(d, (unsigned char)(bits >> i));
}

void sp_digest_number(sp_digest *d, int64_t number)
{
    sp_digest_bits(d, (uint64_t)number);
}

void sp_digest_text(sp_digest *d, const char *text)
{
    do
        sp_digest_byte(d, (unsigned char)*text);
    while (*text++);
}

/* FNV's last steps are nearly linear, so unmixed terms could cancel when two items swap values. */
uint64_t sp_digest_term(sp_digest d)
{
    sp_digest_bits(&d, d.value);
    return d.value;
}

uint64_t sp_name_term(const char *name)
{
    sp_digest d = sp_digest_start(NULL);
    sp_digest_text(&d, name);
    return sp_digest_term(d);
}

void sp_digest_runs(sp_digest *d, sp_runs runs)
{
    sp_digest_number(d, runs.count);
    for (int i = 0; i < runs.count; i++) {
        sp_digest_number(d, runs.items[i].begin);
        sp_digest_number(d, runs.items[i].end);
    }
}

void sp_digest_type(sp_digest *d, int type)
{
    const sp_resolved *resolved = d->on->resolved;
    if (sp_type_depends(d->on, type)) {
        sp_digest_text(d, resolved->layout->types[sp_underlying_type(d->on, type)].name);
        return;
    }
    const sp_type *known = sp_type_of(resolved->values.types, type);
    sp_digest_text(d, known->cuda ? known->cuda : "void");
    sp_digest_number(d, known->bits);
    sp_digest_number(d, known->align);
}

void sp_digest_expr(sp_digest *d, const sp_expr *expr)
{
    int64_t value;
    if (!expr) {
        sp_digest_text(d, "absent");
    } else if (sp_fold(d->on, expr, &value)) {
        sp_digest_text(d, "number");
        sp_digest_number(d, value);
    } else if (expr->op == SP_OP_PARAM) {
        sp_digest_text(d, "param");
        sp_digest_text(d, d->on->resolved->layout->params[expr->value].name);
    } else if (expr->op == SP_OP_VARIABLE) {
        sp_digest_text(d, sp_variable_name((sp_variable)expr->value));
    } else if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF) {
        sp_digest_text(d, expr->op == SP_OP_SIZEOF ? "sizeof" : "alignof");
        sp_digest_type(d, (int)expr->value);
    } else {
        sp_digest_text(d, sp_header_op_name(expr->op));
        for (int i = 0; i < SP_COUNT(expr->operands) && expr->operands[i]; i++)
            sp_digest_expr(d, expr->operands[i]);
    }
}

void sp_digest_exprs(sp_digest *d, sp_exprs list)
{
    for (int i = 0; i < list.count; i++)
        sp_digest_expr(d, list.items[i]);
}

void sp_digest_accesses(sp_digest *d, const sp_buffer_desc *buffer)
{
    uint64_t sum = 0;
    for (int i = 0; i < buffer->access_count; i++) {
        sp_digest access = sp_digest_start(d->on);
        sp_digest_exprs(&access, buffer->accesses[i].index);
        sp_digest_expr(&access, buffer->accesses[i].bytes);
        sum += sp_digest_term(access);
    }
    sp_digest_bits(d, sum);
}

static uint64_t rule_term(const sp_dependence *on, const char *kind, const sp_expr *expr)
{
    if (!sp_expr_depends(on, expr))
        return 0;
    sp_digest d = sp_digest_start(on);
    sp_digest_text(&d, kind);
    sp_digest_expr(&d, expr);
    return sp_digest_term(d);
}

uint64_t sp_rules_digest(const sp_dependence *on)
{
    const sp_layout *layout = on->resolved->layout;
    uint64_t sum = rule_term(on, "min_blocks_per_sm", layout->min_blocks) +
                   rule_term(on, "max_bytes", layout->max_bytes);
    if (sp_exprs_depend(on, layout->grid)) {
        sp_digest d = sp_digest_start(on);
        sp_digest_exprs(&d, layout->grid);
        sum += sp_digest_term(d);
    }
    for (int i = 0; i < layout->asserts.count; i++)
        sum += rule_term(on, "assert", layout->asserts.items[i]);
    return sum;
}

uint64_t sp_flow_digest(const sp_flow *flow)
{
    sp_digest d = sp_digest_start(NULL);
    sp_digest_number(&d, flow->phase_count);
    for (int i = 0; flow->phase_count > 1 && i < flow->phase_count; i++)
        sp_digest_text(&d, flow->phases[i]);
    uint64_t sum = sp_digest_term(d);
    for (int i = 0; i < flow->loop_count + flow->concurrent_count; i++) {
        bool loop = i < flow->loop_count;
        d = sp_digest_start(NULL);
        sp_digest_text(&d, loop ? "loop" : "concurrent");
        sp_digest_runs(&d, loop ? (sp_runs){&flow->loops[i], 1}
                                : flow->concurrent[i - flow->loop_count]);
        sum += sp_digest_term(d);
    }
    return sum;
}
