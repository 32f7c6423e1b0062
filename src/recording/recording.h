/* A recording: what some blocks of a program's kernels did to their shared memory.
 *
 * A recording holds launches, a launch holds clusters (a block that is in no cluster counts as a
 * cluster of one), and a cluster holds one log of events for all of its blocks. An event is one
 * instruction, run by some lanes of one warp. Logs stay in their compact stored form and are
 * decoded an event at a time, as often as needed.
 *
 * The order of a log is one in which the GPU could have run:
 *   - Each thread's events are in program order. Lanes that ran an instruction together are usually
 *     one event, but may be several.
 *   - What signals (an arrival, a commit, the start of a copy) is logged before it takes effect,
 *     and what waits is logged after the wait has ended. So a signal always comes before the waits
 *     that it ends. A barrier that does both is two events.
 *   - Accesses are logged just before they run. Two that nothing orders may be in either order, so
 *     a load of a flag can be logged before the store that it saw.
 * Nothing else follows from the order. A log that is cut short is a prefix with these properties.
 *
 * Addresses are offsets in a block's shared-memory window, which on sm_90 and later starts with the
 * bytes that the driver reserves. The reader checks ranges, not sense: a log may still leave a
 * barrier that it never entered. */
#ifndef SP_RECORDING_RECORDING_H
#define SP_RECORDING_RECORDING_H

#include "base/warp.h"
#include "findings/findings.h"

enum {
    SP_RECORDING_VERSION = 1,
    SP_MAX_RECORDING_MIB = 4096,
    SP_MAX_CLUSTER_BLOCKS = 16,
    SP_NAMED_BARRIERS = 16,
    SP_MAX_WINDOW = 1 << 24 /* every address is below this, and no access is longer */
};

typedef enum {
    /* Each lane in `lanes` touches `bytes` at its own `address`, in the block `owner`. A load
     * leaves out bytes at its end that the kernel does not use, so it may have 12. */
    SP_EVENT_LOAD,
    SP_EVENT_STORE,
    SP_EVENT_ATOMIC,
    /* ldmatrix and stmatrix: only lanes that name a row of 16 bytes are in `lanes`. The whole warp
     * meets at the instruction, and a row's data belongs to other lanes than the one naming it. */
    SP_EVENT_MATRIX_LOAD,
    SP_EVENT_MATRIX_STORE,
    /* cp.async: a write that is under way until its lane waits for its group, or for an mbarrier
     * that the lane has tied it to with SP_EVENT_COPY_ARRIVE. */
    SP_EVENT_COPY,
    /* st.async and red.async: a write that is under way until the current phase of `mbarrier`. */
    SP_EVENT_ASYNC_STORE,

    /* These have one lane, whose `address` starts a range of `bytes` in the block `owner`. A
     * multicast is one event for each block, and a copy between blocks is a read and a write. */
    SP_EVENT_BULK_WRITE, /* bulk or tensor copy: under way until the current phase of `mbarrier` */
    SP_EVENT_BULK_READ,  /* the same with SP_HAS_MBARRIER; else until its lane's bulk group */
    SP_EVENT_MMA_READ,   /* one operand of wgmma, from each of the four warps; until its group */

    /* Each lane closes its open group, or has waited until at most `count` groups are pending. */
    SP_EVENT_COPY_COMMIT,
    SP_EVENT_COPY_WAIT,
    SP_EVENT_BULK_COMMIT,
    SP_EVENT_BULK_WAIT,
    SP_EVENT_MMA_COMMIT, /* for the whole warp, as is the wait */
    SP_EVENT_MMA_WAIT,

    /* Barrier number `barrier` of the block, for `count` threads, or for all that have not exited
     * if that is 0. __syncthreads() and bar.sync arrive and leave; bar.arrive only arrives. */
    SP_EVENT_BARRIER_ARRIVE,
    SP_EVENT_BARRIER_LEAVE,
    /* __syncwarp() with the mask `count`. */
    SP_EVENT_WARP_ARRIVE,
    SP_EVENT_WARP_LEAVE,
    /* barrier.cluster, for all threads of the cluster that have not exited. */
    SP_EVENT_CLUSTER_ARRIVE,
    SP_EVENT_CLUSTER_LEAVE,

    /* Each lane acts on the mbarrier at `mbarrier` in the block `mbarrier_owner`. */
    SP_EVENT_MBARRIER_INIT,   /* it expects `count` arrivals in each phase */
    SP_EVENT_MBARRIER_ARRIVE, /* `count` arrivals for each lane */
    SP_EVENT_MBARRIER_DROP,   /* the same, and later phases expect that many fewer */
    /* cp.async.mbarrier.arrive: the current phase also waits for the lane's earlier copies. That
     * is `count` arrivals for each lane: 1 with .noinc, otherwise 0. */
    SP_EVENT_COPY_ARRIVE,
    SP_EVENT_MBARRIER_WAIT, /* it succeeded; `count` is 1 + the parity waited for, or 0 */
    SP_EVENT_MBARRIER_INVALIDATE,

    SP_EVENT_EXIT,
    SP_EVENT_KIND_COUNT
} sp_event_kind;

