/* The launcher of verify/launcher.h, on the Driver API. */
#include "base/arith.h"
#include "gpu/driver.h"
#include "gpu/gpu.h"
#include "gpu/ptx.h"
#include "verify/jobs.h"

#include <string.h>

enum { MAX_ATTRIBUTES = 2 }; /* of a launch */

typedef struct {
    sp_launcher launcher; /* first, so that a pointer to it is one to the whole */
    sp_driver driver;
    CUcontext context;
    CUevent start, stop;
    CUdeviceptr job;
    size_t job_capacity;
} cuda_launcher;

typedef struct {
    const sp_driver *driver;
    CUmodule module;
    CUfunction function;
} cuda_kernel;

/* Ends a call that failed. */
static bool give_up(cuda_launcher *gpu, bool refused)
{
    *(refused ? &gpu->launcher.refusal : &gpu->launcher.error) = gpu->driver.error;
    return false;
}

static void unload(void *data)
{
    const cuda_kernel *kernel = data;
    if (kernel->module)
        kernel->driver->ModuleUnload(kernel->module);
}

static bool compile(cuda_launcher *gpu, sp_arena *arena, const sp_kernel_spec *spec,
                    cuda_kernel *kernel)
{
    sp_driver *driver = &gpu->driver;
    const char *ptx =
        sp_ptx_for(arena, spec, gpu->launcher.device.arch, driver->version, CUDA_VERSION);
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_MAX_REGISTERS, CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    /* NOLINTBEGIN(performance-no-int-to-ptr): the API takes its numbers as pointers */
    void *values[] = {(void *)(uintptr_t)sp_max(spec->registers, SP_FREE_REGISTERS), log,
                      (void *)(sizeof log - 1)};
    /* NOLINTEND(performance-no-int-to-ptr) */
    if (SP_CU(driver, ModuleLoadDataEx, &kernel->module, ptx, SP_COUNT(options), options, values))
        return true;
    kernel->module = NULL;
    if (*log)
        driver->error =
            sp_format(driver->arena, "%s: %.*s", driver->error, (int)strcspn(log, "\n"), log);
    return give_up(gpu, strstr(log, "too much shared") != NULL);
}

static bool load(sp_launcher *launcher, sp_arena *arena, const sp_kernel_spec *spec,
                 sp_probe_kernel *loaded)
{
    cuda_launcher *gpu = (cuda_launcher *)launcher;
    sp_driver *driver = &gpu->driver;
    if (launcher->error)
        return false;
    if (spec->registers > SP_MAX_REGISTERS || spec->barriers > SP_MAX_BARRIERS) {
        launcher->refusal = "no kernel can have so many registers or barriers";
        return false;
    }
    cuda_kernel *kernel = SP_NEW(arena, cuda_kernel, 1);
    kernel->driver = driver;
    sp_arena_defer(arena, unload, kernel);
    if (!compile(gpu, arena, spec, kernel))
        return false;
    int registers, static_bytes;
    if (!SP_CU(driver, ModuleGetFunction, &kernel->function, kernel->module, "sp_probe") ||
        !SP_CU(driver, FuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
               kernel->function) ||
        !SP_CU(driver, FuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
               kernel->function))
        return give_up(gpu, false);
    *loaded = (sp_probe_kernel){kernel->function, registers, static_bytes, spec->local_bytes};
    return true;
}

/* Whether the last error is how the driver turns down a launch that asks for too much. */
static bool asked_too_much(const cuda_launcher *gpu, const sp_probe_kernel *kernel)
{
    CUresult result = gpu->driver.result;
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           result == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
           result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
           (result == CUDA_ERROR_OUT_OF_MEMORY && kernel->local_bytes > 0);
}

static unsigned narrow(int64_t value)
{
    return (unsigned)sp_min(value, SP_BEYOND_ANY_LIMIT);
}

