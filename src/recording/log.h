/* A log is a cluster's events in their stored form. It is decoded an event at a time, as often as
 * needed. */
#ifndef SP_RECORDING_LOG_H
#define SP_RECORDING_LOG_H

#include "recording/launch.h"

typedef struct sp_log_reader sp_log_reader;
sp_log_reader *sp_log_open(sp_arena *arena, const sp_cluster_log *log);
/* The next event, which holds until the next call; NULL at the end. */
const sp_event *sp_log_next(sp_log_reader *reader);

/* Events must be in range for the launch that the log is put in. */
typedef struct sp_log_writer sp_log_writer;
sp_log_writer *sp_log_begin(sp_arena *arena);
void sp_log_add(sp_log_writer *writer, const sp_event *event);
/* The caller sets `first_block` and `cut`. */
sp_cluster_log sp_log_end(sp_log_writer *writer);

/* The member of an event that is out of range for the launch, or NULL. */
const char *sp_event_fault(const sp_recorded_launch *launch, const sp_event *event);
/* What is wrong with a log that was read from a file, or NULL. Sets its `kinds`. */
const char *sp_check_log(sp_arena *arena, const sp_recorded_launch *launch, sp_cluster_log *log);

#endif
