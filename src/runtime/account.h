/* What is to be said of a program that has ended: its launches, and what limits their worth. */
#ifndef SP_RUNTIME_ACCOUNT_H
#define SP_RUNTIME_ACCOUNT_H

#include "process/child.h"
#include "runtime/process.h"

typedef struct {
    const sp_whole_program *program;
    const sp_served_process *processes; /* in the order in which they first used the device */
    sp_child_end end;
    bool left_a_process; /* that was still using the device */
} sp_ended_program;

/* As sp_program_function. */
bool sp_account_for_program(sp_arena *arena, sp_findings *findings, const sp_ended_program *ended,
                            sp_trace_result *trace);

#endif