static bool set_attributes(sp_driver *driver, CUfunction function, const sp_probe_launch *setup)
{
    const int64_t *cluster = setup->cluster;
    bool portable = !cluster || cluster[0] * cluster[1] * cluster[2] <= SP_PORTABLE_CLUSTER;
    return (!setup->opt_in || SP_CU(driver, FuncSetAttribute, function,
                                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    (int)narrow(setup->dynamic_bytes))) &&
           (setup->carveout < 0 ||
            SP_CU(driver, FuncSetAttribute, function,
                  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, (int)setup->carveout)) &&
           (portable || SP_CU(driver, FuncSetAttribute, function,
                              CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
}

static CUlaunchConfig config_of(const sp_probe_launch *setup,
                                CUlaunchAttribute attributes[MAX_ATTRIBUTES])
{
    const int64_t single[3] = {1, 1, 1}, *size = setup->cluster ? setup->cluster : single;
    memset(attributes, 0, MAX_ATTRIBUTES * sizeof *attributes);
    CUlaunchAttribute *next = attributes;
    if (setup->cluster) {
        next->id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        next->value.clusterDim.x = narrow(size[0]);
        next->value.clusterDim.y = narrow(size[1]);
        next->value.clusterDim.z = narrow(size[2]);
        next++;
    }
    if (setup->cooperative) {
        next->id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        next->value.cooperative = 1;
        next++;
    }
    return (CUlaunchConfig){.gridDimX = narrow(setup->grid * size[0]),
                            .gridDimY = narrow(size[1]),
                            .gridDimZ = narrow(size[2]),
                            .blockDimX = narrow(setup->block[0]),
                            .blockDimY = narrow(setup->block[1]),
                            .blockDimZ = narrow(setup->block[2]),
                            .sharedMemBytes = narrow(setup->dynamic_bytes),
                            .attrs = attributes,
                            .numAttrs = (unsigned)(next - attributes)};
}

static bool send_job(cuda_launcher *gpu, const sp_probe_launch *setup)
{
    sp_driver *driver = &gpu->driver;
    if (setup->job_bytes > gpu->job_capacity) {
        CUdeviceptr larger, smaller = gpu->job;
        if (!SP_CU(driver, MemAlloc, &larger, 2 * setup->job_bytes))
            return false;
        gpu->job = larger;
        gpu->job_capacity = 2 * setup->job_bytes;
        if (smaller && !SP_CU(driver, MemFree, smaller))
            return false;
    }
    return SP_CU(driver, MemcpyHtoD, gpu->job, setup->job, setup->job_bytes);
}

/* Sees the start of the job as one tile, whose rows are as wide as the swizzle. */
static bool map_tile(cuda_launcher *gpu, int swizzle, CUtensorMap *map)
{
    cuuint32_t row = (cuuint32_t)swizzle / 4, box[] = {row, SP_TILE_WORDS / row}, steps[] = {1, 1};
    cuuint64_t shape[] = {box[0], box[1]}, row_bytes[] = {(cuuint64_t)swizzle};
    CUtensorMapSwizzle mode = swizzle == 32   ? CU_TENSOR_MAP_SWIZZLE_32B
                              : swizzle == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                              : CU_TENSOR_MAP_SWIZZLE_128B;
    void *tile = (void *)(uintptr_t)gpu->job; /* NOLINT(performance-no-int-to-ptr) */
    return SP_CU(&gpu->driver, TensorMapEncodeTiled, map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, tile,
                 shape, row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, mode,
                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static bool launch(sp_launcher *launcher, const sp_probe_kernel *kernel,
                   const sp_probe_launch *setup)
{
    cuda_launcher *gpu = (cuda_launcher *)launcher;
    sp_driver *driver = &gpu->driver;
    if (launcher->error)
        return false;
    if (!set_attributes(driver, kernel->handle, setup))
        return give_up(gpu, asked_too_much(gpu, kernel));
    _Alignas(128) CUtensorMap map;
    if (!send_job(gpu, setup) || (setup->swizzle && !map_tile(gpu, setup->swizzle, &map)) ||
        !SP_CU(driver, EventRecord, gpu->start, NULL))
        return give_up(gpu, false);
    CUlaunchAttribute attributes[MAX_ATTRIBUTES];
    CUlaunchConfig config = config_of(setup, attributes);
    void *arguments[] = {&gpu->job, &map};
    if (!SP_CU(driver, LaunchKernelEx, &config, kernel->handle, arguments, NULL))
        return give_up(gpu, asked_too_much(gpu, kernel) ||
                                (setup->cooperative && driver->result == CUDA_ERROR_NOT_SUPPORTED));
    float milliseconds;
    if (!SP_CU(driver, EventRecord, gpu->stop, NULL) ||
        !SP_CU(driver, EventSynchronize, gpu->stop) ||
        !SP_CU(driver, EventElapsedTime, &milliseconds, gpu->start, gpu->stop) ||
        !SP_CU(driver, MemcpyDtoH, setup->job, gpu->job, setup->job_bytes))
        return give_up(gpu, false);
    launcher->milliseconds = milliseconds;
    return true;
}

static bool capacity(sp_launcher *launcher, const sp_probe_kernel *kernel,
                     const sp_probe_launch *setup, int64_t *count)
{
    cuda_launcher *gpu = (cuda_launcher *)launcher;
    sp_driver *driver = &gpu->driver;
    if (launcher->error)
        return false;
    CUlaunchAttribute attributes[MAX_ATTRIBUTES];
    CUlaunchConfig config = config_of(setup, attributes);
    int threads = (int)(config.blockDimX * config.blockDimY * config.blockDimZ), answer;
    if (!set_attributes(driver, kernel->handle, setup) ||
        !(setup->cluster
              ? SP_CU(driver, OccupancyMaxActiveClusters, &answer, kernel->handle, &config)
              : SP_CU(driver, OccupancyMaxActiveBlocksPerMultiprocessor, &answer, kernel->handle,
                      threads, config.sharedMemBytes)))
        return give_up(gpu, asked_too_much(gpu, kernel));
    *count = answer;
    return true;
}

static bool largest_cluster(sp_launcher *launcher, const sp_probe_kernel *kernel, int64_t *size)
{
    cuda_launcher *gpu = (cuda_launcher *)launcher;
    sp_driver *driver = &gpu->driver;
    if (launcher->error)
        return false;
    CUlaunchConfig config = {.gridDimX = 1,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = SP_WARP_LANES,
                             .blockDimY = 1,
                             .blockDimZ = 1};
    int answer;
    if (!SP_CU(driver, FuncSetAttribute, kernel->handle,
               CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1) ||
        !SP_CU(driver, OccupancyMaxPotentialClusterSize, &answer, kernel->handle, &config))
        return give_up(gpu, false);
    *size = answer;
    return true;
}

/* The results are in by now, so a failure here changes nothing. */
static void close_launcher(void *data)
{
    const cuda_launcher *gpu = data;
    if (gpu->job)
        gpu->driver.MemFree(gpu->job);
    if (gpu->start)
        gpu->driver.EventDestroy(gpu->start);
    if (gpu->stop)
        gpu->driver.EventDestroy(gpu->stop);
    if (gpu->context)
        gpu->driver.DevicePrimaryCtxRelease(gpu->driver.device);
}

sp_launcher *sp_gpu_open(sp_arena *arena, int ordinal, const char **why)
{
    cuda_launcher *gpu = SP_NEW(arena, cuda_launcher, 1);
    gpu->launcher = (sp_launcher){.refusal = "",
                                  .load = load,
                                  .launch = launch,
                                  .capacity = capacity,
                                  .largest_cluster = largest_cluster};
    sp_arena_defer(arena, close_launcher, gpu);
    sp_driver *driver = &gpu->driver;
    if (sp_driver_open(arena, ordinal, driver) &&
        sp_driver_describe(driver, &gpu->launcher.device) &&
        SP_CU(driver, DevicePrimaryCtxRetain, &gpu->context, driver->device) &&
        SP_CU(driver, CtxSetCurrent, gpu->context) &&
        SP_CU(driver, EventCreate, &gpu->start, CU_EVENT_DEFAULT) &&
        SP_CU(driver, EventCreate, &gpu->stop, CU_EVENT_DEFAULT))
        return &gpu->launcher;
    *why = driver->error;
    return NULL;
}
