#include "fuzz.h"
#include "kernel/log.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    static const char *const kernels[] = {NULL, "gemm", "app::tiled"};
    const sp_ptxas_log *log = sp_read_ptxas_log(arena, findings, source);
    CHECK(!log == !!findings->errors, "a failure and its message must go together");
    sp_target target;
    sp_target_of_arch(90, &target);
    for (int i = 0; log && i < SP_COUNT(kernels); i++) {
        const sp_kernel *compiled = sp_ptxas_usage(arena, findings, log, kernels[i], &target);
        CHECK(compiled ? compiled->registers >= 0 && compiled->static_bytes >= 0
                       : findings->errors > 0,
              "kernel %d", i);
    }
}
