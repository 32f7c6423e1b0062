/* Digests of what a template's header relies on for arguments that have no plan. Those can reach
 * any expression, lifetime or conflict, so all of them count. */
#include "header/digest.h"
#include "header/record.h"

uint64_t sp_arguments_digest(const sp_resolved *resolved)
{
    sp_digest d = sp_digest_start(NULL);
    for (int i = 0; i < resolved->layout->template_arg_count; i++) {
        sp_template_arg arg = resolved->layout->template_args[i];
        if (arg.is_type) {
            sp_digest_number(&d, resolved->values.types[arg.index].bits);
            sp_digest_number(&d, resolved->values.types[arg.index].align);
        } else {
            sp_digest_number(&d, resolved->values.params[arg.index]);
        }
    }
    return d.value;
}

static uint64_t type_term(const sp_dependence *on, int index)
{
    const sp_type_desc *type = &on->resolved->layout->types[index];
    if (!sp_type_depends(on, index) || on->is_type_argument[index] || type->kind == SP_TYPE_RENAMED)
        return 0;
    sp_digest d = sp_digest_start(on);
    sp_digest_text(&d, type->name);
    sp_digest_text(&d, type->ctype ? type->ctype : "void");
    sp_digest_expr(&d, type->size);
    sp_digest_expr(&d, type->align);
    for (int i = 0; i < type->field_count; i++) {
        sp_digest_type(&d, type->fields[i].type);
        sp_digest_expr(&d, type->fields[i].count);
    }
    return sp_digest_term(d);
}

static uint64_t param_term(const sp_dependence *on, int index)
{
    const sp_param *param = &on->resolved->layout->params[index];
    if (!sp_param_depends(on, index) || sp_is_argument(on, index))
        return 0;
    sp_digest d = sp_digest_start(on);
    sp_digest_text(&d, param->name);
    sp_digest_expr(&d, param->value);
    return sp_digest_term(d);
}

static void add_lifetime(sp_digest *d, const sp_buffer_desc *buffer)
{
    const sp_buffer_desc *all = d->on->resolved->layout->buffers;
    uint64_t sum = 0;
    for (int i = 0; i < buffer->live_count; i++) {
        sp_digest item = sp_digest_start(d->on);
        sp_digest_runs(&item, (sp_runs){&buffer->live[i].phases, 1});
        sp_digest_expr(&item, buffer->live[i].when);
        sum += sp_digest_term(item);
    }
    for (int i = 0; i < buffer->conflict_count; i++)
        sum += sp_name_term(all[buffer->conflicts[i]].name);
    sp_digest_bits(d, sum);
    sp_digest_runs(d, buffer->fresh);
    sp_digest_number(d, buffer->fresh_runs);
    sp_digest_text(d, buffer->host >= 0 ? all[buffer->host].name : "");
}

static uint64_t buffer_term(const sp_dependence *on, const sp_buffer_desc *buffer)
{
    if (sp_never(on, buffer->when))
        return 0;
    const sp_expr *keys[] = {buffer->columns, buffer->pad,      buffer->stages,
                             buffer->align,   buffer->swizzle,  buffer->when,
                             buffer->offset,  buffer->overread, buffer->alias_offset};
    sp_digest d = sp_digest_start(on);
    sp_digest_text(&d, buffer->name);
    if (buffer->space == SP_SHARED)
        sp_digest_type(&d, buffer->type);
    sp_digest_number(&d, buffer->shape.count);
    sp_digest_exprs(&d, buffer->shape);
    sp_digest_exprs(&d, (sp_exprs){.items = keys, .count = SP_COUNT(keys)});
    sp_digest_number(&d, buffer->auto_pad);
    sp_digest_number(&d, buffer->per_thread);
    sp_digest_accesses(&d, buffer);
    add_lifetime(&d, buffer);
    return sp_digest_term(d);
}

static uint64_t launch_term(const sp_dependence *on)
{
    const sp_layout *layout = on->resolved->layout;
    const sp_exprs lists[] = {layout->block, layout->cluster, layout->warpgroups};
    sp_digest d = sp_digest_start(on);
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_digest_text(&d, layout->template_args[i].name);
        sp_digest_number(&d, layout->template_args[i].is_type);
    }
    for (int i = 0; i < SP_COUNT(lists); i++) {
        sp_digest_number(&d, lists[i].count);
        sp_digest_exprs(&d, lists[i]);
    }
    sp_digest_expr(&d, layout->carveout);
    sp_digest_expr(&d, layout->max_bytes);
    sp_digest_expr(&d, layout->max_bytes ? layout->static_bytes : NULL);
    sp_digest_expr(&d, layout->warpgroups.count ? layout->registers : NULL);
    return sp_digest_term(d);
}

uint64_t sp_general_form_digest(const sp_dependence *on)
{
    const sp_layout *layout = on->resolved->layout;
    if (layout->template_arg_count == 0)
        return 0;
    uint64_t sum = launch_term(on) + sp_rules_digest(on) + sp_flow_digest(&layout->flow);
    for (int i = 0; i < layout->type_count; i++)
        sum += type_term(on, i);
    for (int i = 0; i < layout->param_count; i++)
        sum += param_term(on, i);
    for (int i = 0; i < layout->buffer_count; i++)
        sum += buffer_term(on, &layout->buffers[i]);
    return sum | 1;
}
