/* Constants in the source that have drifted from the layout's params of their names. */
#ifndef SP_SIMULATE_DRIFT_H
#define SP_SIMULATE_DRIFT_H

#include "compile/preprocessed.h"
#include "judge/result.h"
#include "layout/resolved.h"

/* Adds a layout-mismatch at each. Params that may take several values, and constants that are more
 * than arithmetic on numbers and on each other, are passed over. */
void sp_find_drift(sp_arena *arena, const sp_source_outline *source, const sp_resolved *resolved,
                   sp_trace_findings *found);

#endif
