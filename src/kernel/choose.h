/* Chooses the figures of one kernel for a target, from all that logs and binaries hold. It never
 * guesses: the wrong figures would give a wrong plan. */
#ifndef SP_KERNEL_CHOOSE_H
#define SP_KERNEL_CHOOSE_H

#include "kernel/kernel.h"

/* Every build of the one kernel that `name` matches best; with NULL, of the only kernel. Else none,
 * after an error that lists what there is. `from` names the inputs, for that message. */
sp_kernel_list sp_choose_kernel(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                                const char *name, const char *from);
/* The same, but the builds may be of several instances of one template. */
sp_kernel_list sp_choose_template(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                                  const char *name, const char *from);
/* False, after an error that lists them, if the builds are of more than one kernel. */
bool sp_is_one_kernel(sp_arena *arena, sp_findings *findings, sp_kernel_list builds);
/* The one of those builds that would run on a target. Else NULL, after an error. */
const sp_kernel *sp_choose_build(sp_arena *arena, sp_findings *findings, sp_kernel_list builds,
                                 const sp_target *target);

#endif
