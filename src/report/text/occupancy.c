#include "report/text/occupancy.h"

#include "report/text/page.h"

static const char *say_excess(const sp_page *page, int row)
{
    const sp_occupancy_row *r = &page->rows[row];
    int64_t own = r->launch.static_bytes + r->launch.dynamic_bytes;
    if (!r->occupancy.now.too_large)
        return NULL;
    bool total = own > sp_shared_limit(r->target);
    int64_t needed = total ? own : r->launch.static_bytes;
    int64_t limit = total ? sp_shared_limit(r->target) : sp_static_limit(r->target);
    return sp_format(page->arena, "%s are %s over the limit of %s",
                     sp_counted(page->arena, needed, total ? "byte" : "static byte"),
                     sp_commas(needed - limit).text, sp_commas(limit).text);
}

void sp_write_occupancy_text(sp_text *out, const sp_occupancy_row *rows, int count,
                             sp_goals_origin origin, const sp_style *style)
{
    sp_page page = sp_page_of(out, style, rows, count, origin);
    int launching = 0;
    for (int i = 0; i < count; i++)
        launching += rows[i].occupancy.now.blocks > 0;
    const char *verdict =
        count == 1 ? sp_format(page.arena, "%s: %s", rows->target->name,
                               sp_residency_phrase(page.arena, rows->target, &rows->occupancy.now))
                   : sp_format(page.arena, "launches on %d of %d targets", launching, count);
    sp_page_verdict(&page, origin == SP_GOALS_COMMON ? launching > 0 : launching == count, verdict);
    sp_write_launch_line(&page);
    sp_write_target_table(&page);

    const char *over = sp_page_by_target(&page, say_excess);
    sp_page_section(&page, "Over the limit");
    if (over)
        sp_page_note(&page, SP_TONE_BAD, "%s.", over);
    for (int i = 0; i < count; i++) {
        if (rows[i].sweep)
            sp_write_sweep(&page, &rows[i]);
    }
    sp_write_opt_in(&page);
    sp_write_notes(&page);
}
