/* A pretended GPU, linked in cudart's place so that the host side of `verify` can be tested
 * anywhere. Its entry-point call hands out driver functions that act out the probes in C. Its
 * figures are measured ones (answers.c), and where it has none it acts like a GPU that is too busy
 * to give a steady answer.
 *
 * FAKE_CUDA holds its settings, such as "arch=86 fail_call=7"; look for fake_setting(). The name of
 * each call is appended to the file FAKE_CUDA_LOG, and each module is saved in the folder
 * FAKE_CUDA_PTX. A resource that is left over at exit aborts the program. */
#ifndef SP_TESTS_FAKE_CUDART_H
#define SP_TESTS_FAKE_CUDART_H

#include "gpu/driver.h"
#include "verify/jobs.h"
#include "verify/launcher.h"

int fake_setting(const char *name, int otherwise);
/* The number after the first `mark` in the text (may be NULL), or 0. */
int fake_number_after(const char *text, const char *mark);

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

enum { FAKE_SMS = 132, FAKE_BLOCK_THREADS = 1024, FAKE_BLOCK_DEPTH = 64, FAKE_NOT_MEASURED = -1 };

typedef struct {
    int arch, like; /* what it calls itself, and whose limits it has */
    int threads_per_sm, blocks_per_sm, registers_per_sm, registers_per_block;
    int shared_per_sm, shared_per_block, optin, reserved;
    int largest_cluster;
} fake_limits;

typedef struct {
    int on_gpu, blocks_on_fullest_sm;
} fake_clusters;

/* answers.c */
const fake_limits *fake_device(void);
int fake_calculator_blocks(const struct CUfunc_st *function, int threads, int dynamic_bytes);
int fake_hardware_blocks(const struct CUfunc_st *function, int threads, int dynamic_bytes);
fake_clusters fake_resident_clusters(int size, int calculator_blocks);
int fake_wavefronts(const sp_timed_load *timed);

typedef struct {
    const struct CUfunc_st *function;
    int64_t blocks, threads, cluster_size;
    bool clustered, cooperative;
    int64_t resident_blocks; /* on the GPU, by the driver's figures */
    int64_t blocks_per_sm;   /* on its fullest SM, or FAKE_NOT_MEASURED */
    int64_t arena_bytes;
    int swizzle;
} fake_run;

/* Does what the kernel would do to its job, and gives the milliseconds; negative for a fault. */
float fake_run_kernel(const fake_run *run, void *job);

#define FAKE_DECLARE(name, release) __typeof__(*(PFN_cu##name##_v##release)0) fake_cu##name;
SP_GPU_FUNCTIONS(FAKE_DECLARE)

#endif
