/* The program's modules, kernels and variables. smemplan reads a module when it is first used. */
#ifndef SP_RUNTIME_STANDIN_MODULES_H
#define SP_RUNTIME_STANDIN_MODULES_H

#include "runtime/standin/calls.h"

typedef struct sp_cuda_module sp_cuda_module;

/* What CUfunction, CUkernel and cudaKernel_t point to. */
typedef struct sp_cuda_function {
    struct sp_cuda_function *next;
    sp_cuda_module *module;
    const void *host_stub; /* the function that stands for it in host code; may be NULL */
    char *name;
    sp_kernel_facts facts;
    sp_parameter_place *parameters; /* NULL until the facts are known */
    unsigned described_in;          /* 1 + the count of resets then */
    /* Its attributes, which outlast a reset. */
    int allowed_dynamic_bytes, carveout, cluster[3], allows_large_clusters, scheduling;
    int cache_preference;
    unsigned set_on_function; /* a bit for each attribute that its CUkernel no longer decides */
} sp_cuda_function;

/* By its stub or its handle. With SP_CUDA_OK its facts are known, though it may have no code. */
sp_cuda_status sp_find_cuda_function(const void *name, sp_cuda_function **function);
/* Where `size` bytes from `offset` are, in a __device__ or __constant__ variable. */
sp_cuda_status sp_find_symbol(const void *symbol, size_t offset, size_t size, void **address);
/* After the device's memory has been reset, variables start again from their initialisers. */
void sp_reset_modules(void);

#endif
