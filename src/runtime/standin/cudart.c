/* A small library with the name of libcudart.so.12 or 13, so that a program needs no real one. It
 * holds only the calls that differ between the two under one name. Each goes to the last form that
 * CUDA 12 has, which takes the data of a graph's edges as CUDA 13 does. */
#include "runtime/standin/calls.h"

#ifndef CUDART_MAJOR
#define CUDART_MAJOR 13
#endif

SP_FUNCTION(int, cudaRuntimeGetVersion, (int *version))
{
    return (int)SP_GIVE(version, CUDART_MAJOR * 1000);
}

#if CUDART_MAJOR == 12
#define IN_13(...)
#define EDGES NULL
#define CAPTURE_ANSWERS NULL, NULL, NULL, NULL
#else
#define IN_13(...) __VA_ARGS__
#define EDGES edges
#define CAPTURE_ANSWERS graph, last, edges, count
#endif
#define LIST(...) __VA_ARGS__

#define FORWARD(name, last_form, before, after, ...)                                               \
    int last_form(LIST before, void *edges, LIST after);                                           \
    SP_FUNCTION(int, name, (LIST before, IN_13(void *edges, ) LIST after))                         \
    {                                                                                              \
        return last_form(__VA_ARGS__);                                                             \
    }
#define OF_EDGES(name, Count)                                                                      \
    FORWARD(name, name##_v2, (void *graph, void *first, void *then), (Count count), graph, first,  \
            then, EDGES, count)
#define OF_NODE(name)                                                                              \
    FORWARD(name, name##_v2, (void *node, void *nodes), (size_t * count), node, nodes, EDGES, count)

OF_EDGES(cudaGraphAddDependencies, size_t)
OF_EDGES(cudaGraphRemoveDependencies, size_t)
OF_EDGES(cudaGraphGetEdges, size_t *)
OF_NODE(cudaGraphNodeGetDependencies)
OF_NODE(cudaGraphNodeGetDependentNodes)
FORWARD(cudaGraphAddNode, cudaGraphAddNode_v2, (void *node, void *graph, void *needs),
        (size_t count, void *parameters), node, graph, needs, EDGES, count, parameters)

#define OF_CAPTURES(ending)                                                                        \
    FORWARD(cudaStreamUpdateCaptureDependencies##ending,                                           \
            cudaStreamUpdateCaptureDependencies_v2##ending, (void *stream, void *nodes),           \
            (size_t count, unsigned flags), stream, nodes, EDGES, count, flags)                    \
    int cudaStreamGetCaptureInfo_v3##ending(void *stream, int *state, void *id, void *graph,       \
                                            void *last, void *edges, size_t *count);               \
    SP_FUNCTION(int, cudaStreamGetCaptureInfo##ending,                                             \
                (void *stream, int *state,                                                         \
                 void *id IN_13(, void *graph, void *last, void *edges, size_t *count)))           \
    {                                                                                              \
        return cudaStreamGetCaptureInfo_v3##ending(stream, state, id, CAPTURE_ANSWERS);            \
    }

OF_CAPTURES()
OF_CAPTURES(_ptsz)
