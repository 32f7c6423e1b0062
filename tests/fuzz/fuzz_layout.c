/* A layout, all the way to its reports. */
#include "fuzz.h"
#include "input/layout_file.h"
#include "plan/planner.h"
#include "report/plan.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    const sp_layout *layout = sp_read_layout(arena, findings, source);
    CHECK(!layout == !!findings->errors, "a failure and its message must go together");
    if (!layout)
        return;
    sp_goal goals[2] = {{.entry = layout->target_count ? layout->targets : NULL}};
    sp_target_of_arch(90, &goals[0].target);
    sp_target_of_arch(source->length % 2 ? 61 : 100, &goals[1].target);
    sp_plan_options options = {
        .effort = 1, .advise = true, .all_instances = true, .no_overlap = source->length % 8 == 0};
    const sp_plans *plans =
        sp_plan_all(arena, findings, layout, (sp_goals){goals, 2, SP_GOALS_NAMED}, &options);
    for (int i = 0; i < findings->count; i++)
        CHECK(strstr(findings->items[i].message, "the plan failed its check") !=
                  findings->items[i].message,
              "%s", findings->items[i].message);
    if (!plans)
        return;
    sp_text out = {.arena = arena};
    sp_write_plans_text(&out, plans, &(sp_style){.width = 60, .unicode = true});
    sp_write_plans_svg(&out, plans);
    check_printable(&out);
    sp_write_plans_json(&out, plans);
}
