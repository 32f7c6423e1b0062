/* A launch as its producer describes it, and the sink that its events stream into. A block that is
 * in no cluster counts as a cluster of one. */
#ifndef SP_RECORDING_LAUNCH_H
#define SP_RECORDING_LAUNCH_H

#include "findings/findings.h"
#include "recording/event.h"

typedef struct {
    const char *file;
    int line;
} sp_source_line;

/* An instruction. Without -lineinfo, `file` is NULL and `line` is 0. For code that was inlined from
 * a library they are the user's own place. */
typedef struct {
    const char *function; /* mangled; NULL for the kernel itself */
    uint32_t offset;      /* in the function's code; for a simulation, its line in the PTX */
    const char *file;
    int line;
    sp_source_line *inlined; /* the library's places, the innermost first */
    int inlined_count;
    const char *operation; /* such as "wmma.load"; NULL if the kind of its events says enough */
} sp_site;

/* A __shared__ array, by its name in the source. */
typedef struct {
    const char *name;
    int64_t start, bytes; /* in the window */
    int64_t align;
} sp_array;

/* Why a launch's events may not be all that happened. A full log is told by sp_cluster_log.cut. */
typedef enum {
    SP_UNSEEN_BARRIER_ARRIVE, /* bar.arrive, on the barrier `barrier` */
    SP_UNSEEN_BULK_WAIT,      /* the end of bulk reads that have no mbarrier */
    SP_UNSEEN_FENCE,          /* a fence, with which flags in any memory can order threads */
    SP_UNSEEN_MBARRIER,       /* some operation on an mbarrier */
    SP_UNSEEN_TENSOR_LOAD,    /* a tensor copy into shared memory */
    SP_UNSEEN_TENSOR_STORE,   /* a tensor copy out of it */
    SP_UNSEEN_ACCESS,         /* another instruction that touches it, such as tcgen05.mma */
    SP_UNSEEN_CODE,           /* the code could not be read, so it may hold any of these */
    SP_UNSEEN_LAUNCH,         /* the launch could not be recorded, and has no clusters */
    /* These two may be added after the events have streamed. */
    SP_UNSEEN_REST,     /* what was seen is true, but the launch does more: a budget was spent */
    SP_UNSEEN_ORDERING, /* an instruction that may order threads was passed over */
    SP_UNSEEN_KIND_COUNT
} sp_unseen_kind;

typedef struct {
    sp_unseen_kind kind;
    int site;           /* one such instruction, which may never have run; -1 for none */
    int barrier;        /* -1 if it could be any, or does not apply */
    const char *reason; /* a clause for users, with the cure if there is one */
} sp_unseen;

/* What a producer's events can tell, and so which checks they support. A simulation has all, and a
 * recording of version 1 none. */
typedef enum {
    SP_TELLS_VALUES = 1 << 0,   /* `unchanged`, or else SP_UNKNOWN_VALUE */
    SP_TELLS_FLAGS = 1 << 1,    /* fences, and every access that is or may be strong */
    SP_TELLS_VOLATILE = 1 << 2, /* SP_VOLATILE */
    SP_TELLS_MEETINGS = 1 << 3, /* SP_EVENT_LANES_MEET */
    SP_TELLS_PROXY_FENCES = 1 << 4,
    SP_TELLS_ALL = (1 << 5) - 1
} sp_telling;

enum { SP_MAX_SHOWN_ACCESSES = 8 };

/* One of the accesses or waits that show a fault. */
typedef struct {
    const char *operation; /* "load", "barrier" */
    bool writes;
    int site;
    int rank; /* of its block in the cluster */
    int thread;
} sp_fault_access;

/* A fault that the producer found itself, because events do not show it: a hang, a read of bytes
 * that nothing wrote, an index outside its array. One for each fault, not for each thread. An
 * access that is out of bounds or misaligned makes no event. The judge leaves out an unwritten-read
 * whose first access is also in a race. */
