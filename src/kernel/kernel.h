/* What a compiler made of one kernel for one architecture. Every source of such figures (binaries,
 * compiler logs, Triton caches) fills in this one record. */
#ifndef SP_KERNEL_KERNEL_H
#define SP_KERNEL_KERNEL_H

#include "target/target.h"

/* A figure that its source does not give. */
enum { SP_UNKNOWN = -1 };

typedef enum {
    SP_FROM_LOG,
    SP_FROM_CUBIN,
    SP_FROM_TRITON, /* a cubin with Triton's metadata, or Triton's error in a log */
    SP_FROM_PTX,    /* only the names and `arch` are known: the driver compiles it when it loads */
} sp_kernel_origin;

typedef struct {
    sp_arch_name arch;
    sp_code_form form;
} sp_image_kind;

/* Start from sp_new_kernel(), in which every figure is SP_UNKNOWN. */
typedef struct {
    const char *mangled;
    const char *name; /* demangled, without return type or parameters: "n::k<1000>" */
    const char *file; /* a member of an archive is "libops.a(gemm.o)" */
    const char *path; /* the file on disk: "libops.a" */
    sp_loc loc;       /* in a log; nowhere for a binary */
    sp_kernel_origin origin;
    sp_arch_name arch;  /* 0 where a log does not say */
    bool arch_specific; /* compiled for an `a` target */
    bool provisional;   /* from code that is not linked yet (-rdc): linking may raise any figure */
    /* All that its fatbin holds, of which the driver picks one. None for other sources. */
    const sp_image_kind *choices;
    int choice_count;

    int64_t registers, barriers;
    int64_t static_bytes; /* as ptxas prints them: without the driver's reserve */
    int64_t stack_bytes, spill_store_bytes, spill_load_bytes;
    int64_t max_threads;      /* __launch_bounds__, or else `required_threads` */
    int64_t required_threads; /* __block_size__, or Triton's num_warps */
    int64_t cluster_size;     /* __cluster_dims__, or Triton's num_ctas */
    int64_t dynamic_bytes;    /* only Triton tells these two */
    int64_t tensor_columns;

    /* Only a log gives these. */
    const char *flaw; /* why its figures could not be read, such as a line that is cut short */
    /* The limit on shared bytes at which the compiler or Triton gave up, or 0. */
    int64_t refused_over;
    bool from_linker;
    /* With no `arch`, static_bytes may still hold the driver's reserve: it does on the
     * architectures from 90 to this one. */
    int reserve_through;

    /* Only a saved scan gives these: the launch that its user had stated. */
    int64_t given_threads, given_dynamic_bytes;
} sp_kernel;

/* Start with {0}, and grow with SP_PUSH. */
typedef struct {
    sp_kernel *items;
    int count;
} sp_kernel_list;

/* The caller fills in `name`, from sp_demangle(). */
static inline sp_kernel sp_new_kernel(const char *mangled, sp_kernel_origin origin,
                                      sp_arch_name arch)
{
    return (sp_kernel){
        .mangled = mangled,
        .origin = origin,
        .arch = arch,
        .arch_specific = arch.suffix == 'a',
        .registers = SP_UNKNOWN,
        .barriers = SP_UNKNOWN,
        .static_bytes = SP_UNKNOWN,
        .stack_bytes = SP_UNKNOWN,
        .spill_store_bytes = SP_UNKNOWN,
        .spill_load_bytes = SP_UNKNOWN,
        .max_threads = SP_UNKNOWN,
        .required_threads = SP_UNKNOWN,
        .cluster_size = SP_UNKNOWN,
        .dynamic_bytes = SP_UNKNOWN,
        .tensor_columns = SP_UNKNOWN,
        .given_threads = SP_UNKNOWN,
        .given_dynamic_bytes = SP_UNKNOWN,
    };
}

/* From sm_90 on, linked code counts the driver's reserve among its static bytes. Occupancy adds
 * that itself, and ptxas and the driver report the bytes without it. */
static inline int64_t sp_without_reserve(int64_t bytes, int arch)
{
    return arch >= 90 && bytes >= 1024 ? bytes - 1024 : bytes;
}

#endif
