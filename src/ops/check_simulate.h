/* `check --simulate`: every run of every layout, side by side. */
#ifndef SP_OPS_CHECK_SIMULATE_H
#define SP_OPS_CHECK_SIMULATE_H

#include "input/walk.h"
#include "ops/ops.h"

/* What came of one layout's runs. */
typedef struct {
    int runs;             /* 0 if it has no source, or cannot be read */
    sp_status status;     /* SP_STATUS_OK if all ran, whatever they found */
    sp_findings findings; /* located; with bad input, those errors too */
    sp_text messages;     /* those errors in words, and the compiler's */
} sp_simulated_layout;

/* Whether the options for --simulate go together. */
bool sp_check_simulate_options(const sp_request *request, sp_findings *findings);
/* An item for each input. */
sp_simulated_layout *sp_simulate_layouts(const sp_request *request, sp_result *result,
                                         sp_found_files inputs);

#endif
