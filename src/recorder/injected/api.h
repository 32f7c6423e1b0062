/* The little of NVIDIA's Compute Sanitizer API, and of the driver's, that the recorder uses.
 *
 * It is declared here because the library is found at run time: a recorder built with one toolkit,
 * which may lack the API's headers, must use what a newer library reports. Structures stop at the
 * last member that is used. tests/project/test_sanitizer_api.py compares all this with the headers.
 */
#ifndef SP_RECORDER_INJECTED_API_H
#define SP_RECORDER_INJECTED_API_H

#include <stddef.h>
#include <stdint.h>

/* X(our name, the API's, its value). Callback ids are numbered within their domain. */
#define SP_API_CONSTANTS(X)                                                                        \
    X(SP_DRIVER_DOMAIN, SANITIZER_CB_DOMAIN_DRIVER_API, 1)                                         \
    X(SP_CALL_LAUNCH, SANITIZER_CBID_DRIVER_API_cuLaunchKernel, 307)                               \
    X(SP_CALL_LAUNCH_PTSZ, SANITIZER_CBID_DRIVER_API_cuLaunchKernel_ptsz, 442)                     \
    X(SP_CALL_COOPERATIVE, SANITIZER_CBID_DRIVER_API_cuLaunchCooperativeKernel, 477)               \
    X(SP_CALL_COOPERATIVE_PTSZ, SANITIZER_CBID_DRIVER_API_cuLaunchCooperativeKernel_ptsz, 478)     \
    X(SP_CALL_LAUNCH_EX, SANITIZER_CBID_DRIVER_API_cuLaunchKernelEx, 652)                          \
    X(SP_CALL_LAUNCH_EX_PTSZ, SANITIZER_CBID_DRIVER_API_cuLaunchKernelEx_ptsz, 653)                \
    X(SP_CALL_GRAPH_LAUNCH, SANITIZER_CBID_DRIVER_API_cuGraphLaunch, 514)                          \
    X(SP_CALL_GRAPH_LAUNCH_PTSZ, SANITIZER_CBID_DRIVER_API_cuGraphLaunch_ptsz, 515)                \
    X(SP_CALL_INSTANTIATE, SANITIZER_CBID_DRIVER_API_cuGraphInstantiate, 513)                      \
    X(SP_CALL_INSTANTIATE_V2, SANITIZER_CBID_DRIVER_API_cuGraphInstantiate_v2, 578)                \
    X(SP_CALL_INSTANTIATE_FLAGS, SANITIZER_CBID_DRIVER_API_cuGraphInstantiateWithFlags, 643)       \
    X(SP_CALL_INSTANTIATE_PARAMS, SANITIZER_CBID_DRIVER_API_cuGraphInstantiateWithParams, 656)     \
    X(SP_CALL_INSTANTIATE_PTSZ, SANITIZER_CBID_DRIVER_API_cuGraphInstantiateWithParams_ptsz, 657)  \
    X(SP_CALL_ENTERED, SANITIZER_API_ENTER, 0)                                                     \
    X(SP_RESOURCE_DOMAIN, SANITIZER_CB_DOMAIN_RESOURCE, 3)                                         \
    X(SP_CONTEXT_ENDING, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, 4)                      \
    X(SP_MODULE_LOADED, SANITIZER_CBID_RESOURCE_MODULE_LOADED, 9)                                  \
    X(SP_MODULE_UNLOADING, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING, 10)                     \
    X(SP_LAUNCH_DOMAIN, SANITIZER_CB_DOMAIN_LAUNCH, 5)                                             \
    X(SP_LAUNCH_BEGIN, SANITIZER_CBID_LAUNCH_BEGIN, 1)                                             \
    X(SP_GRAPH_DOMAIN, SANITIZER_CB_DOMAIN_GRAPHS, 10)                                             \
    X(SP_GRAPH_NODE_BEGIN, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, 4)                             \
    X(SP_GRAPH_LAUNCH_BEGIN, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, 6)                                \
    X(SP_API_OUT_OF_MEMORY, SANITIZER_ERROR_OUT_OF_MEMORY, 7)                                      \
    X(SP_KERNEL_NODE, CU_GRAPH_NODE_TYPE_KERNEL, 0)                                                \
    X(SP_MAJOR_VERSION, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                          \
    X(SP_MINOR_VERSION, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                          \
    X(SP_MAX_DYNAMIC_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define SP_API_CONSTANT(ours, theirs, value) ours = (value),
enum { SP_API_CONSTANTS(SP_API_CONSTANT) };
#undef SP_API_CONSTANT

/* A context, module, function or stream. */
typedef void *sp_handle;
#define SP_STREAM_PER_THREAD ((sp_handle)2) /* NOLINT(performance-no-int-to-ptr) */

typedef struct {
    int site;
    const char *name;
    const void *parameters;
} sp_call_data;

/* cuLaunchKernel's parameters, and cuLaunchCooperativeKernel's. */
typedef struct {
    sp_handle function;
    unsigned grid[3], block[3], dynamic_bytes;
    sp_handle stream;
} sp_launch_call;

typedef struct {
    unsigned grid[3], block[3], dynamic_bytes;
    sp_handle stream;
} sp_launch_config;

typedef struct {
    const sp_launch_config *config;
    sp_handle function;
} sp_launch_ex_call;

typedef struct {
    sp_handle context;
} sp_context_data;

typedef struct {
    sp_handle context, module;
    size_t cubin_size;
    const char *cubin;
} sp_module_data;

typedef struct {
    sp_handle context, driver_stream, stream, module, function;
    const char *name;
    uint32_t grid[3], block[3], cluster[3];
    uint64_t grid_id;
    sp_handle launch;
    int device;
} sp_launch_data;

typedef struct {
    sp_handle context, driver_stream, stream;
} sp_graph_launch_data;

typedef struct {
    sp_handle graph;
    uint32_t launch_id;
    sp_handle node;
    int type;
    sp_launch_data launch;
} sp_graph_node_data;

typedef void sp_api_callback(void *user, int domain, uint32_t id, const void *data);

/* X(name, parameters). Each gives 0 for success. */
#define SP_SANITIZER_FUNCTIONS(X)                                                                  \
    X(sanitizerSubscribe, (sp_handle *, sp_api_callback *, void *))                                \
    X(sanitizerEnableCallback, (uint32_t, sp_handle, int, uint32_t))                               \
    X(sanitizerGetResultString, (int, const char **))                                              \
    X(sanitizerAddPatches, (const void *, sp_handle))                                              \
    X(sanitizerPatchInstructions, (int, sp_handle, const char *))                                  \
    X(sanitizerPatchModule, (sp_handle))                                                           \
    X(sanitizerUnpatchModule, (sp_handle))                                                         \
    X(sanitizerGetFunctionPcAndSize, (sp_handle, const char *, uint64_t *, uint64_t *))            \
    X(sanitizerSetCallbackData, (sp_handle, const void *))                                         \
    X(sanitizerSetLaunchCallbackData, (sp_handle, sp_handle, sp_handle, const void *))             \
    X(sanitizerAlloc, (sp_handle, void **, size_t))                                                \
    X(sanitizerAllocHost, (sp_handle, void **, size_t))                                            \
    X(sanitizerFree, (sp_handle, void *))                                                          \
    X(sanitizerMemcpyHostToDeviceAsync, (void *, void *, size_t, sp_handle))                       \
    X(sanitizerMemcpyDeviceToHost, (void *, void *, size_t, sp_handle))                            \
    X(sanitizerStreamSynchronize, (sp_handle))

#define SP_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuDeviceGetName, (char *, int, int))                                                         \
    X(cuDeviceGetAttribute, (int *, int, int))                                                     \
    X(cuKernelGetFunction, (sp_handle *, sp_handle))                                               \
    X(cuStreamIsCapturing, (sp_handle, int *))                                                     \
    X(cuFuncGetModule, (sp_handle *, sp_handle))                                                   \
    X(cuFuncGetName, (const char **, sp_handle))                                                   \
    X(cuFuncGetAttribute, (int *, int, sp_handle))                                                 \
    X(cuFuncSetAttribute, (sp_handle, int, int))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define SP_API_MEMBER(name, parameters) int(*name) parameters;
typedef struct {
    SP_SANITIZER_FUNCTIONS(SP_API_MEMBER)
    SP_DRIVER_FUNCTIONS(SP_API_MEMBER)
} sp_api;
#undef SP_API_MEMBER

/* NULL, or the loader's words for what is missing. */
const char *sp_load_api(sp_api *api, const char *sanitizer_path);
/* The name of an error of the Sanitizer API. */
const char *sp_api_error(const sp_api *api, int error);

#endif
