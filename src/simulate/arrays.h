/* Whether a kernel is a layout's, and where its buffers lie if it does not use the header yet.
 *
 * A buffer NAME is then the __shared__ array NAME, or NAME_2 for the second of that name, and a
 * buffer NAME_at_N is the part of that array from byte N on. */
#ifndef SP_SIMULATE_ARRAYS_H
#define SP_SIMULATE_ARRAYS_H

#include "judge/result.h"
#include "lifetimes/subject.h"
#include "lifetimes/zones.h"
#include "sim/sim.h"
#include "simulate/kernels.h"

/* Whether it declares an arena of the layout's header, or calls a traced header's accessors. */
bool sp_uses_header(sp_arena *arena, const sp_subject *subject, const sp_ptx_kernel *kernel);
/* Tells the simulator where the traced arena's buffers lie, so that its faults name them. */
void sp_name_buffers(sp_arena *arena, const sp_subject *subject, const sp_apart *apart,
                     sp_sim_request *launch);
/* How many of the layout's buffers are named after the kernel's arrays. */
int sp_buffers_named_by(sp_arena *arena, const sp_layout *layout, const sp_ptx_kernel *kernel);
/* It uses the header; or, in a build with no such header, has arrays for most of the buffers. */
bool sp_is_layouts_kernel(sp_arena *arena, const sp_subject *subject, const sp_ptx_kernel *kernel);

/* The launch's arrays as the traced arena of `real`. Whatever keeps a buffer from being an array is
 * added to `mismatches`, and the arena is then of no use. */
sp_traced_arena sp_arena_of_arrays(sp_arena *arena, const sp_recorded_launch *launch,
                                   const sp_placement *real, sp_trace_findings *mismatches);

#endif
