/* Launches, from the forms in which programs give them. */
#ifndef SP_RUNTIME_STANDIN_LAUNCHES_H
#define SP_RUNTIME_STANDIN_LAUNCHES_H

#include "runtime/standin/modules.h"
#include "runtime/standin/work.h"

/* cudaKernelNodeParams, and the start of CUDA_KERNEL_NODE_PARAMS. The arguments are given by their
 * addresses, or packed in a buffer that `extra` names. */
typedef struct {
    const void *function;
    sp_dim3 grid, block;
    unsigned dynamic_bytes;
    void **arguments, **extra;
} sp_kernel_call;

/* CUDA_KERNEL_NODE_PARAMS, in which a CUkernel may stand for the function. */
typedef struct {
    sp_kernel_call call;
    const void *kernel, *context;
} sp_driver_kernel_call;

/* The caller frees the work's parameters, whatever the status. */
sp_cuda_status sp_describe_launch(sp_stream_work *work, const sp_kernel_call *call);

enum { SP_ATTRIBUTE_WORDS = 16 };

/* cudaLaunchAttribute and CUlaunchAttribute. */
typedef struct {
    int id, padding;
    unsigned value[SP_ATTRIBUTE_WORDS];
} sp_launch_attribute;

/* cudaLaunchConfig_t. CUlaunchConfig differs in the type, and so the place, of its bytes. */
typedef struct {
    sp_dim3 grid, block;
    size_t dynamic_bytes;
    void *stream;
    const sp_launch_attribute *attributes;
    unsigned attribute_count;
} sp_cuda_config;

typedef struct {
    sp_dim3 grid, block;
    unsigned dynamic_bytes;
    void *stream;
    const sp_launch_attribute *attributes;
    unsigned attribute_count;
} sp_driver_launch_config;

sp_cuda_config sp_config_of_driver(const sp_driver_launch_config *config);
/* With the kernel's attributes, and none of the launch's own yet. */
sp_cuda_launch sp_launch_of(const sp_cuda_function *function, const sp_cuda_config *config);
sp_cuda_status sp_take_attributes(sp_cuda_launch *launch, const sp_cuda_config *config);
/* A value is a cudaLaunchAttributeValue. Attributes that are only hints are not kept, and read as
 * zeros. */
sp_cuda_status sp_set_launch_attribute(sp_cuda_launch *launch, int id, const unsigned *value);
sp_cuda_status sp_get_launch_attribute(const sp_cuda_launch *launch, int id, unsigned *value);

#endif
