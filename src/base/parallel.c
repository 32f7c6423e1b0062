#include "base/parallel.h"

#include "base/arith.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20 };

typedef struct {
    void (*run)(void *data, sp_job job);
    void *data;
    int count;
    atomic_int next, done;
    locale_t locale; /* the caller's */
} queue;

typedef struct {
    queue *jobs;
    sp_arena *arena; /* a family of its own */
    pthread_t thread;
    bool is_caller, started, out_of_memory;
} worker;

static void take_jobs(void *data)
{
    const worker *w = data;
    queue *jobs = w->jobs;
    for (int index; (index = atomic_fetch_add(&jobs->next, 1)) < jobs->count;) {
        jobs->run(jobs->data, (sp_job){index, w->arena, atomic_load(&jobs->done), w->is_caller});
        atomic_fetch_add(&jobs->done, 1);
    }
}

static void *work(void *data)
{
    worker *w = data;
    uselocale(w->jobs->locale);
    w->out_of_memory = !sp_arena_try(w->arena, take_jobs, w);
    if (w->out_of_memory)
        atomic_store(&w->jobs->next, w->jobs->count);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others. */
static void run_workers(worker *workers, int count)
{
    pthread_attr_t attributes;
    if (count > 1 && !pthread_attr_init(&attributes)) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        for (worker *w = workers + 1; w < workers + count; w++)
            w->started = !pthread_create(&w->thread, &attributes, work, w);
        pthread_attr_destroy(&attributes);
    }
    work(workers);
    for (worker *w = workers + 1; w < workers + count; w++)
        if (w->started)
            pthread_join(w->thread, NULL);
}

static void free_arena(void *arena)
{
    sp_arena_free(arena);
}

int sp_core_count(void)
{
    return (int)sp_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

void sp_run_jobs(sp_arena *arena, int count, int threads, void (*run)(void *data, sp_job job),
                 void *data)
{
    queue jobs = {.run = run, .data = data, .count = count, .locale = uselocale((locale_t)0)};
    threads = (int)sp_max(1, sp_min(threads > 0 ? threads : sp_core_count(), count));
    worker *workers = SP_NEW(arena, worker, threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (worker){.jobs = &jobs, .arena = sp_arena_new(), .is_caller = i == 0};
        if (!workers[i].arena)
            sp_arena_fail(arena);
        sp_arena_defer(arena, free_arena, workers[i].arena);
    }
    run_workers(workers, threads);
    for (int i = 0; i < threads; i++)
        if (workers[i].out_of_memory)
            sp_arena_fail(arena);
}
