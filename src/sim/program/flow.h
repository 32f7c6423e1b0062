/* The ways through a program: its segments, its loops, and where lanes that part meet again. */
#ifndef SP_SIM_PROGRAM_FLOW_H
#define SP_SIM_PROGRAM_FLOW_H

#include "sim/program/program.h"

/* Makes the segments of a program whose ops are all there, and turns targets into segments. The
 * last op of each function must leave it. */
void sp_find_flow(sp_arena *arena, sp_program *program);

#endif
