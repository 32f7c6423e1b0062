/* The public API, as a launcher uses it. */
#include "base/version.h"
#include "check.h"
#include "smemplan/smemplan.h"

#include <string.h>

#define OK(layout, call) CHECK((call) == SMEMPLAN_OK, "%s", smemplan_error(layout))
#define REFUSED(layout, call, words)                                                               \
    CHECK((call) == SMEMPLAN_INVALID && strstr(smemplan_error(layout), words), "%s",               \
          smemplan_error(layout))

static const char TILES[] =
    "{\"params\": {\"N\": 8, \"NN\": 1}, \"types\": {\"T\": \"float\"}, \"block\": 64,\n"
    " \"buffers\": [{\"name\": \"tile\", \"type\": \"T\", \"count\": \"N * NN\"},\n"
    "  {\"name\": \"spare\", \"type\": \"int\", \"when\": 0}]}";

static smemplan_plan *plan_for(smemplan_layout *layout, const char *target)
{
    smemplan_plan *plan = NULL;
    OK(layout, smemplan_plan_for(layout, target, &plan));
    return plan;
}

static int64_t bytes_on(smemplan_layout *layout, const char *target)
{
    smemplan_plan *plan = plan_for(layout, target);
    int64_t bytes = smemplan_get(plan, SMEMPLAN_BYTES);
    smemplan_plan_free(plan);
    return bytes;
}

static smemplan_layout *loaded(const char *path)
{
    smemplan_layout *layout = smemplan_layout_new();
    OK(layout, path ? smemplan_load_file(layout, path)
                    : smemplan_load_text(layout, "tiles.json", TILES, strlen(TILES)));
    return layout;
}

static void plan_outlives_its_layout(void)
{
    smemplan_layout *layout = loaded("examples/attention.smem.json");
    smemplan_plan *plan = plan_for(layout, "H100");
    smemplan_layout_free(layout);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_FITS), 1);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_BYTES), 98320);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_LAUNCH_BYTES), 98320);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_ALIGNMENT), 128);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_SPARE_BYTES), 134128);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_NEEDS_OPT_IN), 1);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_THREADS), 256);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_BLOCKS_PER_SM), 2);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_CALCULATOR_BLOCKS_PER_SM), 2);
    CHECK_EQUAL(smemplan_buffer_get(plan, "full", SMEMPLAN_BUFFER_OFFSET), 98304);
    CHECK_EQUAL(smemplan_buffer_get(plan, "kv", SMEMPLAN_BUFFER_BYTES), 65536);
    CHECK_EQUAL(smemplan_buffer_get(plan, "kv", SMEMPLAN_BUFFER_STAGE_STRIDE), 32768);
    CHECK_EQUAL(smemplan_buffer_get(plan, "o", SMEMPLAN_BUFFER_ROW_STRIDE), 132);
    CHECK_EQUAL(smemplan_problem_count(plan), 0);
    CHECK_EQUAL(smemplan_get(plan, (smemplan_figure)99), -1);
    CHECK_EQUAL(smemplan_buffer_get(plan, "o", (smemplan_buffer_figure)99), -1);
    CHECK_EQUAL(smemplan_buffer_get(plan, "absent", SMEMPLAN_BUFFER_BYTES), -1);
    smemplan_plan_free(plan);
}

static void a_targets_params_apply_unless_set(void)
{
    smemplan_layout *layout = loaded("examples/attention.smem.json");
    CHECK_EQUAL(bytes_on(layout, "RTX 4090"), 67584 + 8);
    OK(layout, smemplan_set_param(layout, "STAGES", 2));
    CHECK_EQUAL(bytes_on(layout, "RTX 4090"), 98320);
    smemplan_layout_free(layout);
}

static void the_last_definition_wins_until_a_load(void)
{
    smemplan_layout *layout = loaded(NULL);
    OK(layout, smemplan_set_param(layout, "NN", 3));
    OK(layout, smemplan_set_param(layout, "N", 5));
    OK(layout, smemplan_define(layout, "N", "2 * threads"));
    OK(layout, smemplan_define(layout, "T", "double"));
    CHECK_EQUAL(bytes_on(layout, "sm_80"), 3 * 128 * 8);
    OK(layout, smemplan_load_text(layout, "tiles.json", TILES, strlen(TILES)));
    CHECK_EQUAL(bytes_on(layout, "sm_80"), 32);
    smemplan_layout_free(layout);
}

static void too_large_is_a_plan_with_a_problem(void)
{
    smemplan_layout *layout = loaded(NULL);
    OK(layout, smemplan_set_param(layout, "N", 16385));
    smemplan_plan *plan = plan_for(layout, "sm_75");
    smemplan_layout_free(layout);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_FITS), 0);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_SPARE_BYTES), -4);
    CHECK_EQUAL(smemplan_buffer_get(plan, "spare", SMEMPLAN_BUFFER_OFFSET), -1);
    CHECK_EQUAL(smemplan_problem_count(plan), 1);
    CHECK_EQUAL(strcmp(smemplan_problem_code(plan, 0), "too-large"), 0);
    CHECK(strstr(smemplan_problem_message(plan, 0), "65,536"), "the limit is not named");
    CHECK(!smemplan_problem_code(plan, 1) && !smemplan_problem_message(plan, 1), "past the end");
    smemplan_plan_free(plan);
}

