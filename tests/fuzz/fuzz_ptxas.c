#include "fuzz.h"
#include "kernel/choose.h"
#include "kernel/log.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    static const char *const names[] = {NULL, "gemm", "app::tiled<8>"};
    sp_kernel_list all = {0};
    bool read = sp_read_compiler_log(arena, findings, source, &all);
    CHECK(read == !findings->errors, "a failure and its message must go together");
    sp_target target;
    sp_target_of_arch(90, &target);
    for (int i = 0; read && i < SP_COUNT(names); i++) {
        sp_kernel_list builds = sp_choose_kernel(arena, findings, all, names[i], "the log");
        const sp_kernel *chosen =
            builds.count ? sp_choose_build(arena, findings, builds, &target) : NULL;
        CHECK(chosen ? chosen->registers <= SP_MAX_REGISTERS && chosen->static_bytes >= 0
                     : findings->errors > 0,
              "kernel %d", i);
    }
}
