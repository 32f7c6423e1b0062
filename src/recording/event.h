/* Events: what the threads of a cluster do to shared memory, and what orders them. An event is one
 * instruction, run by some lanes of one warp. The recorder and the simulator make them, and the
 * judge takes them without knowing which did.
 *
 * Their order is one in which a GPU could have run:
 *   - Each thread's events are in program order. Lanes that ran an instruction together are usually
 *     one event, but may be several.
 *   - What signals (an arrival, a commit, the start of a copy) comes before it takes effect, and
 *     what waits comes after the wait has ended. So a signal always comes before the waits that it
 *     ends. A barrier that does both is two events.
 *   - An access marked SP_STRONG comes at the moment that it takes effect, so such a load saw the
 *     last write before it. Other accesses come just before they run: a load that SP_MAY_BE_STRONG
 *     can come before the store that it saw.
 * Nothing else follows from the order. A stream that is cut short is a prefix with these
 * properties.
 *
 * Addresses are offsets in a block's shared-memory window, which on sm_90 and later starts with the
 * bytes that the driver reserves. The numbers of kinds and flags are stored, so new ones go last.
 */
#ifndef SP_RECORDING_EVENT_H
#define SP_RECORDING_EVENT_H

#include "base/warp.h"

enum {
    SP_MAX_CLUSTER_BLOCKS = 16,
    SP_NAMED_BARRIERS = 16,
    SP_MAX_WINDOW = 1 << 24, /* every address is below this, and no access is longer */
    SP_MAX_LANE_WORDS = 4    /* a lane's access has at most 16 bytes */
};

/* Tensor memory is taken as bands of 16 of its 128 lanes. An address in it is
 * band * SP_TENSOR_BAND + column, and a size counts columns. */
enum { SP_TENSOR_BAND = 1 << 16, SP_TENSOR_BANDS = 8 };

typedef enum {
    /* Each lane in `lanes` touches `bytes` at its own `address`, in the block `owner`. A load
     * may leave out bytes that the kernel does not use, so it may have 12, or be several events. */
    SP_EVENT_LOAD,
    SP_EVENT_STORE,
    SP_EVENT_ATOMIC,
    /* ldmatrix, stmatrix, and the loads and stores of wmma. The warp meets at the instruction and
     * makes the access as one: `lanes` only says which addresses count, each for up to 16 bytes. */
    SP_EVENT_MATRIX_LOAD,
    SP_EVENT_MATRIX_STORE,
    /* cp.async: a write that is under way until its lane waits for its group, or for an mbarrier
     * that the lane has tied it to with SP_EVENT_COPY_ARRIVE. */
    SP_EVENT_COPY,
    /* st.async and red.async: a write that is under way until the current phase of `mbarrier`. */
    SP_EVENT_ASYNC_STORE,

    /* The async proxy. A lane's `address` starts a range of `bytes` in the block `owner`. A copy
     * has one lane, its thread's. A multicast is one event for each block, and a copy between
     * blocks is a read and a write. */
    SP_EVENT_BULK_WRITE, /* bulk or tensor copy: under way until the current phase of `mbarrier` */
    SP_EVENT_BULK_READ,  /* the same with SP_HAS_MBARRIER; else until its lane's bulk group */
    /* Some of an operand of wgmma, from each of the four warps, until its group is waited for.
     * `lanes` only says which addresses count. */
    SP_EVENT_MMA_READ,

    /* Each lane closes its open group, or has waited until at most `count` groups are pending.
     * cp.async.wait_all is a commit and a wait. */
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

    /* expect_tx and complete_tx, of `count` bytes for each lane. arrive.expect_tx is two events. */
    SP_EVENT_MBARRIER_EXPECT,
    SP_EVENT_MBARRIER_COMPLETE,
    /* The lanes have all come to a shuffle, a vote or an mma. That orders no memory, but a race
     * that it stands in the way of is only a warp-race. */
    SP_EVENT_LANES_MEET,
    SP_EVENT_FENCE,       /* fence or membar: SP_RELEASES, SP_ACQUIRES or both, within `scope` */
    SP_EVENT_PROXY_FENCE, /* fence.proxy.async */
    /* A strong access of all these lanes to the word at `location` in global memory. That memory
     * is not judged, but a flag in it can order shared memory. A kernel with no fence and no access
     * that releases needs none of these. */
    SP_EVENT_GLOBAL_LOAD,
    SP_EVENT_GLOBAL_STORE,
    SP_EVENT_GLOBAL_ATOMIC,

    /* tcgen05. In these four, `lanes` only says which addresses count, each for a range. The first
     * two are tcgen05.ld and st, by a whole warp, and are under way until its wait. */
    SP_EVENT_TENSOR_LOAD,
    SP_EVENT_TENSOR_STORE,
    /* What tcgen05.mma, cp and shift read and write, in either memory. Lane `count` issued it. They
     * run in the order of their issue, and are under way until that lane's next commit arrives. */
    SP_EVENT_TENSOR_MMA_READ,
    SP_EVENT_TENSOR_MMA_WRITE,
    SP_EVENT_TENSOR_LOAD_WAIT,
    SP_EVENT_TENSOR_STORE_WAIT,
    SP_EVENT_TENSOR_COMMIT, /* `count` arrivals at `mbarrier`; one event for each block */
    SP_EVENT_KIND_COUNT
} sp_event_kind;

