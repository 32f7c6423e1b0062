/* What the steps of `simulate` share, and `check --simulate` with them. */
#ifndef SP_OPS_SIMULATION_H
#define SP_OPS_SIMULATION_H

#include "compile/nvcc.h"
#include "judge/result.h"
#include "ops/ops.h"
#include "simulate/job.h"

typedef struct {
    const sp_request *request;
    sp_result *result;
    sp_subject subject;
    /* What the flags say of every launch. It has no kernel, no subject, and no target unless -t or
     * the layout names one. */
    sp_launch_job job;
    const char *kernel;        /* from --kernel or the layout; NULL for all */
    sp_source_outline outline; /* of the last .cu file, if the preprocessor was needed */
    sp_trace_result trace;
} sp_simulation;

/* simulation.c: all of `simulate` but its report. The launches are judged, and none is accepted
 * yet. */
sp_status sp_run_simulation(const sp_request *request, sp_result *result, sp_simulation *s);

/* Plans the layout for code that was built elsewhere, or that does not include its header. */
sp_status sp_complete_subject(sp_simulation *s);

/* simulate_source.c */

typedef struct {
    sp_cuda_build build;
    const sp_target *target; /* that it is built for */
    bool is_program;
    int subject_before; /* the subject's items from earlier files */
} sp_source_build;

/* Finds a .cu file's flags and architecture, whether it is to run as a program, and the headers to
 * put traced ones in place of. Those go into the subject. */
sp_status sp_prepare_source(sp_simulation *s, const char *path, sp_source_build *source);
/* Whether the flags are those of a kernel alone. */
bool sp_describes_a_launch(const sp_request *request);
/* NULL after an error. */
const sp_source *sp_source_to_ptx(sp_simulation *s, sp_source_build *source);

/* simulate_kernels.c: runs each kernel alone. */
sp_status sp_simulate_kernels(sp_simulation *s, const sp_ptx_kernels *kernels);

/* simulate_program.c: runs the command after "--", or a source that is a program. */
sp_status sp_simulate_command(sp_simulation *s);
sp_status sp_simulate_main(sp_simulation *s, sp_source_build *source);

#endif
