/* The modules that one process of the program has loaded: their PTX, variables and kernels. */
#ifndef SP_RUNTIME_MODULES_H
#define SP_RUNTIME_MODULES_H

#include "kernel/libraries.h"
#include "runtime/allocations.h"
#include "simulate/program.h"

typedef struct sp_loaded_module sp_loaded_module;

/* Nothing that a launch uses of it changes, whatever is loaded later. */
typedef struct {
    sp_kernel_facts facts;
    sp_parameter_place *parameters;
    /* With a `problem`, this has no more than the kernel's name. */
    sp_ptx_kernel ptx;
    const char *problem; /* why it cannot run: a clause, with the cure */
    bool lacks_image;    /* the problem is one that the GPU would have too */
    /* The target would run machine code of this architecture, which is not built from this PTX; or
     * 0. */
    sp_arch_name other_code;
    const char *mangled;
    const uint64_t *variables; /* for sp_sim_device */
    int variable_count;
    sp_variable_facts *globals; /* the __device__ variables that it can reach */
    int global_count;
    bool registers_known;
    bool speaks; /* it may print, assert or trap */

    /* These are for whoever runs it. */
    const sp_subject *subject; /* NULL unless it is the layout's */
    bool is_wanted;            /* by --kernel */
    uint64_t outputs;          /* from sp_output_parameters() */
    int64_t refused_opt_in;    /* the bytes of its last, if that was refused */
    int64_t launches;
    sp_cuda_status lost_by; /* what first kept a launch from the device, if anything did */
    bool prefers_clusters;  /* a launch did not get the ones that the GPU may give it */
} sp_loaded_kernel;

/* Start with the first three members. */
typedef struct {
    sp_arena *arena;
    const sp_whole_program *program;
    const sp_target *target;
    sp_libraries libraries;
    sp_loaded_module **modules;
    int module_count;
    sp_loaded_kernel **kernels;
    int kernel_count;
} sp_modules;

/* The latest architecture for which a fatbin has PTX; 0 if it has none. */
sp_arch_name sp_latest_ptx_in(sp_arena *arena, sp_bytes fatbin);

/* These answer the questions of runtime/protocol.h. After an error, *problem says what it is. */
sp_cuda_status sp_load_module(sp_modules *modules, sp_bytes image, sp_module_facts *facts,
                              const char **problem);
sp_cuda_status sp_place_module(sp_modules *modules, uint32_t index, const sp_mapped *mapped);
sp_cuda_status sp_find_variable(const sp_modules *modules, uint32_t module, const char *name,
                                sp_variable_facts *facts);
/* NULL if the module is known to have no such kernel. */
sp_loaded_kernel *sp_kernel_named(sp_modules *modules, uint32_t index, const char *name);

#endif
