#include "runtime/standin/launches.h"

#include "runtime/standin/device.h"
#include "runtime/standin/events.h"

#include <stdlib.h>
#include <string.h>

/* cudaLaunchAttributeID. Those that are not named only concern when and where blocks run. */
enum {
    COOPERATIVE = 2,
    ONLY_FOR_STREAMS,
    CLUSTER,
    SCHEDULING,
    PROGRAMMATIC_EVENT = 7,
    PREFERRED_CLUSTER = 11,
    COMPLETION_EVENT,
    DEVICE_UPDATABLE,
    CARVEOUT,
    UNASSIGNED,
    LAST_ATTRIBUTE
};

sp_cuda_config sp_config_of_driver(const sp_driver_launch_config *config)
{
    return (sp_cuda_config){config->grid,   config->block,      config->dynamic_bytes,
                            config->stream, config->attributes, config->attribute_count};
}

/* A preference for shared memory, for L1 or for both alike stands for a carveout. */
static int carveout_of(const sp_cuda_function *function)
{
    static const int percent[SP_LAST_CACHE_PREFERENCE + 1] = {-1, 100, 0, 50};
    if (function->carveout >= 0)
        return function->carveout;
    return percent[function->cache_preference ? function->cache_preference : sp_cache_preference()];
}

sp_cuda_launch sp_launch_of(const sp_cuda_function *function, const sp_cuda_config *config)
{
    sp_cuda_launch call = {.kernel = function->facts.kernel,
                           .grid = {config->grid.x, config->grid.y, config->grid.z},
                           .block = {config->block.x, config->block.y, config->block.z},
                           .dynamic_bytes = config->dynamic_bytes,
                           .allowed_dynamic_bytes = function->allowed_dynamic_bytes,
                           .carveout = carveout_of(function),
                           .allows_large_clusters = function->allows_large_clusters};
    memcpy(call.required_cluster, function->cluster, sizeof call.required_cluster);
    return call;
}

sp_cuda_status sp_set_launch_attribute(sp_cuda_launch *launch, int id, const unsigned *value)
{
    switch (id) {
    case COOPERATIVE:
        launch->cooperative = *value;
        return SP_CUDA_OK;
    case CLUSTER:
    case PREFERRED_CLUSTER:
        if (value[0] || value[1] || value[2])
            memcpy(id == CLUSTER ? launch->cluster : launch->preferred_cluster, value,
                   sizeof launch->cluster);
        return SP_CUDA_OK;
    case CARVEOUT:
        return SP_IF_VALID(*value <= 100, SP_KEEP(launch->carveout, (int32_t)*value));
    case SCHEDULING:
        return SP_IF_VALID(*value <= 2, SP_CUDA_OK);
    case DEVICE_UPDATABLE:
        return *value ? sp_lack("a launch that a kernel may update") : SP_CUDA_OK;
    default:
        if (id > LAST_ATTRIBUTE)
            return sp_lack("an attribute of a launch that is newer than CUDA 13.0");
        return SP_IF_VALID(id >= 0 && id != ONLY_FOR_STREAMS && id != UNASSIGNED, SP_CUDA_OK);
    }
}

sp_cuda_status sp_get_launch_attribute(const sp_cuda_launch *launch, int id, unsigned *value)
{
    memset(value, 0, SP_ATTRIBUTE_WORDS * sizeof *value);
    if (id == COOPERATIVE)
        *value = launch->cooperative;
    else if (id == CLUSTER || id == PREFERRED_CLUSTER)
        memcpy(value, id == CLUSTER ? launch->cluster : launch->preferred_cluster,
               sizeof launch->cluster);
    else if (id == CARVEOUT)
        *value = (unsigned)launch->carveout;
    return SP_IF_VALID(id > 0 && id <= LAST_ATTRIBUTE, SP_CUDA_OK);
}

sp_cuda_status sp_take_attributes(sp_cuda_launch *launch, const sp_cuda_config *config)
{
    sp_cuda_status status = SP_IF_VALID(config->attributes || !config->attribute_count, SP_CUDA_OK);
    for (unsigned i = 0; i < config->attribute_count && !status; i++)
        status =
            sp_set_launch_attribute(launch, config->attributes[i].id, config->attributes[i].value);
    return status;
}

