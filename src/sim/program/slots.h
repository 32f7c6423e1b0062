/* Gives each register its row in a warp. */
#ifndef SP_SIM_PROGRAM_SLOTS_H
#define SP_SIM_PROGRAM_SLOTS_H

#include "sim/program/program.h"

/* Renumbers every register of a program that has its segments, and sets row_count. */
void sp_assign_rows(sp_arena *arena, sp_program *program);

#endif
