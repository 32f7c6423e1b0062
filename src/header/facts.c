/* Digests of what a header relies on for one plan; digest.h has the rules. A new key of the layout
 * is added only where a layout uses it, so that stored headers keep their digests: tests/data/
 * and tests/cli/frozen/ hold this file to that. */
#include "header/digest.h"
#include "header/record.h"

#include "header/header.h"
#include "header/limits.h"
#include "plan/verdict.h"

/* A figure whose expression (may be NULL) gave `planned`. */
static void add_figure(sp_digest *d, const sp_expr *expr, int64_t planned)
{
    sp_expr constant = {.op = SP_OP_NUMBER, .value = planned};
    sp_digest_expr(d, sp_expr_depends(d->on, expr) ? expr : &constant);
}

static sp_digest start_named(const sp_dependence *on, const char *name)
{
    sp_digest d = sp_digest_start(on);
    sp_digest_text(&d, name);
    return d;
}

static uint64_t params_digest(const sp_dependence *on)
{
    const sp_layout *layout = on->resolved->layout;
    sp_digest order = sp_digest_start(on);
    for (int i = 0; i < layout->runtime_count; i++)
        sp_digest_text(&order, layout->params[layout->runtime[i]].name);
    uint64_t sum = sp_digest_term(order);
    for (int i = 0; i < layout->param_count; i++) {
        const sp_param *param = &layout->params[i];
        sp_digest d = start_named(on, param->name);
        if (!param->runtime)
            add_figure(&d, param->value, on->resolved->values.params[i]);
        sum += sp_digest_term(d);
    }
    return sum;
}

static uint64_t launch_digest(const sp_dependence *on)
{
    const sp_resolved *resolved = on->resolved;
    const sp_exprs *block = &resolved->layout->block;
    sp_digest d = sp_digest_start(on);
    for (int i = 0; i < 3; i++) {
        add_figure(&d, i < block->count ? block->items[i] : NULL, resolved->block[i]);
        sp_digest_number(&d, resolved->cluster[i]);
    }
    sp_digest_number(&d, resolved->carveout);
    sp_digest_number(&d, resolved->alignment);
    sp_digest_number(&d, resolved->layout->static_storage);
    for (int i = 0; i < resolved->warpgroup_count; i++)
        sp_digest_number(&d, resolved->warpgroups[i]);
    return d.value;
}

static uint64_t buffer_digest(const sp_dependence *on, const sp_resolved *space,
                              const sp_buffer *buffer)
{
    const sp_buffer_desc *desc = buffer->desc;
    bool varies = sp_buffer_varies(space->layout, desc);
    sp_digest d = start_named(on, buffer->type->cuda ? buffer->type->cuda : "void");
    sp_digest_number(&d, buffer->type->bits);
    sp_digest_number(&d, desc->shape.count);
    for (int i = 0; i < desc->shape.count; i++)
        add_figure(&d, desc->shape.items[i], buffer->shape[i]);
    add_figure(&d, desc->pad, buffer->pad);
    add_figure(&d, desc->stages, desc->stages ? buffer->stages : -1);
    sp_digest_number(&d, desc->per_thread);
    sp_digest_number(&d, buffer->swizzle);
    sp_digest_text(&d, buffer->host >= 0 ? space->buffers[buffer->host].name : "");
    /* A fixed stride shows all that the alignment does to it. */
    sp_digest_number(&d, !varies ? buffer->stage_stride : desc->stages ? buffer->own_align : 0);
    if (space->layout->runtime_count > 0 && desc->overread && !sp_never(on, desc->overread))
        sp_digest_expr(&d, desc->overread);
    return d.value;
}

static uint64_t accesses_digest(const sp_dependence *on)
{
    const sp_resolved *resolved = on->resolved;
    uint64_t sum = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer_desc *desc = resolved->buffers[i].desc;
        if (desc->access_count == 0 || !sp_accesses_vary(resolved->layout, desc))
            continue;
        sp_digest d = start_named(on, desc->name);
        sp_digest_accesses(&d, desc);
        sum += sp_digest_term(d);
    }
    return sum;
}

