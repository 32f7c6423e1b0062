/* A page of text, and the sections of the reports of `plan` and `occupancy`. A section begins with
 * a blank line, and writes nothing if it has nothing to say. `scan` uses the page alone. */
#ifndef SP_REPORT_TEXT_PAGE_H
#define SP_REPORT_TEXT_PAGE_H

#include "findings/outcome.h"
#include "report/memory_map.h"
#include "report/occupancy.h"
#include "report/phrases.h"
#include "report/text/table.h"

enum { SP_INDENT = 2 };

typedef struct {
    sp_text *out;
    sp_arena *arena;
    const sp_style *style;
    const sp_launch_row *rows; /* one for each target */
    const char **names;        /* of those targets */
    int count;
    sp_goals_origin origin;
    const sp_plans *plans; /* in step with `rows`; NULL for `occupancy` */
    const char *waiting;   /* a heading that is written only if something follows */
} sp_page;

/* page.c */
sp_page sp_launch_page(sp_text *out, const sp_style *style, const sp_launch_row *rows, int count,
                       sp_goals_origin origin);
sp_page sp_plan_page(sp_text *out, const sp_style *style, const sp_plans *plans);
/* Names the section that the next of the calls below opens. */
void sp_page_section(sp_page *page, const char *heading);
SP_PRINTF(3, 4) void sp_page_line(sp_page *page, sp_tone tone, const char *format, ...);
/* A paragraph with a bullet. */
SP_PRINTF(3, 4) void sp_page_note(sp_page *page, sp_tone tone, const char *format, ...);
void sp_page_table(sp_page *page, const sp_table *table);
/* Says how many of something were not shown, if any. */
void sp_page_left_out(sp_page *page, int64_t count, const char *noun);
/* The report's first line. */
void sp_page_verdict(sp_page *page, sp_outcome outcome, const char *verdict);
const char *sp_glyph(const sp_page *page, const char *unicode, const char *ascii);
/* sp_by_target() of what `say` gives for each row. */
const char *sp_page_by_target(const sp_page *page, const char *(*say)(const sp_page *, int row));

/* targets.c */
void sp_write_launch_line(sp_page *page);
void sp_write_target_table(sp_page *page);
void sp_write_opt_in(sp_page *page);
/* notes.c */
void sp_write_notes(sp_page *page);
/* problems.c */
void sp_write_problems(sp_page *page);
/* Into the section that is open. */
void sp_write_remarks(sp_page *page);
void sp_write_budget(sp_page *page, const sp_target_group *group);
/* map.c; false, with nothing written, if there is too much to draw in boxes. */
bool sp_write_map(sp_page *page, const sp_target_group *group, sp_boxes boxes);
/* layout.c */
void sp_write_layout(sp_page *page, const sp_target_group *group);
/* advice.c */
void sp_write_advice(sp_page *page, const sp_target_group *group);
/* sweep.c */
void sp_write_sweep(sp_page *page, const sp_launch_row *row);
/* instances.c */
void sp_write_instances(sp_page *page);

#endif
