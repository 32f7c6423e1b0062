/* Tells which compiled kernel is which instance of a layout's template. */
#ifndef SP_PLAN_INSTANCE_KERNELS_H
#define SP_PLAN_INSTANCE_KERNELS_H

#include "plan/plan.h"

/* Those of `builds` whose template arguments agree best with the resolved layout's; there may be
 * none. A kernel that is no template stands for the file's own values. */
sp_kernel_list sp_builds_of_instance(sp_arena *arena, sp_kernel_list builds,
                                     const sp_resolved *resolved);

/* Adds a finding to each plan that got no kernel, and names the kernels that got no plan. */
void sp_account_for_kernels(sp_arena *arena, sp_plans *first, sp_goals goals,
                            const sp_plan_options *options);

#endif
