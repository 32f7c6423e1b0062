/* Digests of what a header relies on. Headers in users' repositories hold them, so what goes into
 * each, and in which order, is fixed for good: tests/cli/frozen/ holds it to that. They are made
 * from meanings, not spellings. Constant expressions count by value, and buffers and params by
 * name in any order. The hash is 64-bit FNV-1a, which guards against accidents and nothing more. */
#include "header/record.h"

typedef struct {
    const sp_resolved *resolved;
    uint64_t value;
} digest;

uint64_t sp_digest_byte(uint64_t value, unsigned char byte)
{
    return (value ^ byte) * UINT64_C(0x100000001b3);
}

static digest start(const sp_resolved *resolved)
{
    return (digest){resolved, SP_DIGEST_START};
}

static void add_bits(digest *d, uint64_t bits)
{
    for (int i = 0; i < 64; i += 8)
        d->value = sp_digest_byte(d->value, (unsigned char)(bits >> i));
}

static void add_number(digest *d, int64_t number)
{
    add_bits(d, (uint64_t)number);
}

static void add_text(digest *d, const char *text)
{
    do
        d->value = sp_digest_byte(d->value, (unsigned char)*text);
    while (*text++);
}

/* A digest as a term of a sum. FNV's last steps are nearly linear, so unmixed terms could cancel
 * when two items swap values. */
static uint64_t term(digest d)
{
    add_bits(&d, d.value);
    return d.value;
}

static void add_runs(digest *d, sp_runs runs)
{
    add_number(d, runs.count);
    for (int i = 0; i < runs.count; i++) {
        add_number(d, runs.items[i].begin);
        add_number(d, runs.items[i].end);
    }
}

static void add_expr(digest *d, const sp_expr *expr)
{
    int64_t value;
    if (sp_header_fold(d->resolved, expr, &value)) {
        add_text(d, "number");
        add_number(d, value);
    } else if (expr->op == SP_OP_PARAM) {
        add_text(d, "param");
        add_text(d, d->resolved->layout->params[expr->value].name);
    } else if (expr->op == SP_OP_VARIABLE) {
        add_text(d, expr->value == SP_VAR_THREADS ? "threads" : "warps");
    } else {
        add_text(d, sp_header_op_name(expr->op));
        for (int i = 0; i < SP_COUNT(expr->operands) && expr->operands[i]; i++)
            add_expr(d, expr->operands[i]);
    }
}

/* A figure whose expression (may be NULL) gave `planned`. */
static void add_figure(digest *d, const sp_expr *expr, int64_t planned)
{
    sp_expr constant = {.op = SP_OP_NUMBER, .value = planned};
    add_expr(d, expr && sp_expr_varies(d->resolved->layout, expr) ? expr : &constant);
}

static uint64_t params_digest(const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    digest order = start(resolved);
    for (int i = 0; i < layout->runtime_count; i++)
        add_text(&order, layout->params[layout->runtime[i]].name);
    uint64_t sum = term(order);
    for (int i = 0; i < layout->param_count; i++) {
        const sp_param *param = &layout->params[i];
        digest d = start(resolved);
        add_text(&d, param->name);
        if (!param->runtime)
            add_figure(&d, param->value, resolved->values.params[i]);
        sum += term(d);
    }
    return sum;
}

static uint64_t launch_digest(const sp_resolved *resolved)
{
    const sp_exprs *block = &resolved->layout->block;
    digest d = start(resolved);
    for (int i = 0; i < 3; i++) {
        add_figure(&d, i < block->count ? block->items[i] : NULL, resolved->block[i]);
        add_number(&d, resolved->cluster[i]);
    }
    add_number(&d, resolved->carveout);
    add_number(&d, resolved->alignment);
    add_number(&d, resolved->layout->static_storage);
    return d.value;
}

static uint64_t rule_term(const sp_resolved *resolved, const char *kind, const sp_expr *expr)
{
    if (!sp_expr_varies(resolved->layout, expr))
        return 0;
    digest d = start(resolved);
    add_text(&d, kind);
    add_expr(&d, expr);
    return term(d);
}

bool sp_grid_varies(const sp_layout *layout)
{
    bool varies = false;
    for (int i = 0; i < layout->grid.count; i++)
        varies |= sp_expr_varies(layout, layout->grid.items[i]);
    return varies;
}

/* What is tested at run time and sizes nothing. */
static uint64_t rules_digest(const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    uint64_t sum = rule_term(resolved, "min_blocks_per_sm", layout->min_blocks) +
                   rule_term(resolved, "max_bytes", layout->max_bytes);
    if (sp_grid_varies(layout)) {
        digest d = start(resolved);
        for (int i = 0; i < layout->grid.count; i++)
            add_expr(&d, layout->grid.items[i]);
        sum += term(d);
    }
    for (int i = 0; i < layout->asserts.count; i++)
        sum += rule_term(resolved, "assert", layout->asserts.items[i]);
    return sum;
}

