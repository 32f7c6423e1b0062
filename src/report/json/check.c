#include "report/plan.h"

#include "report/findings.h"
#include "report/occupancy.h"

void sp_check_json_begin(sp_json_writer *json)
{
    sp_json_open_versioned(json, NULL);
    sp_json_open(json, "files", "[");
}

static void write_target(sp_json_writer *json, sp_arena *arena, const sp_plan *plan)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "target", plan->target.name);
    sp_json_string(json, "arch", sp_format(arena, "sm_%d", plan->target.arch));
    const sp_instance *instance = plan->resolved->layout->instance;
    sp_json_int_or_null(json, "instance", instance ? instance->index : -1);
    sp_write_outcome_json(json, sp_outcome_of_plan(plan));
    sp_write_fits_field_json(json, plan->judged);
    sp_json_int(json, "bytes", plan->placement->bytes);
    sp_json_int(json, "spare_bytes", plan->spare_bytes);
    sp_json_int(json, "blocks_per_sm", plan->occupancy.now.blocks);
    if (plan->compiled)
        sp_write_compiled_json(json, "ptxas", plan->compiled);
    sp_json_close(json, "}");
}

void sp_check_json_add(sp_json_writer *json, const sp_checked_file *file)
{
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "file", file->path);
    sp_write_outcome_json(json, file->outcome);
    sp_json_int(json, "simulated", file->simulated_runs);
    sp_json_open(json, "targets", "[");
    for (const sp_plans *plans = file->plans; plans; plans = plans->next) {
        for (int i = 0; i < plans->count; i++)
            write_target(json, file->findings.arena, &plans->plans[i]);
    }
    sp_json_close(json, "]");
    sp_write_findings_json(json, &file->findings);
    sp_json_close(json, "}");
}

void sp_check_json_end(sp_json_writer *json, sp_outcome outcome)
{
    sp_json_close(json, "]");
    sp_write_outcome_json(json, outcome);
    sp_json_close(json, "}");
}
