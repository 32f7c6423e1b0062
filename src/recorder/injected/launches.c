/* Gives a launch a log on the GPU, waits for it to end, and copies the log to the spool. */
#include "recorder/injected/process.h"

#include <stdio.h>
#include <stdlib.h>

/* The logs of a graph's kernels all exist at once, so they start this many halvings smaller. */
enum { GRAPH_LOG_SIZE = 3 };

typedef struct open_log {
    struct open_log *next;
    uint32_t id;
    sp_module *module;
    sp_handle context, function;
    void *memory;
    char kernel[];
} open_log;

/* A launch begins and ends on one thread. */
static _Thread_local struct {
    open_log *logs;
    sp_handle stream;
    sp_module *patched; /* for this call */
    int depth;          /* of driver calls */
    bool is_graph;
} current;

static void spool_failure(const sp_process *process, uint32_t id, const char *what, int error)
{
    char text[200];
    snprintf(text, sizeof text, "%s (%s)", what, sp_api_error(&process->api, error));
    sp_spool(process, SP_CHUNK_FAILURE, id, NULL, 0, error ? text : what);
}

/* Gives the launch's id. */
static uint32_t spool_launch(sp_process *process, sp_module *module, const sp_launch_data *launch,
                             int64_t ordinal)
{
    if (module && !module->is_spooled) {
        sp_spool(process, SP_CHUNK_CUBIN, module->id, module->cubin, module->cubin_size, NULL);
        module->is_spooled = true;
    }
    sp_spooled_launch spooled = {.ordinal = (uint64_t)ordinal, .cubin = module ? module->id : 0};
    memcpy(spooled.grid, launch->grid, sizeof spooled.grid);
    memcpy(spooled.block, launch->block, sizeof spooled.block);
    int major = 0, minor = 0;
    process->api.cuDeviceGetAttribute(&major, SP_MAJOR_VERSION, launch->device);
    process->api.cuDeviceGetAttribute(&minor, SP_MINOR_VERSION, launch->device);
    process->api.cuDeviceGetName(spooled.device, sizeof spooled.device - 1, launch->device);
    spooled.arch = (uint32_t)(major * 10 + minor);
    uint32_t id = ++process->last_id;
    sp_spool(process, SP_CHUNK_LAUNCH, id, &spooled, sizeof spooled, launch->name);
    return id;
}

static void spool_function(const sp_process *process, uint32_t id, const sp_module *module,
                           const char *name)
{
    sp_spooled_function place;
    if (!process->api.sanitizerGetFunctionPcAndSize(module->handle, name, &place.pc, &place.size))
        sp_spool(process, SP_CHUNK_FUNCTION, id, &place, sizeof place, name);
}

static int allocate_log(const sp_api *api, const sp_launch_data *launch, open_log *log)
{
    int size = current.is_graph ? GRAPH_LOG_SIZE : 0, error;
    while ((error = api->sanitizerAlloc(log->context, &log->memory, SP_LARGEST_LOG >> size)))
        if (++size == SP_LOG_SIZES)
            return error;
    error =
        api->sanitizerMemcpyHostToDeviceAsync(log->memory, &log->module->staging->empty_logs[size],
                                              sizeof(sp_device_log), launch->stream);
    /* In a graph, data for one launch does not reach the patches; data for its kernel does. */
    if (!error)
        error = current.is_graph
                    ? api->sanitizerSetCallbackData(launch->function, log->memory)
                    : api->sanitizerSetLaunchCallbackData(launch->launch, launch->function,
                                                          launch->stream, log->memory);
    if (error)
        api->sanitizerFree(log->context, log->memory);
    return error;
}

/* Gives 0 or the API's error. */
static int start_log(sp_process *process, uint32_t id, sp_module *module,
                     const sp_launch_data *launch)
{
    size_t name_bytes = strlen(launch->name) + 1;
    open_log *log = malloc(sizeof *log + name_bytes);
    if (!log)
        return SP_API_OUT_OF_MEMORY;
    *log = (open_log){current.logs, id, module, launch->context, launch->function, NULL};
    memcpy(log->kernel, launch->name, name_bytes);
    int error = allocate_log(&process->api, launch, log);
    if (error)
        free(log);
    else
        current.logs = log;
    return error;
}

/* False if it is not wanted, or cannot be recorded. */
static bool record_launch(sp_process *process, sp_module *module, const sp_launch_data *launch)
{
    int64_t ordinal = sp_next_launch(process, launch->name, true);
    if (ordinal < 0)
        return false;
    uint32_t id = spool_launch(process, module, launch, ordinal);
    if (!module || module->patching == SP_UNPATCHED) {
        spool_failure(process, id, "the Sanitizer API could not patch it",
                      module ? module->patch_error : 0);
        return false;
    }
    int error = start_log(process, id, module, launch);
    if (error)
        spool_failure(process, id, "there was no room for its log", error);
    return !error;
}

