/* A warp, and sets of its lanes as masks. */
#ifndef SP_BASE_WARP_H
#define SP_BASE_WARP_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SP_WARP_LANES = 32,
    SP_WARPGROUP_WARPS = 4,
    SP_MAX_WARPS = 32 /* of any block that can launch */
};

#define SP_ALL_LANES UINT32_MAX

/* The mask must not be 0. */
static inline int sp_first_lane(uint32_t lanes)
{
    return __builtin_ctz(lanes);
}

static inline int sp_lane_count(uint32_t lanes)
{
    return __builtin_popcount(lanes);
}

/* A `for` over the lanes that the mask has at the start. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name to declare */
#define SP_EACH_LANE(lane, mask)                                                                   \
    for (uint32_t lane##_left = (mask), lane = 0;                                                  \
         lane##_left && (lane = (uint32_t)sp_first_lane(lane##_left), true);                       \
         lane##_left &= lane##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Those of the lanes whose value is `value`. */
static inline uint32_t sp_lanes_with(const uint32_t values[SP_WARP_LANES], uint32_t lanes,
                                     uint32_t value)
{
    uint32_t differing = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        differing |= values[lane] ^ value;
    if (!differing)
        return lanes;
    SP_EACH_LANE(lane, lanes)
    {
        if (values[lane] != value)
            lanes &= ~(1U << lane);
    }
    return lanes;
}

#endif
