/* What other commands need of `device`. */
#ifndef SP_OPS_DEVICE_H
#define SP_OPS_DEVICE_H

#include "ops/ops.h"

/* Completes a local GPU's target with what it holds of clusters, and leaves any other alone. That
 * takes a CUDA context, so call it only where clusters matter. A failure is a warning. */
void sp_ask_local_clusters(const sp_host *host, sp_findings *findings, sp_target *target);

#endif
