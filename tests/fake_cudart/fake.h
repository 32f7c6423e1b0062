/* A pretended GPU, linked in cudart's place so that the host side of `verify` can be tested
 * anywhere. Its entry-point call hands out driver functions that act out the probes in C. It says
 * nothing about real hardware, for which there is tests/gpu.
 *
 * FAKE_CUDA holds its settings, such as "arch=86 fail_call=7"; look for fake_setting(). The name of
 * each call is appended to the file FAKE_CUDA_LOG, and each module is saved in the folder
 * FAKE_CUDA_PTX. A resource that is left over at exit aborts the program. */
#ifndef SP_TESTS_FAKE_CUDART_H
#define SP_TESTS_FAKE_CUDART_H

#include "gpu/driver.h"
#include "target/occupancy.h"
#include "verify/launcher.h"

int fake_setting(const char *name, int otherwise);
sp_target fake_device(void);

/* Counts and logs a call, and gives the error that it is to fail with, if any. */
unsigned fake_enter(const char *function);
#define FAKE_ENTER()                                                                               \
    do {                                                                                           \
        unsigned injected = fake_enter(__func__);                                                  \
        if (injected)                                                                              \
            return injected;                                                                       \
    } while (0)

void *fake_acquire(size_t bytes);
void fake_release(void *resource);

/* A module and its one function. */
struct CUfunc_st {
    sp_kernel_kind kind;
    int registers, barriers, static_bytes, local_bytes;
    bool static_arena;
    int max_dynamic_bytes, carveout;
    bool large_clusters;
};

typedef struct {
    const struct CUfunc_st *function;
    int64_t blocks, threads, cluster_size;
    int64_t blocks_per_sm;
    int64_t arena_bytes;
    int swizzle;
} fake_run;

/* Does what the kernel would do to its job, and gives the milliseconds; negative for a fault. */
float fake_run_kernel(const fake_run *run, void *job);

#define FAKE_DECLARE(name, release) __typeof__(*(PFN_cu##name##_v##release)0) fake_cu##name;
SP_DRIVER_FUNCTIONS(FAKE_DECLARE)

#endif
