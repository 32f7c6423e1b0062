/* A kernel alone is run again on further made-up arguments. Its report stays that of the first run,
 * with what the others add to it. */
#ifndef SP_SIMULATE_FURTHER_RUNS_H
#define SP_SIMULATE_FURTHER_RUNS_H

#include "judge/result.h"

/* `recorded` is the launch's own, which gets the new findings too, for a recording to keep. The
 * further run must last as long as the launch. `difference` names its arguments. */
void sp_add_further_run(sp_arena *arena, sp_traced_launch *launch, sp_recorded_launch *recorded,
                        const sp_traced_launch *further, const char *difference);

#endif
