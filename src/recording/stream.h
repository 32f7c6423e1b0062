/* Between a stream of events and the logs that keep it. */
#ifndef SP_RECORDING_STREAM_H
#define SP_RECORDING_STREAM_H

#include "recording/log.h"

enum { SP_MAX_KEPT_MIB = 1024 };

/* Streams the logs of a launch into a sink. The sink gets a copy of the launch, from `arena`. */
void sp_play_launch(sp_arena *arena, const sp_recorded_launch *launch, sp_event_sink sink);

/* A sink that passes everything on to `next`, and keeps each cluster's log in the launch. Once the
 * logs have SP_MAX_KEPT_MIB, the one that is being written is cut, and no more are kept. */
sp_event_sink sp_keep_logs(sp_arena *arena, sp_event_sink next);

#endif
