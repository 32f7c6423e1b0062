/* Each resource allows some number of blocks on an SM, whatever the others do, and the least of
 * those numbers is resident. Most are plain divisions. Shared memory is not: under a carveout hint
 * its capacity is one of a few steps, chosen by the block's own size, so an SM can hold more large
 * blocks than slightly smaller ones. docs/occupancy.md has the rules. */
#include "target/occupancy.h"

#include "base/arith.h"

enum { LAUNCH_PARTITIONS = 4, LEAST_TENSOR_ALLOCATION = 32 };
#define UNLIMITED INT64_MAX

static int64_t align_down(int64_t value, int64_t unit)
{
    return value / unit * unit;
}

int64_t sp_static_limit(const sp_target *target)
{
    return target->suffix == 'a' ? target->shared_per_block_optin : target->shared_per_block;
}

int64_t sp_shared_limit(const sp_target *target)
{
    int64_t whole_sm = align_down(target->shared_per_sm, target->shared_granularity);
    return sp_max(
        sp_min(target->shared_per_block_optin, whole_sm - target->reserved_shared_per_block),
        target->shared_per_block_oversized);
}

bool sp_is_oversized(const sp_target *target, const sp_launch *launch)
{
    return launch->static_bytes + launch->dynamic_bytes > target->shared_per_block_optin;
}

int64_t sp_tensor_limit(const sp_target *target)
{
    return target->tensor_columns ? sp_max(target->tensor_columns, target->exclusive_tensor_columns)
                                  : 0;
}

static int64_t allocated_bytes(const sp_target *target, int64_t bytes)
{
    return sp_align_up(bytes + target->reserved_shared_per_block, target->shared_granularity);
}

static int64_t wanted_bytes(const sp_target *target, const sp_launch *launch)
{
    return launch->carveout * target->shared_per_sm / 100;
}

/* One past the last step stands for all of the SM's shared memory. */
static int64_t carveout_step(const sp_target *target, int index)
{
    if (index == target->carveout_count)
        return target->shared_per_sm;
    return sp_min(target->carveouts_kib[index] * 1024, target->shared_per_sm);
}

static int64_t carveout_for(const sp_target *target, int64_t bytes)
{
    int index = 0;
    while (index < target->carveout_count && carveout_step(target, index) < bytes)
        index++;
    return carveout_step(target, index);
}

static bool follows_measured_rule(const sp_target *target, const sp_launch *launch)
{
    return launch->carveout >= 0 && target->arch == SP_MEASURED_ARCH;
}

/* `bytes` is static plus dynamic. NVIDIA's calculator grows a hinted carveout until one block fits.
 * The hardware grows it until as many fit as the hint would hold if blocks had no reserve. */
static int64_t blocks_by_shared(const sp_target *target, const sp_launch *launch, int64_t bytes,
                                bool as_calculator)
{
    if (launch->static_bytes > sp_static_limit(target))
        return 0;
    if (bytes > target->shared_per_block_optin)
        return bytes <= target->shared_per_block_oversized;
    int64_t allocated = allocated_bytes(target, bytes);
    if (allocated == 0)
        return UNLIMITED;
    if (launch->carveout < 0)
        return target->shared_per_sm / allocated;

    int64_t wanted = wanted_bytes(target, launch), room_for = 1;
    if (!as_calculator && follows_measured_rule(target, launch)) {
        if (bytes == 0)
            return target->shared_per_sm / allocated;
        room_for = sp_max(1, wanted / sp_align_up(bytes, target->shared_granularity));
    }
    return carveout_for(target, sp_max(wanted, room_for * allocated)) / allocated;
}

static int64_t blocks_by_registers(const sp_target *target, int64_t registers, int64_t warps)
{
    if (registers == 0)
        return UNLIMITED;
    if (registers > SP_MAX_REGISTERS)
        return 0;
    int64_t per_warp = sp_align_up(registers, SP_REGISTER_UNIT) * SP_WARP_LANES;
    /* Even sm_60, which has two partitions, launches only what would launch with four. */
    if (per_warp * sp_align_up(warps, LAUNCH_PARTITIONS) > target->registers_per_block)
        return 0;
    int64_t partitions = target->register_partitions;
    return target->registers_per_sm / (partitions * per_warp) * partitions / warps;
}

static int64_t blocks_by_clusters(const sp_target *target, int64_t size)
{
    if (size <= 1)
        return UNLIMITED;
    return size <= target->max_cluster_size ? target->max_clustered_blocks : 0;
}

int64_t sp_tensor_allocation(int64_t columns)
{
    int64_t allocation = LEAST_TENSOR_ALLOCATION;
    while (allocation < columns)
        allocation *= 2;
    if (columns <= SP_EXCLUSIVE_COLUMNS)
        allocation = sp_min(allocation, SP_EXCLUSIVE_COLUMNS);
    return columns > 0 ? allocation : 0;
}

