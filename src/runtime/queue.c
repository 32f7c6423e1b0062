/* Nothing tells beforehand what memory a launch will touch. So a launch may start before earlier
 * ones have ended, on the guess that it reads nothing that they write:
 *
 *   - The oldest launch writes in place. A later one writes to a copy of the allocation, and its
 *     bytes go in when it has become the oldest. So two launches may write the same memory.
 *   - One that is about to read what an earlier launch writes waits for that to finish.
 *   - One that has read an allocation before an earlier launch first wrote it has guessed wrong. It
 *     is stopped before that write, and runs again when it is the oldest.
 *
 * One lock guards all but the bytes. A launch's own thread reads its touches without it. */
#include "runtime/queue.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_THREADS = 64,
    TURNS_FOR_A_THREAD = 4,
    MOST_COPIED_BYTES = 16 << 20,
    WAIT_NS = 200000000
};

typedef struct {
    sp_allocation view; /* the allocation itself, or a copy */
    sp_mapped *mapped;
    unsigned uses;
    bool is_copy; /* then a byte that it has neither read nor written is SP_BYTE_UNFILLED */
} touch;

struct sp_turn {
    sp_queue *queue;
    sp_turn *next;
    void *task;
    int64_t number, after;
    enum { WAITING, RUNNING, RAN, FINISHING } state;
    bool guessed_wrong, went_astray, ran_short;
    _Atomic bool stop;
    touch *touches;
    int touch_count;
    uint64_t copied_bytes;
};

struct sp_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    sp_allocations *allocations;
    sp_task_calls calls;
    sp_turn *oldest, *newest;
    int64_t added, finished;
    bool is_abandoned, is_closed;
    int most_threads, thread_count;
    pthread_t threads[MOST_THREADS];
};

static touch *touch_of(const sp_turn *turn, const sp_mapped *mapped)
{
    for (int i = 0; i < turn->touch_count; i++)
        if (turn->touches[i].mapped == mapped)
            return &turn->touches[i];
    return NULL;
}

static bool has_use(const sp_turn *turn, const sp_mapped *mapped, unsigned use)
{
    const touch *t = touch_of(turn, mapped);
    return t && t->uses & use;
}

static void forget_touches(sp_turn *turn)
{
    for (int i = 0; i < turn->touch_count; i++)
        if (turn->touches[i].is_copy)
            free(turn->touches[i].view.bytes);
    free(turn->touches);
    turn->touches = NULL;
    turn->touch_count = 0;
    turn->copied_bytes = 0;
}

static void start_over(sp_turn *turn)
{
    forget_touches(turn);
    turn->state = WAITING;
    turn->after = turn->number;
    turn->guessed_wrong = turn->went_astray = turn->ran_short = false;
    turn->stop = turn->queue->is_abandoned;
}

/* True if one of them is still running. */
static bool stop_later_readers(const sp_turn *writer, const sp_mapped *mapped)
{
    bool any_runs = false;
    for (sp_turn *turn = writer->next; turn; turn = turn->next) {
        if (!has_use(turn, mapped, SP_READS_MEMORY))
            continue;
        any_runs |= turn->state == RUNNING;
        if (turn->state == RAN) {
            start_over(turn);
        } else if (!turn->guessed_wrong) {
            turn->stop = turn->guessed_wrong = true;
            pthread_cond_broadcast(&writer->queue->changed);
        }
    }
    return any_runs;
}

static bool must_wait(const sp_turn *turn, const sp_mapped *mapped, unsigned uses)
{
    const sp_turn *oldest = turn->queue->oldest;
    for (const sp_turn *other = oldest; other != turn && uses & SP_READS_MEMORY;
         other = other->next)
        if (has_use(other, mapped, SP_WRITES_MEMORY))
            return true;
    if (!(uses & SP_WRITES_MEMORY) || has_use(turn, mapped, SP_WRITES_MEMORY))
        return false;
    const bool can_copy =
        !mapped->host_visible && turn->copied_bytes + mapped->memory.size <= MOST_COPIED_BYTES;
    return (turn != oldest && !can_copy) || stop_later_readers(turn, mapped);
}

