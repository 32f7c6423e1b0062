#include "runtime/limits.h"

#include "base/arith.h"
#include "simulate/arrays.h"
#include "simulate/defaults.h"
#include "simulate/refusals.h"
#include "simulate/run.h"
#include "target/judge.h"

#include <stdio.h>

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

static bool has_traced_header(sp_arena *arena, const sp_loaded_kernel *kernel)
{
    return kernel->subject && sp_uses_header(arena, kernel->subject, &kernel->ptx);
}

static int64_t real_dynamic_bytes(sp_arena *arena, const sp_loaded_kernel *kernel, uint64_t asked)
{
    const int64_t bytes = asked < SP_MAX_BYTES ? (int64_t)asked : SP_MAX_BYTES;
    return has_traced_header(arena, kernel) ? sp_real_dynamic_bytes(kernel->subject, bytes) : bytes;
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

    const sp_ptx_function *function = &kernel->ptx.module->functions[kernel->ptx.function];
    const int64_t bound = sp_volume(function->reqntid[0] ? function->reqntid : function->maxntid);
    const sp_launch one = {.threads = 1, .registers = facts->registers, .carveout = -1};
    const int64_t most = kernel->registers_known ? sp_occupancy_of(target, &one).max_threads
                                                 : target->max_threads_per_block;
    facts->max_threads = (int)(bound ? sp_min(bound, most) : most);
}

static sp_launch block_of(sp_arena *arena, const sp_loaded_kernel *kernel,
                          const sp_cuda_launch *call)
{
    const int64_t block[3] = {call->block[0], call->block[1], call->block[2]};
    const int64_t cluster[3] = {call->cluster[0], call->cluster[1], call->cluster[2]};
    return (sp_launch){.threads = sp_max(sp_volume(block), 1),
                       .registers = kernel->registers_known ? kernel->facts.registers : 0,
                       .barriers = 1,
                       .static_bytes = kernel->facts.static_bytes,
                       .dynamic_bytes = real_dynamic_bytes(arena, kernel, call->dynamic_bytes),
                       .carveout = sp_max(-1, sp_min(call->carveout, 100)),
                       .cluster_size = sp_volume(cluster)};
}

sp_occupancy_facts sp_occupancy_of_call(sp_arena *arena, const sp_target *target,
                                        const sp_loaded_kernel *kernel, const sp_cuda_launch *call)
{
    const sp_target counted = with_sms(target);
    const sp_launch block = block_of(arena, kernel, call);
    if (block.dynamic_bytes > call->allowed_dynamic_bytes ||
        block.threads > kernel->facts.max_threads || block.cluster_size > target->max_cluster_size)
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
static void hold_to_residency(sp_arena *arena, const sp_launch_job *job, sp_launch block,
                              bool cooperative, sp_trace_findings *found)
{
    const sp_launch_shape shape = {.grid_size = sp_volume(job->launch.grid),
                                   .cooperative = cooperative};
    const sp_judged_launch *judged = sp_judge_launch(arena, job->target, &block, &shape);
    for (int i = 0; i < judged->problem_count; i++)
        add(arena, found, judged->problems[i].code,
            sp_format(arena, "%s would refuse the launch: %s", job->target->name,
                      judged->problems[i].message),
            judged->problems[i].code == SP_GRID_NOT_RESIDENT
                ? "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor"
                : "launch fewer threads, or give the kernel __launch_bounds__");
}

static void hold_to_attributes(sp_arena *arena, const sp_loaded_kernel *kernel,
                               const sp_cuda_launch *call, sp_launch block,
                               sp_trace_findings *found)
{
    if (block.dynamic_bytes > call->allowed_dynamic_bytes)
        add(arena, found, SP_NO_OPT_IN,
            sp_format(arena, "the launch asks for %s, and the kernel is allowed %s",
                      sp_counted(arena, block.dynamic_bytes, "dynamic byte"),
                      sp_commas(call->allowed_dynamic_bytes).text),
            "before it, call cudaFuncSetAttribute with cudaFuncAttributeMaxDynamicSharedMemorySize "
            "and the launch's bytes");
    if (block.cluster_size > SP_PORTABLE_CLUSTER && !call->allows_large_clusters)
        add(arena, found, SP_BAD_CLUSTER,
            sp_format(arena, "a cluster of %s is over the portable limit of %d",
                      sp_counted(arena, block.cluster_size, "block"), SP_PORTABLE_CLUSTER),
            "before the launch, call cudaFuncSetAttribute with "
            "cudaFuncAttributeNonPortableClusterSizeAllowed");
    if (kernel->facts.needs_cluster && !call->cluster[0])
        add(arena, found, SP_BAD_CLUSTER, "the kernel needs a cluster, and the launch names none",
            "launch with cudaLaunchAttributeClusterDimension");
}

static sp_cuda_status error_for(sp_code code)
{
    switch (code) {
    case SP_TOO_MANY_REGISTERS:
        return SP_CUDA_OUT_OF_RESOURCES;
    case SP_BAD_CLUSTER:
        return SP_CUDA_INVALID_CLUSTER;
    case SP_GRID_NOT_RESIDENT:
        return SP_CUDA_COOPERATIVE_TOO_LARGE;
    case SP_NO_IMAGE:
        return SP_CUDA_NO_IMAGE;
    default:
        return SP_CUDA_INVALID_VALUE;
    }
}

sp_cuda_status sp_refuse_call(sp_arena *arena, const sp_launch_job *job,
                              const sp_loaded_kernel *kernel, const sp_cuda_launch *call,
                              sp_trace_findings *found)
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
    if (!found->count)
        hold_to_attributes(arena, kernel, call, block, found);
    if (!found->count)
        hold_to_residency(arena, job, block, call->cooperative, found);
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
