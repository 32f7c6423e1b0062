#include "judge/wavefronts.h"

#include "base/arith.h"
#include "layout/banks.h"

enum { MATRIX_ROWS = 8, WIDEST = 16 };

/* ldmatrix and stmatrix move one matrix at a time: eight rows of 16 bytes. */
static sp_wavefront_count count_matrices(const sp_event *event)
{
    sp_wavefront_count count = {0};
    for (int first = 0; first < SP_WARP_LANES; first += MATRIX_ROWS) {
        uint32_t rows = event->lanes & ((1U << MATRIX_ROWS) - 1) << first;
        int in_bank[SP_BANK_SPAN / WIDEST] = {0}, passes = 0;
        count.ideal += rows != 0;
        while (rows) {
            uint32_t address = event->address[sp_first_lane(rows)];
            rows &= ~sp_lanes_with(event->address, rows, address);
            passes = (int)sp_max(passes, ++in_bank[address % SP_BANK_SPAN / WIDEST]);
        }
        count.taken += passes;
    }
    return count;
}

/* The model has no idle lanes, so one stands in for an idle lane that is served together with it,
 * and adds nothing. */
static int nearest_active(uint32_t lanes, int lane)
{
    for (int span = 1; span < SP_WARP_LANES; span *= 2) {
        uint32_t near = lanes & ((1U << span) - 1) << (lane & -span);
        if (near)
            return sp_first_lane(near);
    }
    return sp_first_lane(lanes);
}

static sp_wavefront_count count_lanes(const sp_event *event, uint32_t width)
{
    sp_access access = {.width = (int)width, .lanes = SP_WARP_LANES - __builtin_clz(event->lanes)};
    for (int lane = 0; lane < access.lanes; lane++)
        access.address[lane] = event->address[nearest_active(event->lanes, lane)];
    return (sp_wavefront_count){sp_wavefronts(&access, 0), sp_ideal_wavefronts(access.width)};
}

sp_wavefront_count sp_count_wavefronts(sp_shape *shape, const sp_event *event)
{
    if (event->kind > SP_EVENT_COPY)
        return (sp_wavefront_count){0};
    /* A load whose last bytes are unused is recorded without them. */
    uint32_t width = event->bytes > 1 ? 2U << (31 - __builtin_clz(event->bytes - 1)) : 1;
    width = event->flags & SP_PART_OF_VECTOR ? WIDEST : width;
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    uint32_t misalignment = first & ((width - 1) | (SP_BANK_BYTES - 1));
    bool is_matrix = event->kind == SP_EVENT_MATRIX_LOAD || event->kind == SP_EVENT_MATRIX_STORE;
    uint32_t form = (width * WIDEST + misalignment) * 2 + is_matrix;
    if (shape && shape->wavefront_form == form)
        return shape->wavefronts;
    sp_wavefront_count count = is_matrix ? count_matrices(event) : count_lanes(event, width);
    if (shape) {
        shape->wavefront_form = form;
        shape->wavefronts = count;
    }
    return count;
}