static uint64_t names_sum(const sp_resolved *space, const int *buffers, int count)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += sp_name_term(space->buffers[buffers[i]].name);
    return sum;
}

static uint64_t input_term(const sp_resolved *space, const sp_buffer *buffer)
{
    sp_digest d = start_named(NULL, buffer->name);
    sp_digest_number(&d, buffer->bytes);
    sp_digest_number(&d, buffer->align);
    sp_digest_number(&d, sp_fixed_start(buffer));
    sp_digest_number(&d, buffer->type->has_mbarrier);
    sp_digest_runs(&d, buffer->live);
    sp_digest_runs(&d, buffer->held);
    sp_digest_bits(&d, names_sum(space, buffer->conflicts, buffer->conflict_count));
    if (buffer->overread)
        sp_digest_number(&d, buffer->overread);
    return sp_digest_term(d);
}

static uint64_t fresh_term(const sp_buffer *buffer)
{
    sp_digest d = start_named(NULL, buffer->name);
    sp_digest_runs(&d, buffer->fresh);
    return sp_digest_term(d);
}

static uint64_t place_term(const sp_stack *stack, int index)
{
    const sp_resolved *space = stack->placement->resolved;
    const sp_buffer *buffer = &space->buffers[index];
    const sp_slot *slot = &stack->slots[index];
    sp_digest d = start_named(NULL, buffer->name);
    sp_digest_number(&d, stack->placement->offsets[index]);
    sp_digest_number(&d, buffer->bytes);
    if (space->layout->runtime_count > 0) {
        sp_digest_number(&d, sp_fixed_start(buffer));
        sp_digest_number(&d, slot->offset_varies ? buffer->align : 0);
        sp_digest_bits(&d, names_sum(space, slot->beneath, slot->beneath_count));
    }
    return sp_digest_term(d);
}

static sp_digest start_point(const sp_resolved *space, sp_handover_point point)
{
    sp_digest d = start_named(NULL, space->buffers[point.from].name);
    sp_digest_text(&d, space->buffers[point.to].name);
    sp_digest_text(&d, space->layout->flow.phases[point.after]);
    sp_digest_text(&d, space->layout->flow.phases[point.before]);
    return d;
}

static void add_barriers(sp_plan_record *record, const sp_placement *placement)
{
    const sp_resolved *space = placement->resolved;
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *h = &placement->handovers[i];
        /* These follow from the lifetimes, and every header's comment has warned of them. */
        if (h->at_other_values)
            continue;
        sp_digest d = start_point(space, (sp_handover_point){h->from, h->to, h->after, h->before});
        sp_digest_number(&d, h->repeats);
        sp_digest_number(&d, h->needs);
        if (space->buffers[h->from].host < 0 && space->buffers[h->to].host < 0)
            record->facts[SP_FACT_PLAN] += sp_digest_term(d);
        for (int j = 0; j < h->point_count; j++) {
            d = start_point(space, h->points[j]);
            sp_digest_number(&d, h->needs);
            record->facts[SP_FACT_BARRIERS] += sp_digest_term(d);
        }
    }
    for (int i = 0; i < placement->refill_count; i++) {
        sp_refill refill = placement->refills[i];
        if (!space->buffers[refill.buffer].bytes)
            continue;
        sp_handover_point point = {refill.buffer, refill.buffer, refill.after, refill.before};
        record->facts[SP_FACT_BARRIERS] += sp_digest_term(start_point(space, point));
    }
}

