/* The state of a launch while it runs: its clusters, their blocks and their warps. */
#ifndef SP_SIM_MACHINE_MACHINE_H
#define SP_SIM_MACHINE_MACHINE_H

#include "sim/program/program.h"

enum { SP_MAX_CALL_DEPTH = 255, SP_POLL_SLOTS = 4 };

/* What goes beside the values of a register. A result's marks are, as a rule, those of its sources
 * joined by `or`. */
typedef struct {
    _Alignas(16) uint32_t made_up; /* the lanes that made-up memory or arithmetic went into */
    uint32_t unwritten;            /* the lanes with bits from shared memory that nothing wrote */
    uint32_t origins;              /* the shared arrays whose addresses went into it, a bit each */
    uint32_t facts;                /* the made-up arguments that did, a bit each, and these: */
} sp_marks;

#define SP_ARGUMENT_BITS 29
#define SP_ARGUMENT_FACTS ((1U << SP_ARGUMENT_BITS) - 1)
#define SP_UNMODELLED (1U << 29) /* it comes from arithmetic that we do not do, such as an mma */
#define SP_STEERED (1U << 30)    /* a made-up argument decided whether it was computed */
#define SP_VARIES (1U << 31)     /* without this, all lanes hold one value */

static inline sp_marks sp_join_marks(sp_marks a, sp_marks b)
{
    return (sp_marks){a.made_up | b.made_up, a.unwritten | b.unwritten, a.origins | b.origins,
                      a.facts | b.facts};
}

/* Whether anything made up went into these lanes. */
static inline bool sp_is_in_doubt(sp_marks marks, uint32_t lanes)
{
    return marks.made_up & lanes || marks.facts & (SP_ARGUMENT_FACTS | SP_STEERED);
}

/* The load that read bytes which nothing wrote. */
typedef struct {
    uint32_t site : 24, rank : 4, through_tensor_core : 1, in_tensor_memory : 1;
    uint32_t in_doubt : 1; /* something made up chose these bytes, or let them come this far */
    uint32_t word : 22, thread : 10; /* the address in the window is 4 * word; or it is a column */
} sp_reading;

/* For the lanes that a value's marks call unwritten: which bits are, and where they came from. */
typedef struct {
    uint32_t bits[SP_WARP_LANES];
    sp_reading readings[SP_WARP_LANES];
} sp_unwritten;

/* 32 bits for each lane, on their way between registers and memory. */
typedef struct {
    _Alignas(64) uint32_t lanes[SP_WARP_LANES];
    sp_marks marks;
    sp_unwritten unwritten;
} sp_word;

/* A warp's registers, or its local memory: row n holds word n of each lane. */
typedef struct {
    uint32_t (*lanes)[SP_WARP_LANES];
    sp_marks *marks;
    sp_unwritten **unwritten; /* each is made when it is first needed */
    uint32_t **origins;       /* the same; see origins.h */
    uint32_t count;
} sp_rows;

/* Lanes of a warp that are at one place. */
typedef struct {
    uint32_t lanes;
    int segment;
} sp_lane_group;

typedef enum {
    SP_AT_MEETING,
    SP_AT_BARRIER,
    SP_AT_CLUSTER_BARRIER,
    SP_AT_WGMMA_WAIT,
    SP_AT_TENSOR_ALLOC,
    SP_AT_PEER
} sp_wait_kind;

typedef struct {
    const sp_sim_op *op;
    uint32_t lanes;
    sp_wait_kind kind;
    uint32_t what; /* a meeting's mask, a barrier's number, a count of groups or of columns */
} sp_waiting_group;

/* The lanes whose way something made up has decided. For each, `until` is where that ends: a
 * segment, and above it the depth of calls. */
typedef struct {
    uint32_t lanes;
    uint64_t joins; /* a bit for each of those segments, modulo 64 */
    uint32_t until[SP_WARP_LANES];
} sp_steering;

typedef struct {
    const sp_sim_op *op;
    uint32_t stack_top; /* before the call */
    uint32_t frame;     /* of the caller */
    int function;
    bool saved_registers; /* the function was running already */
} sp_call;

/* The last read by an instruction that may be waiting for a flag. */
typedef struct {
    const sp_sim_op *op;
    uint32_t lanes;
    unsigned polled;    /* SP_POLLED_MBARRIER and so on; 0 until the read has been repeated */
    uint64_t addresses; /* a hash; for an mbarrier, its address in the cluster */
    uint64_t changes;
} sp_poll;

