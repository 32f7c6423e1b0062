/* The reports of `occupancy`, and the parts of them that other commands' reports have too. */
#ifndef SP_REPORT_OCCUPANCY_H
#define SP_REPORT_OCCUPANCY_H

#include "base/json_writer.h"
#include "kernel/kernel.h"
#include "plan/plan.h"
#include "report/style.h"
#include "target/judge.h"

/* The answer for one target. */
typedef struct {
    const sp_judged_launch *judged;
    const sp_kernel *compiled; /* or NULL */
    const sp_sweep *sweep;     /* or NULL */
} sp_launch_row;

/* `count` is at least 1. */
void sp_write_occupancy_text(sp_text *out, const sp_launch_row *rows, int count,
                             sp_goals_origin origin, sp_outcome outcome, const sp_style *style);

void sp_write_occupancy_rows_json(sp_text *out, const sp_launch_row *rows, int count,
                                  sp_outcome outcome);

/* The members "target" and "arch". */
void sp_write_target_json(sp_json_writer *json, const sp_target *target);
/* "ok" and "outcome". */
void sp_write_outcome_json(sp_json_writer *json, sp_outcome outcome);
/* "only_if". */
void sp_write_conditions_json(sp_json_writer *json, const sp_conditions *conditions);
/* "fits" and "only_if". */
void sp_write_fits_field_json(sp_json_writer *json, const sp_judged_launch *judged);
/* The member "limiters", for bits of 1 << sp_limiter. */
void sp_write_limiters_json(sp_json_writer *json, unsigned limiters);
void sp_write_occupancy_json(sp_json_writer *json, const char *key, const sp_occupancy *occupancy);
/* A list of a target's problems, or of its remarks. */
void sp_write_problems_json(sp_json_writer *json, const char *key, const sp_finding *findings,
                            int count);
void sp_write_compiled_json(sp_json_writer *json, const char *key, const sp_kernel *compiled);

#endif
