/* A plan: a resolved layout, its offsets, and the verdict on one target. */
#ifndef SP_PLAN_PLAN_H
#define SP_PLAN_PLAN_H

#include "kernel/kernel.h"
#include "plan/placement.h"
#include "target/judge.h"

enum {
    SP_DEFAULT_EFFORT = 1000,
    SP_MAX_PLANNED_BUFFERS = 4000000, /* buffers times targets */
    SP_MAX_PLANNED_PARTS = 500000     /* with instances: a layout's parts times its plans */
};

/* The plan as it would be after some change. */
typedef struct {
    int64_t bytes;
    int64_t blocks_per_sm, warps_per_sm;
} sp_what_if;

/* A buffer is held beyond its live phases, and that costs bytes. */
typedef struct {
    int buffer;
    sp_what_if if_fresh; /* were all such buffers held only where they are live */
} sp_hold_advice;

/* What "pad": "auto" did. */
typedef struct {
    int buffer;
    int wavefronts, unpadded_wavefronts; /* summed over its accesses; -1 if one is misaligned */
    int64_t added_bytes;                 /* to the buffer */
    sp_what_if unpadded;
    int swizzle; /* one that does as well with no padding, or 0 */
} sp_pad_advice;

/* What a per_thread buffer costs. */
typedef struct {
    int buffer;
    sp_what_if without;
} sp_scratch_advice;

/* Worked out by planning again, so only for the first SP_MAX_ADVICE buffers of each kind. */
enum { SP_MAX_ADVICE = 16, SP_MAX_ADVISED_BUFFERS = 1000 };
typedef struct sp_advice {
    bool skipped; /* past SP_MAX_ADVISED_BUFFERS there is only `unpinned` */
    bool has_pins, has_overreads;
    int hold_count, pad_count, scratch_count;
    sp_hold_advice *holds;
    sp_pad_advice *pads;
    sp_scratch_advice *scratch;
    /* With per_thread buffers: the largest block that fits, and in whole warps; 0 if none does. */
    int64_t largest_block, largest_block_whole_warps;
    sp_what_if unpinned; /* with pins: free packing */
    sp_what_if without_overreads;
    const struct sp_advice *tensor; /* for the tensor buffers, in columns; NULL if there are none */
} sp_advice;

typedef struct {
    sp_target target;
    const sp_kernel *compiled; /* from a ptxas log, or NULL */
    const sp_resolved *resolved;
    const sp_placement *placement;
    /* What the hardware is asked for. With static storage the arena is part of its static bytes. */
    sp_launch launch;
    const sp_judged_launch *judged; /* all of the launch, as target/launch.h judged it */
    int64_t launch_bytes;
    int64_t static_bytes;          /* the other variables, padded */
    int64_t declared_static_bytes; /* the same before padding */
    int64_t limit_bytes, spare_bytes;
    bool block_runs;        /* though the launch as a whole may not: that is judged->outcome */
    sp_occupancy occupancy; /* no blocks unless one runs */
    sp_finding *problems;
    int problem_count;
    sp_finding *remarks; /* warnings and notes, which are not among the problems */
    int remark_count;
    sp_advice advice; /* empty unless asked for */
} sp_plan;

static inline sp_outcome sp_outcome_of_plan(const sp_plan *plan)
{
    return sp_outcome_of(plan->problems, plan->problem_count, false);
}

/* A target to plan for. */
typedef struct {
    sp_target target;
    const sp_target_desc *entry; /* the file's entry whose params apply, or NULL */
    const sp_kernel *compiled;
    /* For a template: every build of its instances. Each plan takes its own, not `compiled`. */
    sp_kernel_list instance_builds;
} sp_goal;

typedef enum {
    SP_GOALS_NAMED,  /* by the file or by flags */
    SP_GOALS_LOCAL,  /* none was named, so the local GPU */
    SP_GOALS_COMMON, /* none was named and there is no GPU: one without a problem is enough */
    SP_GOALS_ASSUMED /* none was named for a header, so a roomy one */
} sp_goals_origin;

typedef struct {
    sp_goal *items;
    int count;
    sp_goals_origin origin;
} sp_goals;

/* Adds the outcome on the goal of that index to that of the goals before it. */
static inline sp_outcome sp_join_goal(sp_goals_origin origin, int index, sp_outcome before,
                                      sp_outcome own)
{
    if (!index)
        return own;
    return origin == SP_GOALS_COMMON ? sp_either(before, own) : sp_both(before, own);
}

typedef struct sp_plans {
    const sp_layout *layout; /* as read; each plan's resolved->layout is its bound copy */
    sp_plan *plans;          /* one for each goal */
    int count;
    sp_goals_origin origin;
    sp_outcome outcome;          /* of the goals; in the first, of every instance too */
    const sp_instance *instance; /* NULL for the file's own values */
    /* With `all_instances`: the plans of the next instance, for the same goals; else NULL. */
    struct sp_plans *next;
} sp_plans;

#endif
