/* The built-in architectures and products. docs/occupancy.md gives the sources of the figures. */
#include "target/target.h"

enum { KIB = 1024 };

/* What differs between architectures; sp_target_of_arch() fills in the rest. */
static const struct arch_row {
    char name[8];
    int arch;
    int threads, blocks, barriers; /* an SM holds */
    int block_registers;
    int shared_kib, optin_kib;
    int cluster;
} arch_rows[] = {
    {"sm_50", 50, 2048, 32, 0, 65536, 64, 48, 1},
    {"sm_52", 52, 2048, 32, 0, 65536, 96, 48, 1},
    {"sm_53", 53, 2048, 32, 0, 32768, 64, 48, 1},
    {"sm_60", 60, 2048, 32, 0, 65536, 64, 48, 1},
    {"sm_61", 61, 2048, 32, 0, 65536, 96, 48, 1},
    {"sm_62", 62, 2048, 32, 0, 32768, 64, 48, 1},
    {"sm_70", 70, 2048, 32, 0, 65536, 96, 96, 1},
    {"sm_72", 72, 2048, 32, 0, 65536, 96, 96, 1},
    {"sm_75", 75, 1024, 16, 0, 65536, 64, 64, 1},
    {"sm_80", 80, 2048, 32, 0, 65536, 164, 163, 1},
    {"sm_86", 86, 1536, 16, 0, 65536, 100, 99, 1},
    {"sm_87", 87, 1536, 16, 0, 65536, 164, 163, 1},
    {"sm_88", 88, 1536, 16, 0, 65536, 100, 99, 1},
    {"sm_89", 89, 1536, 24, 0, 65536, 100, 99, 1},
    {"sm_90", 90, 2048, 32, 64, 65536, 228, 227, 16},
    {"sm_100", 100, 2048, 32, 64, 65536, 228, 227, 16},
    {"sm_103", 103, 2048, 32, 64, 65536, 228, 227, 16},
    {"sm_110", 110, 1536, 24, 24, 65536, 228, 227, SP_PORTABLE_CLUSTER},
    {"sm_120", 120, 1536, 24, 24, 65536, 100, 99, SP_PORTABLE_CLUSTER},
    {"sm_121", 121, 1536, 24, 24, 65536, 100, 99, SP_PORTABLE_CLUSTER},
};

static const struct product_row {
    char name[24];
    int arch;
    int sm_count; /* 0 where models differ */
} product_rows[] = {
    {"V100", 70, 80},
    {"T4", 75, 40},
    {"A100", 80, 108},
    {"A10", 86, 72},
    {"A10G", 86, 80},
    {"A40", 86, 84},
    {"RTX 3060", 86, 28},
    {"RTX 3090", 86, 82},
    {"Jetson AGX Orin", 87, 0},
    {"L4", 89, 58},
    {"L40S", 89, 142},
    {"RTX 4090", 89, 128},
    {"H100 SXM", 90, 132},
    {"H100 PCIe", 90, 114},
    {"H200", 90, 132},
    {"H20", 90, 78},
    {"B200", 100, 148},
    {"GB200", 100, 152},
    {"B300", 103, 148},
    {"Jetson AGX Thor", 110, 20},
    {"RTX 5060 Ti", 120, 36},
    {"RTX 5090", 120, 170},
    {"RTX PRO 6000 Blackwell", 120, 188},
    {"GB10", 121, 48},
};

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
    };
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

const char *sp_product_name(int index)
{
    return index < SP_COUNT(product_rows) ? product_rows[index].name : NULL;
}

void sp_target_of_product(int index, sp_target *target)
{
    sp_target_of_arch(product_rows[index].arch, target);
    target->name = product_rows[index].name;
    target->sm_count = product_rows[index].sm_count;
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