static int64_t blocks_by_tensor(const sp_target *target, int64_t columns)
{
    int64_t allocation = sp_tensor_allocation(columns);
    if (allocation > target->tensor_columns)
        return allocation <= sp_tensor_limit(target);
    return allocation ? target->tensor_columns / allocation : UNLIMITED;
}

static void blocks_by_each(const sp_target *target, const sp_launch *launch,
                           int64_t allowed[SP_LIMIT_COUNT])
{
    int64_t warps = sp_ceil_div(launch->threads, SP_WARP_LANES);
    allowed[SP_LIMIT_SHARED] =
        blocks_by_shared(target, launch, launch->static_bytes + launch->dynamic_bytes, false);
    allowed[SP_LIMIT_REGISTERS] = blocks_by_registers(target, launch->registers, warps);
    allowed[SP_LIMIT_WARPS] = launch->threads > target->max_threads_per_block
                                  ? 0
                                  : target->max_threads_per_sm / SP_WARP_LANES / warps;
    allowed[SP_LIMIT_BLOCKS] = target->max_blocks_per_sm;
    allowed[SP_LIMIT_BARRIERS] = target->barriers_per_sm > 0 && launch->barriers > 0
                                     ? target->barriers_per_sm / launch->barriers
                                     : UNLIMITED;
    allowed[SP_LIMIT_CLUSTERS] = blocks_by_clusters(target, launch->cluster_size);
    allowed[SP_LIMIT_TENSOR] = blocks_by_tensor(target, launch->tensor_columns);
}

/* The blocks that all resources but one allow. */
static int64_t blocks_without(const int64_t allowed[SP_LIMIT_COUNT], sp_limiter ignored)
{
    int64_t blocks = UNLIMITED;
    for (int i = 0; i < SP_LIMIT_COUNT; i++)
        if (i != (int)ignored)
            blocks = sp_min(blocks, allowed[i]);
    return blocks;
}

static int64_t calculator_blocks(const sp_target *target, const sp_launch *launch,
                                 const int64_t allowed[SP_LIMIT_COUNT])
{
    int64_t blocks = allowed[SP_LIMIT_SHARED];
    if (follows_measured_rule(target, launch))
        blocks =
            blocks_by_shared(target, launch, launch->static_bytes + launch->dynamic_bytes, true);
    for (int i = SP_LIMIT_REGISTERS; i <= SP_LIMIT_BARRIERS; i++)
        blocks = sp_min(blocks, allowed[i]);
    return blocks;
}

/* A cluster lies within one group of SMs, so the end of each group may stay empty. Groups are made
 * of pairs of SMs, which is why clusters of two lose nothing. */
static void count_resident(const sp_target *target, const sp_launch *launch, sp_residency *now)
{
    int64_t size = sp_max(1, launch->cluster_size), per_sm = now->sure_blocks;
    if (!target->sm_count) {
        now->resident_blocks = -1;
        return;
    }
    now->resident_blocks = per_sm * target->sm_count;
    now->resident_exact = !per_sm || !launch->tensor_columns;
    if (size == 1 || !per_sm)
        return;
    if (target->resident_clusters) {
        now->resident_blocks = target->resident_clusters[per_sm - 1].of_size[size - 1] * size;
        return;
    }
    now->resident_blocks = align_down(now->resident_blocks, size);
    bool cap_is_assumed = target->arch != SP_MEASURED_ARCH && now->calculator_blocks > per_sm;
    now->resident_exact &= size == 2 && !cap_is_assumed;
}

sp_residency sp_residency_of(const sp_target *target, const sp_launch *launch)
{
    int64_t allowed[SP_LIMIT_COUNT];
    blocks_by_each(target, launch, allowed);
    int64_t bytes = launch->static_bytes + launch->dynamic_bytes;
    sp_residency now = {
        .too_large = allowed[SP_LIMIT_SHARED] == 0,
        .too_many_threads = allowed[SP_LIMIT_WARPS] == 0,
        .too_many_registers = allowed[SP_LIMIT_REGISTERS] == 0,
        /* The attribute is for dynamic bytes: a kernel with only static ones has nothing to set. */
        .needs_opt_in = launch->dynamic_bytes > 0 && bytes > target->shared_per_block,
        .allocated_bytes = allocated_bytes(target, bytes),
        .blocks = sp_min(blocks_without(allowed, SP_LIMIT_SHARED), allowed[SP_LIMIT_SHARED]),
        .calculator_blocks = calculator_blocks(target, launch, allowed),
    };
    now.sure_blocks = sp_min(now.blocks, now.calculator_blocks);
    count_resident(target, launch, &now);
    now.warps = now.blocks * sp_ceil_div(launch->threads, SP_WARP_LANES);
    for (int i = 0; i < SP_LIMIT_COUNT; i++)
        if (allowed[i] == now.blocks)
            now.limiters |= 1U << i;
    return now;
}

