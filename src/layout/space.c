#include "layout/space.h"

const sp_space_info sp_spaces[] = {
    [SP_SHARED] = {"shared", "shared memory", "byte"},
    [SP_TENSOR] = {"tensor", "tensor memory", "column"},
};
