/* What a compiler made of one kernel for one architecture. Every source of such figures (binaries,
 * compiler logs, Triton caches) fills in this one record. */
#ifndef SP_KERNEL_KERNEL_H
#define SP_KERNEL_KERNEL_H

#include "kernel/layout_record.h"
#include "target/target.h"

/* A figure that its source does not give. */
enum { SP_UNKNOWN = -1 };

typedef enum {
    SP_FROM_LOG,
    SP_FROM_CUBIN,
    SP_FROM_TRITON, /* a cubin with Triton's metadata, or Triton's error in a log */
    SP_FROM_PTX,    /* PTX or Tile IR: the driver compiles it, so its registers are not known */
} sp_kernel_origin;

typedef struct {
    sp_arch_name arch;
    sp_code_form form;
    bool is_tile_ir;       /* its form is SP_PTX, since the driver compiles it too */
    int16_t least_release; /* as a kernel's, but only what the fatbin tells of it */
} sp_image_kind;

/* What a kernel's code does. */
typedef enum {
    SP_BODY_UNKNOWN,
    SP_BODY_WORKS,
    SP_BODY_STUB, /* it takes parameters, but only returns, traps or prints a complaint */
    SP_BODY_IDLE, /* the same with no parameters, as is CUB's EmptyKernel: that is on purpose */
} sp_body;

/* Start from sp_new_kernel(), in which every figure is SP_UNKNOWN. */
typedef struct {
    const char *mangled;
    const char *name; /* demangled, without return type or parameters: "n::k<1000>" */
    const char *file; /* a member of an archive is "libops.a(gemm.o)" */
    const char *path; /* the file on disk: "libops.a" */
    /* What is loaded as a whole: a file, or a member of a wheel, but all of a static library. */
    const char *library;
    sp_loc loc; /* in a log; nowhere for a binary */
    sp_kernel_origin origin;
    sp_arch_name arch;  /* 0 where a log does not say */
    bool arch_specific; /* compiled for an `a` target */
    bool provisional;   /* from code that is not linked yet (-rdc): linking may raise any figure */
    bool uses_no_dynamic; /* false also where that is not known */
    bool is_embedded;     /* in an array of its library's, which loads it by itself */
    sp_body body;
    /* As in target/releases.h, or 0: the CUDA that built it, and the first whose driver loads it.
     */
    int16_t release, least_release;
    /* All that its fatbin holds, of which the driver picks one. None for other sources. */
    const sp_image_kind *choices;
    int choice_count;

    int64_t registers, barriers;
    int64_t static_bytes; /* as ptxas prints them: without the driver's reserve */
    int64_t stack_bytes, spill_store_bytes, spill_load_bytes;
    int64_t max_threads;      /* __launch_bounds__, or else `required_threads` */
    int64_t required_threads; /* __block_size__, or Triton's num_warps */
    int64_t cluster_size;     /* __cluster_dims__, or Triton's num_ctas */
    int64_t cluster_dims[3];  /* 0s where only the size is known */
    int64_t dynamic_bytes;    /* only Triton tells these two */
    int64_t tensor_columns;

    const sp_layout_record *record; /* NULL unless it declares the arena of a generated header */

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

/* Code in a library that names no kernel. */
typedef struct {
    const char *library, *path;
    bool awaits_linking; /* it is for link-time optimization; else `kind` is from a saved scan */
    sp_image_kind kind;
} sp_nameless_code;

typedef struct {
    const char *mangled, *name;
} sp_kernel_names;

/* What a reader learns beside the kernels. Start with {0}. */
typedef struct {
    sp_nameless_code *nameless;
    int nameless_count;
    sp_kernel_names *ruled_out; /* by --kernel */
    int ruled_out_count;
    /* The -t and --kernel of a saved scan, which holds only what they chose. */
    sp_strings saved_targets;
    const char *saved_kernel;
} sp_read_remarks;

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
