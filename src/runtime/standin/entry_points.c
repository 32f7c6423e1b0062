/* The calls by which a program finds the driver's other calls. */
#define _GNU_SOURCE /* NOLINT: for dladdr() */
#include "runtime/standin/calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { DRIVER_VERSION = 13000, NEWEST_FORM = 4, LONGEST_NAME = 128 };

/* The newest form of a call that a program of CUDA 12 or later can mean, where that depends on the
 * version that it asks for. */
static int newest_form(const char *name, int version)
{
    static const struct {
        const char *name;
        int before, form;
    } older[] = {{"cuStreamGetCaptureInfo", 12030, 2},
                 {"cuGraphAddDependencies", 12030, 1},
                 {"cuStreamGetCtx", 12050, 1},
                 {"cuGetProcAddress", 12000, 1}};
    for (size_t i = 0; i < sizeof older / sizeof *older; i++)
        if (version < older[i].before && !strcmp(name, older[i].name))
            return older[i].form;
    return NEWEST_FORM;
}

/* `is_missing` may be NULL. */
static sp_cuda_status find(const char *name, void **function, int version, int *is_missing)
{
    if (!name || !function)
        return SP_CUDA_INVALID_VALUE;
    void *self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    *function = NULL;
    for (int form = newest_form(name, version); self && form && !*function; form--) {
        char symbol[LONGEST_NAME];
        snprintf(symbol, sizeof symbol, "%s_v%d", name, form);
        *function = strncmp(name, "cu", 2) ? NULL : dlsym(self, form > 1 ? symbol : name);
    }
    (void)SP_GIVE(is_missing, !*function);
    return SP_CUDA_OK;
}

SP_CALL(cudaGetDriverEntryPoint,
        (const char *name, void **function, SP_UNUSED uint64_t flags, int *is_missing),
        find(name, function, 12000, is_missing))
SP_CALL(cudaGetDriverEntryPointByVersion,
        (const char *name, void **function, int version, SP_UNUSED uint64_t flags, int *is_missing),
        find(name, function, version, is_missing))

/* These come before cuInit(), and so do not connect. */
SP_FUNCTION(int, cuGetProcAddress_v2,
            (const char *name, void **function, int version, SP_UNUSED uint64_t flags,
             int *is_missing))
{
    return (int)find(name, function, version, is_missing);
}

SP_FUNCTION(int, cuGetProcAddress, (const char *name, void **function, int version))
{
    const sp_cuda_status status = find(name, function, version, NULL);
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
    if (!sp_enter())
        sp_ask((sp_question){.kind = SP_TELL_STATIC},
               &(sp_exchange){.bytes = path, .size = strlen(path)});
    return sp_leave(__func__, SP_CUDA_NOT_SUPPORTED);
}
