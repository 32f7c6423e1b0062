/* Threads that each load and plan their own layout, and all read one plan.
 * tests/project/test_threads.py runs this under ThreadSanitizer. */
#include "check.h"
#include "smemplan/smemplan.h"

#include <pthread.h>

enum { THREADS = 6, ROUNDS = 60 };

typedef struct {
    pthread_t thread;
    uint64_t seed;
    const smemplan_plan *common;
} worker;

static smemplan_plan *plan_with(int64_t stages, const char *target)
{
    smemplan_layout *layout = smemplan_layout_new();
    smemplan_plan *plan = NULL;
    CHECK_EQUAL(smemplan_load_text(layout, "bad.json", "{]", 2), SMEMPLAN_INVALID);
    CHECK(smemplan_load_file(layout, "examples/attention.smem.json") == SMEMPLAN_OK &&
              smemplan_set_param(layout, "STAGES", stages) == SMEMPLAN_OK &&
              smemplan_plan_for(layout, target, &plan) == SMEMPLAN_OK,
          "%s", smemplan_error(layout));
    smemplan_layout_free(layout);
    return plan;
}

static void *work(void *data)
{
    static const char *const targets[] = {"sm_86", "H100", "tests/data/api_device.json"};
    worker *self = data;
    for (int i = 0; i < ROUNDS; i++) {
        int64_t stages = random_in(&self->seed, 2, 9);
        smemplan_plan *plan = plan_with(stages, targets[i % SP_COUNT(targets)]);
        CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_BYTES), 32768 + stages * (32768 + 8));
        CHECK_EQUAL(smemplan_buffer_get(self->common, "kv", SMEMPLAN_BUFFER_BYTES), 65536);
        smemplan_plan_free(plan);
    }
    return NULL;
}

int main(void)
{
    smemplan_plan *common = plan_with(2, "sm_90");
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.seed = (uint64_t)i, .common = common};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(workers[i].thread, NULL), 0);
    smemplan_plan_free(common);
    return 0;
}
