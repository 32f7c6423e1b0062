/* What a run has to say: the kernel's faults, and why it stopped early. */
#ifndef SP_SIM_MACHINE_FAULTS_H
#define SP_SIM_MACHINE_FAULTS_H

#include "sim/machine/machine.h"

/* Ends the launch once the current op returns, which keeps it from passing. The reason is a clause
 * for users. `op` may be NULL. */
SP_PRINTF(3, 4) void sp_stop_run(sp_sim_run *run, const sp_sim_op *op, const char *format, ...);
/* The same for what a thread did, such as "trapped". It adds the place, and what was made up. */
void sp_stop_thread(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, const char *what);
/* The same for a trap or an assert, at the end of a segment. These lanes never go on, but the other
 * threads get their turn first, since the cause may be a race with what they are about to do. */
void sp_trap_lanes(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const char *what);

/* Counts the host's memory that a launch takes. Past the limit it stops the launch, and is false.
 */
bool sp_take_memory(sp_sim_run *run, int64_t bytes);
enum { SP_BYTES_PER_WORK = 256 };

/* "k.cu:12", or "line 40 of the PTX". */
const char *sp_where_is(const sp_sim_run *run, int site);
/* "thread 5", with its block where a cluster has several. */
const char *sp_thread_name(const sp_sim_run *run, int rank, int thread);
/* "--arg 2=N --arg 3=N" */
const char *sp_argument_flags(const sp_sim_run *run, uint32_t facts);

/* All that was made up and went into these marks, or decided that the lanes came here. */
sp_marks sp_causes(const sp_sim_warp *warp, uint32_t lanes, sp_marks marks);

sp_fault_access sp_access_by(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                             const char *operation, bool writes);

/* A new fault, for sp_describe_fault(); or NULL if that place has such a fault already. With any
 * `causes` it is undecided. `buffer` may be NULL. */
sp_fault *sp_begin_fault(sp_sim_run *run, sp_code code, sp_severity severity, sp_marks causes,
                         const char *buffer, sp_fault_access access);
SP_PRINTF(4, 5)
void sp_describe_fault(sp_sim_run *run, sp_fault *fault, const char *cure, const char *format, ...);
void sp_add_fault_access(sp_fault *fault, sp_fault_access access);

/* The array that holds an offset in the window, or NULL. */
const sp_shared_array *sp_array_holding(const sp_sim_run *run, uint32_t offset);
uint32_t sp_array_end(const sp_sim_run *run, const sp_shared_array *array);
/* "the mbarrier 'full'", or "the mbarrier at byte 8 of 'full'". */
const char *sp_mbarrier_name(const sp_sim_run *run, uint32_t offset);

/* Notes that `marks`, or the way here, decided that these lanes have their unwritten bits. */
void sp_doubt_unwritten(const sp_sim_warp *warp, sp_unwritten *unwritten, uint32_t lanes,
                        sp_marks marks);
/* Reports that unwritten bits in these lanes reach "an address", "a branch" or "global memory". */
void sp_report_unwritten(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                         const sp_unwritten *unwritten, const char *reached);

/* Of the request's buffers in this array, the one that is nearest to an offset; with none, the
 * array itself, which may be NULL. */
const sp_shared_array *sp_buffer_near(const sp_sim_run *run, const sp_shared_array *array,
                                      int64_t offset);

#endif
