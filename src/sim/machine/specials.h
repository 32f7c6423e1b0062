/* The special registers that keep their values while a block runs, such as %tid.x. */
#ifndef SP_SIM_MACHINE_SPECIALS_H
#define SP_SIM_MACHINE_SPECIALS_H

#include "sim/machine/machine.h"

/* A number for the name, or -1. */
int sp_find_special(const char *name);
/* Fills a register of either width, or a predicate. */
void sp_fill_special(sp_sim_warp *warp, int special_and_axis, sp_reg reg);

#endif
