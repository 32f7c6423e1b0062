#include "base/arith.h"
#include "kernel/cubin.h"
#include "kernel/names.h"
#include "scan.h"

static void fuzz(sp_arena *arena, sp_source input)
{
    const uint8_t *bytes = (const uint8_t *)input.text;
    sp_kernel_list kernels;
    sp_read_ptx(arena, arena, bytes, input.length, (sp_arch_name){90, '\0'}, &kernels);
    if (sp_read_cubin(arena, arena, bytes, input.length, (sp_arch_name){0}, &kernels))
        return;
    for (int i = 0; i < kernels.count; i++) {
        const sp_kernel *kernel = &kernels.items[i];
        CHECK(kernel->registers <= SP_MAX_REGISTERS && kernel->static_bytes >= 0 &&
                  kernel->static_bytes <= SP_MAX_BYTES && kernel->max_threads != 0,
              "kernel %d", i);
        CHECK(strlen(sp_demangle_signature(arena, kernel->mangled)) <= SP_MAX_NAME_BYTES,
              "kernel %d", i);
    }
    fuzz_scan(arena, sp_new_request(), &input, 1, input.length);
}
