/* The simulations that a layout asks for with `source` and `runs`. */
#ifndef SP_OPS_LAYOUT_RUNS_H
#define SP_OPS_LAYOUT_RUNS_H

#include "layout/layout.h"
#include "ops/ops.h"

/* One for each of its runs, or just one if it lists none. */
int sp_run_count(const sp_layout *layout);
/* The request with the layout's source as its file, and that run's arguments, grid and params under
 * its own. False after an error. */
bool sp_request_for_run(const sp_request *request, sp_result *result, const sp_layout *layout,
                        int run, sp_request *made);

#endif