static sp_cuda_status take_arguments(sp_stream_work *work, const sp_cuda_function *function,
                                     void **arguments, void **extra)
{
    enum { BUFFER = 1, BUFFER_SIZE = 2 };
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra && extra[0]; extra += 2) {
        if ((uintptr_t)extra[0] == BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == BUFFER_SIZE)
            size = extra[1];
        else
            return SP_CUDA_INVALID_VALUE;
    }
    const uint32_t count = function->facts.parameter_count;
    if (buffer ? arguments || (count && (!size || !*size)) : count && !arguments)
        return SP_CUDA_INVALID_VALUE;
    if (buffer && size && *size > work->parameter_bytes)
        return SP_CUDA_LAUNCH_OUT_OF_RESOURCES;
    if (buffer && size)
        memcpy(work->parameters, buffer, *size);
    for (uint32_t i = 0; arguments && i < count; i++)
        memcpy((char *)work->parameters + function->parameters[i].offset, arguments[i],
               function->parameters[i].size);
    return SP_CUDA_OK;
}

static sp_cuda_status describe(sp_stream_work *work, const void *name, const sp_cuda_config *config,
                               void **arguments, void **extra)
{
    sp_cuda_function *function;
    *work = (sp_stream_work){SP_LAUNCH_WORK, .function = name, .launch.kernel = SP_UNKNOWN_KERNEL};
    sp_cuda_status status = SP_IF_VALID(config, sp_find_cuda_function(name, &function));
    if (status)
        return status;
    work->launch = sp_launch_of(function, config);
    work->parameter_bytes = function->facts.parameter_bytes;
    if (!(work->parameters = calloc(work->parameter_bytes + 1, 1)))
        return SP_CUDA_OUT_OF_MEMORY;
    status = sp_take_attributes(&work->launch, config);
    /* Of a kernel that has no PTX, the parameters are not known. */
    return status || function->facts.status ? status
                                            : take_arguments(work, function, arguments, extra);
}

sp_cuda_status sp_describe_launch(sp_stream_work *work, const sp_kernel_call *call)
{
    if (!call)
        return describe(work, NULL, NULL, NULL, NULL);
    const sp_cuda_config config = {call->grid, call->block, .dynamic_bytes = call->dynamic_bytes};
    const sp_cuda_status status =
        describe(work, call->function, &config, call->arguments, call->extra);
    sp_report_lost(work, status);
    return status;
}

static sp_cuda_status record_events(const sp_cuda_config *config)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (unsigned i = 0; i < config->attribute_count && !status; i++) {
        const sp_launch_attribute *attribute = &config->attributes[i];
        void *event;
        memcpy((void *)&event, attribute->value, sizeof event);
        if (event && (attribute->id == PROGRAMMATIC_EVENT || attribute->id == COMPLETION_EVENT))
            status = sp_record_event(event, config->stream);
    }
    return status;
}

static sp_cuda_status launch(const void *name, const sp_cuda_config *config, void **arguments,
                             void **extra)
{
    sp_stream_work work;
    sp_cuda_status status = describe(&work, name, config, arguments, extra);
    sp_report_lost(&work, status);
    if (!status)
        status = sp_submit(config->stream, &work);
    free(work.parameters);
    return status ? status : record_events(config);
}

static sp_cuda_status launch_for_driver(const void *name, const sp_driver_launch_config *given,
                                        void **arguments, void **extra)
{
    if (!given)
        return SP_CUDA_INVALID_VALUE;
    const sp_cuda_config config = sp_config_of_driver(given);
    return launch(name, &config, arguments, extra);
}

static const sp_launch_attribute cooperative = {COOPERATIVE, .value = {1}};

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

SP_STREAM_CALL(cudaLaunchKernel, RUNTIME_PARAMETERS,
               launch(kernel, RUNTIME_CONFIG(0), arguments, NULL))
SP_STREAM_CALL(cudaLaunchCooperativeKernel, RUNTIME_PARAMETERS,
               launch(kernel, RUNTIME_CONFIG(1), arguments, NULL))
SP_STREAM_CALL(cudaLaunchKernelExC,
               (const sp_cuda_config *config, const void *kernel, void **arguments),
               launch(kernel, config, arguments, NULL))
SP_STREAM_CALL(cuLaunchKernel, (DRIVER_PARAMETERS, void **extra),
               launch(kernel, DRIVER_CONFIG(0), arguments, extra))
SP_STREAM_CALL(cuLaunchCooperativeKernel, (DRIVER_PARAMETERS),
               launch(kernel, DRIVER_CONFIG(1), arguments, NULL))
SP_STREAM_CALL(cuLaunchKernelEx,
               (const sp_driver_launch_config *config, const void *kernel, void **arguments,
                void **extra),
               launch_for_driver(kernel, config, arguments, extra))

/* <<<...>>> pushes its figures, works out the arguments, which may launch too, and pops them. */
enum { DEEPEST_LAUNCH = 16 };
static _Thread_local sp_cuda_config pushed[DEEPEST_LAUNCH];
static _Thread_local int depth;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
SP_STREAM_CALL(__cudaLaunchKernel, RUNTIME_PARAMETERS,
               launch(kernel, RUNTIME_CONFIG(0), arguments, NULL))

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
