/* The library that the CUDA driver loads into the traced program, as CUDA_INJECTION64_PATH tells it
 * to. Processes that never start the driver are left alone. */
#include "recorder/injected/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef enum { LAUNCH, LAUNCH_EX, GRAPH_LAUNCH, INSTANTIATE } call_kind;

static const struct {
    uint32_t id;
    call_kind kind;
} calls[] = {
    {SP_CALL_LAUNCH, LAUNCH},
    {SP_CALL_LAUNCH_PTSZ, LAUNCH},
    {SP_CALL_COOPERATIVE, LAUNCH},
    {SP_CALL_COOPERATIVE_PTSZ, LAUNCH},
    {SP_CALL_LAUNCH_EX, LAUNCH_EX},
    {SP_CALL_LAUNCH_EX_PTSZ, LAUNCH_EX},
    {SP_CALL_GRAPH_LAUNCH, GRAPH_LAUNCH},
    {SP_CALL_GRAPH_LAUNCH_PTSZ, GRAPH_LAUNCH},
    {SP_CALL_INSTANTIATE, INSTANTIATE},
    {SP_CALL_INSTANTIATE_V2, INSTANTIATE},
    {SP_CALL_INSTANTIATE_FLAGS, INSTANTIATE},
    {SP_CALL_INSTANTIATE_PARAMS, INSTANTIATE},
    {SP_CALL_INSTANTIATE_PTSZ, INSTANTIATE},
};

/* A traced header spreads the buffers out, which can take a launch past the size at which a program
 * must opt in, though the real one stays under it. */
static void opt_in(const sp_process *process, sp_handle function, unsigned bytes)
{
    const sp_api *api = &process->api;
    int most;
    if (!process->opts_in || (int)bytes <= 0)
        return;
    /* The runtime passes a CUkernel where a CUfunction would do. */
    if (api->cuFuncGetAttribute(&most, SP_MAX_DYNAMIC_BYTES, function) &&
        (api->cuKernelGetFunction(&function, function) ||
         api->cuFuncGetAttribute(&most, SP_MAX_DYNAMIC_BYTES, function)))
        return;
    if ((int)bytes > most)
        api->cuFuncSetAttribute(function, SP_MAX_DYNAMIC_BYTES, (int)bytes);
}

static void on_call(sp_process *process, call_kind kind, const sp_call_data *call)
{
    const sp_launch_call *plain = call->parameters;
    const sp_launch_ex_call *extended = call->parameters;
    if (call->site != SP_CALL_ENTERED) {
        sp_leave_call(process);
        return;
    }
    sp_enter_call(process);
    if (kind == LAUNCH)
        opt_in(process, plain->function, plain->dynamic_bytes);
    else if (kind == LAUNCH_EX && extended->config)
        opt_in(process, extended->function, extended->config->dynamic_bytes);
    else if (kind == INSTANTIATE)
        sp_patch_for_graphs(process);
}

#define ID(domain, id) ((uint32_t)(domain) << 16 | (id))

/* cuInit calls back from a domain that was never enabled, so nothing is taken for granted. */
static void on_callback(void *user, int domain, uint32_t id, const void *data)
{
    sp_process *process = user;
    const sp_graph_node_data *node = data;
    for (int i = 0; i < SP_COUNT(calls) && domain == SP_DRIVER_DOMAIN; i++)
        if (calls[i].id == id)
            on_call(process, calls[i].kind, data);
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
