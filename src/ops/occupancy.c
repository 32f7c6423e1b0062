#include "report/occupancy.h"
#include "base/arith.h"
#include "layout/expr.h"
#include "ops/goals.h"
#include "plan/verdict.h"

#include <string.h>

static bool read_axis(const char *name, sp_findings *findings, sp_sweep_axis *axis)
{
    sp_guess guess = {.wrong = name};
    for (int i = SP_SWEEP_THREADS; i <= SP_SWEEP_SHARED; i++) {
        *axis = (sp_sweep_axis)i;
        if (strcmp(name, sp_sweep_axis_name(*axis)) == 0)
            return true;
        sp_guess_offer(&guess, sp_sweep_axis_name(*axis));
    }
    return sp_error(findings, SP_NOWHERE, "--sweep takes threads, registers or shared, not '%s'%s",
                    name, sp_guess_hint(findings->arena, &guess));
}

static bool read_warpgroups(sp_strings words, sp_findings *findings, sp_warpgroups *warpgroups)
{
    if (words.count > SP_MAX_WARPGROUPS)
        return sp_error(findings, SP_NOWHERE,
                        "--warpgroups lists %d budgets, but a block has at most %d warpgroups",
                        words.count, SP_MAX_WARPGROUPS);
    int64_t *registers = SP_NEW(findings->arena, int64_t, words.count);
    sp_findings muted = {.arena = findings->arena, .muted = true};
    for (int i = 0; i < words.count; i++)
        if (!sp_expr_constant(findings->arena, &muted, words.items[i], SP_NOWHERE, &registers[i]) ||
            registers[i] < 0)
            return sp_error(findings, SP_NOWHERE,
                            "--warpgroups takes counts of registers, such as 24,240,240, not '%s'",
                            words.items[i]);
    *warpgroups = (sp_warpgroups){registers, words.count};
    return true;
}

/* A flag wins over the kernel, so that one figure of a real kernel can be changed. */
static int64_t first_given(int64_t flag, int64_t compiled, int64_t otherwise)
{
    return flag >= 0 ? flag : compiled >= 0 ? compiled : otherwise;
}

/* NULL if neither a flag nor the kernel gives the block's size. */
static const sp_judged_launch *judge(sp_arena *arena, const sp_request *request,
                                     const sp_goal *goal, sp_warpgroups warpgroups)
{
    sp_kernel kernel =
        goal->compiled ? *goal->compiled : sp_new_kernel(NULL, SP_FROM_LOG, (sp_arch_name){0});
    sp_launch launch = {
        .threads = first_given(request->threads, kernel.max_threads, 0),
        .registers = first_given(request->registers, kernel.registers, 0),
        .barriers = first_given(request->barriers, kernel.barriers, 1),
        .static_bytes = first_given(request->static_bytes, kernel.static_bytes, 0),
        .dynamic_bytes = first_given(request->dynamic_bytes, kernel.dynamic_bytes, 0),
        .carveout = request->carveout,
        .cluster_size = sp_max(1, request->cluster),
    };
    sp_launch_shape shape = {.grid_size = sp_max(0, request->grid),
                             .cooperative = request->cooperative,
                             .asks_largest_grid = request->cooperative && request->grid < 0,
                             .warpgroups = warpgroups,
                             .barriers_assumed = request->barriers < 0 && kernel.barriers < 0};
    memcpy(shape.block, request->block_dims, sizeof shape.block);
    memcpy(shape.cluster, request->cluster_dims, sizeof shape.cluster);
    memcpy(shape.grid, request->grid_dims, sizeof shape.grid);
    kernel.provisional &= request->registers < 0 || request->static_bytes < 0;
    sp_add_kernel_demands(&kernel, &goal->target, request->cluster > 0, &launch, &shape);
    return launch.threads ? sp_judge_launch(arena, &goal->target, &launch, &shape) : NULL;
}

static sp_status ask_for_threads(sp_findings *findings)
{
    sp_report(findings, SP_ERROR, SP_NOWHERE, "occupancy needs --threads N, the block's size");
    return SP_STATUS_BAD_INPUT;
}

sp_status sp_op_occupancy(const sp_request *request, sp_result *result)
{
    sp_sweep_axis axis = SP_SWEEP_THREADS;
    sp_warpgroups warpgroups;
    if ((request->sweep && !read_axis(request->sweep, &result->findings, &axis)) ||
        !read_warpgroups(request->warpgroups, &result->findings, &warpgroups))
        return SP_STATUS_BAD_INPUT;
    sp_goals goals;
    sp_status status = sp_choose_goals(request, result, NULL, &goals);
    if (status != SP_STATUS_OK)
        return status;

    sp_launch_row *rows = SP_NEW(result->arena, sp_launch_row, goals.count);
    sp_outcome outcome = SP_HOLDS;
    for (int i = 0; i < goals.count; i++) {
        const sp_judged_launch *judged = judge(result->arena, request, &goals.items[i], warpgroups);
        if (!judged)
            return ask_for_threads(&result->findings);
        rows[i] = (sp_launch_row){.judged = judged, .compiled = goals.items[i].compiled};
        if (request->sweep) {
            sp_sweep sweep =
                sp_sweep_of(result->arena, &judged->target, &judged->check.launch, axis);
            rows[i].sweep = sp_copy(result->arena, &sweep, 1, sizeof sweep);
        }
        outcome = sp_join_goal(goals.origin, i, outcome, judged->outcome);
    }
    if (request->format == SP_AS_JSON)
        sp_write_occupancy_rows_json(&result->out, rows, goals.count, outcome);
    else
        sp_write_occupancy_text(&result->out, rows, goals.count, goals.origin, outcome,
                                &request->style);
    return sp_status_of(outcome);
}
