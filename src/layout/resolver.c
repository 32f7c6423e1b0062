#include "layout/resolver.h"

#include "base/arith.h"

#include <inttypes.h>

bool sp_resolve_range(const sp_resolver *r, const sp_expr *expr, const char *key, int64_t low,
                      int64_t high, int64_t *value)
{
    if (!expr)
        return true;
    if (!sp_expr_eval(r->findings, &r->out->values, expr, value))
        return false;
    if (*value >= low && *value <= high)
        return true;
    if (*value < 0 && low >= 0)
        return sp_error(r->findings, expr->loc, "'%s' is %" PRId64 ", but cannot be negative", key,
                        *value);
    if (high < SP_MAX_BYTES)
        return sp_error(r->findings, expr->loc,
                        "'%s' is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, key,
                        *value, low, high);
    if (*value < low)
        return sp_error(r->findings, expr->loc,
                        "'%s' is %" PRId64 ", but must be at least %" PRId64, key, *value, low);
    return sp_error(r->findings, expr->loc, "'%s' is %" PRId64 ", past the limit of 2^40", key,
                    *value);
}

bool sp_resolve_align(const sp_resolver *r, const sp_expr *expr, int64_t *value)
{
    if (!expr)
        return true;
    if (!sp_expr_eval(r->findings, &r->out->values, expr, value))
        return false;
    return (sp_is_pow2(*value) && *value <= SP_MAX_ALIGN) ||
           sp_error(r->findings, expr->loc,
                    "'align' is %" PRId64 ", but must be a power of two, at most %d", *value,
                    SP_MAX_ALIGN);
}

bool sp_resolve_when(const sp_resolver *r, const sp_expr *expr, bool *holds)
{
    int64_t value = 1;
    bool ok = !expr || sp_expr_eval(r->findings, &r->out->values, expr, &value);
    *holds = ok && value;
    return ok;
}
