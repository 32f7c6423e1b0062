/* The stand-in for CUDA: a library that is preloaded into the program, in place of libcudart and
 * libcuda. It keeps the program's handles and copies its memory, and asks smemplan for all that
 * concerns a kernel. It needs only the C library, so it declares what it uses of CUDA's types.
 *
 * Work is done in the order in which the program issues it, which every stream and event allows.
 * This header has the way to define a call, and the connection. */
#ifndef SP_RUNTIME_STANDIN_CALLS_H
#define SP_RUNTIME_STANDIN_CALLS_H

#include "runtime/protocol.h"

#include <stddef.h>

#define SP_EXPORTED __attribute__((visibility("default")))
#define SP_UNUSED __attribute__((unused))

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a list with its own */
#define SP_FUNCTION(type, name, parameters)                                                        \
    SP_EXPORTED type name parameters;                                                              \
    type name parameters

/* A call that gives `status`, an expression that is worked out with the lock held and the device
 * connected. Its list may leave out last parameters that it does not use. */
#define SP_CALL(name, parameters, status)                                                          \
    SP_FUNCTION(int, name, parameters)                                                             \
    {                                                                                              \
        const sp_cuda_status entered = sp_enter(#name);                                            \
        return sp_leave(#name, entered ? entered : (sp_cuda_status)(status));                      \
    }
/* The same under two names, as where the runtime and the driver each have it. */
#define SP_CALLS(name, other, parameters, status)                                                  \
    SP_CALL(name, parameters, status) SP_CALL(other, parameters, status)
/* For one that takes a stream: with the twin in which the null stream is each thread's own. */
#define SP_STREAM_CALL(name, parameters, status) SP_CALLS(name, name##_ptsz, parameters, status)
#define SP_STREAM_CALLS(name, other, parameters, status)                                           \
    SP_STREAM_CALL(name, parameters, status) SP_STREAM_CALL(other, parameters, status)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The status of a call that only gives a value through a pointer. */
#define SP_GIVE(pointer, value)                                                                    \
    ((sp_cuda_status)((pointer) ? (*(pointer) = (value), SP_CUDA_OK) : SP_CUDA_INVALID_VALUE))
/* That of one that only keeps a value. */
#define SP_KEEP(place, value) ((sp_cuda_status)((place) = (value), SP_CUDA_OK))
#define SP_IF_VALID(condition, status)                                                             \
    ((condition) ? (sp_cuda_status)(status) : SP_CUDA_INVALID_VALUE)
#define SP_IN_CONTEXT(status)                                                                      \
    (*sp_context_depth() ? (sp_cuda_status)(status) : SP_CUDA_INVALID_CONTEXT)
/* There is one device. */
#define SP_ON_DEVICE(ordinal, status) ((ordinal) ? SP_CUDA_INVALID_DEVICE : (status))

typedef struct {
    unsigned x, y, z;
} sp_dim3;

void sp_lock(void);
void sp_unlock(void);
sp_cuda_status sp_enter(const char *call);
/* A call of the runtime leaves its error for cudaGetLastError(). */
int sp_leave(const char *call, sp_cuda_status status);
sp_cuda_status sp_last_error(bool clears);
/* Whether the call that is under way is a twin for per-thread streams. */
bool sp_is_per_thread_call(void);
/* How often the one context is on this thread's stack. Any call of the runtime puts it there. */
int *sp_context_depth(void);
/* Between true and false, a callback of the program's runs, and may make no call. */
void sp_set_in_callback(bool is_in_callback);

/* Its architecture is the device's, if the user names none. Only the last before connecting counts,
 * which is the executable's own. */
void sp_offer_fatbin(const void *fatbin, size_t size);
const sp_device_facts *sp_device(void);

typedef struct {
    const void *bytes; /* that follow the question */
    size_t size;
    const int *file; /* to send with it; may be NULL */
    /* Gets the answer's bytes, which hold until the next question. */
    const void *answer;
    size_t answer_size;
} sp_exchange;

/* `exchange` may be NULL. */
sp_cuda_status sp_ask(sp_question question, sp_exchange *exchange);
/* Tells smemplan, which names it in the report, and gives the error for the program. */
sp_cuda_status sp_lack(const char *what);
/* The body of every call that has none. */
int sp_lacking_call(const char *name);

/* The first member of all that a program holds a handle to. A handle is never freed, so that one
 * that was destroyed can be told. */
typedef enum {
    SP_DESTROYED,
    SP_IS_STREAM = 0x73700001,
    SP_IS_EVENT,
    SP_IS_MODULE,
    SP_IS_GRAPH,
    SP_IS_NODE,
    SP_IS_POOL
} sp_handle_kind;

typedef struct sp_cuda_handle {
    sp_handle_kind kind;
    struct sp_cuda_handle *older;
} sp_cuda_handle;

/* Zeroed; NULL if memory is short. */
void *sp_new_handle(sp_handle_kind kind, size_t size);

static inline bool sp_is(const void *handle, sp_handle_kind kind)
{
    return handle && ((const sp_cuda_handle *)handle)->kind == kind;
}

#endif
