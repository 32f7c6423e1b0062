#include "layout/geometry.h"

#include "base/arith.h"
#include "layout/banks.h"

static int64_t columns_of(const sp_buffer *buffer)
{
    if (buffer->desc->columns)
        return buffer->shape[0];
    return buffer->desc->shape.count ? buffer->shape[buffer->desc->shape.count - 1] : 1;
}

/* Sticks at INT64_MAX, so that a later factor of 0 still gives 0. */
static int64_t times(int64_t a, int64_t b)
{
    int64_t product;
    return sp_mul(a, b, &product) ? product : INT64_MAX;
}

bool sp_measure_buffer(sp_buffer *buffer, int64_t threads)
{
    const sp_buffer_desc *desc = buffer->desc;
    buffer->row_stride = columns_of(buffer) + buffer->pad;
    int64_t bits = times(buffer->row_stride, buffer->type->bits);
    for (int i = 0; i < desc->shape.count - 1; i++)
        bits = times(bits, buffer->shape[i]);
    int64_t copy = sp_ceil_div(desc->per_thread ? times(bits, threads) : bits, 8);
    buffer->stage_stride = desc->stages ? sp_align_up(copy, buffer->own_align) : copy;
    buffer->bytes = times(buffer->stage_stride, buffer->stages);
    return copy <= SP_MAX_BYTES && buffer->bytes <= SP_MAX_BYTES;
}

int sp_address_access(const sp_buffer *buffer, int64_t threads, sp_access *access)
{
    int64_t columns = columns_of(buffer);
    for (int lane = 0; lane < access->lanes; lane++) {
        int64_t element = access->element[lane] + access->element[lane] / columns * buffer->pad;
        int64_t bit =
            (buffer->desc->per_thread ? element * threads + lane : element) * buffer->type->bits;
        access->address[lane] = sp_swizzle(bit / 8, buffer->swizzle);
        /* A byte holds either of its two four-bit elements. */
        if (access->width > 1 && bit % (INT64_C(8) * access->width))
            return lane;
    }
    return -1;
}

int sp_total_wavefronts(const sp_buffer *buffer, int64_t threads)
{
    int total = 0;
    for (int i = 0; i < buffer->desc->access_count; i++) {
        sp_access access = buffer->accesses[i];
        if (sp_address_access(buffer, threads, &access) >= 0)
            return -1;
        total += sp_buffer_wavefronts(buffer, &access, 0);
    }
    return total;
}

int64_t sp_best_pad(const sp_buffer *buffer, int64_t threads)
{
    sp_buffer trial = *buffer;
    int64_t best = 0;
    int fewest = -1;
    /* Padding by a whole number of trips round the banks brings every lane back to its bank. */
    for (trial.pad = 0; sp_measure_buffer(&trial, threads); trial.pad++) {
        int wavefronts = sp_total_wavefronts(&trial, threads);
        if (wavefronts >= 0 && (fewest < 0 || wavefronts < fewest)) {
            fewest = wavefronts;
            best = trial.pad;
        }
        bool full_circle =
            trial.pad && trial.pad * buffer->type->bits % (INT64_C(8) * SP_BANK_SPAN) == 0;
        if (full_circle || fewest == buffer->desc->access_count)
            break;
    }
    return best;
}
