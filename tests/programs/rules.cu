// The edges of CUDA's rules, many of which its reference leaves open or has wrong. It prints each
// answer, which must be the same on an H100 or H200 and under `smemplan simulate`.
#include <cstdio>
#include <cuda.h>
#include <functional>
#include <thread>
#include <vector>

static const char *name(cudaError_t error)
{
    cudaGetLastError();
    return cudaGetErrorName(error);
}

static const char *name(CUresult error)
{
    const char *text = "";
    cuGetErrorName(error, &text);
    return text;
}

#define SHOW(...) printf("%s: %s\n", #__VA_ARGS__, name(__VA_ARGS__))
#define MUST(...)                                                                                  \
    do {                                                                                           \
        if (auto error = (__VA_ARGS__))                                                            \
            printf("UNEXPECTED %s: %s\n", #__VA_ARGS__, name(error));                              \
    } while (0)
#define TELL(value, ...)                                                                           \
    do {                                                                                           \
        const auto error = (__VA_ARGS__);                                                          \
        printf("%s: %s %lld\n", #__VA_ARGS__, name(error), error ? 0 : (long long)(value));        \
    } while (0)
#define RUN(...) show_launch(#__VA_ARGS__, __VA_ARGS__)
#define CAPTURE(stream, mode, ...)                                                                 \
    capture(#stream " " #mode " " #__VA_ARGS__, stream, cudaStreamCaptureMode##mode,               \
            [&] { return __VA_ARGS__; })

__device__ void tell_shape(int *out)
{
    if (!threadIdx.x && !blockIdx.x) {
        out[0] = int(gridDim.x);
        out[1] = int(blockDim.x);
        asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(out[2]));
    }
}

#define KERNEL(name, ...)                                                                          \
    __global__ void __VA_ARGS__ name(int *out)                                                     \
    {                                                                                              \
        tell_shape(out);                                                                           \
    }
KERNEL(plain)
KERNEL(other)
KERNEL(paired, __cluster_dims__(2, 1, 1))
KERNEL(bounded, __launch_bounds__(128, 1, 2))
KERNEL(sized, __block_size__((32, 1, 1), (2, 1, 1)))

__constant__ int table[100];

static int *device;
static void *arguments[] = {&device};
static cudaStream_t blocking, apart, spare;
static cudaEvent_t event;

using Attributes = std::vector<cudaLaunchAttribute>;

static cudaLaunchAttribute attribute(cudaLaunchAttributeID id, unsigned x, unsigned rest = 0)
{
    cudaLaunchAttribute made = {id};
    made.val.clusterDim = {x, rest, rest};
    return made;
}

static cudaLaunchAttribute cluster(unsigned x, unsigned rest = 1)
{
    return attribute(cudaLaunchAttributeClusterDimension, x, rest);
}

static const cudaLaunchAttribute cooperative = attribute(cudaLaunchAttributeCooperative, 1);

static cudaError_t launch(void (*kernel)(int *), unsigned grid, unsigned block,
                          Attributes with = {}, size_t bytes = 0, cudaStream_t stream = nullptr)
{
    const cudaLaunchConfig_t config = {grid,   block,       bytes,
                                       stream, with.data(), unsigned(with.size())};
    return cudaLaunchKernelEx(&config, kernel, device);
}

static cudaError_t launch_in(cudaStream_t stream, size_t bytes = 0)
{
    return launch(plain, 1, 32, {}, bytes, stream);
}

static void show_launch(const char *call, cudaError_t error)
{
    int shape[3];
    MUST(cudaMemcpy(shape, device, sizeof shape, cudaMemcpyDeviceToHost));
    MUST(cudaMemset(device, 0, sizeof shape));
    printf("%s: %s, %d blocks of %d in clusters of %d\n", call, name(error), shape[0], shape[1],
           shape[2]);
}

static cudaError_t count_clusters(int *count, void (*kernel)(int *), unsigned grid,
                                  Attributes with = {})
{
    const cudaLaunchConfig_t config = {grid, 32, 0, nullptr, with.data(), unsigned(with.size())};
    return cudaOccupancyMaxActiveClusters(count, kernel, &config);
}

static void clusters()
{
    const auto preferred = [](unsigned x) {
        return attribute(cudaLaunchAttributePreferredClusterDimension, x, 1);
    };
    int n = 0;
    RUN(launch(plain, 4, 32, {cluster(0, 0)}));
    RUN(launch(plain, 4, 32, {cluster(2, 0)}));
    RUN(launch(plain, 4, 32, {cluster(2), preferred(4)}));
    RUN(launch(plain, 6, 32, {cluster(2), preferred(3)}));
    RUN(launch(plain, 4, 32, {attribute(cudaLaunchAttributePreferredSharedMemoryCarveout, 101)}));
    RUN(launch(paired, 4, 32, {cluster(1)}));
    RUN(launch(sized, 3, 1));
    RUN(launch(sized, 3, 32));
    RUN(launch(sized, 3, 64));
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    MUST(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterWidth, 2));
    RUN(launch(bounded, 4, 32));
    MUST(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterHeight, 1));
    MUST(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterDepth, 1));
    RUN(launch(bounded, 4, 32));
    RUN(launch(bounded, 4, 32, {cluster(1)}));
    TELL(n, count_clusters(&n, plain, 4));
    TELL(n > 0, count_clusters(&n, paired, 4));
    TELL(n, count_clusters(&n, plain, 3, {cluster(2)}));
    TELL(n, count_clusters(&n, paired, 4, {cluster(4)}));
}

