/* A GPU's limits: the built-in architectures and products. */
#ifndef SP_TARGET_TARGET_H
#define SP_TARGET_TARGET_H

#include "base/warp.h"
#include "findings/findings.h"

enum { SP_MAX_CARVEOUTS = 16, SP_MAX_REGISTERS = 255, SP_MAX_BARRIERS = 16 };
enum { SP_REGISTER_UNIT = 8 };  /* a warp gets its registers 256 at a time, which is 8 a thread */
enum { SP_MEASURED_ARCH = 90 }; /* the only one whose rules were measured, not just documented */
enum { SP_PORTABLE_CLUSTER = 8 };
enum {
    SP_EXCLUSIVE_COLUMNS = 576
}; /* the one allocation of tensor memory that is no power of two */
/* On an SM, under clusters: measured on sm_90, and assumed of any GPU that has not been asked. */
enum { SP_USUAL_CLUSTERED_BLOCKS = 8 };
/* The largest cluster, and the most blocks on an SM, that a table of cluster counts can hold. */
enum { SP_MAX_ASKED_CLUSTER = 32, SP_MAX_ASKED_BLOCKS = 32 };

/* What the driver's cudaOccupancyMaxActiveClusters answers for blocks of which an SM holds a given
 * number: of_size[n - 1] clusters of n blocks. It depends on how the chip's SMs are grouped. */
typedef struct {
    int32_t of_size[SP_MAX_ASKED_CLUSTER];
} sp_cluster_counts;

typedef enum { SP_TARGET_BUILT_IN, SP_TARGET_SAVED, SP_TARGET_NATIVE } sp_target_origin;

/* A plain value: copy it freely. */
typedef struct {
    const char *name; /* "sm_90a", "RTX 4090", or what a device calls itself */
    sp_target_origin origin;
    int ordinal;      /* of a native device */
    const char *path; /* of a saved device, as it was opened */
    int arch;         /* 86 for sm_86 */
    char suffix;      /* of the code that is built for it: 'a', 'f' or 0 */
    int64_t sm_count; /* 0 if unknown */
    int64_t max_threads_per_block, max_threads_per_sm, max_blocks_per_sm;
    int64_t max_block_dims[3];
    int64_t registers_per_sm, registers_per_block, register_partitions;
    int64_t shared_per_sm, shared_per_block, shared_per_block_optin;
    int64_t reserved_shared_per_block, shared_granularity;
    int64_t barriers_per_sm;      /* 0 where barriers limit nothing */
    int64_t max_cluster_size;     /* 1 without clusters; counts sizes that are not portable */
    int64_t max_clustered_blocks; /* on an SM, when the launch has clusters */
    /* One for each number of blocks on an SM, from 1 to max_clustered_blocks; NULL if unknown. */
    const sp_cluster_counts *resident_clusters;
    int64_t tensor_columns; /* 0 without tensor memory */
    /* What a block may have if it asks to have the SM to itself; 0 where it cannot ask. */
    int64_t shared_per_block_oversized, exclusive_tensor_columns;
    int64_t carveouts_kib[SP_MAX_CARVEOUTS];
    int carveout_count;
} sp_target;

enum { SP_FIRST_A_ARCH = 90, SP_FIRST_F_ARCH = 100 };

typedef struct {
    int arch;
    char suffix; /* 'a', 'f' or 0 */
} sp_arch_name;

/* Reads "sm_90a", "SM90", "compute_90", "9.0", "90", "90-real" or "9.0+PTX", whether or not the
 * table has it. */
bool sp_parse_arch(const char *name, sp_arch_name *parsed);
/* "sm_90a". */
const char *sp_arch_text(sp_arena *arena, sp_arch_name name);

typedef enum { SP_CUBIN, SP_PTX } sp_code_form;
/* 0 if code that was built for `built` does not run on a GPU of architecture `arch`. Otherwise the
 * driver picks the code of the highest rank: any cubin before any PTX, then the nearest
 * architecture, then `a` before `f` before plain code. */
int sp_code_rank(sp_arch_name built, sp_code_form form, int arch);
/* A Jetson Orin is reported to run the cubins of earlier Ampere GPUs, so they have a rank there.
 * NVIDIA does not promise it. */
bool sp_runs_unpromised(sp_arch_name built, sp_code_form form, int arch);

/* Adds each name of a list to `names`. Commas separate any names; a list may also be spelled as for
 * CMake ("80-real;90", "all-major") or PyTorch ("8.0 9.0+PTX", "Ampere;Hopper"). The caller makes
 * sure that the text is not a file's name. */
void sp_split_targets(sp_arena *arena, const char *text, sp_strings *names);
/* An architecture or a product, in any accepted spelling; else an error at `loc`. */
bool sp_target_find(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    sp_target *target);
/* The table's name for a product, such as "H100 SXM" for "NVIDIA H100 80GB HBM3". Any other name,
 * a MIG slice's too, comes back as it is. */
const char *sp_usual_name(const char *name);
/* The table's entry; false for an architecture that it lacks. */
bool sp_target_of_arch(int arch, sp_target *target);
/* The architectures in ascending order, counted from 0; 0 past the last. */
int sp_arch_at(int index);
/* The products, counted from 0; the name is NULL past the last. */
const char *sp_product_name(int index);
void sp_target_of_product(int index, sp_target *target);
/* The most SMs that any product has. */
int64_t sp_most_sms(void);
/* Every architecture and then every product. */
sp_target *sp_target_list(sp_arena *arena, int *count);
/* Warns of each limit of a real or saved device that differs from its architecture's. */
void sp_target_compare(sp_findings *findings, sp_loc loc, const sp_target *device);

/* Not tolower(): a program that links the library may have set a locale. */
static inline char sp_ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

#endif