typedef struct sp_sim_run sp_sim_run;
typedef struct sp_sim_cluster sp_sim_cluster;
typedef struct sp_sim_block sp_sim_block;

/* Each lane that has not exited is running, ready, dozing or waiting. */
struct sp_sim_warp {
    sp_rows registers;
    sp_marks path; /* what goes into every value, because it decided the way here */
    uint32_t live, running;
    int next; /* the segment that the running lanes go on to */
    int index;
    sp_sim_block *block;
    sp_sim_cluster *cluster;
    sp_sim_run *run;
    int ready_count, dozing_count, waiting_count;
    sp_lane_group ready[SP_WARP_LANES];
    sp_lane_group dozing[SP_WARP_LANES]; /* until the warp's next turn */
    sp_waiting_group waiting[SP_WARP_LANES];
    unsigned long_turns;

    sp_steering by_memory, by_arguments;
    uint32_t steering_arguments;
    sp_poll polls[SP_POLL_SLOTS];
    uint64_t gave_way; /* the run's `changes` when it last let others go first */
    uint32_t cluster_arrived, cluster_passed; /* lanes in, and through, the cluster's barrier */
    uint32_t mma_groups;                      /* that it has committed */
    uint32_t storing; /* lanes that have not waited for their last bulk store */
    uint32_t commits_since_store[SP_WARP_LANES];
    const sp_sim_op *last_bulk_store;

    sp_rows local;
    uint32_t stack_top[SP_WARP_LANES];
    uint8_t depth[SP_WARP_LANES];
    sp_call (*calls)[SP_WARP_LANES]; /* by depth, then lane */
    int call_room;
};

typedef struct {
    uint32_t present[SP_MAX_WARPS]; /* lanes that wait for the rest of their warp */
    uint32_t counted;               /* the warps that are here in full */
    uint32_t arrived, expected;     /* threads; 0 are expected if that means all */
    uint32_t ayes, noes;            /* for bar.red */
    sp_marks votes;
    const sp_sim_op *last_op; /* of the last arrival */
    int last_thread;
} sp_named_barrier;

typedef struct {
    uint32_t address;
    bool valid;
    uint32_t phase;                               /* how many have ended */
    int32_t expected, pending;                    /* arrivals */
    int64_t bytes_expected, bytes_come;           /* in this phase */
    sp_fault_access init, last_expect, overwrite; /* with no operation if there was none */
    sp_fault_access last_copy;                    /* that a block made into its own memory */
    uint32_t copy_phase;                          /* 1 + the phase of that, until a wait for it */
    uint32_t *unsized_boxes;                      /* see box_sizes.h; in this phase, by map */
} sp_mbarrier;

struct sp_sim_block {
    int rank;
    int64_t index[3]; /* in the grid */
    sp_sim_warp *warps;
    int live_warps;
    uint32_t *words, *states; /* of the window; shared.c explains the states */
    sp_reading *readings;     /* for words that hold a copy of unwritten bits; or NULL */
    sp_named_barrier barriers[SP_NAMED_BARRIERS];
    sp_mbarrier *mbarriers;
    int mbarrier_count, mbarrier_room;
    struct sp_tensor_memory *tensor; /* NULL until it is needed */
};

/* What the threads of a cluster did in the last round of turns, if they changed nothing. */
enum {
    SP_POLLED_MBARRIER = 1,
    SP_POLLED_SHARED = 2,
    SP_POLLED_GLOBAL = 4,
    SP_COMPUTED = 8,
    SP_POLLED_MADE_UP = 16, /* in global memory */
    SP_ONLY_REREAD = 32     /* a loop read the same again, but does not wait for it to change */
};

struct sp_sim_cluster {
    sp_sim_run *run;
    sp_arena *arena;
    sp_sim_block *blocks;
    int64_t number, first_block;
    int live_threads, arrived_threads; /* the second at the cluster's barrier */
    int cancelled;                     /* other clusters, whose work it took over */
    /* Where its events go: to the sink, or to a log while an earlier cluster has the sink. */
    void (*take_event)(void *data, const sp_event *event);
    void *event_data;

