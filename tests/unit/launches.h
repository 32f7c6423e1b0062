/* Seeded launches for the occupancy tests. */
#ifndef SP_TESTS_LAUNCHES_H
#define SP_TESTS_LAUNCHES_H

#include "check.h"
#include "target/occupancy.h"

#define LAUNCH_FORMAT                                                                              \
    "%s: %" PRId64 " threads, %" PRId64 " registers, %" PRId64 " barriers, %" PRId64 " + %" PRId64 \
    " bytes, carveout %" PRId64
#define LAUNCH_VALUES(target, launch)                                                              \
    (target)->name, (launch)->threads, (launch)->registers, (launch)->barriers,                    \
        (launch)->static_bytes, (launch)->dynamic_bytes, (launch)->carveout

/* Small values as often as large ones. */
static inline int64_t random_scaled(uint64_t *seed, int64_t low, int64_t high)
{
    int64_t span = (high - low) >> random_in(seed, 0, 7);
    return random_in(seed, low, low + span);
}

/* Mostly legal. A third of the sizes lie within a byte of where a block is gained or lost. */
static inline sp_launch random_launch(uint64_t *seed, const sp_target *target)
{
    sp_launch launch = {0};
    launch.threads = random_scaled(seed, 1, 1100);
    launch.registers = random_in(seed, 0, 1) ? random_in(seed, 0, 255) : random_in(seed, 0, 48);
    launch.barriers = random_in(seed, 0, 2) ? 1 : random_in(seed, 0, SP_MAX_BARRIERS);
    launch.static_bytes = random_in(seed, 0, 1) ? 0 : random_scaled(seed, 0, 49152);
    launch.dynamic_bytes = random_scaled(seed, 0, target->shared_per_sm + 2048);
    launch.carveout = random_in(seed, 0, 1) ? -1 : random_in(seed, 0, 100);
    if (random_in(seed, 0, 2) == 0) {
        int64_t unit = target->shared_granularity;
        int64_t edge = target->shared_per_sm / random_in(seed, 1, 33) / unit * unit -
                       target->reserved_shared_per_block - launch.static_bytes;
        launch.dynamic_bytes = edge > 0 ? edge + random_in(seed, -1, 1) : 0;
    }
    return launch;
}

#endif
