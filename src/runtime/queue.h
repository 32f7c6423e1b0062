/* Runs the launches of one process on several threads, with the results of running them in turn. */
#ifndef SP_RUNTIME_QUEUE_H
#define SP_RUNTIME_QUEUE_H

#include "runtime/allocations.h"

typedef struct sp_queue sp_queue;
/* A launch's place in the queue. */
typedef struct sp_turn sp_turn;

typedef struct {
    /* Is called again, to start afresh, if what it read has been changed by an earlier launch. */
    void (*run)(void *task, sp_turn *turn);
    /* Is called once for each task, in their order, when its writes have taken effect. */
    void (*finish)(void *task, sp_turn *turn);
} sp_task_calls;

/* NULL if memory is short.  */
sp_queue *sp_new_queue(sp_allocations *allocations, sp_task_calls calls, int threads);
/* The task starts once the first `after` have finished. It waits for room; false if memory is
 * short. */
bool sp_enqueue(sp_queue *queue, void *task, int64_t after);
/* Waits until all have finished, for some tenths of a second at most; true if they have. */
bool sp_drain(sp_queue *queue);
/* Ends the tasks early, from any thread. They are all still finished. */
void sp_abandon(sp_queue *queue);
/* It must have been drained. */
void sp_free_queue(sp_queue *queue);

/* For sp_sim_device, whose `data` is the turn, and for sp_sim_request. */
const sp_allocation *sp_reach_in_turn(void *data, uint64_t address, unsigned use);
const _Atomic bool *sp_stop_of(const sp_turn *turn);

/* For `finish`: the allocations that the task wrote, by index from 0, and then NULL. */
sp_mapped *sp_written_by(const sp_turn *turn, int index);
/* For `finish`: the allocation that holds an address, made safe to write in place; or NULL. */
sp_mapped *sp_claim(sp_turn *turn, uint64_t address);
/* Whether the task reached for an address that is in no allocation, or memory ran short. */
bool sp_went_astray(const sp_turn *turn);
bool sp_ran_short(const sp_turn *turn);

#endif
