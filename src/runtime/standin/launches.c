#include "runtime/standin/launches.h"

#include "runtime/standin/streams.h"

#include <stdlib.h>
#include <string.h>

enum { COOPERATIVE_ATTRIBUTE = 2, CLUSTER_ATTRIBUTE = 4, CARVEOUT_ATTRIBUTE = 14 };

sp_cuda_config sp_config_of_driver(const sp_driver_launch_config *config)
{
    return (sp_cuda_config){config->grid,   config->block,      config->dynamic_bytes,
                            config->stream, config->attributes, config->attribute_count};
}

/* The other attributes only concern when and where blocks run. */
sp_cuda_launch sp_launch_of(const sp_cuda_function *function, const sp_cuda_config *config)
{
    sp_cuda_launch call = {.kernel = function->facts.kernel,
                           .grid = {config->grid.x, config->grid.y, config->grid.z},
                           .block = {config->block.x, config->block.y, config->block.z},
                           .dynamic_bytes = config->dynamic_bytes,
                           .allowed_dynamic_bytes = function->allowed_dynamic_bytes,
                           .carveout = function->carveout,
                           .allows_large_clusters = function->allows_large_clusters};
    memcpy(call.cluster, function->cluster, sizeof call.cluster);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const sp_launch_attribute *attribute = &config->attributes[i];
        if (attribute->id == COOPERATIVE_ATTRIBUTE)
            call.cooperative = attribute->value[0];
        else if (attribute->id == CLUSTER_ATTRIBUTE && attribute->value[0])
            memcpy(call.cluster, attribute->value, sizeof call.cluster);
        else if (attribute->id == CARVEOUT_ATTRIBUTE)
            call.carveout = (int32_t)attribute->value[0];
    }
    return call;
}

static sp_cuda_status unpack_extra(sp_stream_work *work, void **extra)
{
    enum { BUFFER = 1, BUFFER_SIZE = 2 };
    const void *buffer = NULL;
    size_t size = 0;
    for (; extra && extra[0]; extra += 2) {
        if ((uintptr_t)extra[0] == BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == BUFFER_SIZE)
            size = *(const size_t *)extra[1];
    }
    if (!buffer)
        return SP_CUDA_INVALID_VALUE;
    memcpy(work->parameters, buffer, size < work->parameter_bytes ? size : work->parameter_bytes);
    return SP_CUDA_OK;
}

static sp_cuda_status describe(sp_stream_work *work, const void *name, const sp_cuda_config *config,
                               void **arguments, void **extra)
{
    sp_cuda_function *function;
    *work = (sp_stream_work){SP_LAUNCH_WORK, .function = name};
    const sp_cuda_status status =
        config ? sp_find_cuda_function(name, &function) : SP_CUDA_INVALID_VALUE;
    if (status)
        return status;
    work->launch = sp_launch_of(function, config);
    work->parameter_bytes = function->facts.parameter_bytes;
    if (!(work->parameters = calloc(work->parameter_bytes + 1, 1)))
        return SP_CUDA_OUT_OF_MEMORY;
    if (function->facts.parameter_count && !arguments)
        return unpack_extra(work, extra);
    for (uint32_t i = 0; i < function->facts.parameter_count; i++)
        memcpy((char *)work->parameters + function->parameters[i].offset, arguments[i],
               function->parameters[i].size);
    return SP_CUDA_OK;
}

sp_cuda_status sp_describe_launch(sp_stream_work *work, const sp_kernel_call *call)
{
    if (!call)
        return describe(work, NULL, NULL, NULL, NULL);
    const sp_cuda_config config = {call->grid, call->block, .dynamic_bytes = call->dynamic_bytes};
    return describe(work, call->function, &config, call->arguments, call->extra);
}

static sp_cuda_status launch(const void *name, const sp_cuda_config *config, void **arguments,
                             void **extra)
{
    sp_stream_work work;
    sp_cuda_status status = describe(&work, name, config, arguments, extra);
    if (!status)
        status = sp_submit(config->stream, &work);
    free(work.parameters);
    return status;
}

static sp_cuda_status launch_for_driver(const void *name, const sp_driver_launch_config *given,
                                        void **arguments, void **extra)
{
    if (!given)
        return SP_CUDA_INVALID_VALUE;
    const sp_cuda_config config = sp_config_of_driver(given);
    return launch(name, &config, arguments, extra);
}

static const sp_launch_attribute cooperative = {COOPERATIVE_ATTRIBUTE, .value = {1}};

#define RUNTIME_PARAMETERS                                                                         \
    (const void *kernel, sp_dim3 grid, sp_dim3 block, void **arguments, size_t bytes, void *stream)
#define RUNTIME_CONFIG(attributes)                                                                 \
    &(sp_cuda_config)                                                                              \
    {                                                                                              \
        grid, block, bytes, stream, &cooperative, attributes                                       \
    }
#define DRIVER_PARAMETERS                                                                          \
    const void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, \
        unsigned z, unsigned bytes, void *stream, void **arguments
#define DRIVER_CONFIG(attributes)                                                                  \
    &(sp_cuda_config)                                                                              \
    {                                                                                              \
        {grid_x, grid_y, grid_z}, {x, y, z}, bytes, stream, &cooperative, attributes               \
    }

SP_CALL(cudaLaunchKernel, RUNTIME_PARAMETERS, launch(kernel, RUNTIME_CONFIG(0), arguments, NULL))
SP_CALL(cudaLaunchCooperativeKernel, RUNTIME_PARAMETERS,
        launch(kernel, RUNTIME_CONFIG(1), arguments, NULL))
SP_CALL(cudaLaunchKernelExC, (const sp_cuda_config *config, const void *kernel, void **arguments),
        launch(kernel, config, arguments, NULL))
SP_CALL(cuLaunchKernel, (DRIVER_PARAMETERS, void **extra),
        launch(kernel, DRIVER_CONFIG(0), arguments, extra))
SP_CALL(cuLaunchCooperativeKernel, (DRIVER_PARAMETERS),
        launch(kernel, DRIVER_CONFIG(1), arguments, NULL))
SP_CALL(cuLaunchKernelEx,
        (const sp_driver_launch_config *config, const void *kernel, void **arguments, void **extra),
        launch_for_driver(kernel, config, arguments, extra))

/* <<<...>>> pushes its figures, works out the arguments, which may launch too, and pops them. */
enum { DEEPEST_LAUNCH = 16 };
static _Thread_local sp_cuda_config pushed[DEEPEST_LAUNCH];
static _Thread_local int depth;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
SP_CALL(__cudaLaunchKernel, RUNTIME_PARAMETERS, launch(kernel, RUNTIME_CONFIG(0), arguments, NULL))

SP_FUNCTION(int, __cudaPushCallConfiguration,
            (sp_dim3 grid, sp_dim3 block, size_t bytes, void *stream))
{
    if (depth == DEEPEST_LAUNCH)
        return sp_lacking_call("launches nested this deeply in each other's arguments");
    pushed[depth++] = (sp_cuda_config){grid, block, bytes, .stream = stream};
    return SP_CUDA_OK;
}

SP_FUNCTION(int, __cudaPopCallConfiguration,
            (sp_dim3 * grid, sp_dim3 *block, size_t *bytes, void **stream))
{
    if (!depth)
        return SP_CUDA_MISSING_CONFIGURATION;
    const sp_cuda_config *config = &pushed[--depth];
    *grid = config->grid;
    *block = config->block;
    *bytes = config->dynamic_bytes;
    *stream = config->stream;
    return SP_CUDA_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */
