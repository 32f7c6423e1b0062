#include "report/plan.h"

#include "layout/banks.h"
#include "plan/handovers.h"
#include "report/occupancy.h"

static const char *size_key(const sp_resolved *resolved)
{
    return resolved->space == SP_TENSOR ? "columns" : "bytes";
}

static void write_buffer(sp_json_writer *json, const sp_resolved *resolved, const sp_buffer *buffer,
                         int64_t offset)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "name", buffer->name);
    sp_json_int(json, "offset", offset);
    sp_json_int(json, size_key(resolved), buffer->bytes);
    sp_json_int(json, "align", buffer->align);
    if (buffer->overread)
        sp_json_int(json, "overread", buffer->overread);
    if (buffer->host >= 0)
        sp_json_string(json, "alias_of", resolved->buffers[buffer->host].name);
    if (buffer->desc->access_count) {
        sp_json_int(json, "pad", buffer->pad);
        sp_json_open(json, "accesses", "[");
        for (int i = 0; buffer->accesses && i < buffer->desc->access_count; i++) {
            const sp_access *access = &buffer->accesses[i];
            sp_json_open(json, NULL, "{");
            sp_json_int(json, "wavefronts", sp_buffer_wavefronts(buffer, access, offset));
            sp_json_int(json, "ideal", sp_ideal_wavefronts(access->width));
            if (buffer->desc->accesses[i].uses_warp)
                sp_json_int(json, "warp", sp_worst_warp(buffer, access, offset)->warp);
            sp_json_close(json, "}");
        }
        sp_json_close(json, "]");
    }
    sp_json_close(json, "}");
}

static void write_way(sp_json_writer *json, const sp_resolved *resolved, int after, int before)
{
    sp_json_string(json, "after", resolved->layout->flow.phases[after]);
    sp_json_string(json, "before", resolved->layout->flow.phases[before]);
}

static void write_point(sp_json_writer *json, const sp_resolved *resolved, sp_handover_point point)
{
    sp_json_string(json, "from", resolved->buffers[point.from].name);
    sp_json_string(json, "to", resolved->buffers[point.to].name);
    write_way(json, resolved, point.after, point.before);
}

static void write_handover(sp_json_writer *json, const sp_resolved *resolved,
                           const sp_handover *handover)
{
    sp_json_open_line(json, NULL, "{");
    write_point(json, resolved, handover->points[0]);
    sp_json_bool(json, "repeats", handover->repeats);
    if (handover->at_other_values)
        sp_json_bool(json, "at_other_values", true);
    sp_json_open(json, "needs", "[");
    for (int need = 0; need < SP_NEED_KINDS; need++) {
        if (handover->needs & 1U << need)
            sp_json_string(json, NULL, sp_need_name((sp_need)need));
    }
    sp_json_close(json, "]");
    sp_json_open(json, "points", "[");
    for (int i = 0; i < handover->point_count; i++) {
        sp_json_open(json, NULL, "{");
        write_point(json, resolved, handover->points[i]);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

/* The members that both memories have. */
static void write_placement(sp_json_writer *json, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    sp_json_int(json, resolved->space == SP_TENSOR ? "unpacked_columns" : "unpacked_bytes",
                placement->unpacked_bytes);
    sp_json_int(json, "lower_bound", placement->lower_bound);
    sp_json_bool(json, "optimal", placement->optimal);
    sp_json_open(json, "buffers", "[");
    for (int i = 0; i < resolved->buffer_count; i++)
        write_buffer(json, resolved, &resolved->buffers[i], placement->offsets[i]);
    sp_json_close(json, "]");
    sp_json_open(json, "handovers", "[");
    for (int i = 0; i < placement->handover_count; i++)
        write_handover(json, resolved, &placement->handovers[i]);
    sp_json_close(json, "]");
    sp_json_open(json, "refills", "[");
    for (int i = 0; i < placement->refill_count; i++) {
        const sp_refill *refill = &placement->refills[i];
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "buffer", resolved->buffers[refill->buffer].name);
        write_way(json, resolved, refill->after, refill->before);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_open(json, "may_need", "[");
    for (int i = 0; sp_may_need_more(placement) && i < SP_FURTHER_NEEDS; i++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "need", sp_further_needs[i].name);
        sp_json_string(json, "if", sp_further_needs[i].condition);
        sp_json_string(json, "then", sp_further_needs[i].cure);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_bool(json, "handovers_truncated", placement->handovers_truncated);
}

/* `buffer` is -1 for a change to all of them. Leaves the object open for more members. */
static void open_what_if(sp_json_writer *json, const sp_resolved *resolved, const char *change,
                         int buffer, const sp_what_if *what_if)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "change", change);
    sp_json_string(json, "buffer", buffer < 0 ? NULL : resolved->buffers[buffer].name);
    sp_json_int(json, size_key(resolved), what_if->bytes);
    sp_json_int(json, "blocks_per_sm", what_if->blocks_per_sm);
}

