/* Takes the place of this folder's other files in a build without CUDA. */
#include "gpu/gpu.h"

static const char without_cuda[] =
    "this smemplan was built without CUDA; rebuild it with a CUDA Toolkit (12 or 13) to use a GPU";

bool sp_gpu_query(sp_arena *arena, int ordinal, sp_target *target, const char **why)
{
    (void)arena, (void)ordinal, (void)target;
    *why = without_cuda;
    return false;
}

sp_launcher *sp_gpu_open(sp_arena *arena, int ordinal, const char **why)
{
    (void)arena, (void)ordinal;
    *why = without_cuda;
    return NULL;
}