static uint64_t buffer_digest(const sp_resolved *resolved, const sp_buffer *buffer, bool varies)
{
    const sp_buffer_desc *desc = buffer->desc;
    digest d = start(resolved);
    add_text(&d, buffer->type->cuda ? buffer->type->cuda : "void");
    add_number(&d, buffer->type->bits);
    add_number(&d, desc->shape.count);
    for (int i = 0; i < desc->shape.count; i++)
        add_figure(&d, desc->shape.items[i], buffer->shape[i]);
    add_figure(&d, desc->pad, buffer->pad);
    add_figure(&d, desc->stages, desc->stages ? buffer->stages : -1);
    add_number(&d, desc->per_thread);
    add_number(&d, buffer->swizzle);
    add_text(&d, buffer->host >= 0 ? resolved->buffers[buffer->host].name : "");
    /* A fixed stride shows all that the alignment does to it. */
    add_number(&d, !varies ? buffer->stage_stride : desc->stages ? buffer->own_align : 0);
    return d.value;
}

static uint64_t names_sum(const sp_resolved *resolved, const int *buffers, int count)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        digest d = start(resolved);
        add_text(&d, resolved->buffers[buffers[i]].name);
        sum += term(d);
    }
    return sum;
}

static uint64_t flow_term(const sp_resolved *resolved)
{
    const sp_flow *flow = &resolved->layout->flow;
    digest d = start(resolved);
    add_number(&d, flow->phase_count);
    for (int i = 0; flow->phase_count > 1 && i < flow->phase_count; i++)
        add_text(&d, flow->phases[i]);
    uint64_t sum = term(d);
    for (int i = 0; i < flow->loop_count + flow->concurrent_count; i++) {
        bool loop = i < flow->loop_count;
        d = start(resolved);
        add_text(&d, loop ? "loop" : "concurrent");
        add_runs(&d, loop ? (sp_runs){&flow->loops[i], 1} : flow->concurrent[i - flow->loop_count]);
        sum += term(d);
    }
    return sum;
}

static uint64_t inputs_digest(const sp_resolved *resolved)
{
    uint64_t sum = flow_term(resolved);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        digest d = start(resolved);
        add_text(&d, buffer->name);
        add_number(&d, buffer->bytes);
        add_number(&d, buffer->align);
        add_number(&d, sp_fixed_start(buffer));
        add_number(&d, buffer->type->has_mbarrier);
        add_runs(&d, buffer->live);
        add_runs(&d, buffer->held);
        add_bits(&d, names_sum(resolved, buffer->conflicts, buffer->conflict_count));
        sum += term(d);
    }
    return sum;
}

static uint64_t handover_term(const sp_resolved *resolved, const sp_handover *handover)
{
    digest d = start(resolved);
    add_text(&d, resolved->buffers[handover->from].name);
    add_text(&d, resolved->buffers[handover->to].name);
    add_text(&d, resolved->layout->flow.phases[handover->after]);
    add_text(&d, resolved->layout->flow.phases[handover->before]);
    add_number(&d, handover->repeats);
    add_number(&d, handover->needs);
    return term(d);
}

static uint64_t plan_digest(const sp_resolved *resolved, const sp_stack *stack)
{
    const sp_placement *placement = stack->placement;
    bool runtime = resolved->layout->runtime_count > 0;
    uint64_t sum = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        const sp_slot *slot = &stack->slots[i];
        digest d = start(resolved);
        add_text(&d, buffer->name);
        add_number(&d, placement->offsets[i]);
        add_number(&d, buffer->bytes);
        if (runtime) {
            add_number(&d, sp_fixed_start(buffer));
            add_number(&d, slot->offset_varies ? buffer->align : 0);
            add_bits(&d, names_sum(resolved, slot->beneath, slot->beneath_count));
        }
        sum += term(d);
    }
    for (int i = 0; i < placement->handover_count; i++)
        sum += handover_term(resolved, &placement->handovers[i]);
    return sum;
}

sp_header_record sp_header_record_of(sp_arena *arena, const sp_plan *plan, const sp_stack *stack)
{
    const sp_resolved *resolved = plan->resolved;
    digest name = start(resolved);
    add_text(&name, resolved->layout->name);
    sp_header_record record = {.bytes = plan->placement->bytes,
                               .needs_opt_in =
                                   stack->bytes_vary ? -1 : plan->occupancy.now.needs_opt_in,
                               .facts = {[SP_FACT_NAME] = name.value,
                                         [SP_FACT_PARAMS] = params_digest(resolved),
                                         [SP_FACT_LAUNCH] = launch_digest(resolved),
                                         [SP_FACT_RULES] = rules_digest(resolved),
                                         [SP_FACT_INPUTS] = inputs_digest(resolved),
                                         [SP_FACT_PLAN] = plan_digest(resolved, stack)},
                               .buffers = SP_NEW(arena, sp_buffer_record, resolved->buffer_count),
                               .buffer_count = resolved->buffer_count};
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        record.buffers[i] =
            (sp_buffer_record){buffer->name, plan->placement->offsets[i],
                               buffer_digest(resolved, buffer, stack->slots[i].size_varies)};
    }
    return record;
}
