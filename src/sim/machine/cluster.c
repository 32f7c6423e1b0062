#include "sim/machine/cluster.h"

#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/shared.h"
#include "sim/machine/specials.h"

#include <string.h>

static void fill_constants(sp_sim_warp *warp)
{
    const sp_program *program = warp->run->program;
    const uint64_t window = (uint64_t)warp->block->rank << SP_RANK_SHIFT;
    for (int i = 0; i < program->preset_count; i++) {
        const sp_preset *preset = &program->presets[i];
        if (preset->kind != SP_PRESET_SPECIAL)
            sp_put_value(warp, preset->reg | SP_REG_TEMPORARY, SP_ALL_LANES,
                         preset->value + (preset->kind == SP_PRESET_SHARED ? window : 0),
                         (sp_marks){.origins = preset->origins});
    }
}

static bool make_block(sp_sim_cluster *cluster, sp_sim_block *block)
{
    sp_sim_run *run = cluster->run;
    const size_t words = run->window_end / 4 + SP_MAX_WORDS;
    if (!sp_take_memory(run, (int64_t)(8 * words + sizeof *block) +
                                 run->warps_per_block * (int64_t)sizeof(sp_sim_warp)))
        return false;
    block->words = SP_NEW(cluster->arena, uint32_t, words);
    block->states = SP_NEW(cluster->arena, uint32_t, words);
    block->warps = SP_NEW(cluster->arena, sp_sim_warp, run->warps_per_block);
    for (int w = 0; w < run->warps_per_block; w++) {
        sp_sim_warp *warp = &block->warps[w];
        warp->index = w;
        warp->block = block;
        warp->cluster = cluster;
        warp->run = run;
        if (!sp_grow_rows(warp, &warp->registers, run->program->row_count))
            return false;
        fill_constants(warp);
    }
    return true;
}

sp_sim_cluster *sp_new_cluster(sp_sim_run *run)
{
    sp_sim_cluster *cluster = SP_NEW(run->arena, sp_sim_cluster, 1);
    cluster->run = run;
    cluster->arena = run->arena;
    cluster->blocks = SP_NEW(run->arena, sp_sim_block, run->launch->cluster_blocks);
    for (int rank = 0; rank < run->launch->cluster_blocks; rank++) {
        cluster->blocks[rank].rank = rank;
        if (!make_block(cluster, &cluster->blocks[rank]))
            return NULL;
    }
    return cluster;
}

/* Registers keep the values that the last block left, as on a GPU, but not their marks. */
static void start_warp(sp_sim_warp *warp)
{
    sp_sim_run *run = warp->run;
    const sp_program *program = run->program;
    const sp_routine *kernel = &program->routines[program->kernel];
    const int threads = run->launch->threads - warp->index * SP_WARP_LANES;
    warp->live = threads < SP_WARP_LANES ? (1U << threads) - 1 : SP_ALL_LANES;
    warp->cluster_arrived = warp->cluster_passed = 0;
    warp->mma_groups = 0;
    memset(warp->polls, 0, sizeof warp->polls);
    memset(warp->depth, 0, sizeof warp->depth);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        warp->stack_top[lane] = kernel->frame_bytes;
    memset(warp->registers.marks + program->preset_rows, 0,
           (program->row_count - program->preset_rows) * sizeof(sp_marks));
    if (warp->local.count)
        memset(warp->local.marks, 0, warp->local.count * sizeof(sp_marks));
    for (int i = 0; i < program->preset_count; i++)
        if (program->presets[i].kind == SP_PRESET_SPECIAL)
            sp_fill_special(warp, (int)program->presets[i].value, program->presets[i].reg);
    sp_send_lanes(warp, warp->live, kernel->first_segment);
    run->work += 16 + (program->row_count + warp->local.count) / 16;
}

static void start_block(sp_sim_cluster *cluster, sp_sim_block *block, const int64_t corner[3])
{
    sp_sim_run *run = cluster->run;
    const size_t touched = ((size_t)run->touched_end + 3) / 4 * 4;
    int64_t rank = block->rank;
    for (int axis = 0; axis < 3; axis++) {
        block->index[axis] = corner[axis] + rank % run->launch->cluster[axis];
        rank /= run->launch->cluster[axis];
    }
    memset(block->words, 0, touched);
    memset(block->states, 0, touched);
    /* Cooperative groups count on zeros in the reserved bytes. */
    for (int64_t word = 0; word < run->program->window.static_start / 4; word++)
        block->states[word] = SP_WRITTEN_BYTES;
    memset(block->barriers, 0, sizeof block->barriers);
    block->mbarrier_count = 0;
    block->live_warps = run->warps_per_block;
    run->work += 64 + (int64_t)touched / 256;
    for (int w = 0; w < run->warps_per_block; w++)
        start_warp(&block->warps[w]);
}

void sp_corner_of_cluster(const sp_recorded_launch *launch, int64_t number, int64_t corner[3])
{
    int64_t rest = number;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t across = launch->grid[axis] / launch->cluster[axis];
        corner[axis] = rest % across * launch->cluster[axis];
        rest /= across;
    }
}

void sp_start_cluster(sp_sim_cluster *cluster, int64_t number)
{
    const sp_recorded_launch *launch = cluster->run->launch;
    int64_t corner[3];
    sp_corner_of_cluster(launch, number, corner);
    *cluster = (sp_sim_cluster){
        .run = cluster->run,
        .arena = cluster->arena,
        .blocks = cluster->blocks,
        .number = number,
        .first_block = corner[0] + launch->grid[0] * (corner[1] + launch->grid[1] * corner[2]),
        .live_threads = launch->threads * launch->cluster_blocks,
    };
    for (int rank = 0; rank < launch->cluster_blocks; rank++)
        start_block(cluster, &cluster->blocks[rank], corner);
}
