/* One launch to simulate and judge. */
#ifndef SP_SIMULATE_JOB_H
#define SP_SIMULATE_JOB_H

#include "lifetimes/subject.h"
#include "sim/sim.h"
#include "simulate/kernels.h"

typedef struct {
    /* A block, grid or cluster of 0s and dynamic bytes of -1 were not given. One number alone, with
     * 0 for y and z, is a count of any shape. The module, the kernel and all that follows from the
     * target are filled in from the members below. */
    sp_sim_request launch;
    sp_ptx_kernel kernel; /* its body has been read */
    const sp_target *target;
    const sp_subject *subject;     /* NULL unless the kernel is the layout's */
    const sp_plan *named_instance; /* the subject's that the kernel's name tells; may be NULL */
    bool is_from_program;          /* so its launch bytes may be those of a traced header */
    bool keeps_events;
    bool draws_layout;
    const sp_source *debug_ptx; /* for that: the same source built with -G; may be NULL */
} sp_launch_job;

#endif
