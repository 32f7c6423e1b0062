/* Evaluates a layout: its params, types and launch, and which buffers exist and when. */
#include "layout/resolve.h"

#include "base/arith.h"
#include "layout/resolver.h"

#include <inttypes.h>

enum { HARDWARE_BARRIERS = 16 };

/* Those that the list lacks are 1, and an absent list is `absent` along x. */
static bool resolve_dims(const sp_resolver *r, sp_exprs list, const char *key, int64_t absent,
                         int64_t dims[3], int64_t *product)
{
    /* A legal grid may have nearly 2^63 blocks. */
    bool is_grid = dims == r->out->grid;
    dims[0] = *product = list.count ? 1 : absent;
    dims[1] = dims[2] = 1;
    for (int i = 0; i < list.count; i++) {
        if (!sp_resolve_range(r, list.items[i], key, 1, SP_MAX_BYTES, &dims[i]))
            return false;
        if (!sp_mul(*product, dims[i], product) || (!is_grid && *product > SP_MAX_BYTES))
            return sp_error(r->findings, list.loc, "the size of '%s' is past the limit of %s", key,
                            is_grid ? "2^63 - 1" : "2^40");
    }
    if (is_grid && list.count <= 1)
        dims[1] = dims[2] = 0;
    return true;
}

static bool resolve_struct(const sp_resolver *r, const sp_type_desc *desc, sp_type *type,
                           int64_t *size)
{
    for (int i = 0; i < desc->field_count; i++) {
        const sp_type *field = sp_type_of(r->out->values.types, desc->fields[i].type);
        int64_t count = 1, bits;
        if (!sp_resolve_range(r, desc->fields[i].count, "count", 0, SP_MAX_BYTES, &count))
            return false;
        if (!sp_mul(count, field->bits, &bits) ||
            (*size = sp_align_up(*size, field->align) + sp_ceil_div(bits, 8)) > SP_MAX_BYTES)
            return sp_error(r->findings, desc->fields[i].loc,
                            "type '%s' is larger than the limit of 2^40 bytes", desc->name);
        type->align = sp_max(type->align, field->align);
        type->has_mbarrier |= field->has_mbarrier && count;
    }
    *size = sp_align_up(*size, type->align);
    return true;
}

static bool resolve_opaque(const sp_resolver *r, const sp_type_desc *desc, sp_type *type,
                           int64_t *size)
{
    if (!sp_resolve_range(r, desc->size, "size", 1, SP_MAX_BYTES, size) ||
        !sp_resolve_align(r, desc->align, &type->align))
        return false;
    return *size % type->align == 0 || sp_error(r->findings, desc->loc,
                                                "the size of type '%s', %" PRId64
                                                ", is not a multiple of its alignment, %" PRId64,
                                                desc->name, *size, type->align);
}

static bool resolve_type(const sp_resolver *r, const sp_type_desc *desc, sp_type *type)
{
    if (desc->kind == SP_TYPE_RENAMED) {
        *type = *sp_type_of(r->out->values.types, desc->renames);
        return true;
    }
    *type = (sp_type){.name = desc->name, .align = 1, .cuda = desc->ctype, .custom = true};
    int64_t size = 0;
    if (!(desc->kind == SP_TYPE_STRUCT ? resolve_struct : resolve_opaque)(r, desc, type, &size))
        return false;
    type->bits = size * 8;
    return true;
}

static bool resolve_step(const sp_resolver *r, sp_step step)
{
    sp_resolved *out = r->out;
    if (step.kind == SP_STEP_PARAM)
        return sp_expr_eval(r->findings, &out->values, r->layout->params[step.index].value,
                            &out->values.params[step.index]);
    if (step.kind == SP_STEP_TYPE)
        return resolve_type(r, &r->layout->types[step.index], &out->values.types[step.index]);
    if (!resolve_dims(r, r->layout->block, "block", SP_ASSUMED_THREADS, out->block, &out->threads))
        return false;
    out->values.variables[SP_VAR_THREADS] = out->threads;
    out->values.variables[SP_VAR_WARPS] = sp_ceil_div(out->threads, SP_WARP_LANES);
    return true;
}

static void resolve_launch(const sp_resolver *r)
{
    const sp_layout *layout = r->layout;
    sp_resolved *out = r->out;
    out->barriers = 1;
    out->carveout = out->max_bytes = -1;
    resolve_dims(r, layout->cluster, "cluster", 1, out->cluster, &out->cluster_size);
    resolve_dims(r, layout->grid, "grid", 0, out->grid, &out->grid_size);
    sp_resolve_range(r, layout->registers, "registers", 1, SP_MAX_BYTES, &out->registers);
    sp_resolve_range(r, layout->barriers, "barriers", 0, HARDWARE_BARRIERS, &out->barriers);
    sp_resolve_range(r, layout->static_bytes, "static_bytes", 0, SP_MAX_BYTES, &out->static_bytes);
    sp_resolve_range(r, layout->carveout, "carveout", 0, 100, &out->carveout);
    sp_resolve_range(r, layout->min_blocks, "min_blocks_per_sm", 0, SP_MAX_BYTES, &out->min_blocks);
    sp_resolve_range(r, layout->max_bytes, "max_bytes", 0, SP_MAX_BYTES, &out->max_bytes);
    if (layout->cooperative)
        sp_resolve_when(r, layout->cooperative, &out->cooperative);
    out->warpgroup_count = layout->warpgroups.count;
    for (int i = 0; i < layout->warpgroups.count; i++)
        sp_resolve_range(r, layout->warpgroups.items[i], "warpgroups", 0, SP_MAX_BYTES,
                         &out->warpgroups[i]);
    out->asserts = SP_NEW(r->arena, bool, layout->asserts.count);
    for (int i = 0; i < layout->asserts.count; i++)
        sp_resolve_when(r, layout->asserts.items[i], &out->asserts[i]);
}

