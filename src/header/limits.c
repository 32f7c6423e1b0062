#include "header/limits.h"

#include "base/arith.h"
#include "header/digest.h"

#include <inttypes.h>

/* A GPU with the most of everything that any architecture has. What it cannot hold, none can. */
static sp_target roomiest_gpu(void)
{
    sp_target most = {.name = "any GPU", .register_partitions = 1, .shared_granularity = 1}, each;
    for (int i = 0; sp_target_of_arch(sp_arch_at(i), &each); i++) {
#define RAISE(limit) most.limit = sp_max(most.limit, each.limit)
        RAISE(max_threads_per_block);
        RAISE(max_block_dims[0]);
        RAISE(max_block_dims[1]);
        RAISE(max_block_dims[2]);
        RAISE(max_threads_per_sm);
        RAISE(max_blocks_per_sm);
        RAISE(registers_per_sm);
        RAISE(registers_per_block);
        RAISE(shared_per_sm);
        RAISE(shared_per_block_optin);
        RAISE(shared_per_block_oversized);
        RAISE(max_cluster_size);
        RAISE(max_clustered_blocks);
        RAISE(tensor_columns);
#undef RAISE
    }
    return most;
}

const sp_header_limits *sp_header_limits_of(sp_arena *arena, sp_header_plans plans)
{
    sp_header_limits *all = SP_NEW(arena, sp_header_limits, plans.target_count);
    for (int i = 0; i < plans.target_count; i++) {
        const sp_plan *plan = &plans.targets[i];
        const sp_layout *layout = plan->resolved->layout;
        const sp_dependence on = sp_dependence_of_header(arena, plan->resolved);
        bool open = layout->template_arg_count > 0 || layout->runtime_count > 0;
        bool block = sp_threads_depend(&on), cluster = sp_exprs_depend(&on, layout->cluster);
        all[i] = (sp_header_limits){
            .gpu = plans.no_target ? roomiest_gpu() : plan->target,
            .on = on,
            .block = block,
            .registers = layout->registers && (block || sp_expr_depends(&on, layout->registers)),
            .cluster = cluster,
            .grid = layout->grid.count > 0 && (cluster || sp_exprs_depend(&on, layout->grid)),
            .max_bytes = open && layout->max_bytes,
            .min_blocks = open && layout->min_blocks && !sp_never(&on, layout->min_blocks)};
    }
    return all;
}

/* A saved device counts by its architecture, since `check` does without its file. */
static uint64_t limits_term(const sp_header_limits *limits)
{
    const sp_layout *layout = limits->on.resolved->layout;
    sp_target gpu;
    if (!sp_target_of_arch(limits->gpu.arch, &gpu))
        gpu = roomiest_gpu();
    sp_digest d = sp_digest_start(&limits->on);
    const uint64_t empty = d.value;
    if (limits->registers) {
        sp_digest_number(&d, gpu.registers_per_block);
        sp_digest_expr(&d, layout->registers);
    }
    if (limits->cluster)
        sp_digest_number(&d, gpu.max_cluster_size);
    if (limits->grid)
        sp_digest_exprs(&d, layout->grid);
    if (limits->max_bytes) {
        sp_digest_expr(&d, layout->max_bytes);
        sp_digest_expr(&d, layout->static_bytes);
    }
    if (limits->min_blocks) {
        const sp_expr *keys[] = {layout->min_blocks, layout->static_bytes, layout->registers,
                                 layout->barriers};
        sp_digest_number(&d, limits->gpu.arch);
        sp_digest_exprs(&d, (sp_exprs){.items = keys, .count = SP_COUNT(keys)});
    }
    if (layout->cooperative && !sp_never(&limits->on, layout->cooperative))
        sp_digest_expr(&d, layout->cooperative); /* for k_launch() */
    return d.value == empty ? 0 : sp_digest_term(d);
}

uint64_t sp_limits_digest(sp_arena *arena, sp_header_plans plans)
{
    const sp_header_limits *limits = sp_header_limits_of(arena, plans);
    sp_names seen = {.arena = arena}; /* one more target with the same limits changes nothing */
    uint64_t sum = 0;
    for (int i = 0; i < plans.target_count; i++) {
        uint64_t term = limits_term(&limits[i]);
        if (sp_names_add(&seen, sp_format(arena, "%" PRIx64, term), i) < 0)
            sum += term;
    }
    return sum;
}
