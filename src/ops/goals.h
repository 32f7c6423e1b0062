/* The steps that most commands begin with: reading the layout and the compiled kernels, and
 * choosing the targets. */
#ifndef SP_OPS_GOALS_H
#define SP_OPS_GOALS_H

#include "kernel/kernel.h"
#include "ops/ops.h"
#include "plan/plan.h"

/* NULL after an error. */
const sp_layout *sp_load_layout(const sp_request *request, sp_result *result, const char *path);

/* All that --ptxas and --binary hold. */
typedef struct {
    sp_kernel_list kernels;
    const char *from; /* names them; NULL without those options */
} sp_compiled;

/* These three are false after an error. */
bool sp_load_compiled(const sp_request *request, sp_result *result, sp_compiled *compiled);
/* Every build of the kernel, or of the template's instances, that --kernel or else the layout (may
 * be NULL) names; none if nothing was loaded. */
bool sp_choose_builds(const sp_request *request, sp_result *result, sp_compiled compiled,
                      const sp_layout *layout, sp_kernel_list *builds);
/* Both steps. */
bool sp_load_builds(const sp_request *request, sp_result *result, const sp_layout *layout,
                    sp_kernel_list *builds);
/* Any target name, `native` too. `beside` is as for sp_load_target(). */
sp_status sp_find_target(const sp_host *host, sp_result *result, sp_loc loc, const char *name,
                         const char *beside, sp_target *target);
/* One target, with the params that the layout (may be NULL) has for it. */
sp_status sp_goal_for(sp_result *result, const sp_layout *layout, const sp_target *target,
                      sp_goal *goal);
/* The targets of -t, or else the layout's (may be NULL). There may be none. */
sp_status sp_named_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                         sp_goals *goals);
/* Gives each goal the build that would run there, if there are builds. With no goals, it first adds
 * one for each architecture that was built. */
sp_status sp_attach_builds(sp_result *result, const sp_layout *layout, sp_kernel_list builds,
                           sp_goals *goals);
/* Whether the layout (may be NULL) or the goal's build asks for clusters. */
bool sp_has_clusters(const sp_layout *layout, const sp_goal *goal);
/* Completes a local GPU's target with what it holds of clusters, and leaves any other alone. That
 * takes a CUDA context, so call it only where clusters matter. A failure is a warning. */
void sp_ask_local_clusters(const sp_host *host, sp_findings *findings, sp_target *target);
/* Does so for each goal whose launch has clusters. */
void sp_ask_for_clusters(const sp_request *request, sp_result *result, const sp_layout *layout,
                         sp_goals goals);
/* The named goals; or else the local GPU, the architectures that were built, or the common ones.
 * Each has its build. */
sp_status sp_choose_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                          sp_goals *goals);
/* From -D, --effort, --grid and --no-overlap. */
sp_plan_options sp_plan_options_of(const sp_request *request);

#endif
