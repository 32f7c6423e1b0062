/* The library that the CUDA driver loads into the traced program, as CUDA_INJECTION64_PATH tells it
 * to. Processes that never start the driver are left alone. */
#include "recorder/injected/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef enum { LAUNCH, LAUNCH_EX, GRAPH_LAUNCH, INSTANTIATE } call_kind;

typedef struct {
    uint32_t id;
    call_kind kind;
    bool per_thread; /* a null stream means the thread's own */
} driver_call;

static const driver_call calls[] = {
    {SP_CALL_LAUNCH, LAUNCH, false},
    {SP_CALL_LAUNCH_PTSZ, LAUNCH, true},
    {SP_CALL_COOPERATIVE, LAUNCH, false},
    {SP_CALL_COOPERATIVE_PTSZ, LAUNCH, true},
    {SP_CALL_LAUNCH_EX, LAUNCH_EX, false},
    {SP_CALL_LAUNCH_EX_PTSZ, LAUNCH_EX, true},
    {SP_CALL_GRAPH_LAUNCH, GRAPH_LAUNCH, false},
    {SP_CALL_GRAPH_LAUNCH_PTSZ, GRAPH_LAUNCH, true},
    {SP_CALL_INSTANTIATE, INSTANTIATE, false},
    {SP_CALL_INSTANTIATE_V2, INSTANTIATE, false},
    {SP_CALL_INSTANTIATE_FLAGS, INSTANTIATE, false},
    {SP_CALL_INSTANTIATE_PARAMS, INSTANTIATE, false},
    {SP_CALL_INSTANTIATE_PTSZ, INSTANTIATE, true},
};

static void on_call(sp_process *process, const driver_call *call, const sp_call_data *data)
{
    if (data->site != SP_CALL_ENTERED) {
        sp_leave_call(process);
        return;
    }
    sp_enter_call(process);
    const sp_launch_ex_call *extended = data->parameters;
    sp_launch_call launch = {0};
    if (call->kind == INSTANTIATE)
        sp_patch_for_graphs(process);
    else if (call->kind == LAUNCH)
        launch = *(const sp_launch_call *)data->parameters;
    else if (call->kind == LAUNCH_EX && extended->config)
        launch = (sp_launch_call){.function = extended->function,
                                  .dynamic_bytes = extended->config->dynamic_bytes,
                                  .stream = extended->config->stream};
    if (!launch.stream && call->per_thread)
        launch.stream = SP_STREAM_PER_THREAD;
    if (launch.function)
        sp_prepare_launch(process, launch);
}

#define ID(domain, id) ((uint32_t)(domain) << 16 | (id))

/* cuInit calls back from a domain that was never enabled, so nothing is taken for granted. */
static void on_callback(void *user, int domain, uint32_t id, const void *data)
{
    sp_process *process = user;
    const sp_graph_node_data *node = data;
    for (int i = 0; i < SP_COUNT(calls) && domain == SP_DRIVER_DOMAIN; i++)
        if (calls[i].id == id)
            on_call(process, &calls[i], data);
    switch (ID(domain, id)) {
    case ID(SP_RESOURCE_DOMAIN, SP_MODULE_LOADED):
        sp_add_module(process, data);
        break;
    case ID(SP_RESOURCE_DOMAIN, SP_MODULE_UNLOADING):
        sp_remove_module(process, ((const sp_module_data *)data)->module);
        break;
    case ID(SP_RESOURCE_DOMAIN, SP_CONTEXT_ENDING):
        sp_remove_context(process, ((const sp_context_data *)data)->context);
        break;
    case ID(SP_LAUNCH_DOMAIN, SP_LAUNCH_BEGIN):
        sp_begin_launch(process, data);
        break;
    case ID(SP_GRAPH_DOMAIN, SP_GRAPH_LAUNCH_BEGIN):
        sp_begin_graph(data);
        break;
    case ID(SP_GRAPH_DOMAIN, SP_GRAPH_NODE_BEGIN):
        if (node->type == SP_KERNEL_NODE)
            sp_begin_node(process, &node->launch);
        break;
    default:
        break;
    }
}

static int subscribe(sp_process *process)
{
    static const struct {
        int domain;
        uint32_t id;
    } others[] = {
        {SP_RESOURCE_DOMAIN, SP_MODULE_LOADED},  {SP_RESOURCE_DOMAIN, SP_MODULE_UNLOADING},
        {SP_RESOURCE_DOMAIN, SP_CONTEXT_ENDING}, {SP_LAUNCH_DOMAIN, SP_LAUNCH_BEGIN},
        {SP_GRAPH_DOMAIN, SP_GRAPH_NODE_BEGIN},  {SP_GRAPH_DOMAIN, SP_GRAPH_LAUNCH_BEGIN},
    };
    const sp_api *api = &process->api;
    sp_handle subscriber = NULL;
    int error = api->sanitizerSubscribe(&subscriber, on_callback, process);
    for (int i = 0; i < SP_COUNT(calls) && !error; i++)
        error = api->sanitizerEnableCallback(1, subscriber, SP_DRIVER_DOMAIN, calls[i].id);
    for (int i = 0; i < SP_COUNT(others) && !error; i++)
        error = api->sanitizerEnableCallback(1, subscriber, others[i].domain, others[i].id);
    return error;
}

static uint64_t number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 1;
}

/* A program may change its environment later. */
static const char *copy_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strdup(text) : NULL;
}

/* Process numbers are used again, and exec keeps one, so the time goes into it too. */
static uint64_t new_process_id(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) << 22 ^ (uint64_t)getpid();
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* The driver calls this once, from cuInit. It gives 1 to let the program go on in any case. */
int InitializeInjection(void)
{
    static sp_process process = {.turn = PTHREAD_MUTEX_INITIALIZER,
                                 .tables = PTHREAD_MUTEX_INITIALIZER};
    const char *api = getenv(SP_ENV_API);
    if (process.spool || !api || !(process.spool = copy_of(SP_ENV_SPOOL)))
        return 1;
    process.id = new_process_id();
    process.kernel = copy_of(SP_ENV_KERNEL);
    process.launches = number_from(SP_ENV_LAUNCHES);
    process.blocks = number_from(SP_ENV_BLOCKS);
    process.opts_in = getenv(SP_ENV_OPT_IN) != NULL;
    process.kernel_names.arena = process.arena = sp_arena_new();
    const char *why = process.arena ? sp_load_api(&process.api, api) : "out of memory";
    int error = why ? 0 : subscribe(&process);
    if (why || error)
        sp_spool(&process, SP_CHUNK_UNAVAILABLE, 0, NULL, 0,
                 why ? why : sp_api_error(&process.api, error));
    return 1;
}
