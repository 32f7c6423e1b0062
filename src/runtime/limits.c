#include "runtime/limits.h"

#include "base/arith.h"
#include "simulate/arrays.h"
#include "simulate/defaults.h"
#include "simulate/refusals.h"
#include "simulate/run.h"
#include "target/judge.h"

#include <stdio.h>
#include <string.h>

/* An architecture has no count of SMs, and programs size their grids by one. */
static sp_target with_sms(const sp_target *target)
{
    enum { FEW_SMS = 16 };
    sp_target counted = *target, product;
    for (int i = 0; !counted.sm_count && sp_product_name(i); i++) {
        sp_target_of_product(i, &product);
        counted.sm_count = product.arch == target->arch ? product.sm_count : 0;
    }
    counted.sm_count = counted.sm_count ? counted.sm_count : FEW_SMS;
    return counted;
}

sp_device_facts sp_facts_of_target(const sp_target *target)
{
    const int64_t *dims = target->max_block_dims;
    sp_device_facts facts = {.arch = target->arch,
                             .sm_count = (int)with_sms(target).sm_count,
                             .threads_per_block = (int)target->max_threads_per_block,
                             .threads_per_sm = (int)target->max_threads_per_sm,
                             .blocks_per_sm = (int)target->max_blocks_per_sm,
                             .block_dims = {(int)dims[0], (int)dims[1], (int)dims[2]},
                             .registers_per_block = (int)target->registers_per_block,
                             .registers_per_sm = (int)target->registers_per_sm,
                             .shared_per_block = (int)target->shared_per_block,
                             .shared_with_opt_in = (int)sp_shared_limit(target),
                             .shared_per_sm = (int)target->shared_per_sm,
                             .shared_reserved = (int)target->reserved_shared_per_block,
                             .largest_cluster = (int)target->max_cluster_size};
    snprintf(facts.name, sizeof facts.name, "%s", target->name);
    return facts;
}

static sp_target target_of(const sp_target *target, const sp_loaded_kernel *kernel)
{
    const sp_target running = sp_target_running(target, kernel->ptx.module);
    return with_sms(&running);
}

static bool has_traced_header(sp_arena *arena, const sp_loaded_kernel *kernel)
{
    return kernel->subject && sp_uses_header(arena, kernel->subject, &kernel->ptx);
}

static int64_t real_dynamic_bytes(sp_arena *arena, const sp_loaded_kernel *kernel, uint64_t asked)
{
    const int64_t bytes = asked < SP_MAX_BYTES ? (int64_t)asked : SP_MAX_BYTES;
    return has_traced_header(arena, kernel) ? sp_real_dynamic_bytes(kernel->subject, bytes) : bytes;
}

static const sp_ptx_function *function_of(const sp_loaded_kernel *kernel)
{
    return &kernel->ptx.module->functions[kernel->ptx.function];
}

void sp_limit_kernel(sp_arena *arena, const sp_target *target, sp_loaded_kernel *kernel)
{
    sp_kernel_facts *facts = &kernel->facts;
    const sp_subject *subject = has_traced_header(arena, kernel) ? kernel->subject : NULL;
    int64_t surplus = 0;
    for (int i = 0; subject && !subject->layout->static_storage && i < subject->count; i++)
        surplus = sp_max(surplus, subject->aparts[i]->bytes - subject->plans[i]->launch_bytes);
    if (subject && subject->layout->static_storage)
        facts->static_bytes = (int)(sp_max(0, facts->static_bytes - subject->aparts[0]->bytes) +
                                    subject->plans[0]->placement->bytes);
    facts->most_dynamic_bytes = (int)(sp_shared_limit(target) - facts->static_bytes + surplus);

    const int64_t bound = sp_volume(function_of(kernel)->maxntid);
    const sp_launch one = {.threads = 1, .registers = facts->registers, .carveout = -1};
    const int64_t most = kernel->registers_known ? sp_occupancy_of(target, &one).max_threads
                                                 : target->max_threads_per_block;
    facts->max_threads = (int)(bound ? sp_min(bound, most) : most);
}

static bool is_named(const uint32_t cluster[3])
{
    return cluster[0] || cluster[1] || cluster[2];
}

static int64_t volume_of(const uint32_t dims[3])
{
    return sp_volume((int64_t[]){dims[0], dims[1], dims[2]});
}

/* A block of 1 stands for the one that the kernel was compiled for. With __block_size__, the grid
 * counts clusters. */
sp_cuda_launch sp_call_as_run(const sp_loaded_kernel *kernel, sp_cuda_launch call)
{
    const sp_ptx_function *function = function_of(kernel);
    const bool takes_block =
        function->reqntid[0] && call.block[0] == 1 && call.block[1] == 1 && call.block[2] == 1;
    if (!is_named(call.cluster))
        memcpy(call.cluster, call.required_cluster, sizeof call.cluster);
    for (int d = 0; d < 3; d++) {
        const uint64_t blocks = (uint64_t)call.grid[d] * kernel->facts.cluster[d];
        if (function->blocksareclusters)
            call.grid[d] = blocks < UINT32_MAX ? (uint32_t)blocks : UINT32_MAX;
        if (takes_block)
            call.block[d] = (uint32_t)sp_min(function->reqntid[d], UINT32_MAX);
    }
    return call;
}

