/* What a launch may have written in the blocks that did not run. */
#ifndef SP_RUNTIME_OUTPUTS_H
#define SP_RUNTIME_OUTPUTS_H

#include "ptx/module.h"
#include "runtime/protocol.h"

/* A bit for each 8 bytes of a kernel's parameters; the last is for all the rest. */
static inline uint64_t sp_parameter_bit(uint64_t offset)
{
    return UINT64_C(1) << (offset / 8 < 63 ? offset / 8 : 63);
}

/* The parameters from which the address of a write to global memory may come. */
uint64_t sp_output_parameters(sp_arena *arena, const sp_ptx_module *module, int kernel,
                              const sp_parameter_place *places);

#endif