/* Raises *best, in dynamic bytes, to `bytes` in all if that many blocks of that size fit. */
static void try_bytes(const sp_target *target, const sp_launch *launch, int64_t blocks,
                      int64_t bytes, int64_t *best)
{
    int64_t dynamic = bytes - launch->static_bytes;
    if (dynamic > *best && blocks_by_shared(target, launch, bytes, false) >= blocks)
        *best = dynamic;
}

/* The most dynamic bytes at which shared memory allows `blocks`, or -1. One byte more must lose a
 * block, and there are only three ways to: pass the limit for a block, overfill a carveout step, or
 * make the hardware leave room for fewer blocks. So only those sizes are tried. */
static int64_t most_bytes(const sp_target *target, const sp_launch *launch, int64_t blocks)
{
    int64_t best = -1, unit = target->shared_granularity;
    try_bytes(target, launch, blocks, target->shared_per_block_optin, &best);
    try_bytes(target, launch, blocks, target->shared_per_block_oversized, &best);
    int first_step = launch->carveout < 0 ? target->carveout_count : 0;
    for (int i = target->carveout_count; i >= first_step; i--) {
        int64_t share = align_down(carveout_step(target, i) / blocks, unit);
        try_bytes(target, launch, blocks, share - target->reserved_shared_per_block, &best);
    }
    if (follows_measured_rule(target, launch))
        for (int64_t room_for = 1; room_for <= blocks; room_for++)
            try_bytes(target, launch, blocks,
                      align_down(wanted_bytes(target, launch) / room_for, unit), &best);
    return best;
}

int64_t sp_most_bytes_for(const sp_target *target, int64_t blocks)
{
    int64_t share = align_down(target->shared_per_sm / blocks, target->shared_granularity);
    return share - target->reserved_shared_per_block;
}

int64_t sp_most_registers(const sp_target *target, int64_t threads, int64_t blocks)
{
    int64_t warps = sp_ceil_div(threads, SP_WARP_LANES);
    for (int64_t registers = SP_MAX_REGISTERS; registers > 0;
         registers = align_down(registers - 1, SP_REGISTER_UNIT))
        if (blocks_by_registers(target, registers, warps) >= blocks)
            return registers;
    return -1;
}

static int64_t most_threads(const sp_target *target, int64_t registers)
{
    for (int64_t threads = sp_min(target->max_threads_per_block,
                                  align_down(target->max_threads_per_sm, SP_WARP_LANES));
         threads > 0; threads = align_down(threads - 1, SP_WARP_LANES))
        if (blocks_by_registers(target, registers, sp_ceil_div(threads, SP_WARP_LANES)) > 0)
            return threads;
    return -1;
}

sp_occupancy sp_occupancy_of(const sp_target *target, const sp_launch *launch)
{
    int64_t allowed[SP_LIMIT_COUNT];
    blocks_by_each(target, launch, allowed);
    sp_residency now = sp_residency_of(target, launch);
    int64_t warps_per_sm = target->max_threads_per_sm / SP_WARP_LANES;
    bool can_gain = blocks_without(allowed, SP_LIMIT_SHARED) > now.blocks;
    bool some_block_launches = !now.too_large && allowed[SP_LIMIT_BARRIERS] > 0;
    return (sp_occupancy){
        .now = now,
        .fraction = (double)now.warps / (double)warps_per_sm,
        .max_bytes_same_blocks = now.blocks ? most_bytes(target, launch, now.blocks) : -1,
        .max_bytes_more_blocks = can_gain ? most_bytes(target, launch, now.blocks + 1) : -1,
        .max_registers_same_blocks =
            now.blocks ? sp_most_registers(target, launch->threads, now.blocks) : -1,
        .max_threads = some_block_launches ? most_threads(target, launch->registers) : -1,
    };
}

const char *sp_limiter_name(sp_limiter limiter)
{
    static const char *const names[SP_LIMIT_COUNT] = {
        "shared_memory", "registers", "warps", "blocks", "barriers", "clusters", "tensor_memory"};
    return names[limiter];
}

const char *sp_limiter_title(sp_limiter limiter)
{
    if (limiter == SP_LIMIT_SHARED)
        return "shared memory";
    return limiter == SP_LIMIT_TENSOR ? "tensor memory" : sp_limiter_name(limiter);
}
