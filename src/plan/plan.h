/* A plan: a resolved layout, its offsets, and the verdict on one target. */
#ifndef SP_PLAN_PLAN_H
#define SP_PLAN_PLAN_H

#include "layout/resolve.h"
#include "target/occupancy.h"

enum {
    SP_DEFAULT_EFFORT = 1000,
    SP_MAX_HANDOVERS = 10000,
    SP_MAX_PLANNED_BUFFERS = 4000000 /* buffers times targets */
};

typedef enum {
    SP_TOO_LARGE,
    SP_TOO_MANY_THREADS,
    SP_TOO_MANY_REGISTERS,
    SP_BAD_CLUSTER,
    SP_PINNED_OVERLAP,
    SP_MIN_BLOCKS,
    SP_MAX_BYTES_EXCEEDED,
    SP_ASSERT,
    SP_STALE_HEADER,
    SP_PROBLEM_KINDS
} sp_problem_kind;

/* The stable code, such as "too-large". */
const char *sp_problem_code(sp_problem_kind kind);

typedef struct {
    sp_problem_kind kind;
    const char *message; /* does not name the target; may hold users' text */
    sp_loc loc;          /* the line that causes it; always in the layout's file */
} sp_problem;

typedef enum {
    SP_NEEDS_BARRIER,
    SP_NEEDS_MBARRIER_INVAL,
    SP_NEEDS_PROXY_FENCE,
    SP_NEEDS_CLUSTER_BARRIER,
    SP_NEED_KINDS
} sp_need;

/* As in JSON, such as "proxy-fence". */
const char *sp_need_name(sp_need need);

typedef struct {
    int from, to;      /* buffers */
    int after, before; /* phases */
    bool repeats;
    unsigned needs; /* 1 << sp_need */
} sp_handover;

/* A pinned buffer, and a conflicting one that it shares bytes with. */
typedef struct {
    int buffer, other;
} sp_collision;

/* Where the buffers lie. Targets that resolve alike share one, so compare the pointers. With
 * runtime params every free buffer lies at the lowest aligned offset above the conflicting buffers
 * beneath it, which is the rule that a header repeats at run time. */
typedef struct {
    const sp_resolved *resolved;
    int64_t *offsets; /* for each buffer, aliases too; 0 for an empty one */
    int64_t bytes, unpacked_bytes, lower_bound;
    bool optimal;
    bool no_overlap; /* every buffer was treated as conflicting with every other */
    sp_collision *collisions;
    int collision_count;
    sp_handover *handovers; /* in program order */
    int handover_count;
    bool handovers_truncated;
    /* The most bytes that must be apart at one time: the buffers whose `sets` have `peak_set`.
     * `peak_phases` are the phases that the set stands for; none for a `conflicts` pair. */
    int peak_set;
    int64_t peak_bytes;
    sp_runs peak_phases;
} sp_placement;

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
typedef struct {
    bool skipped; /* past SP_MAX_ADVISED_BUFFERS there is only `unpinned` */
    sp_hold_advice *holds;
    int hold_count;
    sp_pad_advice *pads;
    int pad_count;
    sp_scratch_advice *scratch;
    int scratch_count;
    /* With per_thread buffers: the largest block that fits, and in whole warps; 0 if none does. */
    int64_t largest_block, largest_block_whole_warps;
    bool has_pins;
    sp_what_if unpinned; /* with pins: free packing */
} sp_advice;

typedef struct {
    sp_target target;
    const sp_usage *usage; /* from a ptxas log, or NULL */
    const sp_resolved *resolved;
    const sp_placement *placement;
    /* What the hardware is asked for. With static storage the arena is part of its static bytes. */
    sp_launch launch;
    int64_t launch_bytes;
    int64_t static_bytes;          /* the other variables, padded */
    int64_t declared_static_bytes; /* the same before padding */
    int64_t limit_bytes, spare_bytes;
    bool fits;
    sp_occupancy occupancy; /* no blocks unless it fits */
    int64_t grid_size;      /* 0 if unknown */
    double waves;           /* 0 if unknown */
    sp_problem *problems;
    int problem_count;
    sp_advice advice; /* empty unless asked for */
} sp_plan;

/* A target to plan for. */
typedef struct {
    sp_target target;
    const sp_target_desc *entry; /* the file's entry whose params apply, or NULL */
    const sp_usage *usage;
} sp_goal;

typedef enum {
    SP_GOALS_NAMED,  /* by the file or by flags */
    SP_GOALS_LOCAL,  /* none was named, so the local GPU */
    SP_GOALS_COMMON, /* none was named and there is no GPU: one without a problem is enough */
} sp_goals_origin;

typedef struct {
    sp_goal *items;
    int count;
    sp_goals_origin origin;
} sp_goals;

/* Whether it is enough that `met` of them have no problem. */
bool sp_goals_met(sp_goals goals, int met);

typedef struct {
    sp_strings defines; /* NAME=VALUE */
    int64_t effort;
    int64_t grid_size; /* replaces the file's; 0 for none */
    bool no_overlap;
    bool advise;
} sp_plan_options;

typedef struct {
    const sp_layout *layout; /* as read; each plan's resolved->layout is its bound copy */
    sp_plan *plans;          /* one for each goal */
    int count;
    sp_goals_origin origin;
    bool ok;
} sp_plans;

/* Every placement has passed the checker. NULL after an error. */
sp_plans *sp_plan_all(sp_arena *arena, sp_diags *diags, const sp_layout *layout, sp_goals goals,
                      const sp_plan_options *options);

#endif
