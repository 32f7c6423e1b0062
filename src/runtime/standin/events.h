/* Events. They tell the time, and carry a capture from one stream to another. */
#ifndef SP_RUNTIME_STANDIN_EVENTS_H
#define SP_RUNTIME_STANDIN_EVENTS_H

#include "runtime/standin/streams.h"

sp_cuda_status sp_record_event(sp_cuda_event *event, sp_stream *stream);

#endif
