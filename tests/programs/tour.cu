// A tour of the CUDA runtime. It prints what each part gives, which must be the same on a GPU and
// under `smemplan simulate`. Its launches are all sound and within every limit, but with the
// argument "refusals" it makes those that an H100 refuses.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <cudaTypedefs.h>
#include <vector>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))
#define MUST(call)                                                                                 \
    do {                                                                                           \
        if (cudaError_t error = (call))                                                            \
            printf("UNEXPECTED %s: %s\n", #call, cudaGetErrorName(error));                         \
    } while (0)

enum { N = 64 };

__constant__ int factors[2] = {3, 5};
__device__ int total = 100;
__device__ int *to_total = &total;
__managed__ int managed_total = 7;

struct Step {
    char sign;
    long long size;
};

// Reverses N values through shared memory, and adds to each.
__global__ void reverse(int *values, Step step)
{
    __shared__ int tile[N];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[N - 1 - threadIdx.x] + int(step.sign * step.size);
}

__global__ void use_variables()
{
    atomicAdd(to_total, factors[threadIdx.x]);
    atomicAdd(&managed_total, 1);
    if (!threadIdx.x)
        printf("from a kernel: %d %s\n", factors[1], "words");
}

__global__ void pass_around(int *values)
{
    __shared__ int next;
    if (!threadIdx.x)
        values[blockIdx.x] = int(blockIdx.x) + 10;
    cooperative_groups::this_grid().sync();
    if (!threadIdx.x)
        next = values[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 1)
        values[blockIdx.x] = next;
}

__global__ void __launch_bounds__(128) roomy(int *out)
{
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = 1;
    __syncthreads();
    *out = dynamic[0];
}

static void show_ends(const char *what, const int *values, int count = N)
{
    std::vector<int> host(count);
    MUST(cudaMemcpy(host.data(), values, count * sizeof(int), cudaMemcpyDefault));
    printf("%s: %d %d\n", what, host.front(), host.back());
}

static int *counting(int *values)
{
    int host[N];
    for (int i = 0; i < N; i++)
        host[i] = i;
    MUST(cudaMemcpy(values, host, sizeof host, cudaMemcpyDefault));
    return values;
}

static void describe_device()
{
    cudaDeviceProp p;
    int optin, clusters;
    MUST(cudaGetDeviceProperties(&p, 0));
    MUST(cudaDeviceGetAttribute(&optin, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    MUST(cudaDeviceGetAttribute(&clusters, cudaDevAttrClusterLaunch, 0));
    printf("sm_%d%d: %zu %zu=%d %zu %zu, %d %d %d %d %d, clusters %d=%d\n", p.major, p.minor,
           p.sharedMemPerBlock, p.sharedMemPerBlockOptin, optin, p.sharedMemPerMultiprocessor,
           p.reservedSharedMemPerBlock, p.warpSize, p.maxThreadsDim[2],
           p.maxThreadsPerMultiProcessor, p.regsPerMultiprocessor, p.maxBlocksPerMultiProcessor,
           p.clusterLaunch, clusters);
    SHOW(cudaSetDevice(99));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
}

static void use_memory(int *device)
{
    int *managed, *pinned, *mapped;
    alignas(4096) static int own[1024];
    MUST(cudaMallocManaged(&managed, N * sizeof(int)));
    MUST(cudaHostAlloc(&pinned, N * sizeof(int), cudaHostAllocMapped));
    MUST(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
    MUST(cudaHostGetDevicePointer(&mapped, own, 0));
    for (int i = 0; i < N; i++)
        managed[i] = pinned[i] = own[i] = i;
    for (int *values : {managed, pinned, mapped, counting(device)})
        reverse<<<1, N>>>(values, {-1, 2});
    MUST(cudaDeviceSynchronize());
    printf("managed, pinned, registered: %d %d %d\n", managed[0], pinned[1], own[2]);
    show_ends("device", device);
    for (int *pointer : {managed, pinned + 1, device + 1, &own[0]}) {
        cudaPointerAttributes a;
        MUST(cudaPointerGetAttributes(&a, pointer));
        printf("memory type %d\n", int(a.type));
    }
    MUST(cudaHostUnregister(own));
    MUST(cudaFreeHost(pinned));
    MUST(cudaFree(managed));

    char *rows, text[3][4] = {};
    size_t pitch;
    MUST(cudaMallocPitch(&rows, &pitch, 3, 3));
    MUST(cudaMemset2D(rows, pitch, '.', 3, 3));
    MUST(cudaMemcpy2D(rows + pitch + 1, pitch, "abcd", 2, 2, 2, cudaMemcpyHostToDevice));
    MUST(cudaMemcpy2D(text, 4, rows, pitch, 3, 3, cudaMemcpyDeviceToHost));
    printf("rows: %s %s %s\n", text[0], text[1], text[2]);
    SHOW(cudaMemcpy(text, device + N - 1, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaFree(rows + 1));
    SHOW(cudaMalloc(&rows, size_t(1) << 50));
    cudaGetLastError();
}

static void use_symbols()
{
    int value = 11, *address;
    MUST(cudaMemcpyToSymbol(factors, &value, sizeof value, sizeof value));
    managed_total += 1;
    use_variables<<<1, 2>>>();
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    printf("symbols: %d %d\n", value, managed_total);
    MUST(cudaGetSymbolAddress((void **)&address, factors));
    show_ends("constants", address, 2);
    SHOW(cudaMemcpyToSymbol(total, &value, sizeof value, 4));
    cudaGetLastError();
}

static void say(void *text)
{
    puts(static_cast<const char *>(text));
}

static void use_graphs(int *device)
{
    cudaStream_t first, second;
    cudaEvent_t forked, joined;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    MUST(cudaStreamCreate(&first));
    MUST(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    MUST(cudaEventCreate(&forked));
    MUST(cudaEventCreate(&joined));
    counting(device);
    MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    reverse<<<1, N, 0, first>>>(device, {1, 100});
    MUST(cudaEventRecord(forked, first));
    MUST(cudaStreamWaitEvent(second, forked));
    MUST(cudaMemsetAsync(device, 0, sizeof(int), second));
    MUST(cudaLaunchHostFunc(second, say, const_cast<char *>("from a graph")));
    MUST(cudaEventRecord(joined, second));
    MUST(cudaStreamWaitEvent(first, joined));
    MUST(cudaStreamEndCapture(first, &graph));
    show_ends("captured, not run", device);
    MUST(cudaGraphInstantiate(&instance, graph, 0));
    MUST(cudaGraphDestroy(graph));
    for (int i = 0; i < 2; i++)
        MUST(cudaGraphLaunch(instance, first));
    MUST(cudaStreamSynchronize(first));
    show_ends("run twice", device);

    // The node that is added last must run first.
    Step step = {1, 1000};
    void *arguments[] = {&device, &step};
    cudaKernelNodeParams call = {(void *)reverse, 1, N, 0, arguments, nullptr};
    cudaMemsetParams fill = {device, 0, 9, sizeof(int), N, 1};
    cudaGraphNode_t kernel_node, fill_node;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddKernelNode(&kernel_node, graph, nullptr, 0, &call));
    MUST(cudaGraphAddMemsetNode(&fill_node, graph, nullptr, 0, &fill));
#if CUDART_VERSION < 13000
    MUST(cudaGraphAddDependencies(graph, &fill_node, &kernel_node, 1));
#else
    MUST(cudaGraphAddDependencies(graph, &fill_node, &kernel_node, nullptr, 1));
#endif
    MUST(cudaGraphInstantiate(&instance, graph, 0));
    step.size = 2000;
    MUST(cudaGraphExecKernelNodeSetParams(instance, kernel_node, &call));
    float milliseconds = 0;
    MUST(cudaEventRecord(forked, first));
    MUST(cudaGraphLaunch(instance, first));
    MUST(cudaEventRecord(joined, first));
    MUST(cudaEventSynchronize(joined));
    MUST(cudaEventElapsedTime(&milliseconds, forked, joined));
    show_ends(milliseconds > 0 ? "built" : "built, in no time", device);
}

static void use_attributes(int *device)
{
    cudaFuncAttributes a;
    int before, after;
    MUST(cudaFuncGetAttributes(&a, reverse));
    printf("reverse: %zu %d\n", a.sharedSizeBytes, a.maxDynamicSharedSizeBytes);
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&before, roomy, 128, 60000));
    MUST(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&after, roomy, 128, 60000));
    MUST(cudaFuncGetAttributes(&a, roomy));
    printf("roomy: %d threads, %d and %d blocks\n", a.maxThreadsPerBlock, before, after);
    roomy<<<1, 128, 60000>>>(device);
    void *arguments[] = {&device};
    MUST(cudaLaunchCooperativeKernel((void *)pass_around, 3, 32, arguments));
    show_ends("cooperative", device, 3);
}

static void encode_maps(int *device)
{
    void *found;
    MUST(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000,
                                          cudaEnableDefault));
    const auto encode = [&](int offset, cuuint64_t stride, cuuint32_t width,
                            CUtensorMapSwizzle swizzle) {
        alignas(64) CUtensorMap map;
        const cuuint64_t sizes[] = {64, 1};
        const cuuint32_t box[] = {width, 1}, steps[] = {1, 1};
        return int(PFN_cuTensorMapEncodeTiled_v12000(found)(
            &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, device + offset, sizes, &stride, box, steps,
            CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    };
    const CUtensorMapSwizzle none = CU_TENSOR_MAP_SWIZZLE_NONE, wide = CU_TENSOR_MAP_SWIZZLE_128B;
    printf("maps: %d %d, and refused %d %d %d %d %d\n", encode(0, 256, 64, none),
           encode(4, 256, 32, wide), encode(1, 256, 64, none), encode(0, 260, 64, none),
           encode(0, 256, 3, none), encode(0, 256, 260, none), encode(0, 256, 64, wide));
}

static cudaError_t in_clusters(int *device, unsigned blocks, unsigned size)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    const cudaLaunchConfig_t config = {blocks, 32, 128, nullptr, &cluster, 1};
    return cudaLaunchKernelEx(&config, roomy, device);
}

static void be_refused(int *device)
{
    void *arguments[] = {&device};
    SHOW(cudaLaunchKernel((void *)roomy, 1, 32, arguments, 49153));
    SHOW(cudaLaunchKernel((void *)roomy, 1, 256, arguments, 1024));
    SHOW(cudaLaunchKernel((void *)roomy, 0, 32, arguments, 1024));
    SHOW(cudaLaunchKernel((void *)roomy, dim3(1, 65536), 32, arguments, 1024));
    SHOW(cudaLaunchKernel((void *)pass_around, 1, 1025, arguments));
    SHOW(cudaLaunchCooperativeKernel((void *)pass_around, 100000, 32, arguments));
    SHOW(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(in_clusters(device, 3, 2));
    SHOW(in_clusters(device, 16, 16));
    MUST(cudaFuncSetAttribute(roomy, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    SHOW(in_clusters(device, 16, 16));
}

int main(int argc, char **argv)
{
    int *device;
    MUST(cudaMalloc(&device, N * sizeof(int)));
    if (argc > 1 && !strcmp(argv[1], "refusals")) {
        be_refused(device);
    } else {
        describe_device();
        use_memory(device);
        use_symbols();
        use_graphs(device);
        use_attributes(device);
        encode_maps(device);
    }
    SHOW(cudaDeviceSynchronize());
}