/* Moves the bytes of `from` that are marked as filled, or only to where `to` has none that is. */
static void merge(const sp_allocation *to, const sp_allocation *from, bool only_into_gaps)
{
    const uint64_t size = to->size;
    uint8_t *restrict bytes = to->bytes, *restrict marks = to->marks;
    const uint8_t *restrict new_bytes = from->bytes, *restrict new_marks = from->marks;
    for (uint64_t i = 0; i < size; i++) {
        if (only_into_gaps ? marks[i] == SP_BYTE_UNFILLED : new_marks[i] != SP_BYTE_UNFILLED) {
            bytes[i] = new_bytes[i];
            marks[i] = new_marks[i];
        }
    }
}

static touch *add_touch(sp_turn *turn, sp_mapped *mapped)
{
    touch *longer = realloc(turn->touches, ((size_t)turn->touch_count + 1) * sizeof *longer);
    if (!longer)
        return NULL;
    turn->touches = longer;
    longer[turn->touch_count] = (touch){.view = mapped->memory, .mapped = mapped};
    return &longer[turn->touch_count++];
}

static bool make_copy(sp_turn *turn, touch *t)
{
    uint8_t *copy = calloc(2, t->view.size);
    if (copy) {
        t->view.bytes = copy;
        t->view.marks = copy + t->view.size;
        t->is_copy = true;
        turn->copied_bytes += t->view.size;
    }
    return copy != NULL;
}

/* NULL if the launch has guessed wrong, or memory is short. */
static const sp_allocation *begin_use(sp_turn *turn, sp_mapped *mapped, unsigned use)
{
    sp_queue *queue = turn->queue;
    pthread_mutex_lock(&queue->lock);
    while (!turn->guessed_wrong && must_wait(turn, mapped, use))
        pthread_cond_wait(&queue->changed, &queue->lock);
    touch *t = turn->guessed_wrong ? NULL : touch_of(turn, mapped);
    if (!t && !turn->guessed_wrong)
        t = add_touch(turn, mapped);
    if (t && use & ~t->uses & SP_WRITES_MEMORY && turn != queue->oldest && !make_copy(turn, t))
        t = NULL;
    if (t)
        t->uses |= use;
    turn->ran_short |= !t && !turn->guessed_wrong;
    pthread_mutex_unlock(&queue->lock);
    if (t && t->is_copy && t->uses & SP_READS_MEMORY)
        merge(&t->view, &mapped->memory, true);
    return t ? &t->view : NULL;
}

static sp_mapped *allocation_for(const sp_turn *turn, uint64_t address)
{
    sp_mapped *mapped = sp_allocation_at(turn->queue->allocations, address);
    return mapped && mapped->launches_before <= turn->number ? mapped : NULL;
}

const sp_allocation *sp_reach_in_turn(void *data, uint64_t address, unsigned use)
{
    sp_turn *turn = data;
    for (int i = 0; i < turn->touch_count; i++) {
        touch *t = &turn->touches[i];
        if (address - t->view.address < t->view.size)
            return use & ~t->uses ? begin_use(turn, t->mapped, use) : &t->view;
    }
    sp_mapped *mapped = allocation_for(turn, address);
    turn->went_astray |= !mapped;
    return mapped ? begin_use(turn, mapped, use) : NULL;
}

sp_mapped *sp_claim(sp_turn *turn, uint64_t address)
{
    sp_mapped *mapped = allocation_for(turn, address);
    return mapped && begin_use(turn, mapped, SP_WRITES_MEMORY) ? mapped : NULL;
}

sp_mapped *sp_written_by(const sp_turn *turn, int index)
{
    for (int i = 0; i < turn->touch_count; i++)
        if (turn->touches[i].uses & SP_WRITES_MEMORY && !index--)
            return turn->touches[i].mapped;
    return NULL;
}

