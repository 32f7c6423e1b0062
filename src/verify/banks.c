/* `banks`: times each access as a load, and compares with the model.
 *
 * With enough warps loading, shared memory is the bottleneck and serves one wavefront after
 * another, so the cycles per load count them. Two known loads go with every batch: a 32-way
 * conflict gives the cycles per wavefront, and a load with no conflict the least that timing can
 * tell apart. A figure counts only if most repeats agree on it and it is near a whole number. */
#include "layout/banks.h"
#include "base/arith.h"
#include "verify/probes.h"

#include <stdlib.h>

enum { BATCH = 256, ATTEMPTS = 3 };
enum { NO_CONFLICT, FULL_CONFLICT, CONTROLS };
/* Moving all lanes by whole words only renames the banks, so later stages repeat these. */
enum { DISTINCT_STAGES = 4 };
enum { CONTROL_BYTES = 4096 };

/* One warp's load in one stage. */
typedef struct {
    sp_bank_timing *timing;
    sp_timed_load load;
    int wavefronts; /* -1 until it is clear */
} sample;

static int compare_cycles(const void *a, const void *b)
{
    return sp_compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Cycles per load; 0 if the repeats disagree. */
static double steady_cycles(sp_timed_load *load)
{
    qsort(load->cycles, SP_BANK_REPEATS, sizeof *load->cycles, compare_cycles);
    double median = load->cycles[SP_BANK_REPEATS >> 1];
    return median <= 1.03 * load->cycles[0] ? median / (SP_BANK_WARPS * SP_BANK_LOADS) : 0;
}

/* -1 if it is unclear. */
static int wavefronts_in(double cycles, double unit, double least_cycles)
{
    if (cycles == 0 || unit == 0 || least_cycles == 0)
        return -1;
    double exact = cycles / unit;
    int whole = (int)(exact + 0.5);
    bool near_whole = whole > 0 && exact > whole - 0.25 && exact < whole + 0.25;
    bool hidden = least_cycles / unit > 1.25 && cycles < least_cycles + unit / 2;
    return near_whole && !hidden ? whole : -1;
}

static sp_timed_load strided_load(uint32_t stride)
{
    sp_timed_load load = {.width = 4, .lanes = SP_WARP_LANES};
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        load.offsets[lane] = lane * stride;
    return load;
}

static bool time_batch(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                       sample **samples, int count)
{
    int64_t bytes = sp_max(session->plan->placement->bytes, CONTROL_BYTES);
    sp_probe_launch setup = sp_plain_launch((int64_t)SP_BANK_WARPS * SP_WARP_LANES, bytes);
    setup.job_bytes = sizeof(sp_banks_job) + (size_t)(CONTROLS + count) * sizeof(sp_timed_load);
    sp_banks_job *job = setup.job = sp_alloc(session->scratch, 1, setup.job_bytes);
    job->bytes = (uint32_t)bytes;
    job->count = (uint32_t)(CONTROLS + count);
    job->loads[NO_CONFLICT] = strided_load(4);
    job->loads[FULL_CONFLICT] = strided_load(128);
    for (int i = 0; i < count; i++)
        job->loads[CONTROLS + i] = samples[i]->load;
    if (!sp_launch_kernel(session, probe, kernel, &setup))
        return false;

    double least = steady_cycles(&job->loads[NO_CONFLICT]);
    double unit = steady_cycles(&job->loads[FULL_CONFLICT]) / SP_WARP_LANES;
    for (int i = 0; i < count; i++) {
        double cycles = steady_cycles(&job->loads[CONTROLS + i]);
        samples[i]->wavefronts = wavefronts_in(cycles, unit, least);
        if (cycles > samples[i]->timing->cycles)
            samples[i]->timing->cycles = cycles;
    }
    return true;
}

/* Times the samples that are not yet clear. */
static bool time_samples(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                         sample *samples, int count)
{
    for (int next = 0; next < count;) {
        sample *batch[BATCH];
        int size = 0;
        for (; next < count && size < BATCH; next++)
            if (samples[next].wavefronts < 0)
                batch[size++] = &samples[next];
        if (size > 0 && !time_batch(session, probe, kernel, batch, size))
            return false;
    }
    return true;
}

static void list_accesses(sp_session *session)
{
    const sp_plan *plan = session->plan;
    sp_verification *verification = session->verification;
    for (int i = 0; i < plan->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &plan->resolved->buffers[i];
        for (int k = 0; buffer->bytes > 0 && k < buffer->desc->access_count; k++) {
            int expected =
                sp_buffer_wavefronts(buffer, &buffer->accesses[k], plan->placement->offsets[i]);
            *SP_PUSH(session->arena, verification->bank_timings, verification->bank_timing_count) =
                (sp_bank_timing){.buffer = i, .access = k, .expected = expected, .measured = -1};
        }
    }
}

/* Adds one warp's load in each stage that can differ. */
static void add_samples(sp_session *session, sp_bank_timing *timing, const sp_access *warp,
                        sample **samples, int *count)
{
    const sp_buffer *buffer = &session->plan->resolved->buffers[timing->buffer];
    for (int64_t stage = 0; stage < sp_min(buffer->stages, DISTINCT_STAGES); stage++) {
        int64_t base =
            session->plan->placement->offsets[timing->buffer] + stage * buffer->stage_stride;
        sample *added = SP_PUSH(session->scratch, *samples, *count);
        *added =
            (sample){timing, {.width = (uint32_t)warp->width, .lanes = (uint32_t)warp->lanes}, -1};
        for (int lane = 0; lane < warp->lanes; lane++)
            added->load.offsets[lane] = (uint32_t)(base + warp->address[lane]);
    }
}

/* Every warp is timed, since which one is the worst is also the model's claim. */
static sample *list_samples(sp_session *session, int *count)
{
    sample *samples = NULL;
    *count = 0;
    for (int i = 0; i < session->verification->bank_timing_count; i++) {
        sp_bank_timing *timing = &session->verification->bank_timings[i];
        const sp_buffer *buffer = &session->plan->resolved->buffers[timing->buffer];
        for (const sp_access *warp = &buffer->accesses[timing->access]; warp;
             warp = warp->next_warp)
            add_samples(session, timing, warp, &samples, count);
    }
    return samples;
}

/* An access takes the figure of its worst warp and stage, provided that all are clear. */
static void merge_samples(const sample *samples, int count)
{
    for (int i = 0; i < count; i++)
        if (samples[i].wavefronts > samples[i].timing->measured)
            samples[i].timing->measured = samples[i].wavefronts;
    for (int i = 0; i < count; i++)
        if (samples[i].wavefronts < 0)
            samples[i].timing->measured = -1;
}

static void judge(sp_session *session, sp_probe *probe)
{
    const sp_verification *verification = session->verification;
    const sp_bank_timing *wrong = NULL;
    int64_t measured = 0;
    int unclear = 0;
    probe->expected = 0;
    for (int i = 0; i < verification->bank_timing_count; i++) {
        const sp_bank_timing *timing = &verification->bank_timings[i];
        probe->expected += timing->expected;
        measured += timing->measured;
        unclear += timing->measured < 0;
        if (!wrong && timing->measured >= 0 && timing->measured != timing->expected)
            wrong = timing;
    }
    probe->measured = unclear ? -1 : measured;
    if (wrong)
        sp_conclude(session, probe, SP_FAIL, "access %d of %s takes %d wavefront%s, not %d",
                    wrong->access + 1, session->plan->resolved->buffers[wrong->buffer].name,
                    wrong->measured, sp_plural(wrong->measured), wrong->expected);
    else if (unclear)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "%d of %d timings were unsteady or too short to tell; is the GPU shared?",
                    unclear, verification->bank_timing_count);
    else
        sp_conclude(session, probe, SP_PASS,
                    "every access, timed as a load, agrees with the model");
}

void sp_probe_banks(sp_session *session, sp_probe *probe)
{
    list_accesses(session);
    int count;
    sample *samples = list_samples(session, &count);
    sp_kernel_spec spec = {.kind = SP_KERNEL_BANKS, .alignment = SP_MAX_ALIGN};
    sp_probe_kernel kernel;
    if (!sp_load_kernel(session, probe, &spec, &kernel))
        return;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (!time_samples(session, probe, &kernel, samples, count))
            return;
    merge_samples(samples, count);
    judge(session, probe);
    if (probe->status != SP_FAIL)
        sp_probe_swizzles(session, probe);
}
