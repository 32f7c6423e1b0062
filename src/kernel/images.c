/* Nearly all the time of a scan goes into unpacking, and images are independent. So each thread
 * takes the next image from a queue, and leaves the outcome in that image's own job: the result
 * cannot depend on which thread that was.
 *
 * A thread keeps a buffer as large as its largest image. To bound the memory, the queue is sorted
 * by size, a few threads work from its large end, and all others from its small end. Taking large
 * images first also keeps one from being left until all other threads are idle. */
#include "kernel/images.h"

#include "base/arith.h"
#include "kernel/cubin.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS_AT_LARGE_END = 4, BYTES_WORTH_A_THREAD = 1 << 16, STACK_BYTES = 1 << 18 };

typedef struct {
    const sp_libraries *libraries;
    pthread_mutex_t lock;
    sp_image_job **jobs;    /* largest first */
    int front, back;        /* those between are not taken yet */
    int64_t kernels, bytes; /* of the jobs that are done */
} job_queue;

typedef struct {
    sp_arena *arena;
    uint8_t *bytes;
    uint64_t size;
} buffer;

typedef struct {
    job_queue *queue;
    bool at_large_end;
    sp_image_progress *progress; /* only the caller's thread has it */
    void *progress_data;
    pthread_t thread;
    bool started, out_of_memory;
    sp_arena *results, *tools; /* a family of its own; `tools` is freed when the queue is empty */
    buffer packed, unpacked;
    const sp_image *in_buffer; /* whose bytes `unpacked` holds, or NULL */
    ZSTD_DCtx *zstd;
} worker;

/* A thread at the small end meets ever larger images, so a buffer grows by at least a quarter. */
static uint8_t *room_in(buffer *b, uint64_t size)
{
    if (!b->bytes || size > b->size) {
        sp_arena_reset(b->arena);
        b->size = (uint64_t)sp_max((int64_t)size, (int64_t)(b->size + b->size / 4));
        b->bytes = SP_NEW(b->arena, uint8_t, b->size);
    }
    return b->bytes;
}

static bool decode(worker *w, const sp_image *image, const uint8_t *from, uint8_t *to)
{
    const sp_libraries *call = w->queue->libraries;
    if (image->packing == SP_LZ4)
        return call->LZ4_decompress_safe((const char *)from, (char *)to, (int)image->bytes.size,
                                         (int)image->unpacked_size) == (int)image->unpacked_size;
    if (!w->zstd && !(w->zstd = call->ZSTD_createDCtx()))
        sp_arena_fail(w->results);
    /* An error is a size near SIZE_MAX. */
    return call->ZSTD_decompressDCtx(w->zstd, to, image->unpacked_size, from, image->bytes.size) ==
           image->unpacked_size;
}

static bool is_packed_with(const sp_image *a, const sp_image *b)
{
    return a->is_concatenated && b->is_concatenated && a->bytes.memory == b->bytes.memory &&
           a->bytes.fd == b->bytes.fd && a->bytes.start == b->bytes.start;
}

static sp_damage unpack(worker *w, const sp_image *image, const uint8_t **bytes)
{
    if (w->in_buffer && is_packed_with(w->in_buffer, image)) {
        *bytes = w->unpacked.bytes;
        return NULL;
    }
    if (image->bytes.memory) {
        *bytes = image->bytes.memory + image->bytes.start;
    } else {
        uint8_t *copy = room_in(&w->packed, image->bytes.size);
        sp_damage damage = sp_bytes_read(image->bytes, 0, image->bytes.size, copy);
        if (damage)
            return damage;
        *bytes = copy;
    }
    if (image->packing == SP_NOT_PACKED)
        return NULL;
    const uint8_t *packed = *bytes;
    uint8_t *unpacked = room_in(&w->unpacked, image->unpacked_size);
    *bytes = unpacked;
    w->in_buffer = decode(w, image, packed, unpacked) ? image : NULL;
    return w->in_buffer ? NULL : "a compressed image is damaged";
}

