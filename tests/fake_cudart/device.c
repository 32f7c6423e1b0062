/* The driver's devices, contexts, memory and events. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *context;

CUresult fake_cuGetErrorName(CUresult error, const char **name)
{
    *name = error == CUDA_ERROR_UNKNOWN         ? "CUDA_ERROR_UNKNOWN"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : "CUDA_ERROR_OTHER";
    return error <= CUDA_ERROR_UNKNOWN ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_cuGetErrorString(CUresult error, const char **meaning)
{
    (void)error;
    *meaning = "the fake says no";
    return CUDA_SUCCESS;
}

CUresult fake_cuDeviceGet(CUdevice *device, int ordinal)
{
    FAKE_ENTER();
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult fake_cuDeviceGetName(char *name, int size, CUdevice device)
{
    FAKE_ENTER();
    snprintf(name, (size_t)size, "Fake GPU %d", device);
    return CUDA_SUCCESS;
}

CUresult fake_cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal)
{
    (void)ordinal;
    FAKE_ENTER();
    const fake_limits device = *fake_device();
    const struct {
        CUdevice_attribute attribute;
        int value;
    } answers[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device.arch / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device.arch % 10},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, device.largest_cluster > 1},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, FAKE_SMS},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, FAKE_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device.threads_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, device.blocks_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, FAKE_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, FAKE_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, FAKE_BLOCK_DEPTH},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, device.registers_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, device.registers_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, device.shared_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, device.shared_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
         fake_setting("claimed_optin", device.optin)},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, device.reserved},
    };
    for (int i = 0; i < SP_COUNT(answers); i++)
        if (answers[i].attribute == attribute) {
            *value = answers[i].value;
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_cuDevicePrimaryCtxRetain(CUcontext *retained, CUdevice device)
{
    (void)device;
    FAKE_ENTER();
    *retained = context = fake_acquire(1);
    return CUDA_SUCCESS;
}

CUresult fake_cuDevicePrimaryCtxRelease(CUdevice device)
{
    (void)device;
    fake_release(context);
    return fake_enter(__func__);
}

CUresult fake_cuCtxSetCurrent(CUcontext current)
{
    FAKE_ENTER();
    return current == context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static void *host_address(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

CUresult fake_cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    FAKE_ENTER();
    *address = (uintptr_t)fake_acquire(bytes);
    return CUDA_SUCCESS;
}

CUresult fake_cuMemFree(CUdeviceptr address)
{
    fake_release(host_address(address));
    return fake_enter(__func__);
}

CUresult fake_cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
    FAKE_ENTER();
    memcpy(host_address(to), from, bytes);
    return CUDA_SUCCESS;
}

CUresult fake_cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
    FAKE_ENTER();
    memcpy(to, host_address(from), bytes);
    return CUDA_SUCCESS;
}

CUresult fake_cuEventCreate(CUevent *event, unsigned flags)
{
    (void)flags;
    FAKE_ENTER();
    *event = fake_acquire(sizeof(float));
    return CUDA_SUCCESS;
}

CUresult fake_cuEventDestroy(CUevent event)
{
    fake_release(event);
    return fake_enter(__func__);
}