const _Atomic bool *sp_stop_of(const sp_turn *turn)
{
    return &turn->stop;
}

bool sp_went_astray(const sp_turn *turn)
{
    return turn->went_astray;
}

bool sp_ran_short(const sp_turn *turn)
{
    return turn->ran_short;
}

/* These two are called with the lock held, and let go of it meanwhile. */
static void run(sp_queue *queue, sp_turn *turn)
{
    turn->state = RUNNING;
    pthread_mutex_unlock(&queue->lock);
    queue->calls.run(turn->task, turn);
    pthread_mutex_lock(&queue->lock);
    turn->state = RAN;
    if (turn->guessed_wrong)
        start_over(turn);
}

static void finish(sp_queue *queue, sp_turn *turn)
{
    turn->state = FINISHING;
    pthread_mutex_unlock(&queue->lock);
    for (touch *t = turn->touches; t && t < turn->touches + turn->touch_count; t++) {
        if (t->uses & SP_WRITES_MEMORY)
            t->mapped->made_up_in = 0;
        if (t->is_copy) {
            merge(&t->mapped->memory, &t->view, false);
            free(t->view.bytes);
            t->view = t->mapped->memory;
            t->is_copy = false;
        }
    }
    queue->calls.finish(turn->task, turn);
    pthread_mutex_lock(&queue->lock);
    queue->oldest = turn->next;
    queue->finished++;
    forget_touches(turn);
    free(turn);
}

static void *work(void *data)
{
    sp_queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed) {
        sp_turn *turn = queue->oldest;
        const bool can_finish = turn && turn->state == RAN;
        while (!can_finish && turn && (turn->state != WAITING || turn->after > queue->finished))
            turn = turn->next;
        if (!turn) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        (can_finish ? finish : run)(queue, turn);
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

sp_queue *sp_new_queue(sp_allocations *allocations, sp_task_calls calls, int threads)
{
    sp_queue *queue = malloc(sizeof *queue);
    if (queue)
        *queue = (sp_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .allocations = allocations,
                            .calls = calls,
                            .most_threads = threads < MOST_THREADS ? threads : MOST_THREADS};
    return queue;
}

bool sp_enqueue(sp_queue *queue, void *task, int64_t after)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->added - queue->finished >= (int64_t)TURNS_FOR_A_THREAD * queue->most_threads)
        pthread_cond_wait(&queue->changed, &queue->lock);
    if (queue->thread_count < queue->most_threads &&
        queue->thread_count <= queue->added - queue->finished)
        queue->thread_count +=
            !pthread_create(&queue->threads[queue->thread_count], NULL, work, queue);
    sp_turn *turn = queue->thread_count ? malloc(sizeof *turn) : NULL;
    if (turn) {
        *turn = (sp_turn){queue, .task = task, .number = queue->added++, .after = after,
                          .stop = queue->is_abandoned};
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = turn;
        queue->newest = turn;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return turn != NULL;
}

bool sp_drain(sp_queue *queue)
{
    enum { SECOND_NS = 1000000000 };
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + WAIT_NS) / SECOND_NS;
    end.tv_nsec = (end.tv_nsec + WAIT_NS) % SECOND_NS;
    pthread_mutex_lock(&queue->lock);
    while (queue->oldest && !pthread_cond_timedwait(&queue->changed, &queue->lock, &end)) {
    }
    const bool is_empty = !queue->oldest;
    pthread_mutex_unlock(&queue->lock);
    return is_empty;
}

void sp_abandon(sp_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_abandoned = true;
    for (sp_turn *turn = queue->oldest; turn; turn = turn->next)
        turn->stop = true;
    pthread_mutex_unlock(&queue->lock);
}

void sp_free_queue(sp_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    for (int i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], NULL);
    free(queue);
}
