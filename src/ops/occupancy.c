#include "report/json/occupancy.h"
#include "base/names.h"
#include "ops/goals.h"
#include "report/text/occupancy.h"

#include <string.h>

static bool read_axis(const sp_request *request, sp_result *result, sp_sweep_axis *axis)
{
    sp_guess guess = {.wrong = request->sweep};
    for (int i = SP_SWEEP_THREADS; i <= SP_SWEEP_SHARED; i++) {
        *axis = (sp_sweep_axis)i;
        if (strcmp(guess.wrong, sp_sweep_axis_name(*axis)) == 0)
            return true;
        sp_guess_offer(&guess, sp_sweep_axis_name(*axis));
    }
    return sp_error(&result->findings, SP_NOWHERE,
                    "--sweep takes threads, registers or shared, not '%s'%s", guess.wrong,
                    sp_guess_hint(result->arena, &guess));
}

/* A flag wins over the log, so that one figure of a real kernel can be tried at another value. */
static int64_t first_given(int64_t flag, int64_t logged, int64_t otherwise)
{
    return flag >= 0 ? flag : logged >= 0 ? logged : otherwise;
}

static sp_launch launch_of(const sp_request *options, const sp_kernel *compiled)
{
    return (sp_launch){
        .threads = options->threads,
        .registers = first_given(options->registers, compiled ? compiled->registers : -1, 0),
        .barriers = first_given(options->barriers, compiled ? compiled->barriers : -1, 1),
        .static_bytes =
            first_given(options->static_bytes, compiled ? compiled->static_bytes : -1, 0),
        .dynamic_bytes = first_given(options->dynamic_bytes, -1, 0),
        .carveout = options->carveout,
    };
}

static void write_row(sp_json_writer *json, const sp_occupancy_row *row)
{
    sp_json_open(json, NULL, "{");
    sp_write_target_json(json, row->target);
    sp_json_int(json, "threads", row->launch.threads);
    sp_json_int_or_null(json, "registers", row->launch.registers ? row->launch.registers : -1);
    sp_json_int(json, "barriers", row->launch.barriers);
    sp_json_int(json, "static_bytes", row->launch.static_bytes);
    sp_json_int(json, "dynamic_bytes", row->launch.dynamic_bytes);
    sp_json_int(json, "allocated_bytes", row->occupancy.now.allocated_bytes);
    sp_json_bool(json, "fits", row->occupancy.now.blocks > 0);
    sp_json_bool(json, "needs_opt_in", row->occupancy.now.needs_opt_in);
    sp_write_occupancy_json(json, "occupancy", &row->occupancy);
    if (row->compiled)
        sp_write_compiled_json(json, "ptxas", row->compiled);
    if (row->sweep)
        sp_write_sweep_json(json, "sweep", row->sweep);
    sp_json_close(json, "}");
}

static void write_json(sp_text *out, const sp_occupancy_row *rows, int count, bool ok)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_bool(&json, "ok", ok);
    sp_json_open(&json, "targets", "[");
    for (int i = 0; i < count; i++)
        write_row(&json, &rows[i]);
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}

static bool check_flags(const sp_request *request, sp_result *result, sp_sweep_axis *axis)
{
    if (request->threads < 1)
        return sp_error(&result->findings, SP_NOWHERE,
                        "occupancy needs --threads N, the block's size");
    return !request->sweep || read_axis(request, result, axis);
}

sp_status sp_op_occupancy(const sp_request *request, sp_result *result)
{
    sp_sweep_axis axis = SP_SWEEP_THREADS;
    if (!check_flags(request, result, &axis))
        return SP_STATUS_BAD_INPUT;
    sp_goals goals;
    sp_status status = sp_choose_goals(request, result, NULL, &goals);
    if (status != SP_STATUS_OK)
        return status;

    sp_occupancy_row *rows = SP_NEW(result->arena, sp_occupancy_row, goals.count);
    int fitting = 0;
    for (int i = 0; i < goals.count; i++) {
        sp_occupancy_row *row = &rows[i];
        row->target = &goals.items[i].target;
        row->compiled = goals.items[i].compiled;
        row->launch = launch_of(request, row->compiled);
        row->occupancy = sp_occupancy_of(row->target, &row->launch);
        if (request->sweep) {
            sp_sweep sweep = sp_sweep_of(result->arena, row->target, &row->launch, axis);
            row->sweep = sp_copy(result->arena, &sweep, 1, sizeof sweep);
        }
        fitting += row->occupancy.now.blocks > 0;
    }
    bool ok = sp_goals_met(goals, fitting);
    if (request->format == SP_AS_JSON)
        write_json(&result->out, rows, goals.count, ok);
    else
        sp_write_occupancy_text(&result->out, rows, goals.count, goals.origin, &request->style);
    return ok ? SP_STATUS_OK : SP_STATUS_NO;
}
