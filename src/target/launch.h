/* Judges a whole launch on a target: its block, clusters, grid and register budgets. `plan`, `fit`
 * and `occupancy` all come here, so they cannot disagree. */
#ifndef SP_TARGET_LAUNCH_H
#define SP_TARGET_LAUNCH_H

#include "target/occupancy.h"
#include "target/warpgroups.h"

/* What a launch has beyond the resources of one block. Start with {0}: a dimension of 0 is not
 * judged, and a grid with only an x is a count of blocks, of any shape. */
typedef struct {
    int64_t block[3], cluster[3], grid[3];
    int64_t grid_size; /* 0 if unknown */
    bool cooperative;
    bool asks_largest_grid; /* a cooperative launch with no grid, of which that is the question */
    bool static_arena;      /* all of the shared memory is static by choice */
    sp_warpgroups warpgroups;
    /* The block sizes that the kernel was compiled for; not above 0 if it takes any. */
    int64_t max_threads, required_threads;
    /* The cluster that it was compiled for, if the launch names one of its own; else 0s. */
    int64_t required_cluster[3];
    int64_t min_blocks; /* that the user requires on an SM */
    /* Nobody gave these figures. `max_threads` is then not held against the launch. */
    bool threads_assumed, barriers_assumed;
    bool unlinked; /* the figures are from before linking (-rdc), which can raise them */
} sp_launch_shape;

/* The part that is cheap enough for a search's inner loop. */
typedef struct {
    sp_launch launch;       /* as given, but for assumed registers */
    bool registers_assumed; /* budgets need a count, so the most that can launch was taken */
    /* The limit on shared memory that binds, and how far below it the block is. The limit on static
     * bytes counts those alone. */
    int64_t limit_bytes, spare_bytes;
    bool static_limit_binds;
    unsigned faults;  /* 1 << sp_code; not-judged is one. They alone decide whether it "fits" */
    bool fits;        /* a block can run; its grid or its budgets may still be at fault */
    sp_residency now; /* no blocks unless one runs */
} sp_launch_check;

sp_launch_check sp_check_launch(const sp_target *target, const sp_launch *launch,
                                const sp_launch_shape *shape);

/* The largest cooperative grid that is sure to launch: less than `resident_blocks` where that is
 * unknown or only an upper bound. */
int64_t sp_surely_resident(const sp_target *target, const sp_launch_check *check);

/* Some of the rules, for saying which one a launch breaks. A long dimension is -1 if none is. */
int sp_long_block_dimension(const sp_target *target, const sp_launch_shape *shape);
int sp_long_grid_dimension(const sp_launch_shape *shape);
int64_t sp_grid_limit(int dimension);
bool sp_is_kernels_cluster(const sp_launch_shape *shape, int64_t cluster_size);
/* Whether a requirement depends on a block size that nobody gave. */
bool sp_lacks_block_size(const sp_launch_shape *shape);
bool sp_grid_is_whole_clusters(const sp_launch_shape *shape, int64_t cluster_size);

#endif
