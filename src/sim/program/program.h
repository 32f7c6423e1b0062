/* A kernel and all that it calls, decoded once for running.
 *
 * An instruction becomes an op: a function, and the registers that it reads and writes. A few take
 * more ops, to widen an operand or to pass an argument. Literals, special registers and the
 * addresses of variables are registers too, filled in before the block starts. Ops are grouped in
 * segments, which run from start to end: lanes part, wait and meet only between segments. */
#ifndef SP_SIM_PROGRAM_PROGRAM_H
#define SP_SIM_PROGRAM_PROGRAM_H

#include "sim/math/math.h"
#include "sim/sim.h"

/* A register's number times SP_REG_STEP, plus these flags. With neither of the first two it has 32
 * bits for each lane. While decoding, registers are numbered as they come; slots.h then gives each
 * the number of its row in a warp. */
typedef uint32_t sp_reg;
enum {
    SP_REG_WIDE = 1,      /* 64 bits for each lane, in two rows */
    SP_REG_PREDICATE = 2, /* one bit for each lane, in the row's first word */
    SP_REG_WIDTH = SP_REG_WIDE | SP_REG_PREDICATE,
    SP_REG_TEMPORARY = 4, /* on a result: the lanes that do not run hold nothing worth keeping */
    SP_REG_STEP = 16,
    SP_NO_REG = 0 /* it reads as 0 */
};

/* Where things lie among generic addresses. Global and constant memory have their own addresses. */
#define SP_SHARED_WINDOW (UINT64_C(1) << 56)
#define SP_LOCAL_WINDOW (UINT64_C(2) << 56)
#define SP_PARAMETERS_AT (UINT64_C(1) << 27)
#define SP_VARIABLES_AT (UINT64_C(1) << 28)
#define SP_VARIABLES_END (UINT64_C(1) << 41)
#define SP_MADE_UP_AT (UINT64_C(1) << 42)
#define SP_HEAP_AT (UINT64_C(3) << 42)
/* As on a GPU, a shared address has the rank of its block above the offset. */
enum { SP_RANK_SHIFT = 24 };

/* What an op does, for those who study the code before it runs. */
typedef enum {
    SP_COMPUTES = 1 << 0,         /* its results come from its sources alone */
    SP_KEEPS_POINTERS = 1 << 1,   /* and a pointer stays one: a sum, a choice */
    SP_MOVES = 1 << 2,            /* and they are the same bits */
    SP_HAS_ADDRESS = 1 << 3,      /* in its first source, or a meeting's second */
    SP_TOUCHES_SHARED = 1 << 4,   /* if it never runs, the report says so */
    SP_MAY_TOUCH_SHARED = 1 << 5, /* by a generic address */
    SP_MAY_WRITE_SHARED = 1 << 6,
    SP_SYNCHRONIZES = 1 << 7, /* whether it runs may decide whether another thread goes on */
    SP_ENDS_SEGMENT = 1 << 8,
    SP_WAITS = 1 << 9,         /* it may use its operands after other lanes have run */
    SP_JUMPS = 1 << 10,        /* to its `targets` */
    SP_LEAVES = 1 << 11,       /* the function, or the kernel */
    SP_DEAD_END = 1 << 12,     /* a trap */
    SP_MAKES_SHARED = 1 << 13, /* a generic address in shared memory */
    SP_VOLATILE_LOAD = 1 << 14,
    SP_SPINS = 1 << 15,              /* a volatile load that is repeated until its value changes */
    SP_SWAPS = 1 << 16,              /* atom.cas, whose second source is the guess */
    SP_HAS_SOURCE_ADDRESS = 1 << 17, /* its second source is an address too */
    SP_AWAITS_CHANGE = 1 << 18, /* a read of a flag, in a loop that only a change of memory ends */
    SP_MAY_UPDATE_SHARED =
        1 << 19,             /* an atomic that needs the old value; not SP_MAY_WRITE_SHARED */
    SP_TAKES_LONG = 1 << 20, /* so the budget is looked at after it */
} sp_op_trait;

/* What becomes of a value. */
typedef enum {
    SP_USED = 1 << 0,
    SP_DECIDES = 1 << 1, /* a branch or a guard */
    SP_ENDS_LOOP = 1 << 2,
    SP_INDEXES = 1 << 3,   /* it goes into an address */
    SP_POINTS = 1 << 4,    /* as its base */
    SP_CONVERTED = 1 << 5, /* by cvta, so it is surely a pointer */
    SP_AS_NUMBER = 1 << 6, /* it is multiplied, shifted or ranked */
    SP_AS_FLOAT = 1 << 7,
    SP_AS_GUESS = 1 << 8,    /* of a compare-and-swap */
    SP_AS_SIGNAL = 1 << 9,   /* it is read as flags and counters are, which programs clear */
    SP_HAS_EFFECT = 1 << 10, /* it comes to more than arithmetic that is then dropped */
} sp_value_use;

typedef struct sp_sim_warp sp_sim_warp;
typedef struct sp_sim_op sp_sim_op;
typedef struct sp_meeting sp_meeting;

/* `lanes` is never 0, and has the guard applied. */
typedef void sp_op_function(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes);
/* For an op at which lanes wait for each other: see machine/lanes.h. */
typedef void sp_meeting_function(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                                 const sp_meeting *meeting);

