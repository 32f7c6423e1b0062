/* `residency` and `cluster`: how many blocks the GPU really holds at once.
 *
 * No block leaves until the count is over (probes/census.cuh), so the total is never too high.
 * Another process can make it too low, and preemption can move blocks between SMs. So a count is
 * believed only if it is the same on every SM and no lower than the driver's own figure. */
#include "base/arith.h"
#include "verify/probes.h"

enum { ATTEMPTS = 5 };

/* More than the GPU can hold. */
static int64_t surplus_of_blocks(const sp_target *device)
{
    return device->sm_count * (device->max_blocks_per_sm + 1);
}

static sp_census_job *add_counting_job(sp_session *session, sp_shot *shot)
{
    sp_census_job *job = sp_add_census_job(session, shot, session->plan->placement->bytes, 0);
    job->count_blocks = 1;
    return job;
}

static int64_t blocks_on_fullest_sm(const sp_census_job *job)
{
    int64_t most = 0;
    for (int64_t id = 0; id < sp_min(job->sm_ids, SP_MAX_SM_IDS); id++)
        most = sp_max(most, job->counted_on[id]);
    return most;
}

/* 0 unless all SMs agree. */
static int64_t blocks_on_every_sm(const sp_census_job *job, int64_t sm_count)
{
    int64_t most = blocks_on_fullest_sm(job);
    return most * sm_count == job->counted ? most : 0;
}

static void judge_residency(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    int64_t driver = session->verdict->driver_blocks;
    /* Only for sm_90 does the model go beyond NVIDIA's figure, which a hint makes a lower bound. */
    bool lower_bound = plan->launch.carveout >= 0 && plan->target.arch != 90;
    if (probe->measured < 0)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "the SMs held different numbers of blocks; is the GPU shared?");
    else if (probe->measured < driver && probe->measured <= probe->expected)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "fewer blocks than the driver's own figure of %s; is the GPU shared?",
                    sp_commas(driver).text);
    else if (probe->measured == probe->expected)
        sp_conclude(session, probe, SP_PASS, "counted on each of %s SMs",
                    sp_commas(session->launcher->device.sm_count).text);
    else if (lower_bound && probe->expected == driver)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "with a carveout hint the hardware may keep more blocks than NVIDIA's figure");
    else
        sp_conclude(session, probe, SP_FAIL, "each SM holds %s block%s, not %s",
                    sp_commas(probe->measured).text, sp_plural(probe->measured),
                    sp_commas(probe->expected).text);
}

/* Registers are handed out in eights. */
static int64_t registers_taken(int64_t registers)
{
    return sp_align_up(sp_max(registers, SP_FREE_REGISTERS), 8);
}

void sp_probe_residency(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    const sp_probe_kernel *kernel = &session->stand_in;
    sp_launcher *launcher = session->launcher;
    probe->expected = plan->occupancy.now.blocks;
    if (!plan->fits) {
        sp_conclude(session, probe, SP_INCONCLUSIVE, "not run, since the plan does not fit");
        return;
    }
    if (registers_taken(kernel->registers) != registers_taken(plan->launch.registers)) {
        sp_conclude(
            session, probe, SP_INCONCLUSIVE,
            "the driver compiled the probe with %s registers, which is not the plan's count",
            sp_commas(kernel->registers).text);
        return;
    }
    sp_shot shot = sp_plan_shot(plan);
    shot.grid = surplus_of_blocks(&launcher->device);
    launcher->capacity(launcher, kernel, &shot, &session->verdict->driver_blocks);
    int64_t enough = sp_max(probe->expected, session->verdict->driver_blocks);
    for (int attempt = 0; attempt < ATTEMPTS && probe->measured < enough; attempt++) {
        const sp_census_job *job = add_counting_job(session, &shot);
        if (!sp_launch_kernel(session, probe, kernel, &shot))
            return;
        int64_t blocks = blocks_on_every_sm(job, launcher->device.sm_count);
        if (blocks > 0)
            probe->measured = sp_max(probe->measured, blocks);
    }
    judge_residency(session, probe);
}

/* The plan's occupancy is that of blocks launched singly, which clusters may fall short of. */
static void report_clusters(sp_session *session, sp_probe *probe)
{
    const sp_verdict *verdict = session->verdict;
    int64_t clusters = verdict->resident_clusters, planned = session->plan->occupancy.now.blocks;
    const char *shortfall = "";
    if (clusters >= verdict->driver_clusters && verdict->clustered_blocks < planned)
        shortfall = sp_format(session->scratch,
                              ". In clusters an SM holds at most %s, not the planned %s blocks",
                              sp_commas(verdict->clustered_blocks).text, sp_commas(planned).text);
    sp_conclude(session, probe, SP_PASS,
                "the GPU held %s cluster%s at once (%s blocks on %s SMs); the driver says %s%s",
                sp_commas(clusters).text, sp_plural(clusters),
                sp_commas(clusters * probe->expected).text,
                sp_commas(session->launcher->device.sm_count).text,
                sp_commas(verdict->driver_clusters).text, shortfall);
}

static void judge_cluster(sp_session *session, sp_probe *probe, bool exchanged)
{
    if (probe->measured != probe->expected)
        sp_conclude(session, probe, SP_FAIL, "the blocks see a cluster of %s",
                    sp_commas(probe->measured).text);
    else if (!exchanged)
        sp_conclude(session, probe, SP_FAIL, "a block could not read its neighbour's arena");
    else if (probe->expected > session->plan->target.max_cluster_size)
        sp_conclude(session, probe, SP_FAIL, "it launches, though the most was thought to be %s",
                    sp_commas(session->plan->target.max_cluster_size).text);
    else
        report_clusters(session, probe);
}

void sp_probe_cluster(sp_session *session, sp_probe *probe)
{
    sp_launcher *launcher = session->launcher;
    sp_verdict *verdict = session->verdict;
    int64_t size = probe->expected = session->plan->resolved->cluster_size;
    if (launcher->device.max_cluster_size == 1) {
        sp_conclude(session, probe, SP_FAIL, "this GPU has no clusters");
        return;
    }
    sp_kernel_spec spec = sp_stand_in_spec(session, SP_KERNEL_CLUSTER);
    sp_probe_kernel kernel;
    if (!sp_load_kernel(session, probe, &spec, &kernel))
        return;
    sp_shot shot = sp_plan_shot(session->plan);
    shot.cluster = session->plan->resolved->cluster;
    shot.grid = sp_ceil_div(surplus_of_blocks(&launcher->device), size);
    launcher->capacity(launcher, &kernel, &shot, &verdict->driver_clusters);
    bool exchanged = true;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const sp_census_job *job = add_counting_job(session, &shot);
        if (!launcher->launch(launcher, &kernel, &shot)) {
            sp_conclude(session, probe, SP_FAIL, "the cluster does not launch: %s",
                        launcher->refusal);
            return;
        }
        probe->measured = job->cluster_size;
        exchanged &= job->blocks_done == shot.grid * size;
        verdict->resident_clusters = sp_max(verdict->resident_clusters, job->counted / size);
        verdict->clustered_blocks = blocks_on_fullest_sm(job);
        if (verdict->resident_clusters >= verdict->driver_clusters)
            break;
    }
    judge_cluster(session, probe, exchanged);
}
