#include "simulate/refusals.h"

#include "base/arith.h"
#include "simulate/defaults.h"

#include <inttypes.h>
#include <string.h>

static void add(sp_arena *arena, sp_trace_findings *found, sp_code code, sp_loc loc,
                const char *message, const char *cure)
{
    *SP_PUSH(arena, found->items, found->count) =
        (sp_trace_finding){.finding = {.code = code, .loc = loc, .message = message}, .cure = cure};
}

/* "256", "16x16". */
static const char *shape_text(sp_arena *arena, const int64_t dims[3])
{
    sp_text text = {.arena = arena};
    for (int d = 0; d < (dims[2] > 1 ? 3 : dims[1] > 1 ? 2 : 1); d++)
        sp_text_printf(&text, "%s%" PRId64, d ? "x" : "", dims[d]);
    return text.data;
}

static bool differ(const int64_t a[3], const int64_t b[3])
{
    return memcmp(a, b, 3 * sizeof *a) != 0;
}

static const char *cure_for(sp_code code)
{
    switch (code) {
    case SP_TOO_LARGE:
        return "use less shared memory, or name a GPU that has more with -t";
    case SP_TOO_MANY_THREADS:
        return "launch a block that the kernel and the GPU allow";
    case SP_BAD_CLUSTER:
        return "launch whole clusters of a size that the GPU allows";
    case SP_BAD_GRID:
        return "launch fewer blocks in that dimension";
    default:
        return "change the kernel, or name another GPU with -t";
    }
}

static void hold_to_attributes(sp_arena *arena, const sp_ptx_function *function,
                               const sp_sim_request *launch, sp_trace_findings *found)
{
    if (sp_volume(function->reqntid) == sp_volume(launch->block) &&
        differ(function->reqntid, launch->block))
        add(arena, found, SP_TOO_MANY_THREADS, SP_NOWHERE,
            sp_format(arena, "the block is %s, but the kernel was compiled for exactly %s",
                      shape_text(arena, launch->block), shape_text(arena, function->reqntid)),
            cure_for(SP_TOO_MANY_THREADS));
    if (function->reqnctapercluster[0] && differ(function->reqnctapercluster, launch->cluster))
        add(arena, found, SP_BAD_CLUSTER, SP_NOWHERE,
            sp_format(arena, "the cluster is %s, but the kernel's __cluster_dims__ are %s",
                      shape_text(arena, launch->cluster),
                      shape_text(arena, function->reqnctapercluster)),
            "launch with the kernel's own cluster");
    else if (function->maxclusterrank && sp_volume(launch->cluster) > function->maxclusterrank)
        add(arena, found, SP_BAD_CLUSTER, SP_NOWHERE,
            sp_format(arena, "a cluster of %s is over the kernel's launch bounds of %" PRId64,
                      shape_text(arena, launch->cluster), function->maxclusterrank),
            "launch smaller clusters");
}

sp_target sp_target_running(const sp_target *target, const sp_ptx_module *module)
{
    sp_target running = *target;
    if (module->target_suffix == 'a' && module->target == target->arch)
        running.suffix = 'a';
    return running;
}

void sp_find_refusals(sp_arena *arena, const sp_launch_job *job, const sp_sim_request *launch,
                      int64_t static_bytes, sp_trace_findings *found)
{
    const sp_ptx_module *module = launch->module;
    const sp_ptx_function *function = &module->functions[launch->kernel];
    sp_arch_name built = {module->target, module->target_suffix};
    if (!sp_code_rank(built, SP_PTX, job->target->arch))
        add(arena, found, SP_NO_IMAGE, SP_NOWHERE,
            sp_format(arena, "PTX for %s does not run on %s", sp_arch_text(arena, built),
                      job->target->name),
            "build for that GPU, or leave out -t");
    sp_launch asked = {.threads = sp_volume(launch->block),
                       .barriers = 1,
                       .static_bytes = static_bytes,
                       .dynamic_bytes = sp_max(launch->dynamic_bytes, 0),
                       .carveout = -1,
                       .cluster_size = sp_volume(launch->cluster),
                       .tensor_columns =
                           job->kernel.triton ? job->kernel.triton->tensor_columns : 0};
    sp_launch_shape shape = {.max_threads = sp_volume(function->maxntid),
                             .required_threads = sp_volume(function->reqntid),
                             .grid_size = 1};
    for (int d = 0; d < 3; d++) {
        shape.block[d] = launch->block[d];
        shape.cluster[d] = launch->cluster[d];
        shape.grid[d] = launch->grid[d];
        if (!sp_mul(shape.grid_size, launch->grid[d], &shape.grid_size))
            shape.grid_size = asked.cluster_size;
    }
    const sp_target target = sp_target_running(job->target, module);
    const sp_judged_launch *judged = sp_judge_launch(arena, &target, &asked, &shape);
    for (const sp_finding *problem = judged->problems;
         problem < judged->problems + judged->problem_count; problem++)
        add(arena, found, problem->code, SP_NOWHERE,
            sp_format(arena, "%s would refuse the launch: %s", job->target->name, problem->message),
            cure_for(problem->code));
    hold_to_attributes(arena, function, launch, found);
}

void sp_find_launch_mismatches(sp_arena *arena, const sp_sim_request *launch, const sp_plan *plan,
                               bool uses_header, sp_trace_findings *found)
{
    const sp_resolved *resolved = plan->resolved;
    const sp_layout *layout = resolved->layout;
    if (layout->block.count &&
        (layout->block.count > 1 ? differ(launch->block, resolved->block)
                                 : sp_volume(launch->block) != resolved->threads))
        add(arena, found, SP_LAYOUT_MISMATCH, layout->block.loc,
            sp_format(arena, "the launch has a block of %s threads, but the layout has %s",
                      shape_text(arena, launch->block), shape_text(arena, resolved->block)),
            uses_header ? "launch with the header's THREADS, or correct the layout's \"block\""
                        : "launch with the layout's block, or correct its \"block\"");
    if (layout->cluster.count && sp_volume(launch->cluster) != resolved->cluster_size)
        add(arena, found, SP_LAYOUT_MISMATCH, layout->cluster.loc,
            sp_format(arena, "the launch has clusters of %s blocks, but the layout has %s",
                      shape_text(arena, launch->cluster), shape_text(arena, resolved->cluster)),
            "launch with the layout's cluster, or correct its \"cluster\"");
    if (uses_header && launch->dynamic_bytes >= 0 && launch->dynamic_bytes != plan->launch_bytes)
        add(arena, found, SP_LAYOUT_MISMATCH, layout->buffers_loc,
            sp_format(arena, "the launch asks for %s, but the layout for %s",
                      sp_counted(arena, launch->dynamic_bytes, "dynamic byte"),
                      sp_commas(plan->launch_bytes).text),
            "launch with the header's LAUNCH_BYTES");
}
