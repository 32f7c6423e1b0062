/* Independent jobs on several threads. Each job leaves its outcome in a place of its own, so the
 * result cannot depend on how many threads there are. */
#ifndef SP_BASE_PARALLEL_H
#define SP_BASE_PARALLEL_H

#include "base/arena.h"

typedef struct {
    int index;
    sp_arena *arena;        /* the thread's own; it is freed with the caller's */
    int done;               /* jobs that had ended when this one began */
    bool on_callers_thread; /* only such a job may show progress */
} sp_job;

/* Calls run(data, job) for each index below `count`. `threads` is 0 for one on each core. */
void sp_run_jobs(sp_arena *arena, int count, int threads, void (*run)(void *data, sp_job job),
                 void *data);
int sp_core_count(void);

#endif
