/* The public API's use of memory. It is linked with --wrap, so the library allocates through the
 * functions here. */
#include "check.h"
#include "smemplan/smemplan.h"

#include <malloc.h>
#include <string.h>

static int64_t live_bytes;
static int64_t calls_before_failure = -1;

static bool fails_now(void)
{
    return calls_before_failure-- == 0;
}

static void *counted(void *block)
{
    live_bytes += (int64_t)malloc_usable_size(block);
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t size)
{
    return fails_now() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails_now() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (fails_now())
        return NULL;
    live_bytes -= (int64_t)malloc_usable_size(block);
    return counted(__real_realloc(block, size));
}

void __wrap_free(void *block)
{
    live_bytes -= (int64_t)malloc_usable_size(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Every kind of call, good and bad; false as soon as one runs out of memory. */
static bool use(smemplan_layout *layout, int64_t stages)
{
    smemplan_plan *plan = NULL;
    smemplan_status status = smemplan_load_file(layout, "examples/attention.smem.json");
    if (status == SMEMPLAN_OK)
        status = smemplan_set_param(layout, "STAGS", stages);
    if (status == SMEMPLAN_INVALID)
        status = smemplan_set_param(layout, "STAGES", stages);
    if (status == SMEMPLAN_OK)
        status = smemplan_plan_for(layout, "sm_90", &plan);
    if (status == SMEMPLAN_NO_MEMORY) {
        CHECK(!plan && strstr(smemplan_error(layout), "out of memory"), "%s",
              smemplan_error(layout));
        return false;
    }
    CHECK(status == SMEMPLAN_OK, "%s", smemplan_error(layout));
    CHECK_EQUAL(smemplan_buffer_get(plan, "kv", SMEMPLAN_BUFFER_BYTES), stages * 32768);
    smemplan_plan_free(plan);
    return true;
}

static void each_allocation_may_fail(void)
{
    int64_t failures = 0;
    for (bool done = false; !done; failures++) {
        calls_before_failure = failures;
        smemplan_layout *layout = smemplan_layout_new();
        done = use(layout, 2);
        CHECK(done == (calls_before_failure >= 0), "allocation %" PRId64, failures);
        calls_before_failure = -1;
        CHECK(!layout || use(layout, 3), "the layout is unusable after a failure");
        smemplan_layout_free(layout);
        CHECK_EQUAL(live_bytes, 0);
    }
    CHECK(failures > 8, "only %" PRId64 " allocations were seen", failures);
}

static void each_allocation_of_a_request_may_fail(void)
{
    static const char *const commands[] = {"plan", "check", "header"};
    static char long_name[100000];
    memset(long_name, 'x', sizeof long_name - 1);
    for (int i = 0; i < SP_COUNT(commands); i++) {
        smemplan_status status = SMEMPLAN_NO_MEMORY;
        for (int64_t failures = 0; status != SMEMPLAN_OK; failures++) {
            calls_before_failure = failures;
            smemplan_request *request = smemplan_request_new(commands[i]);
            smemplan_request_supply(request, long_name, "", 0);
            smemplan_request_add_file(request, "examples/reuse.smem.json");
            smemplan_request_set(request, "-t", "sm_90");
            smemplan_result *result;
            status = smemplan_run(request, &result);
            CHECK_EQUAL(status, calls_before_failure >= 0 ? SMEMPLAN_OK : SMEMPLAN_NO_MEMORY);
            calls_before_failure = -1;
            smemplan_result_free(result);
            smemplan_request_free(request);
            CHECK_EQUAL(live_bytes, 0);
        }
    }
}

static void repeating_does_not_grow(void)
{
    smemplan_layout *layout = smemplan_layout_new();
    CHECK(use(layout, 1), "out of memory");
    int64_t at_first = live_bytes;
    for (int i = 0; i < 3000; i++) {
        smemplan_plan *plan = NULL;
        CHECK_EQUAL(smemplan_plan_for(layout, "sm_1", &plan), SMEMPLAN_INVALID);
        CHECK_EQUAL(smemplan_set_param(layout, "STAGES", 1 + i % 9), SMEMPLAN_OK);
        CHECK_EQUAL(smemplan_plan_for(layout, "sm_90", &plan), SMEMPLAN_OK);
        smemplan_plan_free(plan);
        CHECK(i % 1000 || use(layout, 1), "out of memory");
        /* malloc may round a block up differently from one time to the next. */
        CHECK(live_bytes <= at_first + 8192, "%" PRId64 " bytes, from %" PRId64, live_bytes,
              at_first);
    }
    smemplan_layout_free(layout);
}

int main(void)
{
    each_allocation_may_fail();
    each_allocation_of_a_request_may_fail();
    repeating_does_not_grow();
    return 0;
}
