/* The search for the best of some candidates that still gives a plan with no problem. */
#ifndef SP_FIT_FIT_H
#define SP_FIT_FIT_H

#include "fit/result.h"

/* NULL after an error. */
sp_fits *sp_fit_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                    const sp_candidates *candidates, sp_goals goals, const sp_fit_options *options);

/* The name of the first problem that `plan` would list for it, or NULL. */
const char *sp_first_problem(const sp_trial *trial);

#endif
