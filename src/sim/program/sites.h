/* Where in the user's source an instruction comes from. */
#ifndef SP_SIM_PROGRAM_SITES_H
#define SP_SIM_PROGRAM_SITES_H

#include "base/names.h"
#include "sim/program/program.h"

typedef struct sp_site_maker sp_site_maker;

/* The sites go in `keep`, and all else in `scratch`. */
sp_site_maker *sp_begin_sites(sp_arena *keep, sp_arena *scratch, sp_program *program);
/* Adds a site to the program, for an instruction of one of its functions; with NULL, for the
 * function itself. */
int sp_add_site(sp_site_maker *maker, int function, const sp_ptx_instruction *instruction);

#endif