/* A traced header spreads the buffers out, which can take a launch past the size at which a program
 * must opt in, though the real one stays under it. */
static void opt_in(const sp_api *api, sp_handle function, int bytes)
{
    int most;
    if (!api->cuFuncGetAttribute(&most, SP_MAX_DYNAMIC_BYTES, function) && bytes > most)
        api->cuFuncSetAttribute(function, SP_MAX_DYNAMIC_BYTES, bytes);
}

static sp_module *module_of(sp_process *process, sp_handle function)
{
    sp_handle module;
    return process->api.cuFuncGetModule(&module, function) ? NULL : sp_find_module(process, module);
}

void sp_prepare_launch(sp_process *process, sp_launch_call call)
{
    const sp_api *api = &process->api;
    sp_module *module = module_of(process, call.function);
    /* The runtime passes a CUkernel where a CUfunction would do. */
    if (!module && !api->cuKernelGetFunction(&call.function, call.function))
        module = module_of(process, call.function);
    if (!module)
        return;
    if (process->opts_in)
        opt_in(api, call.function, (int)call.dynamic_bytes);
    const char *name;
    int is_captured;
    if (api->cuFuncGetName(&name, call.function) ||
        api->cuStreamIsCapturing(call.stream, &is_captured))
        return;
    process->has_captured |= is_captured != 0;
    if (sp_next_launch(process, name, false) < 0)
        return;
    if (is_captured) {
        module->is_captured = true;
        return;
    }
    sp_patch_for_launch(process, module);
    current.patched = module;
}

void sp_begin_launch(sp_process *process, const sp_launch_data *launch)
{
    if (!current.depth || current.logs)
        return;
    current.stream = launch->stream;
    sp_module *module = sp_find_module(process, launch->module);
    if (!record_launch(process, module, launch) && module && module->patching != SP_UNPATCHED)
        process->api.sanitizerSetLaunchCallbackData(launch->launch, launch->function,
                                                    launch->stream, NULL);
}

void sp_begin_graph(const sp_graph_launch_data *graph)
{
    current.stream = graph->stream;
    current.is_graph = current.depth > 0;
}

void sp_begin_node(sp_process *process, const sp_launch_data *launch)
{
    if (!current.is_graph)
        return;
    for (const open_log *log = current.logs; log; log = log->next)
        if (log->function == launch->function)
            return;
    sp_module *module = sp_find_module(process, launch->module);
    /* A kernel keeps the data of its last recorded launch, which has been freed. */
    if (!record_launch(process, module, launch) && module && module->patching != SP_UNPATCHED)
        process->api.sanitizerSetCallbackData(launch->function, NULL);
}

static int spool_log(const sp_process *process, const open_log *log, unsigned char *transfer)
{
    const sp_api *api = &process->api;
    sp_device_log header;
    int error =
        api->sanitizerMemcpyDeviceToHost(transfer, log->memory, sizeof header, current.stream);
    if (error)
        return error;
    memcpy(&header, transfer, sizeof header);
    size_t size = (header.used > header.capacity ? header.end : header.used) * sizeof(uint32_t);
    unsigned char *records = (unsigned char *)log->memory + sizeof header;
    for (size_t at = 0; at < size; at += SP_TRANSFER_BYTES) {
        size_t part = size - at < SP_TRANSFER_BYTES ? size - at : SP_TRANSFER_BYTES;
        if ((error =
                 api->sanitizerMemcpyDeviceToHost(transfer, records + at, part, current.stream)))
            return error;
        sp_spool(process, SP_CHUNK_RECORDS, log->id, transfer, part, NULL);
    }
    sp_spool(process, SP_CHUNK_END, log->id, NULL, 0, NULL);
    return 0;
}

static void close_log(sp_process *process, const open_log *log, int error)
{
    const sp_functions *functions = &log->module->functions;
    spool_function(process, log->id, log->module, log->kernel);
    for (int i = 0; i < functions->count; i++)
        if (!functions->items[i].is_kernel)
            spool_function(process, log->id, log->module, functions->items[i].name);
    if (!error)
        error = spool_log(process, log, log->module->staging->transfer);
    if (error)
        spool_failure(process, log->id, "it failed on the GPU", 0);
    if (current.is_graph)
        process->api.sanitizerSetCallbackData(log->function, NULL);
    process->api.sanitizerFree(log->context, log->memory);
}

void sp_enter_call(sp_process *process)
{
    if (!current.depth++)
        pthread_mutex_lock(&process->turn);
}

void sp_leave_call(sp_process *process)
{
    if (!current.depth || --current.depth)
        return;
    int error = current.logs ? process->api.sanitizerStreamSynchronize(current.stream) : 0;
    while (current.logs) {
        open_log *log = current.logs;
        current.logs = log->next;
        close_log(process, log, error);
        free(log);
    }
    if (current.patched)
        sp_unpatch_after_launch(process, current.patched);
    current.patched = NULL;
    current.is_graph = false;
    pthread_mutex_unlock(&process->turn);
}
