/* A buffer is rows of its innermost dimension, one after another, each followed by its padding.
 *
 * A swizzled tile is different, because TMA writes it. TMA gives every row the swizzle's whole span
 * of 32, 64 or 128 bytes, and refuses a wider one. So a wide tile is loaded as slabs that are one
 * span wide and all its rows high. With a span of 128, half[64][128] is the left 64 columns of all
 * 64 rows, and then the right 64 columns. */
#include "layout/geometry.h"

#include "base/arith.h"
#include "layout/banks.h"

#include <limits.h>

static int64_t row_elements(const sp_buffer *buffer)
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

static int64_t row_count(const sp_buffer *buffer)
{
    int64_t rows = 1;
    for (int i = 0; i < buffer->desc->shape.count - 1; i++)
        rows = times(rows, buffer->shape[i]);
    return rows;
}

bool sp_lies_in_slabs(const sp_buffer *buffer)
{
    return buffer->swizzle && buffer->desc->shape.count > 1 && !buffer->desc->per_thread;
}

bool sp_measure_buffer(sp_buffer *buffer, int64_t threads)
{
    const sp_buffer_desc *desc = buffer->desc;
    buffer->row_stride = row_elements(buffer) + buffer->pad;
    int64_t row_bits = times(buffer->row_stride, buffer->type->bits);
    if (sp_lies_in_slabs(buffer)) {
        int64_t span_bits = INT64_C(8) * buffer->swizzle;
        row_bits = times(sp_ceil_div(row_bits, span_bits), span_bits);
        if (buffer->type->bits) /* a struct may be empty */
            buffer->row_stride = sp_max(buffer->row_stride, row_bits / buffer->type->bits);
    }
    int64_t bits = times(row_bits, row_count(buffer));
    int64_t copy = sp_ceil_div(desc->per_thread ? times(bits, threads) : bits, 8);
    buffer->stage_stride = desc->stages ? sp_align_up(copy, buffer->own_align) : copy;
    buffer->bytes = times(buffer->stage_stride, buffer->stages);
    return copy <= SP_MAX_BYTES && buffer->bytes <= SP_MAX_BYTES;
}

int sp_find_addresses(const sp_buffer *buffer, int64_t threads, const sp_access *access,
                      int64_t address[SP_WARP_LANES])
{
    bool in_slabs = sp_lies_in_slabs(buffer);
    int64_t span_bits = INT64_C(8) * buffer->swizzle, rows = in_slabs ? row_count(buffer) : 0;
    for (int lane = 0; lane < access->lanes; lane++) {
        int64_t row = access->row[lane], bit;
        if (in_slabs) {
            int64_t in_row = access->column[lane] * buffer->type->bits;
            bit = (in_row / span_bits * rows + row) * span_bits + in_row % span_bits;
        } else {
            int64_t element = row * buffer->row_stride + access->column[lane];
            if (buffer->desc->per_thread)
                element = element * threads + (int64_t)access->warp * SP_WARP_LANES + lane;
            bit = element * buffer->type->bits;
        }
        address[lane] = buffer->swizzle ? sp_swizzle(bit >> 3, buffer->swizzle) : bit >> 3;
        /* A byte holds either of its two four-bit elements. */
        if (access->width > 1 && bit & (INT64_C(8) * access->width - 1))
            return lane;
    }
    return -1;
}

/* The wavefronts of all its accesses; -1 if one is misaligned, or once they must reach `enough`.
 * `fewest` (may be NULL) is a total that no padding can go below, or 0; it is brought up to date.
 */
static int count_wavefronts(const sp_buffer *buffer, int64_t threads, int enough, int *fewest)
{
    int total = 0, floor = 0;
    for (int i = 0; i < buffer->desc->access_count; i++) {
        int worst = 0, worst_floor = 0;
        for (const sp_access *warp = &buffer->accesses[i]; warp; warp = warp->next_warp) {
            sp_access moved;
            moved.width = warp->width;
            moved.lanes = warp->lanes;
            moved.next_warp = NULL;
            if (sp_find_addresses(buffer, threads, warp, moved.address) >= 0)
                return -1;
            worst = (int)sp_max(worst, sp_buffer_wavefronts(buffer, &moved, 0));
            worst_floor = (int)sp_max(worst_floor, sp_fewest_wavefronts(&moved));
        }
        floor += worst_floor;
        total += worst;
        if (total + (fewest ? sp_max(*fewest - floor, 0) : 0) >= enough)
            return -1;
    }
    if (fewest)
        *fewest = floor;
    return total;
}

int sp_total_wavefronts(const sp_buffer *buffer, int64_t threads)
{
    return count_wavefronts(buffer, threads, INT_MAX, NULL);
}

int64_t sp_best_pad(const sp_buffer *buffer, int64_t threads)
{
    sp_buffer trial = *buffer;
    int64_t best_pad = 0;
    int best = INT_MAX, fewest = 0;
    for (trial.pad = 0; best > fewest && sp_measure_buffer(&trial, threads); trial.pad++) {
        int wavefronts = count_wavefronts(&trial, threads, best, &fewest);
        if (wavefronts >= 0) {
            best = wavefronts;
            best_pad = trial.pad;
        }
        /* Padding by a whole number of trips round the banks brings every lane back to its bank. */
        if (trial.pad && trial.pad * buffer->type->bits % (INT64_C(8) * SP_BANK_SPAN) == 0)
            break;
    }
    return best_pad;
}
