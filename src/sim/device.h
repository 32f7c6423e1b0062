/* The device's memory, for a launch that a program makes. A kernel alone has none: its global
 * memory is made up. */
#ifndef SP_SIM_DEVICE_H
#define SP_SIM_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

/* What a byte of global memory holds. A store leaves one of the last two. */
typedef enum {
    SP_BYTE_UNFILLED, /* nothing was put there: it reads as made up, pseudo-random by address */
    SP_BYTE_REAL,
    SP_BYTE_MADE_UP /* it reads as it is, marked as made up */
} sp_byte_mark;

typedef struct {
    uint64_t address, size; /* as the kernel sees it: below 2^48 */
    uint8_t *bytes;
    uint8_t *marks; /* an sp_byte_mark for each byte */
} sp_allocation;

enum { SP_READS_MEMORY = 1, SP_WRITES_MEMORY = 2 }; /* an atomic does both */

typedef struct {
    /* The allocation that holds an address, for that use. It is quick, and its answer holds only
     * until the next call. Where it gives NULL, a load is made up and a store is dropped. */
    const sp_allocation *(*reach)(void *data, uint64_t address, unsigned use);
    void *data;
    /* Where the module's first variables lie, filled in already; 0 for those that the simulator is
     * to place. Constant memory is reached like global memory. */
    const uint64_t *variables;
    int variable_count;
    /* The bytes of each of the kernel's parameters. Nothing about them is made up or searched. */
    const uint8_t *const *parameters;
    /* Not 0 for a cooperative launch, whose blocks may wait for each other. %envreg1 and %envreg2
     * hold the high and low half of this address, where grid.sync() keeps its counter. */
    uint64_t grid_workspace;
} sp_sim_device;

#endif
