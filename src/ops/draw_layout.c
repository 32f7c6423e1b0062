#include "ops/draw_layout.h"

#include "base/path.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "ops/accept.h"
#include "ops/goals.h"
#include "ops/header_command.h"
#include "plan/planner.h"
#include "report/phrases.h"
#include "report/starter.h"
#include "report/trace.h"

#include <string.h>

enum { REPORT_WIDTH = 100 };

/* NULL after an error. */
static const sp_traced_launch *choose_launch(sp_result *result, const sp_trace_result *trace)
{
    sp_arena *arena = result->arena;
    const sp_traced_launch *chosen = NULL;
    sp_names seen = {.arena = arena};
    sp_strings names = {0};
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        if ((!launch->recorded->static_bytes && !launch->recorded->dynamic_bytes) ||
            sp_names_add(&seen, launch->recorded->kernel, 0) >= 0)
            continue;
        chosen = chosen ? chosen : launch;
        *SP_PUSH(arena, names.items, names.count) = launch->name;
    }
    if (!chosen)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "no kernel that ran has shared memory");
    else if (names.count > 1)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "a layout is for one kernel, and %d that ran have shared memory; choose "
                  "with --kernel among %s",
                  names.count, sp_name_list(arena, names.items, names.count));
    return names.count == 1 ? chosen : NULL;
}

static const char *target_of(const sp_request *request, const sp_traced_launch *launch,
                             sp_arena *arena)
{
    sp_target target;
    sp_findings muted = {.arena = arena, .muted = true};
    if (launch->facts && request->targets.count == 1 &&
        sp_target_find(arena, &muted, SP_NOWHERE, request->targets.items[0], &target))
        return request->targets.items[0];
    /* The GPU may be newer than the table. */
    return sp_target_of_arch(launch->recorded->arch, &target) ? sp_format(arena, "%s", target.name)
                                                              : NULL;
}

/* The header goes beside the source, where #include finds it. */
static void name_files(const sp_request *request, sp_arena *arena, const char *layout,
                       sp_drawn_layout *drawn)
{
    if (request->runs_program || request->files.count != 1 ||
        !sp_has_ending(request->files.items[0], ".cu"))
        return;
    const char *source = drawn->source =
        sp_path_from_header(arena, request->files.items[0], layout);
    drawn->header = sp_format(arena, "%.*s%s_smem.h", (int)(sp_last_part(source) - source), source,
                              sp_name_for_layout(arena, drawn->kernel));
}

/* Plans what was written, as `plan` would. False after an error. */
static bool weigh(sp_result *result, const sp_drawn_layout *drawn, sp_drawn_gain *gain)
{
    sp_arena *arena = result->arena;
    sp_findings *findings = &result->findings;
    const sp_source *text = sp_source_from(arena, findings, "the layout that was drawn",
                                           result->out.data, result->out.length, SP_MAX_FILE_MIB);
    const sp_layout *layout = text ? sp_read_layout(arena, findings, text) : NULL;
    sp_goal goal = {0};
    if (!layout || !sp_target_find(arena, findings, SP_NOWHERE,
                                   drawn->target ? drawn->target : "H100", &goal.target))
        return false;
    const sp_plans *plans =
        sp_plan_all(arena, findings, layout, (sp_goals){&goal, 1, SP_GOALS_NAMED},
                    &(sp_plan_options){.effort = SP_DEFAULT_EFFORT});
    if (!plans)
        return false;
    sp_launch before = plans->plans->launch;
    before.static_bytes = drawn->starter.launch->static_bytes;
    before.dynamic_bytes = drawn->starter.launch->dynamic_bytes;
    gain->packed_bytes = plans->plans->placement->bytes;
    gain->blocks_before = sp_occupancy_of(&goal.target, &before).now.sure_blocks;
    gain->blocks_after = plans->plans->occupancy.now.sure_blocks;
    return true;
}

/* The lifetimes in a kernel that is at fault mean nothing. */
static bool is_fit_to_draw(const sp_request *request, sp_result *result, sp_trace_result *trace)
{
    sp_reach_verdict(request, result, trace);
    if (trace->verdict != SP_TRACE_PASS)
        sp_write_trace_text(&result->messages, trace, &(sp_style){.width = REPORT_WIDTH});
    if (trace->verdict == SP_TRACE_FAIL)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "no layout is written for a kernel that fails; mend it, or accept a finding with "
                  "--allow");
    return trace->verdict != SP_TRACE_FAIL;
}

sp_status sp_draw_layout(const sp_request *request, sp_result *result, sp_trace_result *trace)
{
    sp_arena *arena = result->arena;
    if (trace->is_simulation && !is_fit_to_draw(request, result, trace))
        return SP_STATUS_NO;
    const sp_traced_launch *chosen = choose_launch(result, trace);
    if (!chosen)
        return SP_STATUS_BAD_INPUT;
    const sp_recorded_launch *recorded = chosen->recorded;
    const sp_simulation_facts *facts = chosen->facts;
    const sp_survey *survey = sp_survey_launch(arena, recorded);
    if (survey->limit || !recorded->cluster_count) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "cannot write a layout for '%s': %s",
                  chosen->name,
                  survey->limit            ? survey->limit
                  : recorded->unseen_count ? recorded->unseen->reason
                                           : "no block was recorded");
        return SP_STATUS_BAD_INPUT;
    }
    sp_drawn_gain gain = {
        .path = request->output && strcmp(request->output, "-") != 0 ? request->output : NULL};
    sp_drawn_layout drawn = {.starter =
                                 sp_starter_of(arena, survey, facts ? facts->code_map : NULL),
                             .kernel = chosen->name,
                             .target = target_of(request, chosen, arena)};
    drawn.buffers = sp_draw_buffers(arena, &drawn.starter, facts ? facts->array_types : NULL);
    if (facts) {
        name_files(request, arena, gain.path, &drawn);
        drawn.runs_alone = !facts->is_from_program;
        drawn.arguments = request->arguments;
    }
    sp_write_drawn_layout(&result->out, &drawn);
    if (!weigh(result, &drawn, &gain)) {
        result->out = (sp_text){.arena = arena};
        return SP_STATUS_BAD_INPUT;
    }
    sp_write_drawn_advice(&result->messages, &drawn, gain);
    return SP_STATUS_OK;
}
