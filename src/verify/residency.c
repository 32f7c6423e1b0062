/* `residency`, `cluster` and `cooperative`: how many blocks the GPU really holds at once.
 *
 * No block leaves until the count is over (probes/census.cuh), so the total is never too high.
 * Another process can make it too low, and preemption can move blocks between SMs. So a count is
 * believed only if it is the same on every SM and no lower than the driver's own figure.
 *
 * `cooperative` counts nothing: it finds the largest cooperative grid that the driver accepts. Its
 * blocks never wait for each other, so no grid can hang. */
#include "base/arith.h"
#include "verify/probes.h"

enum { ATTEMPTS = 5 };

/* More than the GPU can hold. */
static int64_t surplus_of_blocks(const sp_target *device)
{
    return device->sm_count * (device->max_blocks_per_sm + 1);
}

static sp_census_job *add_counting_job(sp_session *session, sp_probe_launch *setup)
{
    sp_census_job *job = sp_add_census_job(session, setup, session->plan->placement->bytes, 0);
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
    int64_t driver = session->verification->driver_blocks;
    /* Only for sm_90 does the model go beyond NVIDIA's figure, which a hint makes a lower bound. */
    bool lower_bound = plan->launch.carveout >= 0 && plan->target.arch != SP_MEASURED_ARCH;
    probe->is_enough = lower_bound && probe->expected == driver && probe->measured > driver;
    if (probe->measured < 0)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "the SMs held different numbers of blocks; is the GPU shared?");
    else if (probe->measured < driver && probe->measured <= probe->expected)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "fewer blocks than the driver's own figure of %s; is the GPU shared?",
                    sp_commas(driver).text);
    else if (probe->measured == probe->expected)
        sp_conclude(session, probe, SP_PASS, "counted on each of %s SMs%s",
                    sp_commas(session->launcher->device.sm_count).text,
                    probe->expected != plan->occupancy.now.blocks
                        ? ", without clusters or tensor memory"
                        : "");
    else if (lower_bound && probe->expected == driver)
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "with a carveout hint the hardware may keep more blocks than NVIDIA's figure");
    else
        sp_conclude(session, probe, SP_FAIL, "each SM holds %s block%s, not %s",
                    sp_commas(probe->measured).text, sp_plural(probe->measured),
                    sp_commas(probe->expected).text);
}

static int64_t registers_taken(int64_t registers)
{
    return sp_align_up(sp_max(registers, SP_FREE_REGISTERS), SP_REGISTER_UNIT);
}

/* What the plan expects of the replica, which takes no tensor memory. */
static sp_residency replica_residency(const sp_plan *plan, int64_t cluster_size)
{
    sp_launch launch = plan->launch;
    launch.cluster_size = cluster_size;
    launch.tensor_columns = 0;
    return sp_residency_of(&plan->target, &launch);
}

/* If not, the probe is inconclusive. */
static bool replica_is_faithful(sp_session *session, sp_probe *probe)
{
    int64_t registers = session->replica.registers;
    if (!session->plan->block_runs)
        sp_conclude(session, probe, SP_INCONCLUSIVE, "not run, since the plan does not fit");
    else if (registers_taken(registers) != registers_taken(session->plan->launch.registers))
        sp_conclude(
            session, probe, SP_INCONCLUSIVE,
            "the driver compiled the probe with %s registers, which is not the plan's count",
            sp_commas(registers).text);
    else
        return true;
    return false;
}

void sp_probe_residency(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    const sp_probe_kernel *kernel = &session->replica;
    sp_launcher *launcher = session->launcher;
    probe->expected = plan->block_runs ? replica_residency(plan, 1).blocks : 0;
    if (!replica_is_faithful(session, probe))
        return;
    sp_probe_launch setup = sp_planned_launch(plan);
    setup.grid = surplus_of_blocks(&launcher->device);
    launcher->capacity(launcher, kernel, &setup, &session->verification->driver_blocks);
    int64_t enough = sp_max(probe->expected, session->verification->driver_blocks);
    for (int attempt = 0; attempt < ATTEMPTS && probe->measured < enough; attempt++) {
        const sp_census_job *job = add_counting_job(session, &setup);
        if (!sp_launch_kernel(session, probe, kernel, &setup))
            return;
        int64_t blocks = blocks_on_every_sm(job, launcher->device.sm_count);
        if (blocks > 0)
            probe->measured = sp_max(probe->measured, blocks);
    }
    judge_residency(session, probe);
}