/* Empty if the buffer does not exist. */
static sp_runs live_phases(const sp_resolver *r, const sp_buffer_desc *desc)
{
    bool holds;
    if (!sp_resolve_when(r, desc->when, &holds) || !holds)
        return (sp_runs){NULL, 0};
    sp_run *items = SP_NEW(r->arena, sp_run, sp_max(desc->live_count, 1));
    int count = 0;
    if (!desc->live_count)
        items[count++] = (sp_run){0, r->layout->flow.phase_count};
    for (int i = 0; i < desc->live_count; i++) {
        if (sp_resolve_when(r, desc->live[i].when, &holds) && holds)
            items[count++] = desc->live[i].phases;
    }
    return sp_runs_from(items, count);
}

static sp_runs fresh_phases(sp_arena *arena, const sp_buffer_desc *desc, sp_runs live)
{
    sp_run *items = NULL;
    int kept = 0;
    for (int i = 0; desc->fresh_runs && i < live.count; i++)
        *SP_PUSH(arena, items, kept) = (sp_run){live.items[i].begin, live.items[i].begin + 1};
    for (int i = 0; i < desc->fresh.count; i++) {
        for (int p = desc->fresh.items[i].begin; p < desc->fresh.items[i].end; p++) {
            if (sp_runs_has(live, p))
                *SP_PUSH(arena, items, kept) = (sp_run){p, p + 1};
        }
    }
    return sp_runs_from(items, kept);
}

/* Hosts come first, because an alias of a buffer that does not exist is not evaluated at all. */
static sp_runs *all_live_phases(const sp_resolver *r)
{
    const sp_buffer_desc *descs = r->layout->buffers;
    sp_runs *live = SP_NEW(r->arena, sp_runs, r->layout->buffer_count);
    for (int i = 0; i < r->layout->buffer_count; i++) {
        if (descs[i].host < 0)
            live[i] = live_phases(r, &descs[i]);
    }
    for (int i = 0; i < r->layout->buffer_count; i++) {
        if (descs[i].host >= 0 && live[descs[i].host].count)
            live[i] = live_phases(r, &descs[i]);
    }
    return live;
}

/* Those of the space that `r->out` is for. */
static void resolve_buffers(const sp_resolver *r, const sp_runs *live)
{
    const sp_layout *layout = r->layout;
    sp_resolved *out = r->out;
    int *index = SP_NEW(r->arena, int, layout->buffer_count);
    for (int i = 0; i < layout->buffer_count; i++)
        index[i] =
            live[i].count && layout->buffers[i].space == out->space ? out->buffer_count++ : -1;
    out->buffers = SP_NEW(r->arena, sp_buffer, out->buffer_count);
    for (int i = 0; i < layout->buffer_count; i++) {
        if (index[i] < 0)
            continue;
        const sp_buffer_desc *desc = &layout->buffers[i];
        sp_buffer *buffer = &out->buffers[index[i]];
        buffer->desc = desc;
        buffer->name = desc->name;
        buffer->host = desc->host < 0 ? -1 : index[desc->host];
        buffer->live = live[i];
        buffer->fresh = fresh_phases(r->arena, desc, live[i]);
        for (int c = 0; c < desc->conflict_count; c++) {
            if (index[desc->conflicts[c]] >= 0)
                *SP_PUSH(r->arena, buffer->conflicts, buffer->conflict_count) =
                    index[desc->conflicts[c]];
        }
        sp_resolve_buffer(r, buffer);
    }
}

sp_resolved *sp_resolve(sp_arena *arena, sp_findings *findings, const sp_layout *layout, int arch)
{
    int64_t errors = findings->errors;
    sp_resolved *out = SP_NEW(arena, sp_resolved, 1);
    const sp_resolver r = {arena, findings, layout, out};
    out->layout = layout;
    out->values.params = SP_NEW(arena, int64_t, layout->param_count);
    out->values.types = SP_NEW(arena, sp_type, layout->type_count);
    out->values.variables[SP_VAR_ARCH] = arch;
    for (int i = 0; i < layout->step_count; i++) {
        if (!resolve_step(&r, layout->steps[i]))
            return NULL;
    }
    resolve_launch(&r);
    const sp_runs *live = all_live_phases(&r);
    if (layout->has_tensor_buffers) {
        sp_resolved *tensor = sp_copy(arena, out, 1, sizeof *out);
        const sp_resolver in_tensor = {arena, findings, layout, tensor};
        tensor->space = SP_TENSOR;
        resolve_buffers(&in_tensor, live);
        if (tensor->buffer_count && findings->errors == errors && sp_resolve_relations(&in_tensor))
            out->tensor = tensor;
    }
    resolve_buffers(&r, live);
    return findings->errors == errors && sp_resolve_relations(&r) ? out : NULL;
}
