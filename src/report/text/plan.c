#include "report/text/plan.h"

#include "report/text/page.h"

enum { MAX_LAYOUTS = 8, DESCRIPTION_COLUMNS = 300 };

void sp_write_plans_text(sp_text *out, const sp_plans *plans, const sp_style *style)
{
    sp_arena *arena = out->arena;
    sp_occupancy_row *rows = SP_NEW(arena, sp_occupancy_row, plans->count);
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        rows[i] =
            (sp_occupancy_row){&plan->target, plan->launch, plan->occupancy, plan->compiled, NULL};
    }
    sp_page page = sp_page_of(out, style, rows, plans->count, plans->origin);
    page.plans = plans;

    const sp_layout *layout = plans->layout;
    sp_page_verdict(&page, plans->ok,
                    sp_format(arena, "%s: %s", layout->name, sp_verdict_phrase(arena, plans)));
    sp_write_launch_line(&page);
    if (layout->description && *layout->description)
        sp_page_line(&page, SP_TONE_DIM, "%s",
                     sp_clip(arena, style, layout->description, DESCRIPTION_COLUMNS));
    sp_write_target_table(&page);
    sp_write_problems(&page);

    int count;
    const sp_target_group *groups = sp_target_groups_of(arena, plans, &count);
    for (int i = 0; i < count && i < MAX_LAYOUTS; i++)
        sp_write_budget(&page, &groups[i]);
    for (int i = 0; i < count && i < MAX_LAYOUTS; i++) {
        sp_write_layout(&page, &groups[i]);
        sp_write_advice(&page, &groups[i]);
    }
    sp_page_section(&page, "");
    sp_page_left_out(&page, count - MAX_LAYOUTS, "more layout");
    sp_write_opt_in(&page);
    sp_write_notes(&page);
}
