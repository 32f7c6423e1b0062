/* The calls by which a program finds the driver's other calls. */
#define _GNU_SOURCE /* NOLINT: for dladdr() */
#include "runtime/standin/calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { DRIVER_VERSION = 13000, NEWEST_FORM = 4, LONGEST_NAME = 128, PER_THREAD_STREAMS = 2 };

/* The newest form of a call that a program of CUDA 12 or later can mean, where that depends on the
 * version that it asks for. */
static int newest_form(const char *name, int version)
{
    static const struct {
        const char *name;
        int before, form;
    } older[] = {{"cuStreamGetCaptureInfo", 12030, 2},
                 {"cuGraphAddDependencies", 12030, 1},
                 {"cuGraphRemoveDependencies", 12030, 1},
                 {"cuGraphGetEdges", 12030, 1},
                 {"cuGraphNodeGetDependencies", 12030, 1},
                 {"cuGraphNodeGetDependentNodes", 12030, 1},
                 {"cuStreamUpdateCaptureDependencies", 12030, 1},
                 {"cuStreamGetCtx", 12050, 1},
                 {"cuGetProcAddress", 12000, 1}};
    for (size_t i = 0; i < sizeof older / sizeof *older; i++)
        if (version < older[i].before && !strcmp(name, older[i].name))
            return older[i].form;
    return NEWEST_FORM;
}

static void *form_of(void *self, const char *name, int form, const char *ending)
{
    char symbol[LONGEST_NAME];
    if (form > 1)
        snprintf(symbol, sizeof symbol, "%s_v%d%s", name, form, ending);
    else
        snprintf(symbol, sizeof symbol, "%s%s", name, ending);
    return dlsym(self, symbol);
}

/* `is_missing` may be NULL. */
static sp_cuda_status find(const char *name, void **function, int version, uint64_t flags,
                           int *is_missing)
{
    if (!name || !function || flags > PER_THREAD_STREAMS)
        return SP_CUDA_INVALID_VALUE;
    const bool is_of_driver =
        !strncmp(name, "cu", 2) && strncmp(name, "cuda", 4) != 0 && !strchr(name, '_');
    void *self = is_of_driver ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    static const char *const endings[] = {"_ptsz", "_ptds", ""};
    *function = NULL;
    for (int form = newest_form(name, version); self && form; form--)
        for (int i = flags == PER_THREAD_STREAMS ? 0 : 2; i < 3 && !*function; i++)
            *function = form_of(self, name, form, endings[i]);
    (void)SP_GIVE(is_missing, !*function);
    return SP_CUDA_OK;
}

#define OR_THE_CALLERS(flags) (!(flags) && sp_is_per_thread_call() ? PER_THREAD_STREAMS : (flags))

SP_STREAM_CALL(cudaGetDriverEntryPoint,
               (const char *name, void **function, uint64_t flags, int *is_missing),
               find(name, function, 12000, OR_THE_CALLERS(flags), is_missing))
SP_STREAM_CALL(cudaGetDriverEntryPointByVersion,
               (const char *name, void **function, int version, uint64_t flags, int *is_missing),
               find(name, function, version, OR_THE_CALLERS(flags), is_missing))

/* These come before cuInit(), and so do not connect. */
SP_FUNCTION(int, cuGetProcAddress_v2,
            (const char *name, void **function, int version, uint64_t flags, int *is_missing))
{
    return (int)find(name, function, version, flags, is_missing);
}

SP_FUNCTION(int, cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags))
{
    const sp_cuda_status status = find(name, function, version, flags, NULL);
    return (int)(status || *function ? status : SP_CUDA_NOT_FOUND);
}

SP_FUNCTION(int, cuDriverGetVersion, (int *version))
{
    return (int)SP_GIVE(version, DRIVER_VERSION);
}

SP_FUNCTION(int, cudaDriverGetVersion, (int *version))
{
    return (int)SP_GIVE(version, DRIVER_VERSION);
}

/* The way to the driver's undocumented calls. A copy of the CUDA runtime takes it as it starts. */
SP_FUNCTION(int, cuGetExportTable, (void))
{
    Dl_info caller = {0};
    dladdr(__builtin_return_address(0), &caller);
    const char *path = caller.dli_fname ? caller.dli_fname : "";
    if (!sp_enter(__func__))
        sp_ask((sp_question){.kind = SP_TELL_STATIC},
               &(sp_exchange){.bytes = path, .size = strlen(path)});
    return sp_leave(__func__, SP_CUDA_NOT_SUPPORTED);
}
