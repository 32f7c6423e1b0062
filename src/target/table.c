/* The built-in architectures and products. docs/occupancy.md gives the sources of the figures. */
#include "target/target.h"

#include <string.h>

enum { KIB = 1024 };

/* What differs between architectures; sp_target_of_arch() fills in the rest. */
static const struct arch_row {
    char name[8];
    int arch;
    int threads, blocks, barriers; /* an SM holds */
    int block_registers;
    int shared_kib, optin_kib;
    int cluster, tensor_columns;
} arch_rows[] = {
    {"sm_50", 50, 2048, 32, 0, 65536, 64, 48, 1, 0},
    {"sm_52", 52, 2048, 32, 0, 65536, 96, 48, 1, 0},
    {"sm_53", 53, 2048, 32, 0, 32768, 64, 48, 1, 0},
    {"sm_60", 60, 2048, 32, 0, 65536, 64, 48, 1, 0},
    {"sm_61", 61, 2048, 32, 0, 65536, 96, 48, 1, 0},
    {"sm_62", 62, 2048, 32, 0, 32768, 64, 48, 1, 0},
    {"sm_70", 70, 2048, 32, 0, 65536, 96, 96, 1, 0},
    {"sm_72", 72, 2048, 32, 0, 65536, 96, 96, 1, 0},
    {"sm_75", 75, 1024, 16, 0, 65536, 64, 64, 1, 0},
    {"sm_80", 80, 2048, 32, 0, 65536, 164, 163, 1, 0},
    {"sm_86", 86, 1536, 16, 0, 65536, 100, 99, 1, 0},
    {"sm_87", 87, 1536, 16, 0, 65536, 164, 163, 1, 0},
    {"sm_88", 88, 1536, 16, 0, 65536, 100, 99, 1, 0},
    {"sm_89", 89, 1536, 24, 0, 65536, 100, 99, 1, 0},
    {"sm_90", 90, 2048, 32, 64, 65536, 228, 227, 16, 0},
    {"sm_100", 100, 2048, 32, 64, 65536, 228, 227, 16, 512},
    {"sm_103", 103, 2048, 32, 32, 65536, 228, 227, 16, 512},
    {"sm_107", 107, 1024, 16, 16, 65536, 228, 227, SP_PORTABLE_CLUSTER, 512},
    {"sm_110", 110, 1536, 24, 24, 65536, 228, 227, SP_PORTABLE_CLUSTER, 512},
    {"sm_120", 120, 1536, 24, 24, 65536, 100, 99, SP_PORTABLE_CLUSTER, 0},
    {"sm_121", 121, 1536, 24, 24, 65536, 100, 99, SP_PORTABLE_CLUSTER, 0},
};