static cudaError_t count_blocks(int *count, void (*kernel)(int *), int threads, size_t bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(count, kernel, threads, bytes);
}

static void occupancy()
{
    int n = 0, sms = 0;
    size_t bytes = 0;
    MUST(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    TELL(n, count_blocks(&n, bounded, 256, 0));
    MUST(cudaFuncSetAttribute(other, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
    TELL(n, count_blocks(&n, other, 32, 2048));
    RUN(launch(other, 1, 32, {}, 2048));
    MUST(cudaFuncSetAttribute(other, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    TELL(n, count_blocks(&n, other, 32, 70000));
    for (int blocks : {1, 4, 5, 32})
        TELL(bytes, cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, other, blocks, 64));
    MUST(cudaDeviceSetCacheConfig(cudaFuncCachePreferEqual));
    TELL(n, count_blocks(&n, plain, 32, 20000));
    MUST(cudaFuncSetCacheConfig(plain, cudaFuncCachePreferL1));
    TELL(n, count_blocks(&n, plain, 32, 20000));
    SHOW(launch(plain, 11 * sms, 32, {cooperative}, 20000));
    MUST(cudaFuncSetCacheConfig(plain, cudaFuncCachePreferNone));
    MUST(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
    TELL(n, count_blocks(&n, plain, 32, 20000));
}

static const char PTX[] = R"(.version 8.7
.target sm_90a
.address_size 64
.entry idle(.param .u64 a, .param .u32 b) { ret; }
.entry large() {
    .reg .b32 %a; .shared .align 4 .b32 words[20000];
    mov.u32 %a, words; st.volatile.shared.u32 [%a], %a;
})";

static CUresult launch_packed(CUfunction kernel, size_t size, void **also = nullptr,
                              unsigned bytes = 0)
{
    char buffer[64] = {};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, bytes, nullptr, also, extra);
}

static void driver()
{
    const CUfunction_attribute allowed = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    CUlibrary library;
    CUkernel kernel;
    CUmodule module;
    CUfunction idle, large;
    CUdeviceptr address;
    int n = 0;
    void *two[] = {&device, &n};
    MUST(cuLibraryLoadData(&library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "idle"));
    MUST(cuKernelGetFunction(&idle, kernel));
    MUST(cuLibraryGetModule(&module, library));
    MUST(cuModuleGetFunction(&large, module, "large"));
    for (size_t size : {0, 8, 12, 16})
        TELL(size, launch_packed(idle, size));
    SHOW(launch_packed(idle, 12, two));
    MUST(cuFuncSetAttribute(idle, allowed, 50000));
    MUST(cuKernelSetAttribute(allowed, 90000, kernel, 0));
    SHOW(launch_packed(idle, 12, nullptr, 60000));
    TELL(n, cuFuncGetAttribute(&n, allowed, large));
    SHOW(cuLaunchKernel(large, 1, 1, 1, 1, 1, 1, 16, nullptr, nullptr, nullptr));
    std::thread([&] {
        SHOW(launch_packed(idle, 12));
        SHOW(cuMemAlloc(&address, 4));
    }).join();
    SHOW(cuModuleUnload(module));
    SHOW(cuMemAlloc(&address, 0));
    SHOW(cuMemsetD32(CUdeviceptr(device) + 2, 0, 1));
    puts(cudaGetErrorName(cudaError_t(12345)));
}

static cudaError_t copy_3d(cudaExtent size, size_t rows, cudaPos from = {})
{
    const cudaMemcpy3DParms copy = {nullptr,
                                    from,
                                    {device, 16, 16, rows},
                                    nullptr,
                                    {},
                                    {device + 512, 16, 16, rows},
                                    size,
                                    cudaMemcpyDefault};
    return cudaMemcpy3D(&copy);
}

static void memory()
{
    char host[64] = {};
    void *pointer;
    uint64_t bytes = 0;
    cudaPointerAttributes facts;
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(device, 4, host, 4, 8, 1, cudaMemcpyDefault));
    SHOW(cudaMemcpy2D(device, 0, host, 0, 8, 1, cudaMemcpyDefault));
    RUN(cudaMemset2D(device, 2048, 1, 4, 3));
    SHOW(copy_3d({16, 2, 2}, 2));
    SHOW(copy_3d({16, 3, 2}, 2));
    SHOW(copy_3d({16, 2, 1}, 0));
    SHOW(copy_3d({16, 2, 2}, 0));
    SHOW(copy_3d({16, 2, 2}, 2, {4, 0, 0}));
    SHOW(cudaMemAdvise(device, 4, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
    MUST(cudaGetSymbolAddress(&pointer, table));
    SHOW(cudaFree(pointer));
    for (cudaMemAllocationType type : {cudaMemAllocationTypePinned, cudaMemAllocationTypeManaged}) {
        cudaMemPool_t pool;
        const cudaMemPoolProps properties = {type, {}, {cudaMemLocationTypeHost}};
        MUST(cudaMemPoolCreate(&pool, &properties));
        MUST(cudaMallocFromPoolAsync(&pointer, 1000, pool, spare));
        MUST(cudaStreamSynchronize(spare));
        TELL(facts.type, cudaPointerGetAttributes(&facts, pointer));
        TELL(bytes, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
        SHOW(cudaFreeAsync(pointer, spare));
    }
}

// Captures a launch, then makes the call, and says what comes of both.
static void capture(const char *text, cudaStream_t stream, cudaStreamCaptureMode mode,
                    const std::function<cudaError_t()> &call)
{
    cudaGraph_t graph;
    size_t nodes = 0, edges = 0;
    MUST(cudaStreamBeginCapture(stream, mode));
    MUST(launch_in(stream));
    printf("%s: %s, ", text, name(call()));
    const cudaError_t end = cudaStreamEndCapture(stream, &graph);
    if (graph) {
        MUST(cudaGraphGetNodes(graph, nullptr, &nodes));
        MUST(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    }
    printf("%s, %zu nodes, %zu edges\n", name(end), nodes, edges);
}

static cudaError_t follow(cudaStream_t first, cudaStream_t then)
{
    MUST(cudaEventRecord(event, first));
    return cudaStreamWaitEvent(then, event);
}

static cudaError_t branch(bool joins)
{
    MUST(follow(apart, spare));
    MUST(launch_in(spare));
    MUST(launch_in(apart));
    return joins ? follow(spare, apart) : cudaSuccess;
}

static cudaError_t allocate_in_thread()
{
    void *pointer;
    cudaError_t error;
    std::thread([&] { error = cudaMalloc(&pointer, 4); }).join();
    return error;
}

static void captures()
{
    void *pointer, *ordinary;
    SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    CAPTURE(blocking, Relaxed, launch_in(nullptr));
    CAPTURE(apart, Global, launch_in(nullptr));
    CAPTURE(apart, Global, launch_in(apart, 60000));
    CAPTURE(apart, Global, cudaMalloc(&pointer, 4));
    CAPTURE(apart, Relaxed, cudaMalloc(&pointer, 4));
    CAPTURE(apart, Global, allocate_in_thread());
    CAPTURE(apart, ThreadLocal, allocate_in_thread());
    CAPTURE(apart, Relaxed, cudaDeviceSynchronize());
    CAPTURE(apart, Global, cudaStreamSynchronize(spare));
    CAPTURE(apart, Global, cudaEventQuery(event));
    CAPTURE(apart, Global, cudaStreamWaitEvent(apart, event));
    MUST(cudaEventRecord(event, spare));
    MUST(cudaEventSynchronize(event));
    CAPTURE(apart, Global, cudaEventQuery(event));
    CAPTURE(apart, Global, cudaStreamWaitEvent(apart, event));
    CAPTURE(apart, Global, cudaStreamWaitEvent(apart, event, cudaEventWaitExternal));
    CAPTURE(apart, Global, branch(false));
    CAPTURE(apart, Global, branch(true));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaStreamWaitEvent(spare, event));
    CAPTURE(apart, Global, cudaStreamWaitEvent(apart, event));
    CAPTURE(apart, Global, (cudaMallocAsync(&pointer, 4, apart), cudaFreeAsync(pointer, apart)));
    MUST(cudaMallocAsync(&ordinary, 4, spare));
    CAPTURE(apart, Global, cudaFreeAsync(ordinary, apart));
    MUST(cudaLaunchHostFunc(
        spare, [](void *) { SHOW(launch_in(spare)); }, nullptr));
    MUST(cudaStreamSynchronize(spare));
    RUN(cudaDeviceSynchronize());
}

static void graphs()
{
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaGraphNode_t node, second;
    cudaKernelNodeParams call = {(void *)plain, 4, 32, 60000, arguments};
    cudaLaunchAttribute pairs = cluster(2);
    size_t count = 0;
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &call));
    call.sharedMemBytes = 0;
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &call));
    MUST(cudaGraphKernelNodeSetAttribute(node, pairs.id, &pairs.val));
    MUST(cudaGraphAddEmptyNode(&second, graph, &node, 1));
    SHOW(cudaGraphAddDependencies(graph, &node, &second, nullptr, 1));
    TELL(count, cudaGraphGetRootNodes(graph, nullptr, &count));
    TELL(count, cudaGraphNodeGetDependentNodes(node, nullptr, nullptr, &count));
    MUST(cudaGraphDestroyNode(second));
    TELL(count, cudaGraphNodeGetDependentNodes(node, nullptr, nullptr, &count));
    MUST(cudaGraphInstantiate(&instance, graph, 0));
    RUN(cudaGraphLaunch(instance, nullptr));
    MUST(cudaGraphKernelNodeGetParams(node, &call));
    call.gridDim = 5;
    SHOW(cudaGraphExecKernelNodeSetParams(instance, node, &call));
    call.gridDim = 6;
    MUST(cudaGraphExecKernelNodeSetParams(instance, node, &call));
    RUN(cudaGraphLaunch(instance, nullptr));

    cudaGraphNodeParams any = {cudaGraphNodeTypeKernel};
    any.kernel = {(void *)other, 8, 64, 0, arguments};
    cudaGraphExecUpdateResultInfo info;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddNode(&second, graph, nullptr, nullptr, 0, &any));
    SHOW(cudaGraphExecUpdate(instance, graph, &info));
    RUN(cudaGraphLaunch(instance, nullptr));
    SHOW(cudaGraphExecKernelNodeSetParams(instance, second, &call));
    CAPTURE(apart, Global, cudaGraphLaunch(instance, apart));

    cudaMemAllocNodeParams allocation = {
        {cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice}}, nullptr, 0, 64};
    MUST(cudaGraphAddMemAllocNode(&node, graph, &second, 1, &allocation));
    MUST(cudaGraphInstantiate(&instance, graph, 0));
    for (int i = 0; i < 2; i++)
        RUN(cudaGraphLaunch(instance, nullptr));
    MUST(cudaFree(allocation.dptr));
    RUN(cudaGraphLaunch(instance, nullptr));
}

