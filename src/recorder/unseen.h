/* Tells what a launch's code may have done that the Sanitizer API did not report. */
#ifndef SP_RECORDER_UNSEEN_H
#define SP_RECORDER_UNSEEN_H

#include "recorder/records.h"
#include "recorder/sites.h"

/* What a look through all of a launch's records shows, before they are turned into events. */
typedef struct {
    bool reports_arrivals, reports_tensor_loads, has_bulk_stores;
    bool knows_mbarriers; /* the API's reports of them have been measured on this architecture */
    /* Set while the events are made. */
    bool lost_bulk_commit;
    sp_code_place guessed_count; /* an mbarrier.init; it has no range if there is none */
} sp_code_seen;

sp_code_seen sp_code_seen_of(sp_launch_code *code, sp_records records);
/* Fills in the launch's `unseen`. */
void sp_list_unseen(sp_launch_code *code, const sp_code_seen *coverage);

#endif
