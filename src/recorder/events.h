/* Turns the records of one cluster into its log of events. */
#ifndef SP_RECORDER_EVENTS_H
#define SP_RECORDER_EVENTS_H

#include "recorder/paths.h"
#include "recorder/unseen.h"

/* The log is in the code's arena. It is `cut` unless every thread was seen to exit. */
sp_cluster_log sp_make_events(sp_arena *scratch, sp_launch_code *code, sp_code_walker *walker,
                              sp_code_seen *coverage, sp_records records);

#endif
