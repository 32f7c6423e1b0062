/* What each lane of an access touches. */
#include "layout/resolver.h"

#include "base/arith.h"
#include "layout/geometry.h"

#include <inttypes.h>

enum { WIDEST_ACCESS = 16 };

static bool resolve_width(const sp_resolver *r, const sp_buffer *buffer, const sp_access_desc *desc,
                          sp_access *access)
{
    int64_t element = sp_ceil_div(buffer->type->bits, 8), width = element;
    if (desc->bytes && !sp_expr_eval(r->findings, &r->out->values, desc->bytes, &width))
        return false;
    sp_loc loc = desc->bytes ? desc->bytes->loc : desc->loc;
    if (!sp_is_pow2(width) || width > WIDEST_ACCESS)
        return sp_error(r->findings, loc,
                        "an access's 'bytes' must be 1, 2, 4, 8 or 16, not %" PRId64 "%s", width,
                        desc->bytes ? "" : ", the element's size");
    if (buffer->desc->per_thread && width > element)
        return sp_error(r->findings, loc,
                        "an access of %" PRId64 " bytes by lane 0 would reach into the next "
                        "thread's element of the 'per_thread' buffer '%s'",
                        width, buffer->name);
    access->width = (int)width;
    return true;
}

static bool resolve_lanes(const sp_resolver *r, const sp_buffer *buffer, const sp_access_desc *desc,
                          sp_access *access)
{
    sp_values values = r->out->values;
    /* An empty buffer has nothing to touch. */
    access->lanes = buffer->bytes ? (int)sp_min(r->out->threads, SP_LANES) : 0;
    for (int lane = 0; lane < access->lanes; lane++) {
        values.variables[SP_VAR_LANE] = lane;
        for (int d = 0; d < desc->index.count; d++) {
            int64_t index, size = buffer->desc->shape.count ? buffer->shape[d] : 1;
            const sp_expr *expr = desc->index.items[d];
            if (!sp_expr_eval(r->findings, &values, expr, &index)) {
                sp_report(r->findings, SP_NOTE, expr->loc, "that is for lane %d", lane);
                return false;
            }
            if (index < 0 || index >= size)
                return sp_error(r->findings, expr->loc,
                                "lane %d has index %" PRId64
                                ", outside the shape of '%s', where this dimension has %" PRId64,
                                lane, index, buffer->name, size);
            if (!sp_mul(access->element[lane], size, &access->element[lane]) ||
                !sp_add(access->element[lane], index, &access->element[lane]))
                return sp_error(r->findings, expr->loc, "the element of lane %d overflows 64 bits",
                                lane);
        }
    }
    return true;
}

bool sp_resolve_elements(const sp_resolver *r, sp_buffer *buffer)
{
    bool ok = true;
    buffer->accesses = SP_NEW(r->arena, sp_access, buffer->desc->access_count);
    for (int i = 0; i < buffer->desc->access_count; i++) {
        const sp_access_desc *desc = &buffer->desc->accesses[i];
        sp_access *access = &buffer->accesses[i];
        ok &= resolve_width(r, buffer, desc, access) && resolve_lanes(r, buffer, desc, access);
        /* Otherwise the packer could put it where the access faults. */
        buffer->own_align = sp_max(buffer->own_align, access->width);
    }
    return ok;
}

static bool check_addresses(const sp_resolver *r, const sp_buffer *buffer, sp_loc loc,
                            sp_access *access)
{
    int misaligned = sp_address_access(buffer, r->out->threads, access);
    if (misaligned >= 0)
        return sp_error(r->findings, loc,
                        "lane %d is misaligned: its %d-byte access starts in byte %" PRId64
                        " of '%s'%s",
                        misaligned, access->width, access->address[misaligned], buffer->name,
                        buffer->desc->auto_pad ? ", and no padding aligns every access" : "");
    for (int lane = 0; lane < access->lanes; lane++) {
        if (access->address[lane] + access->width > buffer->stage_stride)
            return sp_error(
                r->findings, loc,
                "lane %d reaches outside '%s': its %d-byte access starts at byte %" PRId64
                " of %" PRId64,
                lane, buffer->name, access->width, access->address[lane], buffer->stage_stride);
    }
    return true;
}

bool sp_resolve_addresses(const sp_resolver *r, sp_buffer *buffer)
{
    bool ok = true;
    for (int i = 0; i < buffer->desc->access_count; i++)
        ok &= check_addresses(r, buffer, buffer->desc->accesses[i].loc, &buffer->accesses[i]);
    return ok;
}
