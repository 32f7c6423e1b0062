/* A whole program to simulate. Only smemplan itself can run one, through runtime/runtime.h. */
#ifndef SP_SIMULATE_PROGRAM_H
#define SP_SIMULATE_PROGRAM_H

#include "judge/result.h"
#include "process/child.h"
#include "simulate/job.h"

typedef struct {
    sp_child child;
    const char *build_root; /* NULL, or a folder that the paths in its PTX are to lose */
    /* What holds for every launch. With no target, it is that of the program's PTX. The subject is
     * for those kernels that are the layout's. */
    sp_launch_job job;
    const char *kernel; /* those to judge, as --kernel; NULL for all */
    int64_t launches;   /* to judge, of one kernel and shape in one process */
    int threads;        /* 0 for one on each core */
    /* May be NULL. Shows a line while the program waits for a launch; a NULL line takes it away. */
    void (*progress)(void *data, const char *line);
    void *progress_data;
} sp_whole_program;

/* Runs it, and adds to `trace` its judged launches, its notes, and what was not seen. False after
 * an error, as when it was interrupted or no launch was judged. */
typedef bool sp_program_function(sp_arena *arena, sp_findings *findings,
                                 const sp_whole_program *program, sp_trace_result *trace);

#endif
