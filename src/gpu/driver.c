#include "gpu/driver.h"

#include <cuda_runtime_api.h>
#include <string.h>

static bool runtime_check(sp_driver *driver, const char *function, cudaError_t result)
{
    if (result != cudaSuccess)
        driver->error = sp_format(driver->arena, "%s failed: %s (%s)", function,
                                  cudaGetErrorString(result), cudaGetErrorName(result));
    return result == cudaSuccess;
}

bool sp_driver_check(sp_driver *driver, const char *function, CUresult result)
{
    driver->result = result;
    if (result == CUDA_SUCCESS)
        return true;
    const char *name, *meaning;
    if (driver->GetErrorName(result, &name) == CUDA_SUCCESS &&
        driver->GetErrorString(result, &meaning) == CUDA_SUCCESS)
        driver->error = sp_format(driver->arena, "%s failed: %s (%s)", function, meaning, name);
    else
        driver->error = sp_format(driver->arena, "%s failed: error %d", function, (int)result);
    return false;
}

/* cudart gives one error for a missing driver and for an old one; the version tells them apart. */
static bool find_device(sp_driver *driver)
{
    if (!runtime_check(driver, "cudaDriverGetVersion", cudaDriverGetVersion(&driver->version)))
        return false;
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (driver->version == 0 || result == cudaErrorStubLibrary)
        driver->error = "no NVIDIA driver is installed";
    else if (result == cudaErrorInsufficientDriver)
        driver->error =
            sp_format(driver->arena,
                      "the NVIDIA driver is too old: it supports CUDA %d.%d, and this "
                      "smemplan was built with CUDA %d",
                      driver->version / 1000, driver->version % 1000 / 10, CUDART_VERSION / 1000);
    else if (result == cudaErrorNoDevice)
        driver->error = "the NVIDIA driver finds no GPU (CUDA_VISIBLE_DEVICES can hide them)";
    else if (runtime_check(driver, "cudaGetDeviceCount", result) &&
             (driver->ordinal < 0 || driver->ordinal >= count))
        driver->error = sp_format(driver->arena, "there is no GPU %d: the driver finds %d, from 0",
                                  driver->ordinal, count);
    return !driver->error;
}

/* `slot` is the address of a function pointer. */
static bool find_function(sp_driver *driver, const char *name, unsigned release, void *slot)
{
    void *function = NULL;
    enum cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
    cudaError_t result =
        cudaGetDriverEntryPointByVersion(name, &function, release, cudaEnableDefault, &found);
#else
    (void)release; /* no signature in the list changed between 12.0 and 12.4 */
    cudaError_t result = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, &found);
#endif
    if (!runtime_check(driver, "cudaGetDriverEntryPoint", result))
        return false;
    if (found != cudaDriverEntryPointSuccess) {
        driver->error = sp_format(driver->arena, "the NVIDIA driver is too old: it lacks %s", name);
        return false;
    }
    memcpy(slot, (const void *)&function, sizeof function);
    return true;
}

bool sp_driver_open(sp_arena *arena, int ordinal, sp_driver *driver)
{
    *driver = (sp_driver){.arena = arena, .ordinal = ordinal};
#define FIND(name, release) &&find_function(driver, "cu" #name, release, (void *)&driver->name)
    return find_device(driver) SP_GPU_FUNCTIONS(FIND) &&
           SP_CU(driver, DeviceGet, &driver->device, ordinal);
}
