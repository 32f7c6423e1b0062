/* Keeps each loaded module's code, and patches it only while it must be: patched kernels run about
 * ten times slower, even in blocks and launches that are not recorded. */
#include "recorder/injected/process.h"

#include <stdlib.h>

extern const unsigned char sp_patches[]; /* the fatbin of patches.cu */

typedef struct {
    sp_arena *arena;
    const sp_module_data *data;
    sp_module *module;
} loading;

static void copy_module(void *data)
{
    loading *job = data;
    sp_module *module = job->module = SP_NEW(job->arena, sp_module, 1);
    module->arena = job->arena;
    module->handle = job->data->module;
    module->context = job->data->context;
    module->cubin_size = job->data->cubin ? job->data->cubin_size : 0;
    module->cubin = sp_copy(job->arena, job->data->cubin, module->cubin_size, 1);
    module->functions = sp_list_functions(job->arena, module->cubin, module->cubin_size);
}

void sp_add_module(sp_process *process, const sp_module_data *data)
{
    loading job = {sp_arena_new(), data, NULL};
    if (!job.arena || !sp_arena_try(job.arena, copy_module, &job)) {
        sp_arena_free(job.arena);
        sp_spoil_spool(process);
        return;
    }
    job.module->id = ++process->last_id;
    pthread_mutex_lock(&process->tables);
    job.module->next = process->modules;
    process->modules = job.module;
    pthread_mutex_unlock(&process->tables);
}

/* By its own handle or its context's. */
void sp_remove_module(sp_process *process, sp_handle handle)
{
    pthread_mutex_lock(&process->tables);
    for (sp_module **link = &process->modules; *link;) {
        sp_module *module = *link;
        if (module->handle == handle || module->context == handle) {
            *link = module->next;
            sp_arena_free(module->arena);
        } else {
            link = &module->next;
        }
    }
    pthread_mutex_unlock(&process->tables);
}

void sp_remove_context(sp_process *process, sp_handle handle)
{
    sp_remove_module(process, handle);
    pthread_mutex_lock(&process->tables);
    for (sp_context *context = process->contexts; context; context = context->next)
        if (context->handle == handle)
            context->handle = NULL; /* a new context may get the same one */
    pthread_mutex_unlock(&process->tables);
}

sp_module *sp_find_module(sp_process *process, sp_handle handle)
{
    pthread_mutex_lock(&process->tables);
    sp_module *module = process->modules;
    while (module && module->handle != handle)
        module = module->next;
    pthread_mutex_unlock(&process->tables);
    return module;
}

static sp_staging *find_staging(sp_process *process, sp_handle handle)
{
    pthread_mutex_lock(&process->tables);
    sp_context *context = process->contexts;
    while (context && context->handle != handle)
        context = context->next;
    pthread_mutex_unlock(&process->tables);
    return context ? context->staging : NULL;
}

/* Gives the module's context the patches, unless it has them. */
static int prepare_context(sp_process *process, sp_module *module)
{
    module->staging = find_staging(process, module->context);
    if (module->staging)
        return 0;
    void *memory = NULL;
    int error = process->api.sanitizerAddPatches(sp_patches, module->context);
    if (!error)
        error = process->api.sanitizerAllocHost(module->context, &memory, sizeof(sp_staging));
    if (error)
        return error;
    module->staging = memory;
    for (int i = 0; i < SP_LOG_SIZES; i++)
        module->staging->empty_logs[i] = (sp_device_log){
            .capacity = ((SP_LARGEST_LOG >> i) - sizeof(sp_device_log)) / sizeof(uint32_t),
            .blocks = process->blocks};
    sp_context *context = malloc(sizeof *context);
    if (!context)
        return SP_API_OUT_OF_MEMORY;
    pthread_mutex_lock(&process->tables);
    *context = (sp_context){process->contexts, module->context, module->staging};
    process->contexts = context;
    pthread_mutex_unlock(&process->tables);
    return 0;
}

static void patch(sp_process *process, sp_module *module, sp_patching patching)
{
#define CALLBACK(name, id) {id, "smemplan_on_" #name},
    static const struct {
        int id;
        const char *name;
    } callbacks[] = {SP_CALLBACKS(CALLBACK)};
#undef CALLBACK
    int error = prepare_context(process, module);
    for (int i = 0; i < SP_COUNT(callbacks) && !error; i++)
        error = process->api.sanitizerPatchInstructions(callbacks[i].id, module->handle,
                                                        callbacks[i].name);
    if (!error)
        error = process->api.sanitizerPatchModule(module->handle);
    module->patching = error ? SP_UNPATCHED : patching;
    module->patch_error = error;
}

void sp_patch_for_launch(sp_process *process, sp_module *module)
{
    if (module->patching == SP_UNPATCHED)
        patch(process, module, SP_PATCHED_FOR_LAUNCH);
}

void sp_unpatch_after_launch(sp_process *process, sp_module *module)
{
    if (module->patching == SP_PATCHED_FOR_LAUNCH)
        module->patching = process->api.sanitizerUnpatchModule(module->handle) ? SP_PATCHED_FOR_GOOD
                                                                               : SP_UNPATCHED;
}

typedef struct {
    sp_process *process;
    sp_arena *arena;
    sp_handle *handles;
    int count;
} choosing;

static bool has_wanted_kernel(const choosing *job, const sp_functions *functions)
{
    for (int i = 0; i < functions->count; i++)
        if (functions->items[i].is_kernel &&
            sp_is_wanted(job->process, job->arena, functions->items[i].name))
            return true;
    return false;
}

static void choose_modules(void *data)
{
    choosing *job = data;
    for (sp_module *module = job->process->modules; module; module = module->next)
        if (module->patching == SP_UNPATCHED &&
            (job->process->has_captured ? module->is_captured
                                        : has_wanted_kernel(job, &module->functions)))
            *SP_PUSH(job->arena, job->handles, job->count) = module->handle;
}

/* A graph holds its kernels' code from when it is instantiated, and the API tells which they are
 * only when it is launched. For graphs that are built node by node, any matching kernel may be one.
 */
void sp_patch_for_graphs(sp_process *process)
{
    choosing job = {.process = process, .arena = sp_arena_new()};
    pthread_mutex_lock(&process->tables);
    if (!job.arena || !sp_arena_try(job.arena, choose_modules, &job))
        sp_spoil_spool(process);
    pthread_mutex_unlock(&process->tables);
    for (int i = 0; i < job.count; i++) {
        sp_module *module = sp_find_module(process, job.handles[i]);
        if (module) /* a failure shows when one of its kernels is launched */
            patch(process, module, SP_PATCHED_FOR_GOOD);
    }
    sp_arena_free(job.arena);
}
