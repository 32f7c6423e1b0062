#include "report/occupancy.h"

void sp_write_target_json(sp_json_writer *json, const sp_target *target)
{
    sp_json_string(json, "target", target->name);
    sp_json_string(json, "arch", sp_format(json->out->arena, "sm_%d", target->arch));
}

void sp_write_outcome_json(sp_json_writer *json, sp_outcome outcome)
{
    sp_json_bool(json, "ok", sp_is_yes(outcome));
    sp_json_string(json, "outcome", sp_outcome_name(outcome));
}

void sp_write_conditions_json(sp_json_writer *json, const sp_conditions *conditions)
{
    const struct {
        const char *key;
        int64_t value;
    } members[] = {{"min_registers", conditions->least_registers},
                   {"max_registers", conditions->most_registers},
                   {"max_barriers", conditions->most_barriers},
                   {"max_threads", conditions->most_threads},
                   {"max_grid", conditions->most_grid}};
    sp_json_open_line(json, "only_if", "{");
    for (int i = 0; i < SP_COUNT(members); i++)
        if (members[i].value)
            sp_json_int(json, members[i].key, members[i].value);
    sp_json_close(json, "}");
}

void sp_write_fits_field_json(sp_json_writer *json, const sp_judged_launch *judged)
{
    sp_json_bool(json, "fits", sp_is_yes(judged->outcome));
    sp_write_conditions_json(json, &judged->conditions);
}

void sp_write_limiters_json(sp_json_writer *json, unsigned limiters)
{
    sp_json_open_line(json, "limiters", "[");
    for (int i = 0; i < SP_LIMIT_COUNT; i++)
        if (limiters & 1U << i)
            sp_json_string(json, NULL, sp_limiter_name((sp_limiter)i));
    sp_json_close(json, "]");
}

static void write_residency(sp_json_writer *json, const sp_residency *residency)
{
    sp_json_int(json, "blocks_per_sm", residency->blocks);
    sp_json_int(json, "calculator_blocks_per_sm", residency->calculator_blocks);
    sp_json_int(json, "warps_per_sm", residency->warps);
    sp_write_limiters_json(json, residency->limiters);
}

void sp_write_occupancy_json(sp_json_writer *json, const char *key, const sp_occupancy *occupancy)
{
    sp_json_open(json, key, "{");
    write_residency(json, &occupancy->now);
    sp_json_real(json, "fraction", occupancy->fraction);
    sp_json_int_or_null(json, "resident_blocks", occupancy->now.resident_blocks);
    sp_json_bool(json, "resident_exact", occupancy->now.resident_exact);
    sp_json_int_or_null(json, "max_bytes_same_blocks", occupancy->max_bytes_same_blocks);
    sp_json_int_or_null(json, "max_bytes_more_blocks", occupancy->max_bytes_more_blocks);
    sp_json_int_or_null(json, "max_registers_same_blocks", occupancy->max_registers_same_blocks);
    sp_json_int_or_null(json, "max_threads", occupancy->max_threads);
    sp_json_close(json, "}");
}

void sp_write_problems_json(sp_json_writer *json, const char *key, const sp_finding *findings,
                            int count)
{
    sp_json_open(json, key, "[");
    for (const sp_finding *finding = findings; count-- > 0; finding++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "code", sp_code_name(finding->code));
        if (finding->severity != SP_ERROR)
            sp_json_string(json, "severity", sp_severity_name(finding->severity));
        sp_json_string(json, "message", finding->message);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

void sp_write_compiled_json(sp_json_writer *json, const char *key, const sp_kernel *compiled)
{
    sp_json_open(json, key, "{");
    sp_json_string(json, "kernel", compiled->mangled);
    sp_json_int_or_null(json, "registers", compiled->registers);
    sp_json_int_or_null(json, "barriers", compiled->barriers);
    sp_json_int_or_null(json, "static_bytes", compiled->static_bytes);
    sp_json_int_or_null(json, "stack_bytes", compiled->stack_bytes);
    sp_json_int_or_null(json, "spill_store_bytes", compiled->spill_store_bytes);
    sp_json_int_or_null(json, "spill_load_bytes", compiled->spill_load_bytes);
    sp_json_close(json, "}");
}

static void write_sweep(sp_json_writer *json, const char *key, const sp_sweep *sweep)
{
    sp_json_open(json, key, "{");
    sp_json_string(json, "axis", sp_sweep_axis_name(sweep->axis));
    sp_json_open(json, "steps", "[");
    for (int i = 0; i < sweep->step_count; i++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_int(json, "from", sweep->steps[i].from);
        sp_json_int(json, "to", sweep->steps[i].to);
        write_residency(json, &sweep->steps[i].residency);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void write_row(sp_json_writer *json, const sp_launch_row *row)
{
    const sp_judged_launch *judged = row->judged;
    const sp_launch_check *check = &judged->check;
    const sp_launch *launch = &check->launch;
    sp_json_open(json, NULL, "{");
    sp_write_target_json(json, &judged->target);
    sp_json_int(json, "threads", launch->threads);
    sp_json_int_or_null(json, "registers", launch->registers ? launch->registers : -1);
    sp_json_bool(json, "registers_assumed", check->registers_assumed);
    sp_json_int(json, "barriers", launch->barriers);
    sp_json_bool(json, "barriers_assumed", judged->shape.barriers_assumed);
    sp_json_int(json, "static_bytes", launch->static_bytes);
    sp_json_int(json, "dynamic_bytes", launch->dynamic_bytes);
    sp_json_int(json, "allocated_bytes", check->now.allocated_bytes);
    sp_json_int(json, "spare_bytes", check->spare_bytes);
    sp_write_fits_field_json(json, judged);
    sp_json_bool(json, "needs_opt_in", check->now.needs_opt_in);
    sp_write_occupancy_json(json, "occupancy", &judged->occupancy);
    if (judged->waves > 0)
        sp_json_real(json, "waves", judged->waves);
    if (row->compiled)
        sp_write_compiled_json(json, "ptxas", row->compiled);
    if (row->sweep)
        write_sweep(json, "sweep", row->sweep);
    sp_write_problems_json(json, "problems", judged->problems, judged->problem_count);
    sp_write_problems_json(json, "remarks", judged->remarks, judged->remark_count);
    sp_json_close(json, "}");
}

void sp_write_occupancy_rows_json(sp_text *out, const sp_launch_row *rows, int count,
                                  sp_outcome outcome)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_write_outcome_json(&json, outcome);
    sp_json_open(&json, "targets", "[");
    for (int i = 0; i < count; i++)
        write_row(&json, &rows[i]);
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
