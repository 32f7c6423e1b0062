/* A small library with the name of libcudart.so.12 or 13, so that a program needs no real one. It
 * holds only the calls that differ between the two under one name. */
#include "runtime/standin/calls.h"

#ifndef CUDART_MAJOR
#define CUDART_MAJOR 13
#endif

int cudaStreamGetCaptureInfo_v3(void *stream, int *state, void *id, void *graph, void *last,
                                void *edges, size_t *count);
int cudaGraphAddDependencies_v2(void *graph, void *first, void *then, void *edges, size_t count);

SP_FUNCTION(int, cudaRuntimeGetVersion, (int *version))
{
    return (int)SP_GIVE(version, CUDART_MAJOR * 1000);
}

#if CUDART_MAJOR == 12
#define CAPTURE_PARAMETERS (void *stream, int *state, void *id)
#define CAPTURE_ANSWERS NULL, NULL, NULL, NULL
#define EDGE_PARAMETERS (void *graph, void *first, void *then, size_t count)
#else
#define CAPTURE_PARAMETERS                                                                         \
    (void *stream, int *state, void *id, void *graph, void *last, void *edges, size_t *count)
#define CAPTURE_ANSWERS graph, last, edges, count
#define EDGE_PARAMETERS (void *graph, void *first, void *then, SP_UNUSED void *edges, size_t count)
#endif

SP_FUNCTION(int, cudaStreamGetCaptureInfo, CAPTURE_PARAMETERS)
{
    return cudaStreamGetCaptureInfo_v3(stream, state, id, CAPTURE_ANSWERS);
}

SP_FUNCTION(int, cudaStreamGetCaptureInfo_ptsz, CAPTURE_PARAMETERS)
{
    return cudaStreamGetCaptureInfo_v3(stream, state, id, CAPTURE_ANSWERS);
}

SP_FUNCTION(int, cudaGraphAddDependencies, EDGE_PARAMETERS)
{
    return cudaGraphAddDependencies_v2(graph, first, then, NULL, count);
}