static inline bool sp_event_has_addresses(sp_event_kind kind)
{
    return kind <= SP_EVENT_MMA_READ;
}

typedef enum {
    SP_HAS_MBARRIER = 1, /* on a bulk read */
    SP_WIDE_RANGE = 2,   /* the first byte is touched, and perhaps not all the others */
    SP_UNKNOWN_SIZE = 4, /* `bytes` are touched, and perhaps more after them */
    SP_NO_WAIT = 8,      /* on a barrier arrival: it is bar.arrive, and no leaving follows */
    SP_REDUCES = 16, /* on an asynchronous write: it combines with what is there, so it reads too */
    SP_EVENT_FLAGS = 31
} sp_event_flag;

/* Members that a kind does not use are 0. */
typedef struct {
    sp_event_kind kind;
    unsigned flags;
    int site;       /* an index into the launch's sites */
    int block;      /* who ran it: a rank in the cluster */
    int warp;       /* in that block; thread = warp * 32 + lane */
    uint32_t lanes; /* never 0 */
    int owner;      /* the rank of the block whose memory is touched */
    uint32_t bytes;
    uint32_t count;
    int barrier;
    int mbarrier_owner;
    uint32_t mbarrier;
    uint32_t address[SP_WARP_LANES]; /* by lane; means nothing for lanes not in `lanes` */
    /* From a reader, for accesses: two of one log with the same number and the same lanes have the
     * same addresses relative to their first lane, so what follows from those can be kept. */
    uint64_t pattern;
} sp_event;

/* An instruction. Without -lineinfo, `file` is NULL and `line` is 0. For inlined code they are the
 * innermost place that is not in one of the toolkit's headers. */
typedef struct {
    const char *function; /* mangled; NULL for the kernel itself */
    uint32_t offset;      /* in the function's code */
    const char *file;
    int line;
} sp_site;

/* Why a launch's logs may not be all that happened. A full log is told by sp_cluster_log.cut. */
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
    SP_UNSEEN_KIND_COUNT
} sp_unseen_kind;

typedef struct {
    sp_unseen_kind kind;
    int site;           /* one such instruction, which may never have run; -1 for none */
    int barrier;        /* -1 if it could be any, or does not apply */
    const char *reason; /* a clause for users, with the cure if there is one */
} sp_unseen;

typedef struct {
    int64_t first_block; /* its index in the grid, with x running fastest */
    bool cut;            /* the log filled up, and the rest is missing */
    int64_t event_count;
    const unsigned char *data;
    size_t size;
} sp_cluster_log;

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
    sp_site *sites;
    int site_count;
    sp_unseen *unseen;
    int unseen_count;
    sp_cluster_log *clusters;
    int cluster_count;
} sp_recorded_launch;

typedef struct {
    const char *program; /* the command line, for showing */
    sp_recorded_launch *launches;
    int launch_count;
} sp_recording;

/* Reading. Every field and event is checked here, so that going through a log cannot fail. The
 * recording points into `bytes`, and `name` is for messages. NULL after an error. */
const sp_recording *sp_recording_read(sp_arena *arena, sp_findings *findings, const char *name,
                                      const void *bytes, size_t size);
/* The same for a file, or standard input for "-". */
const sp_recording *sp_recording_load(sp_arena *arena, sp_findings *findings, const char *path);

typedef struct sp_log_reader sp_log_reader;
sp_log_reader *sp_log_open(sp_arena *arena, const sp_cluster_log *log);
/* The next event, which holds until the next call; NULL at the end. */
const sp_event *sp_log_next(sp_log_reader *reader);

/* Writing. Events must be in range for the launch that the log is put in. */
typedef struct sp_log_writer sp_log_writer;
sp_log_writer *sp_log_begin(sp_arena *arena);
void sp_log_add(sp_log_writer *writer, const sp_event *event);
/* The caller sets `first_block` and `cut`. */
sp_cluster_log sp_log_end(sp_log_writer *writer);
/* Appends the stored form. */
void sp_recording_write(sp_text *out, const sp_recording *recording);

/* Making one: only the program can, through recorder/recorder.h. */
typedef struct {
    sp_strings command; /* the program and its arguments */
    const char *kernel; /* a name or a glob; NULL for every kernel */
    int64_t launches;   /* of each kernel, in each process */
    int64_t blocks;     /* of each launch, rounded up to whole clusters */
    bool opts_in; /* for the program, where a launch has more dynamic bytes than it opted in to */
} sp_record_request;

typedef enum {
    SP_RECORDED,          /* the program succeeded, and at least one launch matched */
    SP_RECORD_FAILED,     /* it failed, or launched nothing that matches */
    SP_RECORD_UNAVAILABLE /* there is no GPU, no recorder or no Sanitizer API */
} sp_record_outcome;

/* Sets *recording for SP_RECORDED, and otherwise reports an error that says what to do. */
typedef sp_record_outcome sp_record_function(sp_arena *arena, sp_findings *findings,
                                             const sp_record_request *request,
                                             const sp_recording **recording);

#endif