static sp_launch block_of(sp_arena *arena, const sp_loaded_kernel *kernel,
                          const sp_cuda_launch *call)
{
    return (sp_launch){.threads = sp_max(volume_of(call->block), 1),
                       .registers = kernel->registers_known ? kernel->facts.registers : 0,
                       .barriers = 1,
                       .static_bytes = kernel->facts.static_bytes,
                       .dynamic_bytes = real_dynamic_bytes(arena, kernel, call->dynamic_bytes),
                       .carveout = sp_max(-1, sp_min(call->carveout, 100)),
                       .cluster_size = volume_of(call->cluster)};
}

sp_occupancy_facts sp_occupancy_of_call(sp_arena *arena, const sp_target *target,
                                        const sp_loaded_kernel *kernel, const sp_cuda_launch *call)
{
    const sp_target counted = target_of(target, kernel);
    const sp_launch block = block_of(arena, kernel, call);
    /* CUDA's answer heeds neither launch bounds nor an allowance that was lowered. */
    const int64_t allowed =
        sp_max(call->allowed_dynamic_bytes, target->shared_per_block - block.static_bytes);
    if (block.dynamic_bytes > allowed || block.threads > target->max_threads_per_block ||
        block.cluster_size > target->max_cluster_size)
        return (sp_occupancy_facts){0};
    const sp_residency now = sp_residency_of(&counted, &block);
    return (sp_occupancy_facts){(int)now.calculator_blocks,
                                (int)(now.resident_blocks / sp_max(block.cluster_size, 1))};
}

sp_launch_job sp_job_of_call(sp_launch_job job, const sp_loaded_kernel *kernel,
                             const sp_cuda_launch *call)
{
    job.kernel = kernel->ptx;
    job.subject = kernel->subject;
    job.is_from_program = true;
    job.launch.dynamic_bytes =
        call->dynamic_bytes < SP_MAX_BYTES ? (int64_t)call->dynamic_bytes : SP_MAX_BYTES;
    for (int d = 0; d < 3; d++) {
        job.launch.grid[d] = call->grid[d];
        job.launch.block[d] = call->block[d];
        job.launch.cluster[d] = sp_max(call->cluster[d], 1);
    }
    return job;
}

static void add(sp_arena *arena, sp_trace_findings *found, sp_code code, const char *message,
                const char *cure)
{
    *SP_PUSH(arena, found->items, found->count) =
        (sp_trace_finding){.finding = {.code = code, .message = message}, .cure = cure};
}

/* The rules that need the kernel's registers, or the whole GPU. */
static void hold_to_residency(sp_arena *arena, const sp_launch_job *job,
                              const sp_loaded_kernel *kernel, sp_launch block, bool cooperative,
                              sp_trace_findings *found)
{
    const sp_launch_shape shape = {.grid_size = sp_volume(job->launch.grid),
                                   .cooperative = cooperative};
    const sp_target counted = target_of(job->target, kernel);
    const sp_judged_launch *judged = sp_judge_launch(arena, &counted, &block, &shape);
    /* A grid that the occupancy calls allow may have no sure answer, but is not refused. */
    for (int i = 0; i < judged->problem_count; i++)
        if (judged->problems[i].code != SP_NOT_JUDGED)
            add(arena, found, judged->problems[i].code,
                sp_format(arena, "%s would refuse the launch: %s", job->target->name,
                          judged->problems[i].message),
                judged->problems[i].code == SP_GRID_NOT_RESIDENT
                    ? "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor"
                    : "launch fewer threads, or give the kernel __launch_bounds__");
}

static const char *shape_text(sp_arena *arena, const uint32_t dims[3])
{
    return sp_format(arena, "%ux%ux%u", dims[0], dims[1], dims[2]);
}

static bool divides(const uint32_t part[3], const uint32_t whole[3])
{
    for (int d = 0; d < 3; d++)
        if (!part[d] || !whole[d] || whole[d] % part[d])
            return false;
    return true;
}