static void write_advice(sp_json_writer *json, const sp_resolved *resolved, const sp_advice *advice)
{
    sp_json_open(json, "what_if", "[");
    for (int i = 0; i < advice->hold_count; i++) {
        open_what_if(json, resolved, "fresh", advice->holds[i].buffer, &advice->holds[i].if_fresh);
        sp_json_close(json, "}");
    }
    for (int i = 0; i < advice->pad_count; i++) {
        const sp_pad_advice *pad = &advice->pads[i];
        open_what_if(json, resolved, "unpadded", pad->buffer, &pad->unpadded);
        sp_json_int_or_null(json, "swizzle", pad->swizzle ? pad->swizzle : -1);
        sp_json_close(json, "}");
    }
    for (int i = 0; i < advice->scratch_count; i++) {
        const sp_scratch_advice *scratch = &advice->scratch[i];
        open_what_if(json, resolved, "not-shared", scratch->buffer, &scratch->without);
        sp_json_close(json, "}");
    }
    if (advice->has_pins) {
        open_what_if(json, resolved, "unpinned", -1, &advice->unpinned);
        sp_json_close(json, "}");
    }
    if (advice->has_overreads) {
        open_what_if(json, resolved, "no-overread", -1, &advice->without_overreads);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    if (advice->scratch_count)
        sp_json_int(json, "largest_block", advice->largest_block);
}

static void write_tensor(sp_json_writer *json, const sp_placement *tensor, const sp_advice *advice)
{
    sp_json_open(json, "tensor", "{");
    sp_json_int(json, "columns", tensor->bytes);
    sp_json_int(json, "allocated_columns", sp_tensor_allocation(tensor->bytes));
    write_placement(json, tensor);
    if (advice)
        write_advice(json, tensor->resolved, advice);
    sp_json_close(json, "}");
}

static void write_verdict(sp_json_writer *json, const sp_plan *plan)
{
    sp_json_int(json, "static_bytes", plan->static_bytes);
    sp_json_int(json, "reserved_bytes", plan->target.reserved_shared_per_block);
    sp_json_int(json, "allocated_bytes", plan->occupancy.now.allocated_bytes);
    sp_json_int(json, "limit_bytes", plan->limit_bytes);
    sp_json_int(json, "spare_bytes", plan->spare_bytes);
    sp_write_fits_field_json(json, plan->judged);
    sp_json_bool(json, "needs_opt_in", plan->occupancy.now.needs_opt_in);
    sp_write_occupancy_json(json, "occupancy", &plan->occupancy);
    if (plan->judged->waves > 0)
        sp_json_real(json, "waves", plan->judged->waves);
    if (plan->compiled)
        sp_write_compiled_json(json, "ptxas", plan->compiled);
    sp_write_problems_json(json, "problems", plan->problems, plan->problem_count);
    sp_write_problems_json(json, "remarks", plan->remarks, plan->remark_count);
}

/* The params are all in "params", but a type's value would be nowhere else. */
static void write_template_types(sp_json_writer *json, const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    if (!layout->template_arg_count)
        return;
    sp_json_open_line(json, "types", "{");
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_template_arg arg = layout->template_args[i];
        if (arg.is_type)
            sp_json_string(json, arg.name, resolved->values.types[arg.index].name);
    }
    sp_json_close(json, "}");
}

static void write_plan(sp_json_writer *json, const sp_plan *plan)
{
    const sp_resolved *resolved = plan->resolved;
    sp_json_open(json, NULL, "{");
    sp_write_target_json(json, &plan->target);
    const sp_instance *instance = resolved->layout->instance;
    sp_json_int_or_null(json, "instance", instance ? instance->index : -1);
    write_template_types(json, resolved);
    sp_json_open_line(json, "params", "{");
    for (int i = 0; i < resolved->layout->param_count; i++)
        sp_json_int(json, resolved->layout->params[i].name, resolved->values.params[i]);
    sp_json_close(json, "}");
    sp_json_int(json, "threads", resolved->threads);
    sp_json_bool(json, "threads_assumed", !resolved->layout->block.count);
    sp_json_int_or_null(json, "registers", plan->launch.registers ? plan->launch.registers : -1);
    sp_json_bool(json, "registers_assumed", plan->judged->check.registers_assumed);
    sp_json_int(json, "barriers", plan->launch.barriers);
    sp_json_int(json, "bytes", plan->placement->bytes);
    sp_json_int(json, "launch_bytes", plan->launch_bytes);
    sp_json_int(json, "alignment", resolved->alignment);
    write_placement(json, plan->placement);
    if (plan->placement->tensor)
        write_tensor(json, plan->placement->tensor, plan->advice.tensor);
    write_verdict(json, plan);
    write_advice(json, resolved, &plan->advice);
    sp_json_close(json, "}");
}

void sp_write_plans_json(sp_text *out, const sp_plans *plans)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", plans->layout->name);
    sp_write_outcome_json(&json, plans->outcome);
    sp_json_open(&json, "targets", "[");
    for (const sp_plans *each = plans; each; each = each->next) {
        for (int i = 0; i < each->count; i++)
            write_plan(&json, &each->plans[i]);
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
