/* The reports of `plan` and `check`. */
#ifndef SP_REPORT_PLAN_H
#define SP_REPORT_PLAN_H

#include "base/json_writer.h"
#include "plan/plan.h"
#include "report/style.h"

/* Shows the advice too, if the plans were made with `advise`. */
void sp_write_plans_text(sp_text *out, const sp_plans *plans, const sp_style *style);

void sp_write_plans_json(sp_text *out, const sp_plans *plans);

/* Plans as one self-contained picture: the memory map and the occupancy curves. */
void sp_write_plans_svg(sp_text *out, const sp_plans *plans);

/* The output of `check -f json`. It is written a file at a time, so that each file's plans can be
 * freed before the next is read. */
typedef struct {
    const char *path;      /* "-" for standard input */
    const sp_plans *plans; /* NULL if it was not planned */
    sp_outcome outcome;
    sp_findings findings;
    int simulated_runs;
} sp_checked_file;

void sp_check_json_begin(sp_json_writer *json);
void sp_check_json_add(sp_json_writer *json, const sp_checked_file *file);
void sp_check_json_end(sp_json_writer *json, sp_outcome outcome);

#endif
