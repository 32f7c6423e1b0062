/* The driver's count of resident clusters depends on only two things: the cluster's size, and how
 * many of the kernel's blocks an SM holds. So one small kernel, given shared memory for 1, 2, 3...
 * blocks on an SM, draws out every answer. The counts stop growing at the cap on clustered blocks.
 */
#include "verify/ask_clusters.h"

#include "base/arith.h"
#include "target/occupancy.h"

#include <string.h>

/* A block of one warp whose bytes let an SM hold exactly that many. */
static sp_probe_launch launch_for(const sp_target *device, int64_t blocks_per_sm)
{
    int64_t unit = device->shared_granularity;
    int64_t bytes = device->shared_per_sm / blocks_per_sm / unit * unit;
    return (sp_probe_launch){
        .grid = 1,
        .block = {SP_WARP_LANES, 1, 1},
        .dynamic_bytes = sp_min(bytes - device->reserved_shared_per_block, sp_shared_limit(device)),
        .opt_in = true,
        .carveout = -1};
}

/* A size that the driver refuses has no clusters. */
static sp_cluster_counts ask_row(sp_launcher *launcher, const sp_probe_kernel *kernel,
                                 int64_t blocks_per_sm, int64_t largest)
{
    sp_cluster_counts row = {{0}};
    sp_probe_launch setup = launch_for(&launcher->device, blocks_per_sm);
    for (int64_t size = 1; size <= largest; size++) {
        int64_t count = 0;
        setup.cluster = (const int64_t[]){size, 1, 1};
        launcher->capacity(launcher, kernel, &setup, &count);
        row.of_size[size - 1] = (int32_t)count;
    }
    return row;
}

/* Gives the number of rows; 0 if the driver fails. */
static int ask_table(sp_arena *scratch, sp_launcher *launcher, sp_cluster_counts *table,
                     int64_t *largest)
{
    const sp_target *device = &launcher->device;
    int most_rows = (int)sp_min(device->max_blocks_per_sm, SP_MAX_ASKED_BLOCKS), rows = 0;
    sp_probe_kernel kernel;
    if (!launcher->load(launcher, scratch, &(sp_kernel_spec){.kind = SP_KERNEL_CLUSTER}, &kernel) ||
        !launcher->largest_cluster(launcher, &kernel, largest))
        return 0;
    *largest = sp_max(1, sp_min(*largest, SP_MAX_ASKED_CLUSTER));
    for (; rows < most_rows; rows++) {
        table[rows] = ask_row(launcher, &kernel, rows + 1, *largest);
        if (rows > 0 && !memcmp(&table[rows], &table[rows - 1], sizeof *table))
            break;
    }
    return launcher->error ? 0 : rows;
}

bool sp_can_ask_clusters(const sp_target *target)
{
    return target->origin == SP_TARGET_NATIVE && target->max_cluster_size > 1 &&
           !target->resident_clusters;
}

bool sp_ask_clusters(sp_arena *arena, sp_launcher *launcher, sp_target *target, const char **why)
{
    sp_cluster_counts table[SP_MAX_ASKED_BLOCKS];
    int64_t largest = 1;
    sp_arena *scratch = sp_arena_child(arena);
    int rows = ask_table(scratch, launcher, table, &largest);
    sp_arena_free(scratch);
    if (!rows) {
        *why = launcher->error ? launcher->error : launcher->refusal;
        return false;
    }
    if (table[0].of_size[0] != target->sm_count) {
        *why = "the driver's counts are not for all of its SMs";
        return false;
    }
    target->max_cluster_size = largest;
    target->max_clustered_blocks = rows;
    target->resident_clusters = sp_copy(arena, table, (size_t)rows, sizeof *table);
    return true;
}
