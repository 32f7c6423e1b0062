/* Timing shows that the model is right about the addresses that it was given. That those are where
 * a swizzled tile's elements really lie is shown here, by letting TMA load numbered words. */
#include "layout/banks.h"
#include "verify/probes.h"

enum { FIRST_ARCH_WITH_TMA = 90 };

static bool load_tile(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                      int buffer)
{
    int swizzle = session->plan->resolved->buffers[buffer].swizzle;
    sp_swizzle_job job = {.offset =
                              (uint32_t)(session->plan->placement->offsets[buffer] % SP_MAX_ALIGN)};
    for (uint32_t word = 0; word < SP_TILE_WORDS; word++)
        job.source[word] = word + 1;
    sp_probe_launch setup = sp_plain_launch(SP_WARP_LANES, SP_TILE_ARENA_BYTES);
    setup.swizzle = swizzle;
    setup.job = &job;
    setup.job_bytes = sizeof job;
    if (!sp_launch_kernel(session, probe, kernel, &setup))
        return false;
    for (int byte = 0; byte < 4 * SP_TILE_WORDS; byte += 4)
        if (job.loaded[sp_swizzle(byte, swizzle) / 4] != job.source[byte / 4]) {
            sp_conclude(session, probe, SP_FAIL,
                        "TMA's %d-byte swizzle does not put byte %d of a tile at %d", swizzle, byte,
                        (int)sp_swizzle(byte, swizzle));
            return false;
        }
    session->verification->swizzles_checked |= swizzle;
    return true;
}

void sp_probe_swizzles(sp_session *session, sp_probe *probe)
{
    const sp_verification *verification = session->verification;
    if (verification->device.arch < FIRST_ARCH_WITH_TMA)
        return;
    sp_kernel_spec spec = {.kind = SP_KERNEL_SWIZZLE, .alignment = SP_MAX_ALIGN};
    sp_probe_kernel kernel = {0};
    for (int i = 0; i < verification->bank_timing_count; i++) {
        int buffer = verification->bank_timings[i].buffer;
        int swizzle = session->plan->resolved->buffers[buffer].swizzle;
        if (swizzle == 0 || (verification->swizzles_checked & swizzle))
            continue;
        if ((!kernel.handle && !sp_load_kernel(session, probe, &spec, &kernel)) ||
            !load_tile(session, probe, &kernel, buffer))
            return;
    }
}
