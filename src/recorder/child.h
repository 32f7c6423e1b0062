/* Runs the traced program. */
#ifndef SP_RECORDER_CHILD_H
#define SP_RECORDER_CHILD_H

#include "findings/findings.h"

/* The program has this process's standard streams and environment. Each of `settings` changes that:
 * "NAME=value" sets a variable and "NAME" removes one. True if it succeeded and nothing interrupted
 * it; otherwise there is an error. */
bool sp_run_child(sp_arena *arena, sp_findings *findings, sp_strings command, sp_strings settings);

#endif