static inline bool sp_event_has_addresses(sp_event_kind kind)
{
    return kind <= SP_EVENT_MMA_READ ||
           (kind >= SP_EVENT_TENSOR_LOAD && kind <= SP_EVENT_TENSOR_MMA_WRITE);
}

typedef enum {
    SP_HAS_MBARRIER = 1 << 0, /* on a bulk read */
    SP_WIDE_RANGE = 1 << 1,   /* the first byte is touched, and perhaps not all the others */
    SP_UNKNOWN_SIZE = 1 << 2, /* `bytes` are touched, and perhaps more after them */
    SP_NO_WAIT = 1 << 3,      /* on a barrier arrival: it is bar.arrive, and no leaving follows */
    SP_REDUCES = 1 << 4, /* it combines with what is there and gives nothing back, as red does */

    /* The class of a load, a store or an atomic. With none of these, a load or store is plain. */
    SP_STRONG = 1 << 5,   /* .relaxed, .acquire or .release; an atomic whose moment is known */
    SP_VOLATILE = 1 << 6, /* its moment is known too. Its `scope` does not count */
    SP_RELEASES = 1 << 7,
    SP_ACQUIRES = 1 << 8,
    /* The thread acts on what it read. For a volatile load: it spins, reading one address until the
     * value changes. For a strong load or an atomic: the value decides a branch. For a plain load:
     * it is only the first guess of a compare-and-swap loop. */
    SP_POLLS = 1 << 9,
    /* Machine code does not show classes. This load or store looks like a flag's, so it may have
     * any of them. */
    SP_MAY_BE_STRONG = 1 << 10,
    /* On an arrival or a wait, of an mbarrier or a cluster: it neither releases nor acquires. */
    SP_RELAXED = 1 << 11,

    /* What it stores was not seen, or comes from arithmetic that is not modelled. So `unchanged`
     * may lack lanes. */
    SP_UNKNOWN_VALUE = 1 << 12,
    SP_MADE_UP_ADDRESS =
        1 << 13,               /* made-up values went into its addresses, or a barrier's operands */
    SP_MADE_UP_PATH = 1 << 14, /* made-up memory decided whether it ran */
    /* On a fence or a meeting of lanes: only some ways through the code have it. */
    SP_MAY_NOT_HAVE_RUN = 1 << 15,
    SP_IN_TENSOR_MEMORY = 1 << 16, /* its addresses are */
    SP_PART_OF_VECTOR = 1 << 17,   /* some words, of those in use, of a load of 16 bytes */
    /* The store of tcgen05.alloc; or one to tensor memory that is tcgen05.dealloc, and ends at
       once. */
    SP_ALLOCATION = 1 << 18,
    SP_EVENT_FLAGS = (1 << 19) - 1
} sp_event_flag;

/* Which threads a strong access or a fence can order. */
typedef enum { SP_SCOPE_GPU /* or the system */, SP_SCOPE_CLUSTER, SP_SCOPE_BLOCK } sp_memory_scope;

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
    /* 1 + how many phases of the mbarrier had ended since its init; 0 if that is not known. */
    uint32_t phase;
    sp_memory_scope scope;
    /* For a store or a copy: the lanes that write what was there already, so that they do not race
     * with whoever wrote that. Lanes write in turn, from lane 0, and bytes that nothing has written
     * hold no value. There is a mask for each 4 bytes of the access. */
    uint32_t unchanged[SP_MAX_LANE_WORDS];
    uint64_t location;
    /* Made-up arguments that led to the access: bit n for argument n, and bit 63 for all later. */
    uint64_t made_up_arguments;
    uint32_t address[SP_WARP_LANES]; /* by lane; means nothing for lanes not in `lanes` */
} sp_event;

#endif
