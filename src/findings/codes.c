#include "findings/codes.h"

const sp_code_info sp_codes[] = {
    [SP_TOO_LARGE] = {"too-large", SP_ERROR,
                      "The block needs more shared memory than the target allows."},
    [SP_TOO_MANY_THREADS] = {"too-many-threads", SP_ERROR,
                             "The block has more threads than the target allows."},
    [SP_TOO_MANY_REGISTERS] = {"too-many-registers", SP_ERROR,
                               "The block needs more registers than the target has."},
    [SP_BAD_CLUSTER] = {"bad-cluster", SP_ERROR, "The target cannot launch this cluster."},
    [SP_PINNED_OVERLAP] = {"pinned-overlap", SP_ERROR,
                           "A pinned buffer shares bytes with one that it conflicts with."},
    [SP_MIN_BLOCKS] = {"min-blocks", SP_ERROR,
                       "An SM holds fewer blocks than the layout requires."},
    [SP_MAX_BYTES_EXCEEDED] = {"max-bytes", SP_ERROR,
                               "The block needs more bytes than the layout allows itself."},
    [SP_ASSERT] = {"assert", SP_ERROR, "An assertion of the layout is false."},
    [SP_STALE_HEADER] = {"stale-header", SP_ERROR,
                         "The generated header no longer matches the layout."},
    [SP_BAD_INPUT] = {"bad-input", SP_ERROR,
                      "An input cannot be read, is not valid, or is in doubt."},
    [SP_LOCAL_MEMORY] = {"local-memory", SP_WARNING,
                         "The compiled kernel has a stack frame or spills registers."},
    [SP_BAD_GRID] = {"bad-grid", SP_ERROR, "A dimension of the grid is past the target's limit."},
    [SP_GRID_NOT_RESIDENT] = {"grid-not-resident", SP_ERROR,
                              "A cooperative grid has more blocks than the GPU holds at once."},
    [SP_REGISTER_BUDGET] = {"register-budget", SP_ERROR,
                            "The warpgroups' register budgets cannot be met."},
    [SP_TENSOR_TOO_LARGE] = {"tensor-too-large", SP_ERROR,
                             "The block needs more columns of tensor memory than an SM has."},
    [SP_UNSUPPORTED] = {"unsupported", SP_ERROR, "The target lacks tensor memory or setmaxnreg."},
    [SP_NO_IMAGE] = {"no-image", SP_ERROR, "A binary has no code that runs on the target."},
    [SP_REGRESSION] = {"regression", SP_ERROR, "A kernel is worse than in the baseline."},
    [SP_WRONG_LIFETIME] = {"wrong-lifetime", SP_ERROR,
                           "The kernel uses two buffers that share bytes at the same time."},
    [SP_LATENT_LIFETIME] =
        {"latent-lifetime", SP_WARNING,
         "The kernel uses two buffers at the same time that the layout lets share bytes."},
    [SP_OUT_OF_BOUNDS] = {"out-of-bounds", SP_ERROR,
                          "The kernel reaches outside a buffer or the launch's bytes."},
};

const char *sp_code_name(sp_code code)
{
    return sp_codes[code].name;
}

const char *sp_severity_name(sp_severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}