typedef struct {
    sp_code code;
    sp_severity severity;
    bool undecided; /* made-up values may be the cause: a warning, and the launch cannot pass */
    const char *message, *cure;
    sp_strings buffers;
    sp_fault_access accesses[SP_MAX_SHOWN_ACCESSES];
    int access_count;
} sp_fault;

typedef struct {
    int index;         /* from 0 */
    const char *value; /* as chosen, for showing: "96", "a pointer" */
} sp_made_up_argument;

/* What only a simulation knows. */
typedef struct {
    int64_t instructions;         /* those of a warp count as one */
    int64_t blocks;               /* that ran */
    int64_t needed_dynamic_bytes; /* to hold all accesses that ran */
    sp_made_up_argument *made_up;
    int made_up_count;
    int *unrun; /* a site for each place in the source with a shared access that never ran */
    int unrun_count;
    const char *printed;    /* by printf; may be NULL */
    bool complete;          /* every block of the grid ran to its end */
    bool trapped, asserted; /* a thread ran trap, or failed an assert, which ended the launch */
} sp_simulated;

/* A cluster's events in their stored form: see log.h. */
typedef struct {
    int64_t first_block; /* its index in the grid, with x running fastest */
    bool cut;            /* the log filled up, and the rest is missing */
    int64_t event_count;
    uint64_t kinds; /* 1 << sp_event_kind, for all that occur */
    const unsigned char *data;
    size_t size;
} sp_cluster_log;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each count stays by its list */
typedef struct {
    const char *kernel; /* mangled */
    const char *device; /* the GPU's name */
    int arch;           /* of the GPU: 90 for sm_90 */
    int64_t ordinal;    /* which launch of this kernel in its process, from 0 */
    int64_t grid[3], block[3], cluster[3];
    int threads, cluster_blocks; /* the products of `block` and of `cluster` */
    int registers;
    /* Static shared memory, without the reserved bytes, and dynamic: where each is in the window.
     */
    int64_t static_start, static_bytes, dynamic_start, dynamic_bytes;
    unsigned tells; /* sp_telling */
    sp_site *sites;
    int site_count;
    sp_array *arrays; /* none if the producer does not know them */
    int array_count;
    sp_unseen *unseen;
    int unseen_count;
    sp_fault *faults;
    int fault_count;
    sp_simulated *simulated;  /* NULL for a launch on a GPU */
    sp_cluster_log *clusters; /* none unless the events were kept */
    int cluster_count;
} sp_recorded_launch;

/* Where a launch's events go, a cluster at a time, with no log in between.
 *
 * The producer calls begin_launch once, and then for each cluster begin_cluster, `event` for each
 * event, and end_cluster. An event need only last for its call, and must be in range for the
 * launch. The launch itself must outlast the sink. Until its last cluster has ended, the producer
 * may still add faults and reasons, fill in `simulated`, and lower `dynamic_bytes` and the size of
 * an array to what was needed. */
typedef struct {
    void *data;
    void (*begin_launch)(void *data, sp_recorded_launch *launch);
    void (*begin_cluster)(void *data, int64_t first_block);
    void (*event)(void *data, const sp_event *event);
    void (*end_cluster)(void *data);
} sp_event_sink;

/* Whether the launch's code has, or may have, something of this kind that makes no event. */
bool sp_has_unseen(const sp_recorded_launch *launch, sp_unseen_kind kind);
/* Whether something of this kind keeps a launch from passing. The other kinds hide only orderings,
 * which matter only where two accesses seem to race. */
bool sp_hides_accesses(sp_unseen_kind kind);
/* The array that holds this address of the window, or NULL. */
const sp_array *sp_array_at(const sp_array *arrays, int count, int64_t address);
bool sp_is_same_line(const sp_site *a, const sp_site *b);
/* "gemm.cu:41". With no line, "+0x1f0" after the name of any function but the kernel. */
const char *sp_site_name(sp_arena *arena, const sp_site *site);
/* "load", "cp.async", "wgmma". */
const char *sp_operation_name(sp_event_kind kind);

#endif
