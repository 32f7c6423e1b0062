/* Tests a plan on a GPU, by running each probe that it calls for. */
#ifndef SP_VERIFY_VERIFY_H
#define SP_VERIFY_VERIFY_H

#include "verify/verification.h"

/* As in JSON: "pass", "opt_in". */
const char *sp_probe_status_name(sp_probe_status status);
const char *sp_probe_name(sp_probe_kind kind);
/* What `expected` and `measured` count. */
const char *sp_probe_unit(sp_probe_kind kind);

/* The plan must have its advice. NULL if the GPU failed, and then launcher->error says how. */
sp_verification *sp_verify(sp_arena *arena, sp_launcher *launcher, const sp_plan *plan);

#endif
