/* What the probes need of a GPU: to load a kernel and to launch it. src/gpu provides it. */
#ifndef SP_VERIFY_LAUNCHER_H
#define SP_VERIFY_LAUNCHER_H

#include "target/target.h"

/* Past any GPU's limits, and well within an int. Larger requests are cut to this, and refused. */
enum { SP_BEYOND_ANY_LIMIT = 1 << 22 };

typedef enum {
    SP_KERNEL_CENSUS,
    SP_KERNEL_CLUSTER,
    SP_KERNEL_INTEGRITY,
    SP_KERNEL_BANKS,
    SP_KERNEL_SWIZZLE,
    SP_KERNEL_SCRATCH
} sp_kernel_kind;

/* The resources that a probe's kernel takes on, so as to stand in for the user's. */
typedef struct {
    sp_kernel_kind kind;
    int64_t alignment;    /* of the arena */
    int64_t static_bytes; /* other variables, or the arena itself with `static_arena` */
    bool static_arena;
    bool arch_specific; /* compile for the device's `a` target */
    int64_t registers;  /* up to SP_FREE_REGISTERS: no more than that */
    int64_t barriers;
    int64_t local_bytes;
} sp_kernel_spec;

/* So few registers limit nothing on any architecture. */
enum { SP_FREE_REGISTERS = 32 };

typedef struct {
    void *handle;
    int64_t registers, static_bytes; /* as the driver reports them */
    int64_t local_bytes;             /* as asked for */
} sp_probe_kernel;

typedef struct {
    int64_t grid; /* blocks, or clusters */
    int64_t block[3];
    const int64_t *cluster; /* three dimensions, or NULL */
    bool cooperative;       /* only for a kernel that never waits for another block */
    int64_t dynamic_bytes;
    bool opt_in;      /* set the dynamic size attribute; a kernel keeps it from then on */
    int64_t carveout; /* -1 for no preference */
    int swizzle;      /* of a tensor map over an sp_swizzle_job, the second argument; 0 for none */
    void *job;        /* from jobs.h; copied to the GPU and back */
    size_t job_bytes;
} sp_probe_launch;

/* A call that gives false was either refused for asking too much, which is a measurement, or broke.
 * Once `error` is set every call gives false, so a probe need not tell the two apart: whoever reads
 * the results looks at `error` first. */
typedef struct sp_launcher sp_launcher;
struct sp_launcher {
    sp_target device;
    const char *error;
    const char *refusal;
    double milliseconds; /* of the last launch */
    /* The kernel lasts as long as the arena, which the launcher must outlive. */
    bool (*load)(sp_launcher *launcher, sp_arena *arena, const sp_kernel_spec *spec,
                 sp_probe_kernel *kernel);
    bool (*launch)(sp_launcher *launcher, const sp_probe_kernel *kernel,
                   const sp_probe_launch *setup);
    /* The driver's own figure: blocks on an SM, or with a cluster, clusters on the GPU. */
    bool (*capacity)(sp_launcher *launcher, const sp_probe_kernel *kernel,
                     const sp_probe_launch *setup, int64_t *count);
    /* The driver's own figure too: for blocks of one warp, with clusters that are not portable
     * allowed. */
    bool (*largest_cluster)(sp_launcher *launcher, const sp_probe_kernel *kernel, int64_t *size);
};

#endif
