#include "sim/machine/specials.h"

#include "base/arith.h"
#include "sim/machine/global.h"
#include "sim/machine/registers.h"
#include "sim/program/window.h"

#include <string.h>

/* Those up to CLUSTER_NCTAID have a part for each axis. */
#define SPECIALS(X)                                                                                \
    X(TID, "%tid")                                                                                 \
    X(NTID, "%ntid")                                                                               \
    X(CTAID, "%ctaid")                                                                             \
    X(NCTAID, "%nctaid")                                                                           \
    X(CLUSTERID, "%clusterid")                                                                     \
    X(NCLUSTERID, "%nclusterid")                                                                   \
    X(CLUSTER_CTAID, "%cluster_ctaid")                                                             \
    X(CLUSTER_NCTAID, "%cluster_nctaid")                                                           \
    X(CLUSTER_CTARANK, "%cluster_ctarank")                                                         \
    X(CLUSTER_NCTARANK, "%cluster_nctarank")                                                       \
    X(IS_EXPLICIT_CLUSTER, "%is_explicit_cluster")                                                 \
    X(LANEID, "%laneid")                                                                           \
    X(WARPID, "%warpid")                                                                           \
    X(NWARPID, "%nwarpid")                                                                         \
    X(SMID, "%smid")                                                                               \
    X(NSMID, "%nsmid")                                                                             \
    X(GRIDID, "%gridid")                                                                           \
    X(LANEMASK_EQ, "%lanemask_eq")                                                                 \
    X(LANEMASK_LE, "%lanemask_le")                                                                 \
    X(LANEMASK_LT, "%lanemask_lt")                                                                 \
    X(LANEMASK_GE, "%lanemask_ge")                                                                 \
    X(LANEMASK_GT, "%lanemask_gt")                                                                 \
    X(DYNAMIC_SMEM_SIZE, "%dynamic_smem_size")                                                     \
    X(TOTAL_SMEM_SIZE, "%total_smem_size")                                                         \
    X(AGGR_SMEM_SIZE, "%aggr_smem_size")                                                           \
    X(ENVREG1, "%envreg1") X(ENVREG2, "%envreg2") X(CURRENT_GRAPH_EXEC, "%current_graph_exec")
#define AS_CONSTANT(constant, name) constant,
#define AS_NAME(constant, name) name,

typedef enum { SPECIALS(AS_CONSTANT) SPECIAL_COUNT } special;
enum { AXES = 4, SOME_SMS = 128, WARPS_OF_AN_SM = 64 };

int sp_find_special(const char *name)
{
    static const char *const names[] = {SPECIALS(AS_NAME)};
    static const char axes[] = "xyzw";
    const size_t length = strcspn(name, ".");
    for (int i = 0; i < SPECIAL_COUNT; i++) {
        if (strlen(names[i]) != length || strncmp(name, names[i], length) != 0)
            continue;
        if (i > CLUSTER_NCTAID)
            return name[length] ? -1 : i * AXES;
        const char *axis = name[length] && name[length + 1] ? strchr(axes, name[length + 1]) : NULL;
        return axis ? i * AXES + (int)(axis - axes) : -1;
    }
    return -1;
}

static int64_t thread_index(const sp_recorded_launch *launch, int thread, int axis)
{
    uint32_t index = (uint32_t)thread;
    for (int i = 0; i < axis; i++)
        index /= (uint32_t)launch->block[i];
    return index % (uint32_t)launch->block[axis];
}

/* In the units in which an SM hands it out. */
static int64_t total_bytes(const sp_recorded_launch *launch)
{
    return sp_align_up(launch->static_bytes + launch->dynamic_bytes, launch->arch < 80 ? 256 : 128);
}

static int64_t value_of(const sp_sim_warp *warp, special which, int axis, uint32_t lane)
{
    const sp_recorded_launch *launch = warp->run->launch;
    const sp_sim_block *block = warp->block;
    const uint32_t own = 1U << lane;
    const sp_ptx_function *kernel =
        &warp->run->program->module->functions[warp->run->program->kernel];
    if (axis == AXES - 1)
        return 0;
    switch (which) {
    case TID:
        return thread_index(launch, sp_thread_of(warp, lane), axis);
    case NTID:
        return launch->block[axis];
    case CTAID:
        return block->index[axis];
    case NCTAID:
        return launch->grid[axis];
    case CLUSTERID:
        return block->index[axis] / launch->cluster[axis];
    case NCLUSTERID:
        return launch->grid[axis] / launch->cluster[axis];
    case CLUSTER_CTAID:
        return block->index[axis] % launch->cluster[axis];
    case CLUSTER_NCTAID:
        return launch->cluster[axis];
    case CLUSTER_CTARANK:
        return block->rank;
    case CLUSTER_NCTARANK:
        return launch->cluster_blocks;
    case IS_EXPLICIT_CLUSTER:
        return launch->cluster_blocks > 1 || kernel->explicitcluster ||
               kernel->reqnctapercluster[0];
    case LANEID:
        return lane;
    case WARPID:
        /* It is a place in the SM, where other blocks may have the first ones. */
        return WARPS_OF_AN_SM - warp->run->warps_per_block + warp->index;
    case NWARPID:
        return WARPS_OF_AN_SM;
    case SMID:
        return (warp->cluster->first_block + block->rank) % SOME_SMS;
    case NSMID:
        return SOME_SMS;
    case LANEMASK_EQ:
        return own;
    case LANEMASK_LE:
        return own | (own - 1);
    case LANEMASK_LT:
        return own - 1;
    case LANEMASK_GE:
        return ~(own - 1);
    case LANEMASK_GT:
        return ~(own | (own - 1));
    case DYNAMIC_SMEM_SIZE:
        return launch->dynamic_bytes;
    case TOTAL_SMEM_SIZE:
        return total_bytes(launch);
    case AGGR_SMEM_SIZE:
        return total_bytes(launch) + SP_RESERVED_BYTES;
    case ENVREG1:
        return (int64_t)(sp_grid_workspace(warp->run) >> 32);
    case ENVREG2:
        return (uint32_t)sp_grid_workspace(warp->run);
    default:
        return 0;
    }
}

void sp_fill_special(sp_sim_warp *warp, int special_and_axis, sp_reg reg)
{
    const special which = (special)(special_and_axis / AXES);
    const int axis = special_and_axis % AXES;
    const bool is_size = which >= DYNAMIC_SMEM_SIZE && which <= AGGR_SMEM_SIZE;
    const bool is_made_up =
        (which >= WARPID && which <= GRIDID) || (is_size && warp->run->request->dynamic_bytes < 0);
    const uint32_t first = (uint32_t)value_of(warp, which, axis, 0);
    sp_word words[2];
    sp_fill_word(&words[0], first, (sp_marks){.made_up = is_made_up ? SP_ALL_LANES : 0});
    sp_fill_word(&words[1], 0, (sp_marks){0});
    if (which == TID || which == LANEID || (which >= LANEMASK_EQ && which <= LANEMASK_GT))
        for (uint32_t lane = 1; lane < SP_WARP_LANES; lane++) {
            words->lanes[lane] = (uint32_t)value_of(warp, which, axis, lane);
            words->marks.facts |= words->lanes[lane] != first ? SP_VARIES : 0;
        }
    sp_put(warp, reg | SP_REG_TEMPORARY, SP_ALL_LANES, words);
}
