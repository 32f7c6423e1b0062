/* What each lane of an access touches. */
#include "layout/resolver.h"

#include "base/arith.h"
#include "layout/geometry.h"

#include <inttypes.h>

static bool resolve_width(const sp_resolver *r, const sp_buffer *buffer, const sp_access_desc *desc,
                          sp_access *access)
{
    int64_t element = sp_ceil_div(buffer->type->bits, 8), width = element;
    if (desc->bytes && !sp_expr_eval(r->findings, &r->out->values, desc->bytes, &width))
        return false;
    sp_loc loc = desc->bytes ? desc->bytes->loc : desc->loc;
    if (!sp_is_pow2(width) || width > SP_WIDEST_ACCESS)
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

/* "lane 3", or "lane 3 of warp 1" where the warps differ. */
static const char *lane_name(const sp_resolver *r, const sp_access_desc *desc,
                             const sp_access *access, int lane)
{
    return desc->uses_warp ? sp_format(r->arena, "lane %d of warp %d", lane, access->warp)
                           : sp_format(r->arena, "lane %d", lane);
}

/* The buffer has been measured and is not empty, so no row's number can overflow. */
static bool resolve_lanes(const sp_resolver *r, const sp_buffer *buffer, const sp_access_desc *desc,
                          sp_access *access)
{
    sp_values values = r->out->values;
    values.variables[SP_VAR_WARP] = access->warp;
    for (int d = 0; d < desc->index.count; d++) {
        const sp_expr *expr = desc->index.items[d];
        bool uses_lane = sp_expr_variables(expr) & 1U << SP_VAR_LANE;
        int64_t index = 0, size = buffer->desc->shape.count ? buffer->shape[d] : 1;
        int64_t *place = d + 1 < desc->index.count ? access->row : access->column;
        for (int lane = 0; lane < access->lanes; lane++) {
            values.variables[SP_VAR_LANE] = lane;
            if ((!lane || uses_lane) && !sp_expr_eval(r->findings, &values, expr, &index)) {
                sp_report(r->findings, SP_NOTE, expr->loc, "that is for %s",
                          lane_name(r, desc, access, lane));
                return false;
            }
            if (index < 0 || index >= size)
                return sp_error(r->findings, expr->loc,
                                "%s has index %" PRId64
                                ", outside the shape of '%s', where this dimension has %" PRId64,
                                lane_name(r, desc, access, lane), index, buffer->name, size);
            place[lane] = place[lane] * size + index;
        }
    }
    return true;
}

static bool resolve_warps(const sp_resolver *r, const sp_buffer *buffer, const sp_access_desc *desc,
                          sp_access *access)
{
    /* An empty buffer has nothing to touch. */
    int64_t threads = buffer->bytes ? r->out->threads : 0;
    int64_t left = sp_min(threads, (int64_t)SP_WARP_LANES * (desc->uses_warp ? SP_MAX_WARPS : 1));
    for (; left > 0; left -= SP_WARP_LANES, access = access->next_warp) {
        access->lanes = (int)sp_min(left, SP_WARP_LANES);
        if (!resolve_lanes(r, buffer, desc, access))
            return false;
        if (left > SP_WARP_LANES) {
            access->next_warp = SP_NEW(r->arena, sp_access, 1);
            access->next_warp->width = access->width;
            access->next_warp->warp = access->warp + 1;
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
        ok &= resolve_width(r, buffer, desc, access) && resolve_warps(r, buffer, desc, access);
        /* Otherwise the packer could put it where the access faults. */
        buffer->own_align = sp_max(buffer->own_align, access->width);
    }
    return ok;
}

static bool resolve_addresses(const sp_resolver *r, const sp_buffer *buffer,
                              const sp_access_desc *desc, sp_access *access)
{
    int misaligned = sp_find_addresses(buffer, r->out->threads, access, access->address);
    if (misaligned >= 0)
        return sp_error(r->findings, desc->loc,
                        "%s is misaligned: its %d-byte access starts in byte %" PRId64 " of '%s'%s",
                        lane_name(r, desc, access, misaligned), access->width,
                        access->address[misaligned], buffer->name,
                        buffer->desc->auto_pad ? ", and no padding aligns every access" : "");
    for (int lane = 0; lane < access->lanes; lane++) {
        if (access->address[lane] + access->width > buffer->stage_stride)
            return sp_error(r->findings, desc->loc,
                            "%s reaches outside '%s': its %d-byte access starts at byte %" PRId64
                            " of %" PRId64,
                            lane_name(r, desc, access, lane), buffer->name, access->width,
                            access->address[lane], buffer->stage_stride);
    }
    return !access->next_warp || resolve_addresses(r, buffer, desc, access->next_warp);
}

bool sp_resolve_addresses(const sp_resolver *r, sp_buffer *buffer)
{
    bool ok = true;
    for (int i = 0; i < buffer->desc->access_count; i++)
        ok &= resolve_addresses(r, buffer, &buffer->desc->accesses[i], &buffer->accesses[i]);
    return ok;
}
