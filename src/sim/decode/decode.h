/* From a kernel's PTX to a program that can run. */
#ifndef SP_SIM_DECODE_DECODE_H
#define SP_SIM_DECODE_DECODE_H

#include "sim/program/program.h"

/* The program, in `arena`; or NULL and *error. Its sites and the error are in `keep`. */
const sp_program *sp_decode_kernel(sp_arena *keep, sp_arena *arena, const sp_sim_request *request,
                                   sp_sim_error *error);

#endif
