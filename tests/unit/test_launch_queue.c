/* Launches that run side by side leave the memory, and read the values, that they would in turn. */
#include "check.h"
#include "runtime/queue.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { ALLOCATIONS = 6, SIZE = 16, SPACING = 4096, TASKS = 40, MOST_STEPS = 6 };

typedef struct {
    struct {
        uint64_t address;
        unsigned use;
    } steps[MOST_STEPS];
    int step_count, index;
    uint64_t claimed; /* an allocation that it clears as it finishes; 0 for none */
    uint64_t digest;  /* of all that it read */
    int *finished;
} task;

static void take_step(task *t, int step, const sp_allocation *memory)
{
    const uint64_t offset = t->steps[step].address - memory->address;
    if (t->steps[step].use & SP_READS_MEMORY)
        t->digest =
            t->digest * 1000003 + memory->bytes[offset] * UINT64_C(4) + memory->marks[offset];
    if (t->steps[step].use & SP_WRITES_MEMORY) {
        memory->bytes[offset] = (uint8_t)(t->digest % 251);
        memory->marks[offset] = t->digest % 3 ? SP_BYTE_REAL : SP_BYTE_MADE_UP;
    }
}

static void run_task(void *data, sp_turn *turn)
{
    task *t = data;
    t->digest = (uint64_t)t->index;
    for (int i = 0; i < t->step_count && !*sp_stop_of(turn); i++) {
        sched_yield();
        const sp_allocation *memory = sp_reach_in_turn(turn, t->steps[i].address, t->steps[i].use);
        if (memory)
            take_step(t, i, memory);
    }
}

static void finish_task(void *data, sp_turn *turn)
{
    task *t = data;
    CHECK_EQUAL((*t->finished)++, t->index);
    CHECK(!sp_went_astray(turn) && !sp_ran_short(turn), "task %d", t->index);
    if (t->claimed)
        memset(sp_claim(turn, t->claimed)->memory.marks, SP_BYTE_MADE_UP, SIZE);
}

static void allocate(sp_allocations *all)
{
    *all = (sp_allocations){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (uint64_t i = 1; i <= ALLOCATIONS; i++) {
        FILE *file = tmpfile();
        CHECK(file && !ftruncate(fileno(file), (off_t)(2 * sp_marks_offset(SIZE))),
              "no temporary file");
        const sp_question question = {.address = i * SPACING, .size = SIZE, .host_visible = i == 1};
        CHECK_EQUAL(sp_map_allocation(all, &question, fileno(file), 0), SP_CUDA_OK);
        fclose(file);
    }
}

static task draw_task(uint64_t *seed, int index)
{
    task t = {.step_count = (int)random_in(seed, 1, MOST_STEPS), .index = index};
    for (int i = 0; i < t.step_count; i++) {
        t.steps[i].address =
            (uint64_t)(random_in(seed, 1, ALLOCATIONS) * SPACING + random_in(seed, 0, 3));
        t.steps[i].use = (unsigned)random_in(seed, 1, 3);
    }
    t.claimed = random_in(seed, 0, 9) ? 0 : (uint64_t)random_in(seed, 1, ALLOCATIONS) * SPACING;
    return t;
}

static void try_round(uint64_t *seed)
{
    sp_allocations in_turn, side_by_side;
    allocate(&in_turn);
    allocate(&side_by_side);
    task tasks[TASKS];
    uint64_t digests[TASKS];
    int finished = 0;
    for (task *t = tasks; t < tasks + TASKS; t++) {
        *t = draw_task(seed, (int)(t - tasks));
        t->finished = &finished;
        t->digest = (uint64_t)t->index;
        for (int i = 0; i < t->step_count; i++)
            take_step(t, i, &sp_allocation_at(&in_turn, t->steps[i].address)->memory);
        if (t->claimed)
            memset(sp_allocation_at(&in_turn, t->claimed)->memory.marks, SP_BYTE_MADE_UP, SIZE);
        digests[t->index] = t->digest;
    }
    sp_queue *queue = sp_new_queue(&side_by_side, (sp_task_calls){run_task, finish_task},
                                   (int)random_in(seed, 1, 6));
    for (int i = 0; i < TASKS; i++)
        CHECK(sp_enqueue(queue, &tasks[i], random_in(seed, 0, 7) ? 0 : random_in(seed, 0, i)),
              "task %d", i);
    while (!sp_drain(queue)) {
    }
    sp_free_queue(queue);
    CHECK_EQUAL(finished, TASKS);
    for (int i = 0; i < TASKS; i++)
        CHECK(tasks[i].digest == digests[i], "task %d read other values", i);
    for (uint64_t i = 1; i <= ALLOCATIONS; i++) {
        const sp_allocation *a = &sp_allocation_at(&in_turn, i * SPACING)->memory;
        const sp_allocation *b = &sp_allocation_at(&side_by_side, i * SPACING)->memory;
        CHECK(!memcmp(a->bytes, b->bytes, SIZE) && !memcmp(a->marks, b->marks, SIZE),
              "allocation %d differs", (int)i);
    }
    sp_unmap_all(&in_turn);
    sp_unmap_all(&side_by_side);
}

static void run(sp_arena *arena)
{
    (void)arena;
    uint64_t seed = 1;
    for (int round = 0; round < scaled(100); round++)
        try_round(&seed);
}

CHECK_MAIN(run)