static void run_job(worker *w, sp_arena *scratch, sp_image_job *job)
{
    const sp_image *image = &job->image;
    if (image->kind.is_tile_ir) {
        *SP_PUSH(w->results, job->kernels.items, job->kernels.count) =
            sp_new_kernel("(Tile IR)", SP_FROM_PTX, image->kind.arch);
        return;
    }
    const uint8_t *bytes;
    if ((job->damage = unpack(w, image, &bytes)))
        return;
    bytes += image->start;
    if (image->kind.form == SP_CUBIN) {
        job->damage =
            sp_read_cubin(w->results, scratch, bytes, image->size, image->kind.arch, &job->kernels);
        sp_arena_reset(scratch);
        return;
    }
    job->damage =
        sp_read_ptx(w->results, scratch, bytes, image->size, image->kind.arch, &job->kernels);
    sp_arena_reset(scratch);
    if (job->keeps_text)
        job->text = sp_substring(w->results, (const char *)bytes, image->size);
}

/* NULL when none is left. */
static sp_image_job *take_job(const worker *w, const sp_image_job *finished)
{
    job_queue *queue = w->queue;
    pthread_mutex_lock(&queue->lock);
    int64_t kernels = queue->kernels += finished ? finished->kernels.count : 0;
    int64_t bytes = queue->bytes += finished ? (int64_t)finished->image.size : 0;
    sp_image_job *job = NULL;
    if (queue->front < queue->back)
        job = queue->jobs[w->at_large_end ? queue->front++ : --queue->back];
    pthread_mutex_unlock(&queue->lock);
    if (job && w->progress)
        w->progress(w->progress_data, kernels, bytes);
    return job;
}

static void run_jobs(void *data)
{
    worker *w = data;
    w->tools = sp_arena_child(w->results);
    w->packed.arena = sp_arena_child(w->tools);
    w->unpacked.arena = sp_arena_child(w->tools);
    sp_arena *scratch = sp_arena_child(w->tools);
    for (sp_image_job *job = NULL; (job = take_job(w, job));)
        run_job(w, scratch, job);
}

static void *work(void *data)
{
    worker *w = data;
    w->out_of_memory = !sp_arena_try(w->results, run_jobs, w);
    sp_arena_free(w->tools);
    if (w->zstd)
        w->queue->libraries->ZSTD_freeDCtx(w->zstd);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others. */
static void run_workers(worker *workers, int count)
{
    pthread_attr_t attributes;
    bool can_start = count > 1 && pthread_attr_init(&attributes) == 0;
    if (can_start) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        for (int i = 1; i < count; i++)
            workers[i].started =
                !pthread_create(&workers[i].thread, &attributes, work, &workers[i]);
        pthread_attr_destroy(&attributes);
    }
    work(&workers[0]);
    for (int i = 1; i < count; i++)
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
}

static int larger_first(const void *a, const void *b)
{
    const sp_image_job *first = *(sp_image_job *const *)a, *second = *(sp_image_job *const *)b;
    /* Images that are packed as one stay together, so that a thread unpacks them once. */
    int order =
        sp_compare((int64_t)second->image.unpacked_size, (int64_t)first->image.unpacked_size);
    return order ? order : (first > second) - (first < second);
}

static void free_arena(void *arena)
{
    sp_arena_free(arena);
}

void sp_read_images(sp_arena *arena, const sp_libraries *libraries, sp_image_job *jobs, int count,
                    int threads, sp_image_progress *progress, void *data)
{
    job_queue queue = {.libraries = libraries,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .jobs = SP_NEW(arena, sp_image_job *, count),
                       .back = count};
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        queue.jobs[i] = &jobs[i];
        bytes += (int64_t)jobs[i].image.unpacked_size;
    }
    qsort(queue.jobs, (size_t)count, sizeof(sp_image_job *), larger_first);

    if (threads == 0)
        threads = (int)sp_min(sysconf(_SC_NPROCESSORS_ONLN), 1 + bytes / BYTES_WORTH_A_THREAD);
    threads = (int)sp_max(1, sp_min(threads, count));
    worker *workers = SP_NEW(arena, worker, threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (worker){
            .queue = &queue, .at_large_end = i < THREADS_AT_LARGE_END, .results = sp_arena_new()};
        if (!workers[i].results)
            sp_arena_fail(arena);
        sp_arena_defer(arena, free_arena, workers[i].results);
    }
    workers[0].progress = progress;
    workers[0].progress_data = data;
    run_workers(workers, threads);
    for (int i = 0; i < threads; i++)
        if (workers[i].out_of_memory)
            sp_arena_fail(arena);
}