static unsigned below(unsigned limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return unsigned(state >> 33) % limit;
}

template <class T> static T mostly(T usual, std::initializer_list<T> rare)
{
    return below(12) ? usual : rare.begin()[below(unsigned(rare.size()))];
}

// Most of its choices are sound, and the others lie about a limit.
static CUresult encode_any_map(bool is_tiled)
{
    static const unsigned element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4, 1, 1, 1};
    const auto type = CUtensorMapDataType(mostly(below(13), {13U, 14U, 15U}));
    const unsigned rank = mostly(is_tiled ? 1 + below(5) : 3 + below(3), {0U, 2U, 6U});
    const auto interleave = CUtensorMapInterleave(below(4) ? 0 : below(3));
    const auto swizzle = CUtensorMapSwizzle(mostly(below(4), {4U, 5U, 6U}));
    const auto fill = CUtensorMapFloatOOBfill(mostly(0, {1}));
    const unsigned pixels = mostly(32U, {0U, 1U, 1024U, 1025U});
    void *address = device + mostly(0, {2, 4, 8});
    cuuint64_t sizes[6], strides[6];
    cuuint32_t box[6], steps[6];
    int lower[6], upper[6];
    for (int d = 0; d < 6; d++) {
        sizes[d] = mostly<cuuint64_t>(8, {0, 1, 256, 1ULL << 31, 1ULL << 32});
        strides[d] = mostly<cuuint64_t>(1024ULL << 3 * d, {0, 8, 16, 48, 1ULL << 40});
        box[d] = mostly(d ? 1 + below(16) : (16 << below(4)) / element_bytes[type],
                        {0U, 3U, 24U, 114U, 228U, 256U, 257U});
        steps[d] = mostly(1U, {0U, 2U, 3U, 8U, 9U});
        lower[d] = mostly(0, {-129, -17, -16, 7, 8});
        upper[d] = mostly(0, {-8, -7, 15, 16, 128});
    }
    CUtensorMap map;
    return is_tiled
               ? cuTensorMapEncodeTiled(&map, type, rank, address, sizes, strides, box, steps,
                                        interleave, swizzle, {}, fill)
               : cuTensorMapEncodeIm2col(&map, type, rank, address, sizes, strides, lower, upper,
                                         box[0], pixels, steps, interleave, swizzle, {}, fill);
}

