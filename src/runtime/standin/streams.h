/* Streams and events. As all work is done in the order of its calls, they only matter where a
 * stream's work is being captured into a graph. */
#ifndef SP_RUNTIME_STANDIN_STREAMS_H
#define SP_RUNTIME_STANDIN_STREAMS_H

#include "runtime/standin/work.h"

typedef struct sp_stream sp_stream;

sp_cuda_status sp_submit(sp_stream *stream, const sp_stream_work *work);
bool sp_is_capturing(sp_stream *stream);

#endif
