/* Streams. As all work is done in the order of its calls, they only matter where a stream's work is
 * being captured into a graph. While that goes on, CUDA refuses much else, and each such error
 * spoils the capture. */
#ifndef SP_RUNTIME_STANDIN_STREAMS_H
#define SP_RUNTIME_STANDIN_STREAMS_H

#include "runtime/standin/graphs.h"

typedef struct sp_stream sp_stream;

/* cudaStreamCaptureMode */
typedef enum { SP_GLOBAL_MODE, SP_THREAD_MODE, SP_RELAXED_MODE } sp_capture_mode;

/* The streams that have joined a capture share it. */
typedef struct sp_capture {
    sp_cuda_handle handle;
    struct sp_capture *next; /* of those that are under way */
    sp_cuda_graph *graph;    /* NULL once it has ended */
    bool owns_graph;
    const sp_stream *origin;
    sp_capture_mode mode;
    const void *thread;
    bool blocks_legacy; /* one of its streams is ordered with the legacy stream */
    sp_cuda_status spoiled_by;
} sp_capture;

enum { SP_NON_BLOCKING = 1 }; /* a stream's one flag */

struct sp_stream {
    sp_cuda_handle handle;
    unsigned flags;
    int priority;
    sp_capture *capture;
    sp_nodes last; /* what the next node of the capture will follow */
};

/* NULL if the handle is no stream's. */
sp_stream *sp_stream_of(sp_stream *handle);
/* The one that is under way, or NULL. */
sp_capture *sp_capture_of(sp_stream *handle);
/* Both may be 0. It gives `status`. */
sp_cuda_status sp_spoil_capture(sp_capture *capture, sp_cuda_status status);

/* Each gives the error, if there is one, of a call that adds to a stream; of one that a capture
 * would miss, such as cudaMalloc(); and of one that waits for the whole device. */
sp_cuda_status sp_touch_stream(sp_stream *handle);
sp_cuda_status sp_bypass_streams(void);
sp_cuda_status sp_touch_all_streams(void);

sp_cuda_status sp_submit(sp_stream *handle, const sp_stream_work *work);
/* Makes the stream's next work follow nodes of a capture. */
sp_cuda_status sp_join_capture(sp_stream *handle, sp_capture *capture, sp_nodes last);

#endif