    /* What was made up and decided whether, or where, shared memory was written; whether threads
     * synchronised; and any branch at all. */
    sp_marks doubted_writes, doubted_syncs;
    sp_marks doubted_updates; /* by atomics, which cannot make bytes written */
    /* The origins of the arrays where any word may hold another value for that, and the marks that
     * a load from them then gets. */
    uint32_t doubted_arrays;
    sp_marks doubted_values;
    sp_marks doubted_readings; /* all that put a reading in doubt */
    uint32_t steering_arguments;
    bool dropped_store;  /* it was out of bounds or misaligned */
    bool dropped_signal; /* the same for an mbarrier, or it had no init */
    unsigned idling;
};

/* How much of one shared access ran in one warp. */
typedef struct {
    uint32_t lanes, times; /* a wait counts when it passes */
    bool is_waiting;       /* its last try failed */
} sp_access_coverage;

/* A comparison that a made-up argument went into. */
typedef struct {
    const sp_sim_op *op;
    uint32_t arguments;
    int64_t difference;
} sp_comparison;
enum { SP_MAX_COMPARISONS = 64 };

/* A made-up argument, or a member of one, as a user would give it. */
typedef struct {
    int index;
    int64_t offset; /* -1 for the whole argument */
} sp_argument_name;

typedef struct {
    uint32_t start, end;
} sp_bounds;

/* Looks on as a run goes, if it has `data`: see launch/lineage.h. */
typedef struct {
    void *data;
    sp_op_function *before_op; /* its lanes do not have the guard applied */
    /* Of shared memory. It may take lanes out of `unchanged`. */
    void (*after_store)(sp_sim_warp *warp, const sp_sim_op *op, sp_event *event);
} sp_watcher;

struct sp_sim_run {
    const sp_sim_request *request;
    const sp_program *program;
    sp_arena *arena, *keep; /* the second holds the launch */
    sp_recorded_launch *launch;
    int warps_per_block;
    int64_t instructions, work, budget; /* work is instructions, and what else takes time */
    int64_t bytes;                      /* of the host's memory in use */
    bool stopped;
    int last_rounds;  /* that are left after a trap; 0 before one */
    uint64_t changes; /* goes up with all that may let a waiting thread go on */
    /* If not 0, flags in global memory that are made up read as one less, to end the waits on them.
     */
    uint32_t guess;
    uint64_t clock; /* time that has passed in waiting */

    uint32_t window_end, touched_end;
    sp_bounds bounds[32];   /* by origin; empty where several arrays have one */
    bool has_other_buffers; /* than the request's, so addresses are held only to their arrays */
    bool *ran;              /* for each access */
    struct sp_labels *labels;
    struct sp_global_memory *global;
    struct sp_box_sizes *boxes; /* may be NULL */
    int64_t first_cluster;
    int64_t next_cluster, end_of_clusters; /* those between have not started, nor been cancelled */
    sp_argument_name argument_names[SP_ARGUMENT_BITS];
    uint64_t arguments_of_fact[SP_ARGUMENT_BITS]; /* as sp_event has them */
    uint64_t heap_bytes;                          /* that malloc has given out */
    sp_text printed;
    sp_watcher watcher;

    /* Only while arguments are tried out. */
    sp_access_coverage *coverage; /* by access, then warp */
    sp_comparison *comparisons;
    int comparison_count;
    bool only_looped;           /* it hung, but no thread was waiting for another */
    uint32_t telling_arguments; /* those that decided a branch or went into a shared address */
};

/* A table, because the oldest vectors cannot shift each lane by its own count. */
#define SP_EIGHT_LANE_BITS(n)                                                                      \
    1U << (n), 2U << (n), 4U << (n), 8U << (n), 16U << (n), 32U << (n), 64U << (n), 128U << (n)
static const uint32_t sp_bit_of_lane[SP_WARP_LANES] = {
    SP_EIGHT_LANE_BITS(0), SP_EIGHT_LANE_BITS(8), SP_EIGHT_LANE_BITS(16), SP_EIGHT_LANE_BITS(24)};

static inline int sp_thread_of(const sp_sim_warp *warp, uint32_t lane)
{
    return warp->index * SP_WARP_LANES + (int)lane;
}

static inline uint32_t sp_scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x21f0aaadU;
    bits = (bits ^ bits >> 15) * 0x735a2d97U;
    return bits ^ bits >> 15;
}

/* Bits that are a modest number as an f32, and as two f16 or bf16. */
static inline uint32_t sp_modest_float(uint32_t bits)
{
    return (bits & 0x83ff83ffU) | 0x3c003c00U;
}

#endif
