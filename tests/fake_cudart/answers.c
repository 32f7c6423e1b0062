/* Where the fake's figures come from. None is worked out by smemplan's own models, or a test could
 * never disagree with them: they are rows that were measured on an H100, the limits in
 * tests/data/archs.json, and the toolkit's own occupancy calculator. */
#include "base/arith.h"
#include "fake.h"

#include <cuda_occupancy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FAKE_DATA
#define FAKE_DATA "tests/data"
#endif

enum { MAX_ROWS = 8192, MAX_COLUMNS = 8, MAX_LINE = 1024 };

typedef struct {
    const char *name;
    int count;
    int rows[MAX_ROWS][MAX_COLUMNS];
} table;

static FILE *open_data(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", FAKE_DATA, name);
    FILE *file = fopen(path, "r");
    if (!file)
        abort();
    return file;
}

static void load(table *csv)
{
    if (csv->count)
        return;
    FILE *file = open_data(csv->name);
    char line[MAX_LINE];
    for (bool heading = true; csv->count < MAX_ROWS && fgets(line, sizeof line, file);
         heading = false) {
        char *at = line;
        for (int i = 0; !heading && i < MAX_COLUMNS; i++, at += *at == ',')
            csv->rows[csv->count][i] = (int)strtol(at, &at, 10);
        csv->count += !heading;
    }
    fclose(file);
}

int fake_number_after(const char *text, const char *mark)
{
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? (int)strtol(found + strlen(mark), NULL, 10) : 0;
}

const fake_limits *fake_device(void)
{
    static fake_limits device;
    if (device.arch)
        return &device;
    int arch = fake_setting("arch", 90), like = fake_setting("like", arch);
    FILE *file = open_data("archs.json");
    char line[MAX_LINE] = "";
    while (fake_number_after(line, "\"sm_") != like)
        if (!fgets(line, sizeof line, file))
            abort();
    fclose(file);
    device = (fake_limits){
        .arch = arch,
        .like = like,
        .threads_per_sm = fake_number_after(line, "\"max_threads_per_sm\":"),
        .blocks_per_sm = fake_number_after(line, "\"max_blocks_per_sm\":"),
        .registers_per_sm = fake_number_after(line, "\"registers_per_sm\":"),
        .registers_per_block = fake_number_after(line, "\"registers_per_block\":"),
        .shared_per_sm =
            fake_setting("shared_per_sm", fake_number_after(line, "\"shared_per_sm\":")),
        .shared_per_block = fake_number_after(line, "\"shared_per_block\":"),
        .optin = fake_setting("optin", fake_number_after(line, "\"shared_per_block_optin\":")),
        .reserved = fake_number_after(line, "\"reserved_shared_per_block\":"),
        .largest_cluster =
            strstr(line, "\"clusters\": true") ? fake_setting("largest_cluster", 16) : 1,
    };
    return &device;
}

int fake_calculator_blocks(const struct CUfunc_st *function, int threads, int dynamic_bytes)
{
    const fake_limits *device = fake_device();
    cudaOccDeviceProp properties = {
        .computeMajor = device->like / 10,
        .computeMinor = device->like % 10,
        .maxThreadsPerBlock = FAKE_BLOCK_THREADS,
        .maxThreadsPerMultiprocessor = device->threads_per_sm,
        .regsPerBlock = device->registers_per_block,
        .regsPerMultiprocessor = device->registers_per_sm,
        .warpSize = SP_WARP_LANES,
        .sharedMemPerBlock = (size_t)device->shared_per_block,
        .sharedMemPerMultiprocessor = (size_t)device->shared_per_sm,
        .numSms = FAKE_SMS,
        .sharedMemPerBlockOptin = (size_t)device->optin,
        .reservedSharedMemPerBlock = (size_t)device->reserved,
    };
    cudaOccFuncAttributes attributes = {
        .maxThreadsPerBlock = FAKE_BLOCK_THREADS,
        .numRegs = function->registers,
        .sharedSizeBytes = (size_t)function->static_bytes,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = (size_t)dynamic_bytes,
        .numBlockBarriers = function->barriers,
    };
    cudaOccDeviceState state = {CACHE_PREFER_NONE, function->carveout};
    cudaOccResult result = {0};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state, threads,
                                            (size_t)dynamic_bytes);
    return result.activeBlocksPerMultiprocessor;
}

/* With no carveout hint, every measured launch has the calculator's figure. */
int fake_hardware_blocks(const struct CUfunc_st *function, int threads, int dynamic_bytes)
{
    enum { THREADS, REGISTERS, STATIC, DYNAMIC, BARRIERS, CARVEOUT, CALCULATOR, MEASURED };
    static table csv;
    if (function->carveout < 0 || fake_device()->arch != 90)
        return fake_calculator_blocks(function, threads, dynamic_bytes);
    csv.name = "residency.csv";
    load(&csv);
    for (int i = 0; i < csv.count; i++) {
        const int *row = csv.rows[i];
        if (row[THREADS] == threads && row[STATIC] == function->static_bytes &&
            row[DYNAMIC] == dynamic_bytes && row[CARVEOUT] == function->carveout &&
            sp_max(row[BARRIERS], 1) == function->barriers &&
            sp_max(row[REGISTERS], SP_FREE_REGISTERS) ==
                sp_max(function->registers, SP_FREE_REGISTERS))
            return row[MEASURED];
    }
    return FAKE_NOT_MEASURED;
}

/* Every size was measured with 1 to 8 blocks on an SM. With more, it takes the next that was. */
fake_clusters fake_resident_clusters(int size, int calculator_blocks)
{
    enum { SIZE, BLOCKS = 4, CLUSTERS, MEASURED };
    static table csv;
    csv.name = "clusters.csv";
    load(&csv);
    const int *nearest = NULL;
    for (int i = 0; i < csv.count; i++) {
        const int *row = csv.rows[i];
        if (row[SIZE] == size && row[BLOCKS] >= calculator_blocks &&
            (!nearest || row[BLOCKS] < nearest[BLOCKS]))
            nearest = row;
    }
    if (!nearest)
        abort();
    return (fake_clusters){nearest[CLUSTERS], nearest[MEASURED]};
}

/* Moving all lanes by whole words only renames the banks. */
int fake_wavefronts(const sp_timed_load *timed)
{
    enum { WIDTH, GROUP, OUTER, INNER, WAVEFRONTS };
    static table csv;
    csv.name = "banks.csv";
    load(&csv);
    for (int i = 0; timed->lanes == SP_WARP_LANES && timed->offsets[0] % 4 == 0 && i < csv.count;
         i++) {
        const int *row = csv.rows[i];
        bool same = row[WIDTH] == (int)timed->width;
        for (int lane = 0; same && lane < SP_WARP_LANES; lane++)
            same = (int)(timed->offsets[lane] - timed->offsets[0]) ==
                   row[WIDTH] * (lane / row[GROUP] * row[OUTER] + lane % row[GROUP] * row[INNER]);
        if (same)
            return row[WAVEFRONTS];
    }
    return FAKE_NOT_MEASURED;
}
