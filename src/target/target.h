/* A GPU's limits: the built-in architectures and products. */
#ifndef SP_TARGET_TARGET_H
#define SP_TARGET_TARGET_H

#include "findings/findings.h"

enum { SP_WARP = 32, SP_MAX_CARVEOUTS = 16, SP_MAX_REGISTERS = 255, SP_MAX_BARRIERS = 16 };
enum { SP_PORTABLE_CLUSTER = 8 };

typedef enum { SP_TARGET_BUILT_IN, SP_TARGET_SAVED, SP_TARGET_NATIVE } sp_target_origin;

/* A plain value: copy it freely. */
typedef struct {
    const char *name; /* "sm_90a", "RTX 4090", or what a device calls itself */
    sp_target_origin origin;
    int ordinal;        /* of a native device */
    int arch;           /* 86 for sm_86 */
    bool arch_specific; /* an `a` target, whose static shared memory may reach the opt-in limit */
    int64_t sm_count;   /* 0 if unknown */
    int64_t max_threads_per_block, max_threads_per_sm, max_blocks_per_sm;
    int64_t max_block_dims[3];
    int64_t registers_per_sm, registers_per_block, register_partitions;
    int64_t shared_per_sm, shared_per_block, shared_per_block_optin;
    int64_t reserved_shared_per_block, shared_granularity;
    int64_t barriers_per_sm;  /* 0 where barriers limit nothing */
    int64_t max_cluster_size; /* 1 without clusters; counts sizes that are not portable */
    int64_t carveouts_kib[SP_MAX_CARVEOUTS];
    int carveout_count;
} sp_target;

typedef struct {
    int arch;
    char suffix; /* 'a', 'f' or 0 */
} sp_arch_name;

/* Reads "sm_90a", "SM90", "compute_90", "9.0" or "90", whether or not the table has it. */
bool sp_parse_arch(const char *name, sp_arch_name *parsed);
/* An architecture or a product, in any accepted spelling; else an error at `loc`. */
bool sp_target_find(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    sp_target *target);
/* The table's entry; false for an architecture that it lacks. */
bool sp_target_of_arch(int arch, sp_target *target);
/* The products, counted from 0; the name is NULL past the last. */
const char *sp_product_name(int index);
void sp_target_of_product(int index, sp_target *target);
/* Every architecture and then every product. */
sp_target *sp_target_list(sp_arena *arena, int *count);
/* Warns of each limit of a real or saved device that differs from its architecture's. */
void sp_target_compare(sp_findings *findings, sp_loc loc, const sp_target *device);

#endif