static void a_failure_says_why_and_changes_nothing(void)
{
    smemplan_layout *layout = loaded(NULL);
    smemplan_plan *plan = NULL;
    OK(layout, smemplan_set_param(layout, "N", 10));
    REFUSED(layout, smemplan_load_file(layout, "no/such/file"), "no/such/file");
    REFUSED(layout, smemplan_load_text(layout, "cut.json", TILES, 20), "cut.json:1:");
    REFUSED(layout, smemplan_load_text(layout, "empty.json", NULL, 0), "empty.json");
    REFUSED(layout, smemplan_set_param(layout, "WIDTH", 1), "WIDTH");
    REFUSED(layout, smemplan_define(layout, "N", "1 +"), "error");
    REFUSED(layout, smemplan_plan_for(layout, "sm_1", &plan), "sm_1");
    REFUSED(layout, smemplan_plan_for(layout, "native", &plan), "native");
    CHECK_EQUAL(bytes_on(layout, "sm_80"), 40);
    CHECK_EQUAL(strlen(smemplan_error(layout)), 0);
    OK(layout, smemplan_set_param(layout, "N", -1));
    REFUSED(layout, smemplan_plan_for(layout, "sm_80", &plan), "tiles.json:2:");
    CHECK(!plan, "a plan despite the error");
    smemplan_layout_free(layout);
}

static void nothing_loaded(void)
{
    smemplan_layout *layout = smemplan_layout_new();
    smemplan_plan *plan = NULL;
    REFUSED(layout, smemplan_set_param(layout, "N", 1), "no layout");
    REFUSED(layout, smemplan_plan_for(layout, "sm_80", &plan), "no layout");
    smemplan_layout_free(layout);
    smemplan_layout_free(NULL);
    smemplan_plan_free(NULL);
}

static void a_saved_device(void)
{
    smemplan_layout *layout = loaded(NULL);
    smemplan_plan *plan = plan_for(layout, "tests/data/api_device.json");
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_SPARE_BYTES), 65536 - 32);
    smemplan_plan_free(plan);
    smemplan_layout_free(layout);
}

static void a_blackwell_launch(void)
{
    static const char text[] = "{\"block\": 384, \"registers\": 168, \"warpgroups\": [24, 240, "
                               "240], \"cluster\": 2, \"buffers\": ["
                               "{\"name\": \"tile\", \"type\": \"int\"},"
                               "{\"name\": \"sum\", \"space\": \"tensor\", \"columns\": 96, "
                               "\"stages\": 2, \"offset\": 8}]}";
    smemplan_layout *layout = smemplan_layout_new();
    OK(layout, smemplan_load_text(layout, "k", text, strlen(text)));
    smemplan_plan *plan = plan_for(layout, "B200"), *any_chip = plan_for(layout, "sm_100a");
    smemplan_layout_free(layout);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_TENSOR_COLUMNS), 200);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_TENSOR_ALLOCATED_COLUMNS), 256);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_CLUSTER_SIZE), 2);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_RESIDENT_BLOCKS), 148);
    CHECK_EQUAL(smemplan_get(plan, SMEMPLAN_RESIDENT_EXACT), 0);
    CHECK_EQUAL(smemplan_get(any_chip, SMEMPLAN_RESIDENT_BLOCKS), -1);
    CHECK_EQUAL(smemplan_warpgroup_registers(plan, 2), 240);
    CHECK_EQUAL(smemplan_warpgroup_registers(plan, 3), -1);
    CHECK_EQUAL(smemplan_buffer_get(plan, "sum", SMEMPLAN_BUFFER_OFFSET), 8);
    CHECK_EQUAL(smemplan_buffer_get(plan, "sum", SMEMPLAN_BUFFER_COLUMNS), 192);
    CHECK_EQUAL(smemplan_buffer_get(plan, "sum", SMEMPLAN_BUFFER_BYTES), 0);
    CHECK_EQUAL(smemplan_buffer_get(plan, "tile", SMEMPLAN_BUFFER_BYTES), 4);
    smemplan_plan_free(plan);
    smemplan_plan_free(any_chip);
}

int main(void)
{
    CHECK_EQUAL(strcmp(smemplan_version(), SP_VERSION), 0);
    plan_outlives_its_layout();
    a_targets_params_apply_unless_set();
    the_last_definition_wins_until_a_load();
    too_large_is_a_plan_with_a_problem();
    a_failure_says_why_and_changes_nothing();
    nothing_loaded();
    a_saved_device();
    a_blackwell_launch();
    return 0;
}
