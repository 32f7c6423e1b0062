/* Follows control from a phase, forward and round the loops, until it comes to a phase of a given
 * set. The cost grows with the runs and loops that are passed, not with the number of phases. */
#ifndef SP_PLAN_PATHS_H
#define SP_PLAN_PATHS_H

#include "layout/layout.h"

/* Control can go from phase `after` to phase `before`. */
typedef struct {
    int after, before;
} sp_phase_path;

typedef struct {
    sp_phase_path *items;
    int count;
} sp_phase_paths;

typedef struct sp_path_finder sp_path_finder;

sp_path_finder *sp_path_finder_new(sp_arena *arena, const sp_flow *flow);
/* Appends every path from a phase of `starts` to a phase of `ends` that passes no phase of `stops`.
 * Both are subsets of `stops`. Gives the number of steps that it took, and may give up once that is
 * past `max_steps`. */
int64_t sp_find_paths(sp_path_finder *finder, sp_runs starts, sp_runs ends, sp_runs stops,
                      int64_t max_steps, sp_arena *arena, sp_phase_paths *paths);

#endif
