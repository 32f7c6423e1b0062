/* The model against launches measured on Hopper, and its shortcuts against brute force. */
#include "base/arith.h"
#include "launches.h"
#include "target/limits.h"

static FILE *open_table(const char *path)
{
    char heading[256];
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(heading, sizeof heading, file), "cannot read %s", path);
    return file;
}

static bool read_row(FILE *file, int64_t *row, int count)
{
    char line[256], *at = line;
    if (!fgets(line, sizeof line, file))
        return false;
    for (int i = 0; i < count; i++, at++)
        row[i] = strtoll(at, &at, 10);
    return true;
}

static void test_measured_residency(const sp_target *hopper)
{
    FILE *file = open_table("tests/data/residency.csv");
    int rows = 0, above_calculator = 0;
    for (int64_t row[8]; read_row(file, row, 8); rows++) {
        sp_launch launch = {row[0], row[1], row[4], row[2], row[3], row[5], 0, 0};
        sp_residency got = sp_residency_of(hopper, &launch);
        CHECK(got.calculator_blocks == row[6] && got.blocks == row[7], LAUNCH_FORMAT,
              LAUNCH_VALUES(hopper, &launch));
        above_calculator += row[7] > row[6];
    }
    fclose(file);
    CHECK_EQUAL(rows, 7900);
    CHECK_EQUAL(above_calculator, 26);
}

static void test_measured_edges(const sp_target *hopper)
{
    FILE *file = open_table("tests/data/edges.csv");
    int rows = 0;
    for (int64_t row[6]; read_row(file, row, 6); rows++) {
        for (int over = 0; over <= 1; over++) {
            sp_launch launch = {32, 0, 1, row[2], row[4] + over, -1, 0, 0};
            CHECK_EQUAL(sp_residency_of(hopper, &launch).needs_opt_in, over);
            launch.dynamic_bytes = row[5] + over;
            CHECK_EQUAL(sp_residency_of(hopper, &launch).too_large, over);
            CHECK_EQUAL(sp_residency_of(hopper, &launch).blocks, !over);
        }
    }
    fclose(file);
    CHECK_EQUAL(rows, 30);
}

static void test_static_cap(sp_target hopper)
{
    sp_launch launch = {32, 0, 1, 49153, 0, -1, 0, 0};
    CHECK(sp_residency_of(&hopper, &launch).too_large, "ptxas refuses this for sm_90");
    hopper.suffix = 'a';
    sp_residency got = sp_residency_of(&hopper, &launch);
    CHECK(got.blocks == 4 && !got.needs_opt_in, "on sm_90a it launches with no attribute");
}

static int64_t *figure(sp_launch *launch, sp_sweep_axis axis)
{
    int64_t *figures[] = {&launch->threads, &launch->registers, &launch->dynamic_bytes};
    return figures[axis];
}

/* The last value from `least` to `most` with at least `blocks` blocks, or -1. */
static int64_t last_with(const sp_target *target, sp_launch launch, sp_sweep_axis axis,
                         int64_t least, int64_t most, int64_t blocks)
{
    for (int64_t value = most; blocks > 0 && value >= least; value--) {
        *figure(&launch, axis) = value;
        if (sp_residency_of(target, &launch).blocks >= blocks)
            return value;
    }
    return -1;
}

static void check_maxima(const sp_target *target, sp_launch launch)
{
    sp_occupancy got = sp_occupancy_of(target, &launch);
    int64_t blocks = got.now.blocks, bytes = target->shared_per_sm + 1;
    CHECK(got.max_bytes_same_blocks == last_with(target, launch, SP_SWEEP_SHARED, 0, bytes, blocks),
          LAUNCH_FORMAT, LAUNCH_VALUES(target, &launch));
    CHECK(got.max_bytes_more_blocks ==
              last_with(target, launch, SP_SWEEP_SHARED, 0, bytes, blocks + 1),
          LAUNCH_FORMAT, LAUNCH_VALUES(target, &launch));
    CHECK(got.max_registers_same_blocks ==
              last_with(target, launch, SP_SWEEP_REGISTERS, 1, 300, blocks),
          LAUNCH_FORMAT, LAUNCH_VALUES(target, &launch));
    CHECK(got.max_threads == last_with(target, launch, SP_SWEEP_THREADS, 1, 2048, 1), LAUNCH_FORMAT,
          LAUNCH_VALUES(target, &launch));
}

