/* The settings, the bookkeeping, and the part of cudart that smemplan calls. */
#include "fake.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int calls, resources;

int fake_setting(const char *name, int otherwise)
{
    const char *settings = getenv("FAKE_CUDA");
    size_t length = strlen(name);
    for (const char *at = settings; at && (at = strstr(at, name)); at += length)
        if ((at == settings || at[-1] == ' ') && at[length] == '=')
            return (int)strtol(at + length + 1, NULL, 10);
    return otherwise;
}

unsigned fake_enter(const char *function)
{
    const char *path = getenv("FAKE_CUDA_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", strstr(function, "cu"));
        fclose(log);
    }
    bool fails = ++calls == fake_setting("fail_call", 0);
    return fails ? (unsigned)fake_setting("fail_with", CUDA_ERROR_UNKNOWN) : 0;
}

void *fake_acquire(size_t bytes)
{
    void *resource = calloc(1, bytes);
    if (!resource)
        abort();
    resources++;
    return resource;
}

void fake_release(void *resource)
{
    free(resource);
    resources--;
}

__attribute__((destructor)) static void check_resources(void)
{
    if (resources != 0) {
        fprintf(stderr, "fake cudart: %d resources were not released\n", resources);
        abort();
    }
}

const char *cudaGetErrorName(cudaError_t error)
{
    return error == cudaErrorUnknown ? "cudaErrorUnknown" : "cudaErrorOther";
}

const char *cudaGetErrorString(cudaError_t error)
{
    (void)error;
    return "the fake says no";
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    FAKE_ENTER();
    *driverVersion = fake_setting("driver", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    FAKE_ENTER();
    if (fake_setting("driver", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = fake_setting("devices", 1);
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)cudaVersion;
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus)
{
#endif
    (void)flags;
    FAKE_ENTER();
#define ENTRY(name, release) {"cu" #name, release, (void (*)(void))fake_cu##name},
    static const struct {
        const char *name;
        int release;
        void (*function)(void);
    } entries[] = {SP_GPU_FUNCTIONS(ENTRY)};
    *driverStatus = cudaDriverEntryPointSymbolNotFound;
    for (int i = 0; i < SP_COUNT(entries); i++)
        if (strcmp(symbol, entries[i].name) == 0 &&
            entries[i].release <= fake_setting("newest_function", CUDART_VERSION)) {
            memcpy((void *)funcPtr, (const void *)&entries[i].function, sizeof *funcPtr);
            *driverStatus = cudaDriverEntryPointSuccess;
        }
    return cudaSuccess;
}
