/* Reads from PTX which accesses can run between which barriers, and on which arrays. */
#ifndef SP_SIMULATE_MAP_CODE_H
#define SP_SIMULATE_MAP_CODE_H

#include "lifetimes/code_map.h"
#include "ptx/module.h"

/* `variables` has the module's variable for each of the launch's arrays. */
const sp_code_map *sp_map_code(sp_arena *arena, const sp_ptx_module *module, int kernel,
                               const int *variables, int array_count);

#endif