static const struct product_row {
    char name[24];
    int arch;
    int sm_count; /* 0 where models differ */
} product_rows[] = {
    {"P100", 60, 56},
    {"P40", 61, 30},
    {"GTX 1080", 61, 20},
    {"GTX 1080 Ti", 61, 28},
    {"V100", 70, 80},
    {"Titan V", 70, 80},
    {"T4", 75, 40},
    {"GTX 1660 Super", 75, 22},
    {"GTX 1660 Ti", 75, 24},
    {"RTX 2060", 75, 0},
    {"RTX 2060 Super", 75, 34},
    {"RTX 2070", 75, 36},
    {"RTX 2070 Super", 75, 40},
    {"RTX 2080", 75, 46},
    {"RTX 2080 Super", 75, 48},
    {"RTX 2080 Ti", 75, 68},
    {"Titan RTX", 75, 72},
    {"A100", 80, 108},
    {"A800", 80, 108},
    {"A30", 80, 56},
    {"A2", 86, 10},
    {"A10", 86, 72},
    {"A10G", 86, 80},
    {"A16", 86, 10},
    {"A40", 86, 84},
    {"RTX A4000", 86, 48},
    {"RTX A4500", 86, 56},
    {"RTX A5000", 86, 64},
    {"RTX A6000", 86, 84},
    {"RTX 3060", 86, 28},
    {"RTX 3060 Ti", 86, 38},
    {"RTX 3070", 86, 46},
    {"RTX 3070 Ti", 86, 48},
    {"RTX 3080", 86, 0},
    {"RTX 3080 Ti", 86, 80},
    {"RTX 3090", 86, 82},
    {"RTX 3090 Ti", 86, 84},
    {"RTX 3050 Laptop", 86, 0},
    {"RTX 3050 Ti Laptop", 86, 20},
    {"RTX 3060 Laptop", 86, 30},
    {"RTX 3070 Laptop", 86, 40},
    {"RTX 3080 Laptop", 86, 48},
    {"Jetson Orin", 87, 0},
    {"Jetson AGX Orin", 87, 0},
    {"Jetson Orin NX", 87, 0},
    {"Jetson Orin Nano", 87, 0},
    {"L4", 89, 58},
    {"L20", 89, 92},
    {"L40", 89, 142},
    {"L40S", 89, 142},
    {"RTX 2000 Ada", 89, 22},
    {"RTX 4000 Ada", 89, 48},
    {"RTX 5000 Ada", 89, 100},
    {"RTX 6000 Ada", 89, 142},
    {"RTX 4060", 89, 24},
    {"RTX 4060 Ti", 89, 34},
    {"RTX 4070", 89, 46},
    {"RTX 4070 Super", 89, 56},
    {"RTX 4070 Ti", 89, 60},
    {"RTX 4070 Ti Super", 89, 66},
    {"RTX 4080", 89, 76},
    {"RTX 4080 Super", 89, 80},
    {"RTX 4090", 89, 128},
    {"RTX 4090 D", 89, 114},
    {"RTX 4050 Laptop", 89, 20},
    {"RTX 4060 Laptop", 89, 24},
    {"RTX 4070 Laptop", 89, 36},
    {"RTX 4080 Laptop", 89, 58},
    {"RTX 4090 Laptop", 89, 76},
    {"H100 SXM", 90, 132},
    {"H100 PCIe", 90, 114},
    {"H100 NVL", 90, 132},
    {"H200", 90, 132},
    {"H800 SXM", 90, 132},
    {"H800 PCIe", 90, 114},
    {"H20", 90, 78},
    {"GH200", 90, 132},
    {"B200", 100, 148},
    {"GB200", 100, 152},
    {"B300", 103, 148},
    {"GB300", 103, 152},
    {"VR NVL72", 107, 212},
    {"Jetson AGX Thor", 110, 20},
    {"RTX 5060", 120, 30},
    {"RTX 5060 Ti", 120, 36},
    {"RTX 5070", 120, 48},
    {"RTX 5070 Ti", 120, 70},
    {"RTX 5080", 120, 84},
    {"RTX 5090", 120, 170},
    {"RTX 5060 Laptop", 120, 26},
    {"RTX 5070 Laptop", 120, 36},
    {"RTX 5070 Ti Laptop", 120, 46},
    {"RTX 5080 Laptop", 120, 60},
    {"RTX 5090 Laptop", 120, 82},
    {"RTX PRO 6000 Blackwell", 120, 188},
    {"GB10", 121, 48},
};

/* The H100 SXM's SMs form groups of 8, 16 (five) and 18 (two); its other eight take only clusters
 * of one or two. A group of g SMs that hold b blocks each has room for g * b / size clusters. */
#define IN_GROUP(g, b, size) ((g) >= (size) ? (g) * (b) / (size) : 0)
#define H100(b, n) (IN_GROUP(8, b, n) + 5 * IN_GROUP(16, b, n) + 2 * IN_GROUP(18, b, n))
#define H100_ROW(b)                                                                                \
    {                                                                                              \
        {                                                                                          \
            132 * (b), 132 * (b) / 2, H100(b, 3), H100(b, 4), H100(b, 5), H100(b, 6), H100(b, 7),  \
                H100(b, 8), H100(b, 9), H100(b, 10), H100(b, 11), H100(b, 12), H100(b, 13),        \
                H100(b, 14), H100(b, 15), H100(b, 16)                                              \
        }                                                                                          \
    }