static void add_space(sp_arena *arena, sp_plan_record *record, const sp_dependence *on,
                      const sp_stack *stack)
{
    const sp_placement *placement = stack->placement;
    const sp_resolved *space = placement->resolved;
    sp_buffer_record *buffers = SP_NEW(arena, sp_buffer_record, space->buffer_count);
    record->spaces[space->space] =
        (sp_space_record){placement->bytes, buffers, space->buffer_count};
    for (int i = 0; i < space->buffer_count; i++) {
        const sp_buffer *buffer = &space->buffers[i];
        buffers[i] = (sp_buffer_record){buffer->name, placement->offsets[i],
                                        buffer_digest(on, space, buffer)};
        record->facts[SP_FACT_INPUTS] += input_term(space, buffer);
        record->facts[SP_FACT_FRESH] += fresh_term(buffer);
        record->facts[SP_FACT_PLAN] += place_term(stack, i);
    }
    add_barriers(record, placement);
}

bool sp_header_needs_opt_in(const sp_plan *plan, int64_t bytes)
{
    const sp_goal goal = {.target = plan->target, .compiled = plan->compiled};
    return sp_budget_of(&goal, plan->resolved, bytes, 0).now.needs_opt_in;
}

sp_plan_record sp_plan_record_of(sp_arena *arena, const sp_plan *plan)
{
    const sp_resolved *resolved = plan->resolved;
    const sp_dependence on = sp_dependence_of_plan(resolved);
    sp_stack stack = sp_stack_of(arena, plan->placement);
    bool has_macro = !stack.bytes_vary && resolved->layout->template_arg_count == 0;
    sp_plan_record record = {
        .arguments = sp_arguments_digest(resolved),
        .needs_opt_in = has_macro ? plan->occupancy.now.needs_opt_in : -1,
        .facts = {[SP_FACT_NAME] = start_named(NULL, resolved->layout->name).value,
                  [SP_FACT_PARAMS] = params_digest(&on),
                  [SP_FACT_LAUNCH] = launch_digest(&on),
                  [SP_FACT_RULES] = sp_rules_digest(&on),
                  [SP_FACT_INPUTS] = sp_flow_digest(&resolved->layout->flow),
                  [SP_FACT_ACCESSES] = accesses_digest(&on)}};
    add_space(arena, &record, &on, &stack);
    if (plan->placement->tensor) {
        stack = sp_stack_of(arena, plan->placement->tensor);
        add_space(arena, &record, &on, &stack);
    }
    return record;
}

sp_header_record sp_header_record_of(sp_arena *arena, sp_header_plans plans)
{
    const sp_dependence on = sp_dependence_of_header(arena, plans.plans[0]->resolved);
    sp_header_record record = {.age = SP_CODE_OF_0_3,
                               .limits = sp_limits_digest(arena, plans),
                               .general_form = sp_general_form_digest(&on),
                               .plans = SP_NEW(arena, sp_plan_record, plans.count),
                               .plan_count = plans.count};
    for (int i = 0; i < plans.count; i++)
        record.plans[i] = sp_plan_record_of(arena, plans.plans[i]);
    /* A traced header must clash with the real one, so its fingerprint differs. */
    if (plans.apart)
        record.plans->facts[SP_FACT_LAUNCH] += sp_name_term("traced");
    return record;
}

uint32_t sp_header_fingerprint(const sp_header_record *record)
{
    uint64_t sum = record->general_form + record->limits;
    for (const sp_plan_record *plan = record->plans; plan < record->plans + record->plan_count;
         plan++) {
        sum += plan->facts[SP_FACT_PARAMS] + plan->facts[SP_FACT_LAUNCH] +
               plan->facts[SP_FACT_RULES] + plan->facts[SP_FACT_PLAN] +
               plan->facts[SP_FACT_ACCESSES];
        for (const sp_space_record *space = plan->spaces; space < plan->spaces + SP_SPACE_COUNT;
             space++) {
            sum += (uint64_t)space->bytes;
            for (int i = 0; i < space->buffer_count; i++)
                sum += space->buffers[i].digest;
        }
    }
    return (uint32_t)(sum ^ sum >> 32);
}