/* The rules of clusters that only a program's attributes can break. */
static void hold_to_cluster_attributes(sp_arena *arena, const sp_cuda_launch *call,
                                       sp_trace_findings *found)
{
    const uint32_t *cluster = call->cluster, *preferred = call->preferred_cluster;
    if (is_named(cluster) && !divides(cluster, cluster))
        add(arena, found, SP_BAD_CLUSTER,
            sp_format(arena, "the cluster is %s, and CUDA refuses a dimension of 0",
                      shape_text(arena, cluster)),
            "set the dimensions that are not used to 1");
    else if (is_named(call->required_cluster) &&
             memcmp(cluster, call->required_cluster, sizeof call->cluster) != 0)
        add(arena, found, SP_BAD_CLUSTER,
            sp_format(arena, "the cluster is %s, but the kernel's attributes require %s",
                      shape_text(arena, cluster), shape_text(arena, call->required_cluster)),
            "launch with the kernel's own cluster");
    else if (volume_of(cluster) > SP_PORTABLE_CLUSTER && !call->allows_large_clusters)
        add(arena, found, SP_BAD_CLUSTER,
            sp_format(arena, "a cluster of %s is over the portable limit of %d",
                      sp_counted(arena, volume_of(cluster), "block"), SP_PORTABLE_CLUSTER),
            "before the launch, call cudaFuncSetAttribute with "
            "cudaFuncAttributeNonPortableClusterSizeAllowed");
    else if (is_named(preferred) &&
             !(divides(cluster, preferred) && divides(preferred, call->grid)))
        add(arena, found, SP_BAD_CLUSTER,
            sp_format(arena, "the preferred cluster is %s, the cluster %s and the grid %s",
                      shape_text(arena, preferred), shape_text(arena, cluster),
                      shape_text(arena, call->grid)),
            "prefer a multiple of the cluster that divides the grid");
}

bool sp_has_valid_cluster(sp_arena *arena, const sp_target *target, const sp_loaded_kernel *kernel,
                          const sp_cuda_launch *call)
{
    sp_trace_findings found = {0};
    const int64_t bound = function_of(kernel)->maxclusterrank, size = volume_of(call->cluster);
    hold_to_cluster_attributes(arena, call, &found);
    return !found.count && (!size || divides(call->cluster, call->grid)) &&
           size <= target->max_cluster_size && (!bound || size <= bound);
}

static void hold_to_opt_in(sp_arena *arena, const sp_cuda_launch *call, sp_launch block,
                           sp_trace_findings *found)
{
    if (block.dynamic_bytes > call->allowed_dynamic_bytes)
        add(arena, found, SP_NO_OPT_IN,
            sp_format(arena, "the launch asks for %s, and the kernel is allowed %s",
                      sp_counted(arena, block.dynamic_bytes, "dynamic byte"),
                      sp_commas(call->allowed_dynamic_bytes).text),
            "before it, call cudaFuncSetAttribute with cudaFuncAttributeMaxDynamicSharedMemorySize "
            "and the launch's bytes");
}

static sp_cuda_status error_for(sp_code code)
{
    switch (code) {
    case SP_TOO_MANY_REGISTERS:
        return SP_CUDA_LAUNCH_OUT_OF_RESOURCES;
    case SP_BAD_CLUSTER:
        return SP_CUDA_INVALID_CLUSTER_SIZE;
    case SP_GRID_NOT_RESIDENT:
        return SP_CUDA_COOPERATIVE_LAUNCH_TOO_LARGE;
    case SP_NO_IMAGE:
        return SP_CUDA_NO_BINARY_FOR_GPU;
    default:
        return SP_CUDA_INVALID_VALUE;
    }
}

sp_cuda_status sp_refuse_call(sp_arena *arena, const sp_launch_job *job,
                              const sp_loaded_kernel *kernel, const sp_cuda_launch *call,
                              bool is_node, sp_trace_findings *found)
{
    for (int d = 0; d < 3 && !found->count; d++)
        if (!call->grid[d] || !call->block[d])
            add(arena, found, call->grid[d] ? SP_TOO_MANY_THREADS : SP_BAD_GRID,
                sp_format(arena, "the %s's %c dimension is 0, which CUDA refuses",
                          call->grid[d] ? "block" : "grid", "xyz"[d]),
                "leave out a launch that has nothing to do");
    const sp_launch block = block_of(arena, kernel, call);
    sp_sim_request launch = job->launch;
    launch.module = kernel->ptx.module;
    launch.kernel = kernel->ptx.function;
    launch.dynamic_bytes = block.dynamic_bytes;
    if (!found->count)
        sp_find_refusals(arena, job, &launch, block.static_bytes, found);
    if (!found->count) {
        hold_to_opt_in(arena, call, block, found);
        hold_to_cluster_attributes(arena, call, found);
    }
    if (!found->count && kernel->facts.needs_cluster && !call->cluster[0] && !is_node)
        add(arena, found, SP_BAD_CLUSTER, "the kernel needs a cluster, and the launch names none",
            "launch with cudaLaunchAttributeClusterDimension");
    if (!found->count)
        hold_to_residency(arena, job, kernel, block, call->cooperative, found);
    return found->count ? error_for(found->items->finding.code) : SP_CUDA_OK;
}

sp_trace_findings sp_refuse_opt_in(sp_arena *arena, const sp_target *target,
                                   const sp_loaded_kernel *kernel)
{
    sp_trace_findings found = {0};
    const sp_launch block = block_of(
        arena, kernel, &(sp_cuda_launch){.dynamic_bytes = (uint64_t)kernel->refused_opt_in});
    add(arena, &found, SP_TOO_LARGE,
        sp_format(arena, "%s would refuse the opt-in: the kernel needs %s, over the limit of %s",
                  target->name, sp_needed_bytes(arena, &block),
                  sp_commas(sp_shared_limit(target)).text),
        "use less shared memory, or name a GPU that has more with -t");
    return found;
}