/* Tries every value of the axis, and tells whether the blocks ever rise along it. */
static bool check_sweep(sp_arena *arena, const sp_target *target, sp_launch launch,
                        sp_sweep_axis axis)
{
    sp_sweep sweep = sp_sweep_of(arena, target, &launch, axis);
    int64_t *value = figure(&launch, axis);
    CHECK_EQUAL(sweep.present, *value);
    bool rises = false;
    *value = axis != SP_SWEEP_SHARED;
    for (int i = 0; i < sweep.step_count; i++) {
        const sp_residency *want = &sweep.steps[i].residency;
        CHECK_EQUAL(sweep.steps[i].from, *value);
        for (; *value <= sweep.steps[i].to; ++*value) {
            sp_residency got = sp_residency_of(target, &launch);
            CHECK(got.blocks == want->blocks && got.calculator_blocks == want->calculator_blocks &&
                      got.warps == want->warps && got.limiters == want->limiters,
                  LAUNCH_FORMAT, LAUNCH_VALUES(target, &launch));
        }
        rises = rises || (i > 0 && want->blocks > sweep.steps[i - 1].residency.blocks);
    }
    CHECK_EQUAL(sp_residency_of(target, &launch).blocks, 0);
    return rises;
}

static bool check_all(sp_arena *arena, const sp_target *target, sp_launch launch)
{
    check_maxima(target, launch);
    check_sweep(arena, target, launch, SP_SWEEP_THREADS);
    check_sweep(arena, target, launch, SP_SWEEP_REGISTERS);
    return check_sweep(arena, target, launch, SP_SWEEP_SHARED);
}

static void test_real_targets(sp_arena *arena, const sp_target *hopper)
{
    uint64_t seed = 2;
    sp_target target;
    for (int arch = 0; arch < 200; arch++)
        if (sp_target_of_arch(arch, &target))
            check_all(arena, &target, random_launch(&seed, &target));
    int rising = 0;
    for (int64_t carveout = 0; carveout <= 100; carveout += 10)
        rising += check_all(arena, hopper, (sp_launch){64, 32, 1, 0, 9000, carveout, 0, 0});
    CHECK(rising > 0, "no case has more blocks at a larger size");
}

/* Small and irregular, as a device file may be, so that brute force can try thousands. */
static void test_odd_targets(sp_arena *arena, sp_target target)
{
    uint64_t seed = 3;
    int rising = 0;
    target.carveout_count = 4;
    for (int i = 0; i < 1500; i++) {
        target.arch = random_in(&seed, 0, 3) ? 90 : 80;
        target.max_threads_per_block = random_in(&seed, 1, 1024);
        target.shared_per_sm = random_in(&seed, 1, 9000);
        target.shared_per_block_optin = random_in(&seed, 0, 9000);
        target.reserved_shared_per_block = random_scaled(&seed, 0, 500);
        target.shared_granularity = random_in(&seed, 16, 40);
        target.register_partitions = random_in(&seed, 1, 8);
        for (int64_t step = 0; step < target.carveout_count; step++)
            target.carveouts_kib[step] = 2 * step + random_in(&seed, 0, 1);
        sp_launch launch = random_launch(&seed, &target);
        launch.static_bytes /= 32;
        rising += check_all(arena, &target, launch);
    }
    CHECK(rising > 50, "only %d cases have more blocks at a larger size", rising);
}

/* Every mix of the extremes that a device file and a launch may have, for the sanitizers. */
static void test_extremes(sp_target target)
{
    uint64_t seed = 4;
    for (int i = 0; i < 20000; i++) {
        for (const sp_limit_field *field = sp_limit_fields;
             field < sp_limit_fields + SP_LIMIT_FIELDS; field++)
            sp_limit_set(&target, field, random_in(&seed, 0, 2) ? field->most : field->least);
        sp_launch launch = {0};
        launch.threads = random_in(&seed, 0, 3) ? 1 : SP_MAX_BYTES;
        launch.registers = random_in(&seed, 0, 3) ? 1 : SP_MAX_BYTES;
        launch.barriers = random_in(&seed, 0, SP_MAX_BARRIERS);
        launch.static_bytes = random_in(&seed, 0, 3) ? 0 : INT64_C(1) << 60;
        launch.dynamic_bytes = random_in(&seed, 0, 3) ? 1 : INT64_C(1) << 60;
        launch.carveout = random_in(&seed, -1, 100);
        sp_occupancy got = sp_occupancy_of(&target, &launch);
        bool has_reason =
            got.now.too_large || got.now.too_many_threads || got.now.too_many_registers;
        CHECK(has_reason == (got.now.blocks == 0) && got.now.limiters && got.fraction <= 1,
              LAUNCH_FORMAT, LAUNCH_VALUES(&target, &launch));
    }
}

static void run(sp_arena *arena)
{
    sp_target hopper;
    CHECK(sp_target_of_arch(90, &hopper), "no sm_90");
    test_measured_residency(&hopper);
    test_measured_edges(&hopper);
    test_static_cap(hopper);
    test_real_targets(arena, &hopper);
    test_odd_targets(arena, hopper);
    test_extremes(hopper);
}

CHECK_MAIN(run)
