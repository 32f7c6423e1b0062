#include "trace/wavefronts.h"

#include "base/arith.h"
#include "layout/banks.h"

#include <string.h>

enum { CACHE_BITS = 9, MATRIX_ROWS = 8, WIDEST = 16 };

/* Moving all addresses by a multiple of the width only renames the banks, so a pattern is kept
 * relative to its first lane. */
typedef struct {
    uint32_t steps[SP_WARP_LANES];
    uint32_t lanes, width, misalignment, is_matrix;
} pattern;

struct sp_pattern_cache {
    pattern patterns[1 << CACHE_BITS];
    sp_wavefront_count counts[1 << CACHE_BITS];
};

sp_pattern_cache *sp_pattern_cache_new(sp_arena *arena)
{
    return SP_NEW(arena, sp_pattern_cache, 1);
}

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

sp_wavefront_count sp_count_wavefronts(sp_pattern_cache *cache, const sp_event *event)
{
    if (event->kind > SP_EVENT_COPY)
        return (sp_wavefront_count){0};
    /* A load whose last bytes are unused is recorded without them. */
    uint32_t width = 1;
    while (width < event->bytes)
        width *= 2;
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    pattern now = {.lanes = event->lanes,
                   .width = width,
                   .misalignment = first & ((width - 1) | (SP_BANK_BYTES - 1)),
                   .is_matrix =
                       event->kind == SP_EVENT_MATRIX_LOAD || event->kind == SP_EVENT_MATRIX_STORE};
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        now.steps[lane] = event->address[lane] - first;
    SP_EACH_LANE(lane, ~event->lanes)
    {
        now.steps[lane] = 0;
    }
    uint32_t hash = event->lanes + width;
    for (int lane = 1; lane < SP_WARP_LANES; lane *= 2)
        hash = (hash + now.steps[lane]) * 0x9e3779b1U;
    uint32_t slot = hash >> (32 - CACHE_BITS);
    if (memcmp(&cache->patterns[slot], &now, sizeof now) != 0) {
        cache->patterns[slot] = now;
        cache->counts[slot] = now.is_matrix ? count_matrices(event) : count_lanes(event, width);
    }
    return cache->counts[slot];
}
