#include "report/plan.h"

#include "report/instances.h"
#include "report/text/page.h"

enum { MAX_LAYOUTS = 8, DESCRIPTION_COLUMNS = 300 };

void sp_write_plans_text(sp_text *out, const sp_plans *plans, const sp_style *style)
{
    sp_arena *arena = out->arena;
    sp_page page = sp_plan_page(out, style, plans);
    const sp_layout *layout = plans->layout;
    sp_page_verdict(
        &page, plans->outcome,
        sp_format(arena, "%s: %s", layout->name, sp_whole_verdict_phrase(arena, plans)));
    sp_write_launch_line(&page);
    if (layout->description && *layout->description)
        sp_page_line(&page, SP_TONE_DIM, "%s",
                     sp_clip(arena, style, layout->description, DESCRIPTION_COLUMNS));
    sp_write_target_table(&page);
    sp_write_problems(&page);
    sp_write_instances(&page);

    int count;
    const sp_target_group *groups = sp_target_groups_of(arena, plans, &count);
    for (int i = 0; i < count && i < MAX_LAYOUTS; i++)
        sp_write_budget(&page, &groups[i]);
    for (int i = 0; i < count && i < MAX_LAYOUTS; i++) {
        const sp_target_group tensor = sp_tensor_group(&groups[i]);
        if (groups[i].placement->resolved->buffer_count || !tensor.placement) {
            sp_write_layout(&page, &groups[i]);
            sp_write_advice(&page, &groups[i]);
        }
        if (tensor.placement) {
            sp_write_layout(&page, &tensor);
            sp_write_advice(&page, &tensor);
        }
    }
    sp_page_section(&page, "");
    sp_page_left_out(&page, count - MAX_LAYOUTS, "more layout");
    sp_write_opt_in(&page);
    sp_write_notes(&page);
}
