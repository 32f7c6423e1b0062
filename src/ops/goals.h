/* The steps that most commands begin with: reading the layout and the compiled kernels, and
 * choosing the targets. */
#ifndef SP_OPS_GOALS_H
#define SP_OPS_GOALS_H

#include "kernel/log.h"
#include "ops/ops.h"
#include "plan/plan.h"

/* NULL after an error. */
const sp_layout *sp_load_layout(const sp_request *request, sp_result *result, const char *path);
/* The kernels of --ptxas; NULL if there is no such option. False after an error. */
bool sp_load_kernels(const sp_request *request, sp_result *result, const sp_ptxas_log **kernels);
/* Any target name, `native` too. `beside` is as for sp_load_target(). */
sp_status sp_find_target(const sp_host *host, sp_result *result, sp_loc loc, const char *name,
                         const char *beside, sp_target *target);
/* One target, with the params that the layout (may be NULL) has for it. */
sp_status sp_goal_for(sp_result *result, const sp_layout *layout, const sp_target *target,
                      sp_goal *goal);
/* The targets of -t, or else the layout's (may be NULL). There may be none. */
sp_status sp_named_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                         sp_goals *goals);
/* Gives each goal the build of the kernel `name` that would run there. `kernels` may be NULL. */
sp_status sp_attach_kernels(sp_result *result, const sp_ptxas_log *kernels, const char *name,
                            sp_goals goals);
/* The named goals, or else the local GPU, or else the common architectures; each with its kernel.
 */
sp_status sp_choose_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                          sp_goals *goals);
/* From -D, --effort, --grid and --no-overlap. */
sp_plan_options sp_plan_options_of(const sp_request *request);

#endif
