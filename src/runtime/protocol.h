/* What the stand-in for CUDA and smemplan say to each other. Each process of the program has one
 * connection, on which it asks and smemplan answers. Both sides come from one build, so this is not
 * stored data and has no version. */
#ifndef SP_RUNTIME_PROTOCOL_H
#define SP_RUNTIME_PROTOCOL_H

#include "runtime/errors.h"

#include <stdbool.h>
#include <stdint.h>

/* The name of smemplan's socket, which is abstract and so is no file. */
#define SP_ENV_DEVICE "SMEMPLAN_SIMULATED_DEVICE"

/* What each takes from an sp_question; then what follows the question, and what the answer holds.
 */
typedef enum {
    SP_ASK_DEVICE,    /* the program's own fatbin, if any; sp_device_facts */
    SP_ASK_ALLOCATE,  /* `address`, `size`, `host_visible`, and the memory's file sent with them */
    SP_ASK_FREE,      /* `address`. No launch is under way */
    SP_ASK_WAIT,      /* until every launch has ended; what they printed */
    SP_ASK_CATCH_UP,  /* the same, but SP_CUDA_NOT_READY at once if the program could not tell */
    SP_ASK_LOAD,      /* fatbins, a cubin or PTX; sp_module_facts */
    SP_ASK_PLACE,     /* `module`, and the `address` of an allocation for its variables */
    SP_ASK_VARIABLE,  /* `module`; its name; sp_variable_facts */
    SP_ASK_KERNEL,    /* `module`; its name; sp_kernel_facts, then an sp_parameter_place for each */
    SP_ASK_OCCUPANCY, /* `launch`; sp_occupancy_facts */
    SP_ASK_CLUSTERS,  /* the same, with an error for a cluster that cannot be launched */
    SP_ASK_LAUNCH,    /* `launch`; the parameters' bytes */
    SP_ASK_CHECK,     /* the same for a node of a graph: it may be refused, and is not run */
    SP_TELL_LOST,     /* `launch`, which `error` kept from the device */
    SP_TELL_LACKING,  /* the name of a call, or of a use of one, that the stand-in lacks */
    SP_TELL_STATIC,   /* the path of a file that has a CUDA runtime of its own */
    SP_TELL_OPT_IN,   /* `launch`, with the dynamic bytes that its kernel was refused */
    SP_TELL_MADE_UP   /* made-up values were copied to the host */
} sp_question_kind;

#define SP_UNKNOWN_KERNEL UINT32_MAX

/* A launch, with the attributes that the program has set on its kernel. */
typedef struct {
    uint32_t kernel;
    uint32_t grid[3], block[3];
    /* Each is 0 if there is none: the launch's own, the one that it would rather have, and the one
     * of the kernel's attributes. */
    uint32_t cluster[3], preferred_cluster[3], required_cluster[3];
    uint64_t dynamic_bytes;
    int32_t allowed_dynamic_bytes, carveout;
    bool cooperative, allows_large_clusters;
    uint64_t grid_workspace;
} sp_cuda_launch;

typedef struct {
    uint32_t kind, module, error;
    uint64_t address, size;
    bool host_visible;
    sp_cuda_launch launch;
    uint64_t following; /* bytes */
} sp_question;

typedef struct {
    uint64_t status, following;
} sp_answer;

/* An allocation's file has its bytes, and from here on an sp_byte_mark for each. */
static inline uint64_t sp_marks_offset(uint64_t size)
{
    const uint64_t alignment = 512;
    return (size + alignment - 1) / alignment * alignment;
}

#define SP_DEVICE_MEMORY_BYTES (UINT64_C(64) << 30)

typedef struct {
    char name[256];
    int arch, sm_count;
    int threads_per_block, threads_per_sm, blocks_per_sm, block_dims[3];
    int registers_per_block, registers_per_sm;
    int shared_per_block, shared_with_opt_in, shared_per_sm, shared_reserved;
    int largest_cluster;
} sp_device_facts;

typedef struct {
    uint32_t module;
    bool has_managed;
    uint64_t variable_bytes;
} sp_module_facts;

typedef struct {
    uint64_t address, size;
    bool is_managed;
} sp_variable_facts;

typedef struct {
    uint32_t kernel;
    uint32_t status; /* if it is not SP_CUDA_OK, every use of the kernel gives this */
    int static_bytes, constant_bytes, local_bytes, registers, max_threads;
    int most_dynamic_bytes; /* that the program may opt in to */
    int ptx_arch, binary_arch;
    uint32_t cluster[3]; /* that it was compiled for, or 0 */
    bool needs_cluster;
    uint32_t parameter_count, parameter_bytes;
} sp_kernel_facts;

typedef struct {
    uint32_t offset, size;
} sp_parameter_place;

typedef struct {
    int blocks_per_sm, clusters;
} sp_occupancy_facts;

#endif
