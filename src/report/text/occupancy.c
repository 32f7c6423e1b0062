#include "report/occupancy.h"

#include "report/text/page.h"

static const char *verdict_on_one(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_residency *now = &judged->check.now;
    unsigned faults = judged->check.faults;
    if (faults == 1U << SP_REGISTER_BUDGET)
        return "the register budgets cannot be met";
    if (faults)
        return sp_format(arena, "cannot launch: %s", sp_faults_phrase(arena, faults));
    const char *per_sm = sp_residency_phrase(arena, &judged->target, now);
    if (!judged->shape.cooperative || now->resident_blocks < 0)
        return per_sm;
    return sp_format(arena, "the largest cooperative grid is %s%s; on each SM %s",
                     now->resident_exact ? "" : "at most ",
                     sp_counted(arena, now->resident_blocks, "block"), per_sm);
}

static const char *verdict_of(const sp_page *page)
{
    if (page->count == 1)
        return sp_format(page->arena, "%s: %s", page->names[0],
                         verdict_on_one(page->arena, page->rows->judged));
    int sound = 0;
    for (int i = 0; i < page->count; i++)
        sound += !page->rows[i].judged->problem_count;
    return sp_format(page->arena, "launches on %d of %d targets", sound, page->count);
}

void sp_write_occupancy_text(sp_text *out, const sp_launch_row *rows, int count,
                             sp_goals_origin origin, bool ok, const sp_style *style)
{
    sp_page page = sp_launch_page(out, style, rows, count, origin);
    sp_page_verdict(&page, ok ? SP_HOLDS : SP_FAILS, verdict_of(&page));
    sp_write_launch_line(&page);
    sp_write_target_table(&page);
    sp_write_problems(&page);
    for (int i = 0; i < count; i++) {
        if (rows[i].sweep)
            sp_write_sweep(&page, &rows[i]);
    }
    sp_write_opt_in(&page);
    sp_write_notes(&page);
}
