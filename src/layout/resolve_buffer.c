/* One buffer's size and alignment. */
#include "layout/resolver.h"

#include "base/arith.h"
#include "layout/geometry.h"

#include <inttypes.h>

static bool resolve_swizzle(const sp_resolver *r, sp_buffer *buffer)
{
    const sp_expr *expr = buffer->desc->swizzle;
    int64_t span = 0;
    if (expr && !sp_expr_eval(r->findings, &r->out->values, expr, &span))
        return false;
    if (!span)
        return true;
    if (span != 32 && span != 64 && span != 128)
        return sp_error(r->findings, expr->loc,
                        "'swizzle' is %" PRId64 ", but must be 32, 64 or 128, or 0 for none", span);
    if (buffer->pad || buffer->desc->auto_pad)
        return sp_error(r->findings, expr->loc,
                        "'%s' has both 'swizzle' and 'pad'; a swizzled tile has no padding",
                        buffer->name);
    buffer->swizzle = (int)span;
    /* The pattern repeats every eight rows of that many bytes. */
    buffer->own_align = sp_max(buffer->own_align, 8 * span);
    return true;
}

static bool resolve_keys(const sp_resolver *r, sp_buffer *buffer)
{
    const sp_buffer_desc *desc = buffer->desc;
    bool ok = true;
    buffer->shape = SP_NEW(r->arena, int64_t, desc->columns ? 1 : desc->shape.count);
    for (int i = 0; i < desc->shape.count; i++)
        ok &= sp_resolve_range(r, desc->shape.items[i], desc->shape.count > 1 ? "shape" : "count",
                               0, 2 * SP_MAX_BYTES, &buffer->shape[i]);
    buffer->stages = 1;
    buffer->own_align = desc->columns ? SP_DEFAULT_COLUMN_ALIGN : 1;
    buffer->pin = -1;
    ok &= sp_resolve_range(r, desc->columns, "columns", 0, SP_MAX_BYTES, buffer->shape);
    ok &= sp_resolve_range(r, desc->overread, "overread", 0, SP_MAX_BYTES, &buffer->overread);
    ok &= sp_resolve_range(r, desc->pad, "pad", 0, SP_MAX_BYTES, &buffer->pad);
    ok &= sp_resolve_range(r, desc->stages, "stages", 0, SP_MAX_BYTES, &buffer->stages);
    ok &= sp_resolve_range(r, desc->offset, "offset", 0, SP_MAX_BYTES, &buffer->pin);
    ok &= sp_resolve_range(r, desc->alias_offset, "offset", 0, SP_MAX_BYTES, &buffer->alias_offset);
    ok &= sp_resolve_align(r, desc->align, &buffer->own_align);
    buffer->own_align = sp_max(buffer->own_align, buffer->type->align);
    return resolve_swizzle(r, buffer) && ok;
}

static bool measure(const sp_resolver *r, sp_buffer *buffer)
{
    return sp_measure_buffer(buffer, r->out->threads) ||
           sp_error(r->findings, buffer->desc->loc, "'%s' is larger than the limit of 2^40 %ss%s",
                    buffer->name, sp_spaces[r->out->space].unit,
                    buffer->stage_stride >= INT64_MAX / 8 ? "; its size overflows 64 bits" : "");
}

bool sp_resolve_buffer(const sp_resolver *r, sp_buffer *buffer)
{
    static const sp_type column = {.name = "column", .bits = 8, .align = 1};
    const sp_buffer_desc *desc = buffer->desc;
    buffer->type = desc->columns ? &column : sp_type_of(r->out->values.types, desc->type);
    if (desc->per_thread && buffer->type->bits % 8)
        return sp_error(r->findings, desc->loc,
                        "'%s' cannot be 'per_thread': with the four-bit type %s, two threads would "
                        "share a byte",
                        buffer->name, buffer->type->name);
    if (!resolve_keys(r, buffer) || !measure(r, buffer))
        return false;
    if (desc->access_count) {
        if (!sp_resolve_elements(r, buffer))
            return false;
        if (desc->auto_pad)
            buffer->pad = sp_best_pad(buffer, r->out->threads);
        if (!measure(r, buffer) || !sp_resolve_addresses(r, buffer))
            return false;
    }
    buffer->align = buffer->own_align;
    if (!buffer->bytes)
        buffer->overread = 0;
    return true;
}
