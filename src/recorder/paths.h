/* Fences, votes and the commits of bulk groups are not reported. But a thread that was logged at
 * one instruction and next at another took some path between the two on which nothing is logged,
 * and the code shows what lies on such paths. */
#ifndef SP_RECORDER_PATHS_H
#define SP_RECORDER_PATHS_H

#include "recorder/sites.h"

typedef enum {
    SP_PASSES_FENCE = 1 << 0,
    SP_PASSES_WIDE_FENCE = 1 << 1, /* its scope is more than the block */
    SP_PASSES_OWN_FENCE = 1 << 2,  /* it is not implied by another instruction */
    SP_PASSES_PROXY_FENCE = 1 << 3,
    SP_PASSES_MEETING = 1 << 4,
    SP_PASSES_COMMIT = 1 << 5
} sp_passing;

enum { SP_MOST_COUNTED_COMMITS = 64 }; /* a wait can leave fewer groups than this pending */

/* What lies on the paths from one instruction to another, without these two. */
typedef struct {
    bool exists;
    unsigned all, some; /* sp_passing: what all of them have, and what some have */
    int fewest_commits, most_commits;
    int64_t meeting; /* the offset of the last meeting on one of them; -1 if none is known */
} sp_paths;

typedef struct sp_code_walker sp_code_walker;

sp_code_walker *sp_code_walker_new(sp_arena *arena, const sp_launch_code *code);
/* The sp_passing of all of the launch's code. */
unsigned sp_code_holds(const sp_code_walker *walker);
/* Paths that may have anything that the launch's code holds. */
sp_paths sp_unknown_paths(const sp_code_walker *walker);
/* Gives those where the code cannot be followed. `is_alone` says that only one lane ran `from`. */
sp_paths sp_paths_between(sp_code_walker *walker, sp_code_place from, sp_code_place to,
                          bool is_alone);
/* Whether a load is that of a loop which spins on a word, or is the first look before one. */
bool sp_load_spins(sp_code_walker *walker, sp_code_place load);

#endif
