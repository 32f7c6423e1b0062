/* One build of one kernel, with a launch, judged on a target. */
#ifndef SP_SCAN_BUILD_H
#define SP_SCAN_BUILD_H

#include "findings/outcome.h"
#include "input/launches_file.h"
#include "kernel/kernel.h"
#include "target/judge.h"

enum { SP_SCAN_ASSUMED_THREADS = 256 };

/* Where a figure of a launch comes from. The later is the more trusted. */
/* A later one overrules an earlier. */
typedef enum {
    SP_LAUNCH_ASSUMED,
    SP_LAUNCH_FROM_COMPILER,
    SP_LAUNCH_FROM_LAYOUT,
    SP_LAUNCH_FROM_USER
} sp_launch_origin;

typedef struct {
    int64_t value;
    sp_launch_origin origin;
} sp_launch_figure;

typedef struct {
    sp_launch_figure threads, dynamic_bytes;
    const int64_t *block_dims; /* x, y and z if they were stated; else NULL */
    int64_t min_blocks;        /* 0 for no requirement */
} sp_scan_launch;

/* Why a launch may need more than a build's figures say. */
typedef enum {
    SP_FIGURES_FINAL,
    SP_FIGURES_ESTIMATED, /* Triton would build the kernel anew for this GPU; it may need less too
                           */
    SP_FIGURES_UNLINKED,  /* -rdc */
    SP_BYTES_UNKNOWN,     /* PTX or Tile IR that does not tell all of its static bytes */
    SP_REGISTERS_UNKNOWN, /* they are not known, and this block could have too many */
} sp_launch_doubt;

typedef struct {
    const sp_target *target;
    bool has_room, needs_opt_in; /* by the figures that are known */
    sp_launch_doubt doubt;
    unsigned limiters;     /* 1 << sp_limiter */
    int64_t blocks, warps; /* on an SM */
} sp_scan_verdict;

typedef struct {
    const sp_kernel *kernel;
    int identity; /* the same for all builds of one kernel in one library, and counted from 0 */
    int library;
    sp_scan_launch launch;
    sp_scan_verdict *verdicts; /* for each target on which the driver would pick this build */
    int verdict_count;
} sp_scanned_build;

/* How near a build is to a step in occupancy. Each is -1 where there is no such number. */
typedef struct {
    int64_t spare_bytes, spare_registers;   /* it can take so many more, and keep its blocks */
    int64_t excess_bytes, excess_registers; /* with so many fewer, an SM holds one more block */
} sp_cliffs;

/* The rule's figures (it may be NULL), else those of the flags (-1 if absent), else the
 * compiler's, else what is assumed. */
sp_scan_launch sp_launch_for(const sp_kernel *kernel, const sp_launch_rule *rule, int64_t threads,
                             int64_t dynamic_bytes);
sp_scan_verdict sp_judge_build(const sp_kernel *kernel, const sp_scan_launch *launch,
                               const sp_target *target);
/* Whether the build can launch: the `fits` of every report. */
sp_outcome sp_outcome_of_launch(const sp_scan_verdict *verdict);
/* Whether an SM holds the launch's min_blocks, whatever the figures that are not known. */
sp_outcome sp_outcome_of_min_blocks(const sp_scanned_build *build, const sp_scan_verdict *verdict);
/* Whether Triton would build the kernel anew for this GPU. */
bool sp_is_estimate(const sp_kernel *kernel, const sp_target *target);
/* Whether the user has stated any of a launch. */
bool sp_is_asked(const sp_scan_launch *launch);
/* Whether nothing of its launch is a guess. */
bool sp_knows_launch(const sp_scanned_build *build);
/* sp_judge_build() with its problems in words. */
const sp_judged_launch *sp_explain_build(sp_arena *arena, const sp_scanned_build *build,
                                         const sp_target *target);
sp_cliffs sp_cliffs_of(const sp_scanned_build *build, const sp_scan_verdict *verdict);
/* NULL if the target would not pick this build. */
const sp_scan_verdict *sp_verdict_on(const sp_scanned_build *build, const sp_target *target);
/* Static and dynamic. */
int64_t sp_shared_bytes_of(const sp_scanned_build *build);
bool sp_recurses(const sp_kernel *kernel);
bool sp_uses_local_memory(const sp_kernel *kernel);
/* "512 bytes of stack" and any spills, for a kernel that uses local memory. */
const char *sp_stack_phrase(sp_arena *arena, const sp_kernel *kernel);
/* For comparing stacks: the bytes, or more than any if the kernel recurses. */
int64_t sp_stack_rank(const sp_kernel *kernel);

#endif