static CUresult encode_box(cuuint32_t rows, cuuint32_t step)
{
    CUtensorMap map;
    const cuuint64_t sizes[] = {256, 256, 256}, strides[] = {1024, 1 << 18};
    const cuuint32_t box[] = {256, rows, 3}, steps[] = {1, 1, step};
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 3, device, sizes, strides,
                                  box, steps, {}, {}, {}, {});
}

static void maps()
{
    for (bool is_tiled : {true, false}) {
        unsigned accepted = 0, hash = 0;
        for (int i = 0; i < 10000; i++) {
            const CUresult error = encode_any_map(is_tiled);
            accepted += !error;
            hash = hash * 31 + error;
        }
        printf("%s maps: %u accepted, %08x\n", is_tiled ? "tiled" : "im2col", accepted, hash);
    }
    SHOW(encode_box(228, 3));
    SHOW(encode_box(229, 3));
    SHOW(encode_box(228, 2));
}

static void reset()
{
    void *pooled;
    unsigned flags = 0;
    MUST(cudaMallocAsync(&pooled, 4, nullptr));
    MUST(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    MUST(cudaDeviceSynchronize());
    MUST(cudaDeviceReset());
    MUST(cudaMalloc(&device, 4096));
    MUST(cudaMemset(device, 0, 4096));
    TELL(flags, cudaGetDeviceFlags(&flags));
    RUN(launch(other, 1, 32, {}, 60000));
    SHOW(cudaFree(pooled));
}

int main()
{
    MUST(cudaMalloc(&device, 4096));
    MUST(cudaMemset(device, 0, 4096));
    MUST(cudaStreamCreate(&blocking));
    MUST(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    MUST(cudaStreamCreateWithFlags(&spare, cudaStreamNonBlocking));
    MUST(cudaEventCreate(&event));
    for (auto part : {clusters, occupancy, driver, memory, captures, graphs, maps, reset})
        part();
}
