/* Where a kernel's __shared__ arrays lie. */
#ifndef SP_SIM_PROGRAM_WINDOW_H
#define SP_SIM_PROGRAM_WINDOW_H

#include "sim/program/program.h"
#include "sim/sim.h"

enum { SP_RESERVED_BYTES = 1024 };

/* The arrays' own figures are right only if dynamic_start is below SP_MAX_WINDOW. */
sp_window sp_lay_out_window(sp_arena *arena, const sp_ptx_module *module, int kernel, int arch);
/* Whether a special register, such as %reserved_smem_offset_1, points into the reserved bytes. */
bool sp_is_reserved_offset(const char *special);
/* Puts the request's buffers where their array lies. */
void sp_place_buffers(sp_arena *arena, sp_window *window, const sp_sim_request *request);

#endif