struct sp_sim_op {
    sp_op_function *run;
    sp_reg *results, *sources; /* the sources follow the results */
    const void *detail;        /* this, `offset` and `variant` mean what `run` takes them to */
    sp_reg guard;              /* or SP_NO_REG */
    uint32_t guard_flip;       /* all ones for @!p */
    uint16_t result_count, source_count;
    uint32_t variant;
    int64_t offset;
    int site;              /* -1 for arithmetic with no guard */
    unsigned traits;       /* sp_op_trait */
    uint16_t source_uses;  /* sp_value_use: what the op itself does with its sources */
    uint16_t result_uses;  /* and what becomes of its results */
    uint16_t used_results; /* a bit for each of the first 16, if anything reads it */
    uint32_t stores_to;    /* the origins of the arrays that a store, atomic or call may write */
    int segment;
    int access; /* counts the ops that may touch shared memory or an mbarrier; -1 for the others */
    int target_count;
    int *targets; /* ops while decoding, then segments */
    sp_meeting_function *together;
    const sp_ptx_instruction *instruction;
};

enum { SP_NO_SEGMENT = (1 << 24) - 1, SP_MAX_OPS = 1 << 23 };

typedef struct {
    const sp_sim_op *first, *end;
    int instructions; /* of the PTX */
    int rank;         /* lanes at the lowest rank run first, so that they catch up with the rest */
    /* Where the ways that part at its end have all met again; SP_NO_SEGMENT at the function's end.
     * `between` and `stores_to` have the traits and arrays of all that may run until then. */
    int join;
    unsigned between;
    uint32_t stores_to;
    bool is_join;
    /* For a join: the program's `written` between these are the registers that its ways may write.
     */
    int first_written, end_written;
    bool may_end_loop;
    int loop;       /* the first segment of the innermost loop around it, or -1 */
    int outer_loop; /* for the first segment of a loop: that of the loop around it, or -1 */
} sp_segment;

/* Bytes in a function's frame of local memory. */
typedef struct {
    uint32_t offset, bytes;
} sp_frame_part;

/* A function. Its parameters, results and local variables are in its frame. */
typedef struct {
    bool decoded;
    int first_op, end_op, first_segment, end_segment;
    sp_reg frame; /* holds where the frame starts */
    uint32_t frame_bytes, frame_alignment;
    sp_frame_part *parameters, *results;
    int parameter_count, result_count;
    sp_reg *registers; /* those that a recursive call must save */
    int register_count;
} sp_routine;

typedef enum { SP_PRESET_NUMBER, SP_PRESET_SHARED, SP_PRESET_SPECIAL } sp_preset_kind;

/* A register that no op writes. */
typedef struct {
    sp_reg reg;
    sp_preset_kind kind;
    uint64_t value;   /* the number, the offset in the window, or a row of machine/specials.c */
    uint32_t origins; /* see sp_marks */
} sp_preset;

/* That of the bytes which the driver reserves, where cooperative groups keep their scratch. */
#define SP_RESERVED_ORIGIN (1U << 31)
#define SP_MIXED_ORIGINS (1U << 30) /* see machine/origins.h */

/* A part of the shared window that an address may be made from. */
typedef struct {
    const char *name;
    uint32_t start, bytes; /* the dynamic part has as many bytes as the launch gives it */
    uint32_t alignment;
    uint32_t origin; /* one bit; where they run out, they repeat */
    uint32_t overread;
    bool is_dynamic, is_alias;
    int variable;
} sp_shared_array;

typedef struct {
    sp_shared_array *arrays;
    sp_shared_array *buffers; /* the request's */
    uint32_t buffer_origins;  /* the bits that are theirs */
    int array_count, buffer_count;
    int64_t static_start, static_bytes, dynamic_start;
} sp_window;

/* An address that was made from a buffer has its arena's origin too, which then says nothing. */
static inline uint32_t sp_nearest_origins(const sp_window *window, uint32_t origins)
{
    return origins & window->buffer_origins ? origins & (window->buffer_origins | SP_MIXED_ORIGINS)
                                            : origins;
}

/* The origins of all that an address may point into. */
static inline uint32_t sp_arrays_in_reach(const sp_window *window, uint32_t origins)
{
    return origins ? sp_nearest_origins(window, origins) & ~SP_MIXED_ORIGINS : UINT32_MAX;
}

/* An element that the kernel reads from its parameters. */
typedef struct {
    uint32_t offset, bytes; /* from SP_PARAMETERS_AT */
    unsigned uses;          /* sp_value_use */
    sp_reg into;            /* as the decoder numbered it */
} sp_parameter_read;

typedef struct {
    const sp_ptx_module *module;
    int kernel;
    sp_vectors vectors;
    sp_sim_op *ops;
    int op_count, access_count;
    sp_segment *segments;
    int segment_count;
    int *ranked;          /* the segment of each rank; -1 for one that is left over */
    sp_reg *written;      /* the results of the segments that outlast them, in order of rank */
    sp_routine *routines; /* for each of the module's functions */
    sp_preset *presets;
    int preset_count;
    uint32_t row_count;   /* while decoding, the registers so far */
    uint32_t preset_rows; /* they come first */
    sp_reg exchange;      /* collects what lanes bring to a meeting from different instructions */
    sp_site *sites;
    int *site_places; /* equal for the sites at one place in the user's source */
    int site_count, place_count;
    sp_window window;
    /* For each variable in use: its address in its own space, or its offset in a frame. */
    uint64_t *addresses;
    const bool *used_variables;
    uint32_t parameter_bytes;
    sp_parameter_read *parameter_reads;
    int parameter_read_count;
    bool has_fences; /* so that a flag in global memory may order threads */
    bool has_tensor_copies, has_relaxed_mbarriers;
} sp_program;

/* An op on an mbarrier has an `access` too, but only so that its trips are counted. */
static inline bool sp_may_touch_shared(const sp_sim_op *op)
{
    return op->traits & (SP_TOUCHES_SHARED | SP_MAY_TOUCH_SHARED);
}

#endif
