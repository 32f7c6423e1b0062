#include "report/occupancy.h"

#include "report/text/page.h"

static const char *verdict_on_one(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_residency *now = &judged->check.now;
    unsigned faults = judged->check.faults;
    if (faults == 1U << SP_REGISTER_BUDGET)
        return "the register budgets cannot be met";
    if (judged->outcome == SP_UNJUDGED)
        return "not judged";
    if (faults)
        return sp_format(arena, "cannot launch: %s", sp_faults_phrase(arena, faults));
    const char *per_sm = sp_residency_phrase(arena, &judged->target, now);
    if (!judged->shape.cooperative || now->resident_blocks < 0)
        return per_sm;
    return sp_format(arena, "the largest cooperative grid is %s%s; on each SM %s",
                     now->resident_exact ? "" : "at most ",
                     sp_counted(arena, now->resident_blocks, "block"), per_sm);
}

/* What the headline's blocks per SM take for granted. */
static const char *assumptions_of(sp_arena *arena, const sp_judged_launch *judged)
{
    if (!sp_is_yes(judged->outcome))
        return "";
    sp_launch_shape shape = judged->shape;
    shape.min_blocks = judged->check.now.sure_blocks;
    sp_conditions conditions = sp_conditions_of(&judged->target, &judged->check, &shape);
    conditions.most_grid = 0;
    const char *phrase = sp_conditions_phrase(arena, conditions);
    return phrase ? sp_format(arena, ", with %s", phrase) : "";
}

static const char *verdict_of(const sp_page *page)
{
    sp_arena *arena = page->arena;
    const sp_judged_launch **launches = SP_NEW(arena, const sp_judged_launch *, page->count);
    int counts[SP_FAILS + 1] = {0};
    for (int i = 0; i < page->count; i++) {
        launches[i] = page->rows[i].judged;
        counts[launches[i]->outcome]++;
    }
    if (page->count == 1)
        return sp_format(arena, "%s: %s%s", page->names[0], verdict_on_one(arena, launches[0]),
                         assumptions_of(arena, launches[0]));
    return sp_format(
        arena, "launches on %d of %d targets%s%s", counts[SP_HOLDS], page->count,
        sp_only_if_phrase(arena, launches, page->count),
        counts[SP_UNJUDGED] ? sp_format(arena, "; not judged on %d", counts[SP_UNJUDGED]) : "");
}

void sp_write_occupancy_text(sp_text *out, const sp_launch_row *rows, int count,
                             sp_goals_origin origin, sp_outcome outcome, const sp_style *style)
{
    sp_page page = sp_launch_page(out, style, rows, count, origin);
    sp_page_verdict(&page, outcome, verdict_of(&page));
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
