/* Which code runs on which GPU, and the H100's clusters against measured launches. */
#include "check.h"
#include "target/launch.h"

#include <string.h>

static int rank(const char *built, sp_code_form form, int arch)
{
    sp_arch_name parsed;
    CHECK(sp_parse_arch(built, &parsed), "%s", built);
    return sp_code_rank(parsed, form, arch);
}

static void test_where_code_runs(sp_arena *arena)
{
    static const struct {
        const char *built;
        sp_code_form form;
        const char *runs_on;
    } cases[] = {
        {"sm_80", SP_CUBIN, "80, 86, 87, 88, 89"},
        {"sm_86", SP_CUBIN, "86, 87, 88, 89"},
        {"sm_87", SP_CUBIN, "87"},
        {"sm_70", SP_CUBIN, "70, 75"},
        {"sm_90a", SP_CUBIN, "90"},
        {"sm_100", SP_CUBIN, "100, 103, 107"},
        {"sm_100a", SP_CUBIN, "100"},
        {"sm_100f", SP_CUBIN, "100, 103, 107"},
        {"sm_103f", SP_CUBIN, "103, 107"},
        {"sm_101a", SP_CUBIN, "110"},
        {"sm_120f", SP_CUBIN, "120, 121"},
        {"sm_121f", SP_CUBIN, "121"},
        {"compute_90", SP_PTX, "90, 100, 103, 107, 110, 120, 121"},
        {"compute_90a", SP_PTX, "90"},
        {"compute_100f", SP_PTX, "100, 103, 107"},
    };
    for (int c = 0; c < SP_COUNT(cases); c++) {
        sp_text list = {.arena = arena};
        for (int i = 0; sp_arch_at(i); i++)
            if (rank(cases[c].built, cases[c].form, sp_arch_at(i)))
                sp_list_add(&list, "%d", sp_arch_at(i));
        CHECK(!strcmp(sp_text_string(&list), cases[c].runs_on), "%s runs on %s", cases[c].built,
              sp_text_string(&list));
    }
}

static void test_the_nearest_code_ranks_first(void)
{
    const int best_first[] = {rank("sm_103a", SP_CUBIN, 103),  rank("sm_103f", SP_CUBIN, 103),
                              rank("sm_103", SP_CUBIN, 103),   rank("sm_100f", SP_CUBIN, 103),
                              rank("sm_100", SP_CUBIN, 103),   rank("compute_103", SP_PTX, 103),
                              rank("compute_75", SP_PTX, 103), 0};
    for (int i = 1; i < SP_COUNT(best_first); i++)
        CHECK(best_first[i - 1] > best_first[i], "place %d", i);
}

typedef struct {
    FILE *file;
    int64_t row[7];
    int count;
} table;

static bool next_row(table *csv, const char *path)
{
    char line[256], *at = line;
    if (!csv->file) {
        csv->file = fopen(path, "r");
        CHECK(csv->file && fgets(line, sizeof line, csv->file), "cannot read %s", path);
    }
    if (!fgets(line, sizeof line, csv->file)) {
        fclose(csv->file);
        return false;
    }
    for (int i = 0; i < SP_COUNT(csv->row); i++, at++)
        csv->row[i] = strtoll(at, &at, 10);
    csv->count++;
    return true;
}

static void test_measured_clusters(const sp_target *h100, const sp_target *other_chip)
{
    enum { SIZE, THREADS, REGISTERS, DYNAMIC, WITHOUT, CLUSTERS, BLOCKS };
    table csv = {0};
    while (next_row(&csv, "tests/data/clusters.csv")) {
        const int64_t *row = csv.row;
        sp_launch launch = {row[THREADS], row[REGISTERS], 1, 0, row[DYNAMIC], -1, row[SIZE], 0};
        sp_residency got = sp_residency_of(h100, &launch);
        CHECK_EQUAL(got.calculator_blocks, row[WITHOUT]);
        if (row[SIZE] == 1)
            continue;
        CHECK(got.blocks == row[BLOCKS] && got.resident_blocks == row[CLUSTERS] * row[SIZE] &&
                  got.resident_exact,
              "row %d", csv.count);
        sp_residency bound = sp_residency_of(other_chip, &launch);
        CHECK(bound.resident_exact ? bound.resident_blocks == got.resident_blocks
                                   : bound.resident_blocks >= got.resident_blocks,
              "row %d, with the groups of SMs unknown", csv.count);
    }
    CHECK(csv.count >= 1500, "only %d rows", csv.count);
}

static void test_measured_cooperative_grids(const sp_target *h100)
{
    enum { SIZE, THREADS, DYNAMIC, CARVEOUT, LARGEST };
    table csv = {0};
    while (next_row(&csv, "tests/data/cooperative.csv")) {
        const int64_t *row = csv.row;
        sp_launch launch = {row[THREADS], 0, 1, 0, row[DYNAMIC], row[CARVEOUT], row[SIZE], 0};
        sp_launch_shape shape = {.grid_size = row[LARGEST], .cooperative = true};
        CHECK_EQUAL(sp_check_launch(h100, &launch, &shape).faults, 0);
        shape.grid_size += row[SIZE] ? row[SIZE] : 1;
        CHECK_EQUAL(sp_check_launch(h100, &launch, &shape).faults, 1U << SP_GRID_NOT_RESIDENT);
    }
    CHECK_EQUAL(csv.count, 400);
}

static void run(sp_arena *arena)
{
    test_where_code_runs(arena);
    test_the_nearest_code_ranks_first();
    sp_findings findings = {.arena = arena};
    sp_target h100;
    CHECK(sp_target_find(arena, &findings, SP_NOWHERE, "H100", &h100), "no H100");
    sp_target other_chip = h100;
    other_chip.resident_clusters = NULL;
    test_measured_clusters(&h100, &other_chip);
    test_measured_cooperative_grids(&h100);
}

CHECK_MAIN(run)
