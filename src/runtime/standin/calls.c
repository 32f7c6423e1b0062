#define _GNU_SOURCE /* NOLINT: for the recursive mutex's initialiser */
#include "runtime/standin/calls.h"

#include "runtime/wire.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

/* Recursive, since a program's callbacks run inside our calls, and may try one. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local sp_cuda_status last_error;
static _Thread_local const char *current_call;
static _Thread_local int context_depth;
static _Thread_local bool in_callback;

static int connection = -1;
static sp_cuda_status broken; /* why there is none, once that is known */
static bool is_forked;
static sp_device_facts device;
static sp_exchange offered;
static void *answer_bytes;
static sp_cuda_handle *newest_handle;

void sp_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sp_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void disconnect(sp_cuda_status why)
{
    close(connection);
    connection = -1;
    broken = why;
}

/* As with the real one, a child has no device if its parent had started to use it. */
static void after_fork(void)
{
    static const pthread_mutex_t unlocked = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    memcpy(&lock, &unlocked, sizeof unlocked);
    if (connection >= 0) {
        is_forked = true;
        disconnect(SP_CUDA_OK);
    }
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static bool receive_answer(sp_answer *answer)
{
    if (!sp_receive(connection, answer, sizeof *answer, NULL))
        return false;
    free(answer_bytes);
    answer_bytes = malloc(answer->following + 1);
    return answer_bytes && sp_receive(connection, answer_bytes, answer->following, NULL);
}

sp_cuda_status sp_ask(sp_question question, sp_exchange *exchange)
{
    sp_exchange nothing = {0};
    sp_answer answer;
    exchange = exchange ? exchange : &nothing;
    question.following = exchange->size;
    if (broken)
        return broken;
    if (!sp_send(connection, &question, sizeof question, exchange->file) ||
        !sp_send(connection, exchange->bytes, exchange->size, NULL) || !receive_answer(&answer)) {
        disconnect(SP_CUDA_UNKNOWN);
        return broken;
    }
    exchange->answer = answer_bytes;
    exchange->answer_size = answer.following;
    return (sp_cuda_status)answer.status;
}

static void open_device(void)
{
    const char *name = getenv(SP_ENV_DEVICE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = name ? strnlen(name, sizeof address.sun_path - 1) : 0;
    if (length) {
        memcpy(address.sun_path + 1, name, length);
        connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    }
    const size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, (socklen_t)size) ||
        sp_ask((sp_question){.kind = SP_ASK_DEVICE}, &offered))
        disconnect(SP_CUDA_NO_DEVICE);
    else
        memcpy(&device, offered.answer, sizeof device);
}

static bool is_of_runtime(const char *call)
{
    return strstr(call, "cuda") != NULL;
}

sp_cuda_status sp_enter(const char *call)
{
    sp_lock();
    const sp_cuda_status refusal = in_callback ? SP_CUDA_NOT_PERMITTED
                                   : is_forked ? SP_CUDA_NOT_INITIALIZED
                                               : SP_CUDA_OK;
    if (refusal && !strstr(call, "Launch"))
        return refusal;
    if (connection < 0 && !broken)
        open_device();
    if (refusal) {
        sp_ask((sp_question){SP_TELL_LOST, .error = refusal, .launch.kernel = SP_UNKNOWN_KERNEL},
               NULL);
        return refusal;
    }
    current_call = call;
    if (!context_depth && is_of_runtime(call))
        context_depth = 1;
    return broken;
}

int sp_leave(const char *call, sp_cuda_status status)
{
    sp_unlock();
    if (!status || status == SP_CUDA_NOT_READY)
        return (int)status;
    if (is_of_runtime(call))
        return (int)(last_error = status);
    if (status == SP_CUDA_INVALID_FUNCTION)
        return SP_CUDA_INVALID_HANDLE;
    const bool driver_lacks_it = status > SP_CUDA_NOT_INITIALIZED && status < SP_CUDA_NO_DEVICE;
    return (int)(driver_lacks_it ? SP_CUDA_INVALID_VALUE : status);
}

bool sp_is_per_thread_call(void)
{
    return strstr(current_call, "_pt") != NULL;
}

int *sp_context_depth(void)
{
    return &context_depth;
}

void sp_set_in_callback(bool is_in_callback)
{
    in_callback = is_in_callback;
}

sp_cuda_status sp_last_error(bool clears)
{
    const sp_cuda_status status = last_error;
    if (clears)
        last_error = SP_CUDA_OK;
    return status;
}

void sp_offer_fatbin(const void *fatbin, size_t size)
{
    offered = (sp_exchange){.bytes = fatbin, .size = size};
}

const sp_device_facts *sp_device(void)
{
    return &device;
}

sp_cuda_status sp_lack(const char *what)
{
    sp_ask((sp_question){.kind = SP_TELL_LACKING},
           &(sp_exchange){.bytes = what, .size = strlen(what)});
    return SP_CUDA_NOT_SUPPORTED;
}

int sp_lacking_call(const char *name)
{
    const sp_cuda_status entered = sp_enter(name);
    return sp_leave(name, entered ? entered : sp_lack(name));
}

void *sp_new_handle(sp_handle_kind kind, size_t size)
{
    sp_cuda_handle *handle = calloc(1, size);
    if (handle) {
        *handle = (sp_cuda_handle){kind, newest_handle};
        newest_handle = handle;
    }
    return handle;
}