/* Counts are too easily disturbed to fail a plan, so they are only told. `cooperative` judges. */
static void report_clusters(sp_session *session, sp_probe *probe)
{
    const sp_verification *verification = session->verification;
    int64_t clusters = verification->resident_clusters;
    sp_conclude(session, probe, SP_PASS,
                "the GPU held %s at once (%s blocks, at most %s on an SM); the driver says %s",
                sp_counted(session->scratch, clusters, "cluster"),
                sp_commas(clusters * probe->expected).text,
                sp_commas(verification->clustered_blocks).text,
                sp_commas(verification->driver_clusters).text);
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
    sp_verification *verification = session->verification;
    int64_t size = probe->expected = session->plan->launch.cluster_size;
    if (launcher->device.max_cluster_size == 1) {
        sp_conclude(session, probe, SP_FAIL, "this GPU has no clusters");
        return;
    }
    sp_kernel_spec spec = sp_replica_spec(session, SP_KERNEL_CLUSTER);
    sp_probe_kernel kernel;
    if (!sp_load_kernel(session, probe, &spec, &kernel))
        return;
    sp_probe_launch setup = sp_planned_launch(session->plan);
    setup.cluster = sp_plan_cluster(session);
    setup.grid = sp_ceil_div(surplus_of_blocks(&launcher->device), size);
    launcher->capacity(launcher, &kernel, &setup, &verification->driver_clusters);
    bool exchanged = true;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const sp_census_job *job = add_counting_job(session, &setup);
        if (!launcher->launch(launcher, &kernel, &setup)) {
            sp_conclude(session, probe, SP_FAIL, "the cluster does not launch: %s",
                        launcher->refusal);
            return;
        }
        probe->measured = job->cluster_size;
        exchanged &= job->blocks_done == setup.grid * size;
        verification->resident_clusters =
            sp_max(verification->resident_clusters, job->counted / size);
        verification->clustered_blocks = blocks_on_fullest_sm(job);
        if (verification->resident_clusters >= verification->driver_clusters)
            break;
    }
    judge_cluster(session, probe, exchanged);
}

/* `count` is of clusters if the plan has them. */
static bool grid_is_accepted(void *data, int64_t count)
{
    sp_session *session = data;
    sp_probe_launch setup = sp_planned_launch(session->plan);
    setup.cluster = sp_plan_cluster(session);
    setup.grid = count;
    setup.cooperative = true;
    sp_add_census_job(session, &setup, session->plan->placement->bytes, 0);
    return session->launcher->launch(session->launcher, &session->replica, &setup);
}

void sp_probe_cooperative(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    if (!replica_is_faithful(session, probe))
        return;
    int64_t size = sp_max(1, plan->launch.cluster_size);
    sp_residency planned = replica_residency(plan, size);
    probe->expected = planned.resident_blocks;
    int64_t largest =
        size * sp_largest_that_works(probe->expected / size, grid_is_accepted, session);
    if (!largest) {
        sp_conclude(session, probe, SP_INCONCLUSIVE,
                    "the driver takes no cooperative launch of it: %s", session->launcher->refusal);
        return;
    }
    probe->measured = largest;
    if (largest == probe->expected)
        sp_conclude(session, probe, SP_PASS, "that is the largest cooperative grid that launches%s",
                    plan->launch.tensor_columns ? ", without tensor memory" : "");
    else if (largest < probe->expected && !planned.resident_exact)
        sp_conclude(session, probe, SP_PASS,
                    "the largest cooperative grid is within the planned upper bound");
    else
        sp_conclude(session, probe, SP_FAIL, "the largest cooperative grid has %s blocks, not %s",
                    sp_commas(largest).text, sp_commas(probe->expected).text);
}
