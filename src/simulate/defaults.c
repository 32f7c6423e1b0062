#include "simulate/defaults.h"

#include "base/arith.h"
#include "kernel/layout_record.h"
#include "simulate/arrays.h"

#include <inttypes.h>
#include <string.h>

int64_t sp_volume(const int64_t dims[3])
{
    int64_t volume = dims[0];
    for (int d = 1; d < 3; d++)
        if (!sp_mul(volume, dims[d] ? dims[d] : 1, &volume))
            return SP_MAX_BYTES;
    return sp_min(volume, SP_MAX_BYTES);
}

static bool has_instruction(sp_arena *arena, const sp_ptx_kernel *kernel,
                            bool (*is_wanted)(const sp_ptx_instruction *))
{
    const sp_ptx_module *module = kernel->module;
    sp_ptx_reach reach = sp_ptx_reached(arena, module, kernel->function);
    for (int f = 0; f < module->function_count; f++) {
        for (int i = 0; reach.functions[f] && i < module->functions[f].instruction_count; i++)
            if (is_wanted(&module->functions[f].instructions[i]))
                return true;
    }
    return false;
}

static bool reads_a_second_dimension(const sp_ptx_instruction *instruction)
{
    for (int i = 0; i < instruction->operand_count; i++) {
        const sp_ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == SP_PTX_SPECIAL && !strncmp(operand->name, "%tid", 4) &&
            strcmp(operand->name, "%tid.x") != 0)
            return true;
    }
    return false;
}

static bool reaches_a_peer(const sp_ptx_instruction *instruction)
{
    const sp_ptx_form *form = instruction->form;
    return !strcmp(form->opcode, "mapa") || sp_ptx_has(form, "multicast::cluster") ||
           sp_ptx_has(form, "cta_group::2");
}

static bool is_shared_or_barrier(const sp_ptx_instruction *instruction)
{
    const sp_ptx_form *form = instruction->form;
    return form->spaces[0] == SP_PTX_SHARED || form->spaces[1] == SP_PTX_SHARED ||
           !strncmp(form->opcode, "bar", 3);
}

bool sp_uses_shared_memory(sp_arena *arena, const sp_ptx_kernel *kernel)
{
    sp_ptx_reach reach = sp_ptx_reached(arena, kernel->module, kernel->function);
    for (int i = 0; i < kernel->module->variable_count; i++)
        if (reach.variables[i] && kernel->module->variables[i].space == SP_PTX_SHARED)
            return true;
    return has_instruction(arena, kernel, is_shared_or_barrier);
}

/* Takes a shape if there is none yet, or only a count that it agrees with. */
static void offer(int64_t dims[3], const int64_t offered[3])
{
    if (offered[0] > 0 && (!dims[0] || (!dims[1] && dims[0] == sp_volume(offered))))
        memcpy(dims, offered, 3 * sizeof *dims);
}

static void offer_count(int64_t dims[3], int64_t count)
{
    offer(dims, (int64_t[]){count, 0, 0});
}

static void take_from_layout(sp_sim_request *launch, const sp_plan *plan, bool uses_header)
{
    const sp_resolved *resolved = plan->resolved;
    const sp_layout *layout = resolved->layout;
    if (layout->block.count > 1)
        offer(launch->block, resolved->block);
    else if (layout->block.count)
        offer_count(launch->block, resolved->threads);
    if (layout->cluster.count)
        offer(launch->cluster, resolved->cluster);
    offer(launch->grid, resolved->grid);
    if (launch->dynamic_bytes < 0 && uses_header)
        launch->dynamic_bytes = layout->static_storage ? -1 : plan->launch_bytes;
}

/* `record` may be NULL. */
static void take_from_record(sp_sim_request *launch, const sp_layout_record *record)
{
    if (!record)
        return;
    if (record->threads > 0)
        offer(launch->block, record->block);
    if (record->cluster_size > 1)
        offer(launch->cluster, record->cluster);
    if (launch->dynamic_bytes < 0 && record->launch_bytes > 0)
        launch->dynamic_bytes = record->launch_bytes;
}

static void take_from_triton(sp_arena *arena, sp_sim_request *launch,
                             const sp_triton_metadata *triton)
{
    offer_count(launch->block, triton->warps * SP_WARP_LANES);
    offer_count(launch->cluster, triton->cluster_size);
    if (launch->dynamic_bytes < 0)
        launch->dynamic_bytes = triton->shared_bytes;
    sp_box_bytes *boxes = SP_NEW(arena, sp_box_bytes, triton->box_count);
    for (int i = 0; i < triton->box_count; i++) {
        const sp_triton_box *box = &triton->boxes[i];
        boxes[i] = (sp_box_bytes){box->bytes, box->is_padded ? box->bytes / 2 : box->bytes};
    }
    launch->boxes = boxes;
    launch->box_count = triton->box_count;
}

static void fill_out(int64_t dims[3])
{
    for (int d = 0; d < 3; d++)
        dims[d] = sp_max(dims[d], 1);
}

sp_settled_launch sp_settle_launch(sp_arena *arena, const sp_launch_job *job, const sp_plan *plan)
{
    const sp_ptx_function *function = &job->kernel.module->functions[job->kernel.function];
    sp_settled_launch out = {.launch = job->launch};
    sp_sim_request *launch = &out.launch;
    launch->module = job->kernel.module;
    launch->kernel = job->kernel.function;
    launch->device = job->target->name;
    launch->arch = job->target->arch;
    launch->most_bytes = sp_shared_limit(job->target);
    if (plan)
        take_from_layout(launch, plan, sp_uses_header(arena, job->subject, &job->kernel));
    take_from_record(launch, sp_layout_record_in_ptx(arena, launch->module, launch->kernel));
    offer(launch->block, function->reqntid);
    offer(launch->cluster, function->reqnctapercluster);
    if (job->kernel.triton)
        take_from_triton(arena, launch, job->kernel.triton);
    if (!launch->cluster[0] && has_instruction(arena, &job->kernel, reaches_a_peer)) {
        out.assumed = "a cluster of one block";
        out.settled_by = "--cluster";
    }
    /* Launch bounds give no shape, and a kernel may be meant for fewer threads. */
    if (!launch->block[0] && function->maxntid[0] &&
        !has_instruction(arena, &job->kernel, reads_a_second_dimension)) {
        launch->block[0] = sp_volume(function->maxntid);
        out.assumed =
            sp_format(arena, "the %" PRId64 " threads of its launch bounds%s%s", launch->block[0],
                      out.assumed ? " and " : "", out.assumed ? out.assumed : "");
        out.settled_by = out.settled_by ? "--threads and --cluster" : "--threads";
    }
    if (launch->block[0])
        fill_out(launch->block);
    fill_out(launch->cluster);
    launch->grid_is_unknown = !launch->grid[0] && !launch->blocks;
    offer(launch->grid, launch->cluster);
    fill_out(launch->grid);
    return out;
}

const sp_target *sp_target_for_ptx(sp_arena *arena, const sp_ptx_module *module)
{
    sp_target *target = SP_NEW(arena, sp_target, 1);
    sp_findings muted = {.arena = arena, .muted = true};
    const char *own = sp_arch_text(arena, (sp_arch_name){module->target, module->target_suffix});
    if (!sp_target_find(arena, &muted, SP_NOWHERE, own, target))
        sp_target_find(arena, &muted, SP_NOWHERE, "H100", target);
    return target;
}
