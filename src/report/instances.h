/* The words for a template's instances, which the text and the picture share. The file's own values
 * count as an instance here. */
#ifndef SP_REPORT_INSTANCES_H
#define SP_REPORT_INSTANCES_H

#include "plan/plan.h"

/* What sp_verdict_phrase() says of the file's own values, and then how the instances fare. */
const char *sp_whole_verdict_phrase(sp_arena *arena, const sp_plans *plans);
/* For one instance's plans: what `say` gives for each target, as sp_by_target() joins it. */
const char *sp_plans_by_target(sp_arena *arena, const sp_plans *instance,
                               const char *(*say)(sp_arena *, const sp_plan *));
/* "<float, 64>". */
const char *sp_instance_arguments(sp_arena *arena, const sp_plans *instance);
/* Its problems, or NULL if it has none. */
const char *sp_instance_problems(sp_arena *arena, const sp_plans *instance);
/* Likewise its warnings. */
const char *sp_instance_warnings(sp_arena *arena, const sp_plans *instance);

#endif
