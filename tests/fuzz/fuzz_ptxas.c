#include "fuzz.h"
#include "input/ptxas_log.h"

static void fuzz(sp_arena *arena, sp_diags *diags, const sp_source *source)
{
    static const char *const kernels[] = {NULL, "gemm", "app::tiled"};
    const sp_ptxas_log *log = sp_read_ptxas_log(arena, diags, source);
    CHECK(!log == !!diags->errors, "a failure and its message must go together");
    sp_target target;
    sp_target_of_arch(90, &target);
    for (int i = 0; log && i < SP_COUNT(kernels); i++) {
        const sp_usage *usage = sp_ptxas_usage(arena, diags, log, kernels[i], &target);
        CHECK(usage ? usage->registers >= 0 && usage->static_bytes >= 0 : diags->errors > 0,
              "kernel %d", i);
    }
}
