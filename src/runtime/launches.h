/* The launches of one process: which are judged, which only run, and what comes of them. */
#ifndef SP_RUNTIME_LAUNCHES_H
#define SP_RUNTIME_LAUNCHES_H

#include "runtime/modules.h"
#include "runtime/queue.h"

typedef struct sp_launch_task sp_launch_task;

/* Start with the first two members. */
typedef struct {
    sp_arena *arena;
    sp_launch_job job; /* what holds for every launch */
    sp_queue *queue;
    sp_allocations allocations;
    sp_names by_shape;
    struct sp_launch_shape_record **shapes;
    int shape_count;
    int64_t count, waits;
    bool may_speak;      /* one that was made since the last wait may print or trap */
    const char *latest;  /* the name of the last kernel */
    bool copied_made_up; /* the program has copied made-up values to the host */

    /* What comes of them. It may be read while the queue is drained. */
    sp_launch_task *first_kept, *last_kept;
    sp_text printed; /* since the last wait; its arena is a root of its own */
    sp_cuda_status failure;
    const char *failed_kernel, *stray_kernel;
    int64_t unjudged, skipped;
    bool wrote_made_up; /* where the program reads with no call */
    bool ran_short;     /* of memory */
} sp_launches;

void sp_start_launches(sp_launches *launches, int threads);
/* Gives CUDA's error if the target refuses it. `most_judged` is for one kernel and shape. */
sp_cuda_status sp_submit_launch(sp_launches *all, sp_loaded_kernel *kernel,
                                const sp_cuda_launch *call, sp_bytes parameters,
                                int64_t most_judged);
/* The same for a node of a graph, which is only looked at: just a refusal is kept. */
sp_cuda_status sp_check_node(sp_launches *all, sp_loaded_kernel *kernel, const sp_cuda_launch *call,
                             sp_bytes parameters);
/* Once the queue is drained: adds the judged launches to `trace`.
 * False after an error, for a kernel that could not be simulated. */
bool sp_collect_launches(sp_arena *arena, sp_findings *findings, const sp_launches *launches,
                         sp_trace_result *trace);
/* Frees all that they hold, the judged launches too. */
void sp_free_launches(sp_launches *launches);

#endif
