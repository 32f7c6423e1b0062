/* What each kernel of probes/ would do to its job. Unlike a GPU, these fault on the first byte past
 * the arena. */
#include "base/arith.h"
#include "fake.h"

enum { FAULT = -1 };

static void count_blocks(const fake_run *run, sp_census_job *job)
{
    static int counts_made;
    int64_t most = sp_max(1, run->blocks_per_sm) + fake_setting("extra_blocks", 0);
    int64_t left = sp_min(run->blocks, run->clustered ? run->resident_blocks : most * FAKE_SMS);
    job->sm_ids = 2 * FAKE_SMS; /* the odd ones are holes */
    for (int64_t sm = 0; sm < FAKE_SMS; sm++) {
        uint32_t blocks = (uint32_t)sp_min(most, left);
        job->counted_on[2 * sm] = blocks;
        job->counted += blocks;
        left -= blocks;
    }
    if (counts_made++ < fake_setting("preemptions", 0) || run->blocks_per_sm == FAKE_NOT_MEASURED) {
        job->counted_on[0]++;
        job->counted_on[2]--;
    }
}

static float census(const fake_run *run, sp_census_job *job)
{
    /* A real cooperative launch must not wait for other blocks, or it could hang a GPU. */
    if (job->bytes > run->arena_bytes || (run->cooperative && job->count_blocks))
        return FAULT;
    int64_t before = run->function->static_arena ? 0 : run->function->static_bytes;
    job->shared_base =
        (uint32_t)(fake_device()->reserved + before + fake_setting("shared_shift", 0));
    job->generic_base = job->shared_base + (1U << 24) + (uint32_t)fake_setting("generic_shift", 0);
    for (uint32_t i = 0; i < job->address_count; i++)
        job->addresses[i] += job->shared_base;
    job->blocks_done = (uint32_t)run->blocks;
    if (run->function->kind == SP_KERNEL_CLUSTER) {
        job->cluster_size = (uint32_t)fake_setting("cluster_size", (int)run->cluster_size);
        job->blocks_done -= (uint32_t)fake_setting("deaf_blocks", 0);
    }
    if (job->count_blocks)
        count_blocks(run, job);
    return 1;
}

static float integrity(const fake_run *run, sp_integrity_job *job)
{
    static uint8_t arena[SP_BEYOND_ANY_LIMIT];
    int bad_byte = fake_setting("bad_byte", -1);
    for (uint32_t pass = 0; pass < job->passes; pass++)
        for (sp_integrity_step *touch = job->touches; touch < job->touches + job->count; touch++) {
            if (touch->offset + touch->bytes > run->arena_bytes)
                return FAULT;
            uint8_t byte = (uint8_t)(touch->pattern >> 8 * pass);
            for (uint32_t at = touch->offset; at < touch->offset + touch->bytes; at++)
                if (!touch->is_check)
                    arena[at] = (int)at == bad_byte ? (uint8_t)~byte : byte;
                else if (arena[at] != byte && at < touch->first_wrong)
                    touch->first_wrong = at;
            job->touches_done++;
        }
    return 1;
}

static float banks(const fake_run *run, sp_banks_job *job)
{
    for (sp_timed_load *load = job->loads; load < job->loads + job->count; load++) {
        for (uint32_t lane = 0; lane < load->lanes; lane++) {
            if (load->offsets[lane] % load->width ||
                load->offsets[lane] + load->width > run->arena_bytes)
                return FAULT;
        }
        int wavefronts = fake_wavefronts(load);
        int jitter = fake_setting("jitter", wavefronts == FAKE_NOT_MEASURED ? 500 : 1);
        if (load->width == 8 && wavefronts != FAKE_NOT_MEASURED)
            wavefronts += fake_setting("extra_wavefronts", 0);
        int64_t cycles = sp_max((int64_t)wavefronts * fake_setting("wavefront_cycles", 1),
                                fake_setting("least_cycles", 1));
        for (int repeat = 0; repeat < SP_BANK_REPEATS; repeat++)
            load->cycles[repeat] =
                (uint32_t)(cycles * SP_BANK_WARPS * SP_BANK_LOADS + 100 + (int64_t)repeat * jitter);
    }
    return 1;
}

/* A 16-byte chunk's place in its 128 bytes is XORed with the low bits of their number. */
static float swizzle(const fake_run *run, sp_swizzle_job *job)
{
    int rows = fake_setting("swizzle", run->swizzle) / 16;
    for (int word = 0; word < SP_TILE_WORDS; word++) {
        int row = (int)(job->offset / 128) + word / 32;
        job->loaded[word ^ row % rows * 4] = job->source[word];
    }
    return 1;
}

static float scratch(const fake_run *run, const sp_scratch_job *job)
{
    int64_t bytes = (int64_t)job->elements * job->element_bytes;
    if (job->element_bytes % job->width ||
        (job->in_shared ? job->offset + bytes * run->threads > run->arena_bytes
                        : bytes > run->function->local_bytes))
        return FAULT;
    return (float)((job->in_shared ? 1 : 4) * (job->same_index ? 1 : 2));
}

float fake_run_kernel(const fake_run *run, void *job)
{
    sp_kernel_kind kind = run->function->kind;
    if ((int)kind == fake_setting("idle_kernel", -1))
        return 0;
    return kind == SP_KERNEL_INTEGRITY ? integrity(run, job)
           : kind == SP_KERNEL_BANKS   ? banks(run, job)
           : kind == SP_KERNEL_SWIZZLE ? swizzle(run, job)
           : kind == SP_KERNEL_SCRATCH ? scratch(run, job)
                                       : census(run, job);
}