static const sp_cluster_counts h100_sxm_clusters[SP_USUAL_CLUSTERED_BLOCKS] = {
    H100_ROW(1), H100_ROW(2), H100_ROW(3), H100_ROW(4),
    H100_ROW(5), H100_ROW(6), H100_ROW(7), H100_ROW(8)};

/* From Volta on, shared memory is carved out of the L1 cache in these steps, up to its full size.
 * Turing has none under 32 KiB. */
static void add_carveouts(const struct arch_row *row, sp_target *target)
{
    static const int steps_kib[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
    int smallest = row->arch < 70 ? row->shared_kib : row->arch == 75 ? 32 : 0;
    for (int i = 0; i < SP_COUNT(steps_kib); i++)
        if (steps_kib[i] >= smallest && steps_kib[i] < row->shared_kib)
            target->carveouts_kib[target->carveout_count++] = steps_kib[i];
    target->carveouts_kib[target->carveout_count++] = row->shared_kib;
}

static sp_target expand(const struct arch_row *row)
{
    sp_target target = {
        .name = row->name,
        .origin = SP_TARGET_BUILT_IN,
        .arch = row->arch,
        .max_threads_per_block = 1024,
        .max_threads_per_sm = row->threads,
        .max_blocks_per_sm = row->blocks,
        .max_block_dims = {1024, 1024, 64},
        .registers_per_sm = 65536,
        .registers_per_block = row->block_registers,
        .register_partitions = row->arch == 60 ? 2 : 4,
        .shared_per_sm = (int64_t)row->shared_kib * KIB,
        .shared_per_block = (int64_t)48 * KIB,
        .shared_per_block_optin = (int64_t)row->optin_kib * KIB,
        .reserved_shared_per_block = row->arch >= 80 ? KIB : 0,
        .shared_granularity = row->arch >= 80 ? 128 : 256,
        .barriers_per_sm = row->barriers,
        .max_cluster_size = row->cluster,
        .max_clustered_blocks = SP_USUAL_CLUSTERED_BLOCKS,
        .tensor_columns = row->tensor_columns,
    };
    if (row->arch == 107) {
        target.shared_per_block_oversized = (int64_t)327 * KIB;
        target.exclusive_tensor_columns = SP_EXCLUSIVE_COLUMNS;
    }
    add_carveouts(row, &target);
    return target;
}

bool sp_target_of_arch(int arch, sp_target *target)
{
    for (int i = 0; i < SP_COUNT(arch_rows); i++) {
        if (arch_rows[i].arch == arch) {
            *target = expand(&arch_rows[i]);
            return true;
        }
    }
    return false;
}

int sp_arch_at(int index)
{
    return index < SP_COUNT(arch_rows) ? arch_rows[index].arch : 0;
}

const char *sp_product_name(int index)
{
    return index < SP_COUNT(product_rows) ? product_rows[index].name : NULL;
}

void sp_target_of_product(int index, sp_target *target)
{
    sp_target_of_arch(product_rows[index].arch, target);
    target->name = product_rows[index].name;
    target->sm_count = product_rows[index].sm_count;
    if (!strcmp(target->name, "H100 SXM"))
        target->resident_clusters = h100_sxm_clusters;
}

int64_t sp_most_sms(void)
{
    int most = 0;
    for (int i = 0; i < SP_COUNT(product_rows); i++)
        most = product_rows[i].sm_count > most ? product_rows[i].sm_count : most;
    return most;
}

sp_target *sp_target_list(sp_arena *arena, int *count)
{
    *count = SP_COUNT(arch_rows) + SP_COUNT(product_rows);
    sp_target *targets = SP_NEW(arena, sp_target, *count);
    for (int i = 0; i < SP_COUNT(arch_rows); i++)
        targets[i] = expand(&arch_rows[i]);
    for (int i = 0; i < SP_COUNT(product_rows); i++)
        sp_target_of_product(i, &targets[SP_COUNT(arch_rows) + i]);
    return targets;
}
