/* Global and constant memory, and the kernel's parameters. None of it is judged.
 *
 * A program's memory is its own: see sim/device.h. For a kernel alone, all that is neither a
 * variable nor written yet is made up, as a function of its address. */
#ifndef SP_SIM_MACHINE_GLOBAL_H
#define SP_SIM_MACHINE_GLOBAL_H

#include "sim/machine/machine.h"

/* The kernel's parameters as they lie from SP_PARAMETERS_AT. */
typedef struct {
    uint8_t *bytes, *marks; /* sp_byte_mark */
    uint32_t *facts;        /* for each byte, the bit of its made-up argument or 0 */
} sp_parameters;

/* Sets the run's `global`, with the module's variables as they start. */
void sp_begin_global_memory(sp_sim_run *run, const sp_parameters *parameters);

/* One range, which may be of any length. `marks` gets an sp_byte_mark for each byte, REAL or
 * MADE_UP. What is made up now suits `uses` (sp_value_use), in elements of `element_bytes`. Gives
 * the made-up arguments that the bytes hold. */
uint32_t sp_read_global(sp_sim_run *run, uint64_t address, uint32_t size, unsigned uses,
                        uint32_t element_bytes, uint8_t *bytes, uint8_t *marks);
/* A kernel alone forgets made-up values that it writes, unless they are a `signal`. */
void sp_write_global(sp_sim_run *run, uint64_t address, uint32_t size, const uint8_t *bytes,
                     const uint8_t *marks, bool signal);

/* The same for each of some lanes, and at most 32 bytes. */
void sp_load_global(sp_sim_run *run, const uint64_t addresses[SP_WARP_LANES], uint32_t lanes,
                    uint32_t size, unsigned uses, uint32_t element_bytes, sp_word *words);
void sp_store_global(sp_sim_run *run, const uint64_t addresses[SP_WARP_LANES], uint32_t lanes,
                     uint32_t size, const sp_word *words, bool signal);

/* Marks as made up all of a program's allocations that the launch has written to so far, since
 * blocks that do not run would have done so too. */
void sp_doubt_outputs(sp_sim_run *run);

/* Where grid.sync() keeps its counter. */
uint64_t sp_grid_workspace(const sp_sim_run *run);

#endif
