// Programs that launch kernels in the different ways: `launches WAY`. Each prints what it computed.
// The ways `busy` and `busy-graph` also take the number of stores that each thread makes.
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

extern __shared__ __align__(16) int dynamic[];

__device__ __noinline__ int swap_with_neighbour(int *values, int value)
{
    values[threadIdx.x] = value; // the callee's store
    __syncthreads();
    return values[threadIdx.x ^ 1];
}

template <int STRIDE> __global__ void add_one(int *total)
{
    __shared__ int first[8];
    first[threadIdx.x % 8] = 1;
    dynamic[threadIdx.x * STRIDE] = 0;
    __syncthreads();
    int one = swap_with_neighbour(dynamic, first[threadIdx.x % 8]);
    if (threadIdx.x == 0 && blockIdx.x == 0)
        atomicAdd(total, one);
}

__global__ void busy(int *total, int trips)
{
    for (int i = 0; i < trips; i++)
        ((volatile int *)dynamic)[threadIdx.x] = i;
    atomicAdd(total, threadIdx.x == 0);
}

__global__ void far_out(int *total, int index)
{
    ((volatile int *)dynamic)[index] = *total;
}

// Lane L loads element L / group * outer + L % group * inner.
template <typename T> __global__ void pattern(T *out, int group, int outer, int inner)
{
    out[threadIdx.x] = ((T *)dynamic)[threadIdx.x / group * outer + threadIdx.x % group * inner];
}

// Each line of standard input has the bytes of an element, and then `group`, `outer` and `inner`.
static void patterns(void *out)
{
    const int size = 48 << 10;
    for (int bytes, a, b, c; scanf("%d %d %d %d", &bytes, &a, &b, &c) == 4;) {
        if (bytes == 1)
            pattern<<<1, 32, size>>>((char *)out, a, b, c);
        else if (bytes == 2)
            pattern<<<1, 32, size>>>((short *)out, a, b, c);
        else if (bytes == 4)
            pattern<<<1, 32, size>>>((int *)out, a, b, c);
        else if (bytes == 8)
            pattern<<<1, 32, size>>>((int2 *)out, a, b, c);
        else
            pattern<<<1, 32, size>>>((int4 *)out, a, b, c);
    }
    cudaMemset(out, 0, 4);
}

static void graph(int *total)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add_one<1><<<2, 64, 256, stream>>>(total);
    add_one<2><<<2, 64, 512, stream>>>(total);
    add_one<1><<<2, 32, 128, stream>>>(total);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(ready, stream);
    add_one<4><<<2, 64, 1024, stream>>>(total);
}

static void built_graph(const cudaKernelNodeParams &launch)
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t ready;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
    cudaGraphInstantiate(&ready, graph);
    cudaGraphLaunch(ready, nullptr);
}

static void streams(int *total)
{
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    void *arguments[] = {&total};
    cudaLaunchCooperativeKernel((void *)add_one<1>, 2, 64, arguments, 256, first);
    const cudaLaunchConfig_t config = {2, 64, 512, second};
    cudaLaunchKernelEx(&config, add_one<2>, total);
}

static void threads(int *total)
{
    std::vector<std::thread> all;
    for (int i = 0; i < 4; i++)
        all.emplace_back([=] {
            for (int n = 0; n < 50; n++)
                (i & 1 ? add_one<1> : add_one<2>)<<<4, 64, 512, cudaStreamPerThread>>>(total);
            cudaStreamSynchronize(cudaStreamPerThread);
        });
    for (auto &thread : all)
        thread.join();
}

static int *new_total()
{
    int *total = nullptr;
    cudaMalloc(&total, 1024);
    cudaMemset(total, 0, 1024);
    cudaDeviceSynchronize();
    return total;
}

int main(int argc, char **argv)
{
    const std::string way = argc > 1 ? argv[1] : "";
    int *total = new_total(), result = 0, trips = argc > 2 ? std::stoi(argv[2]) : 0;
    void *arguments[] = {&total, &trips};
    if (way == "plain") {
        for (int i = 0; i < 3; i++)
            add_one<1><<<dim3(3, 2), 64, 256 + 4 * i>>>(total);
    } else if (way == "graph") {
        graph(total);
    } else if (way == "warm-graph") {
        add_one<1><<<2, 64, 256>>>(total);
        graph(total);
    } else if (way == "built-graph") {
        built_graph({(void *)add_one<1>, 2, 64, 256, arguments});
    } else if (way == "streams") {
        streams(total);
    } else if (way == "threads") {
        threads(total);
    } else if (way == "reset") {
        add_one<1><<<1, 64, 256>>>(total);
        cudaDeviceReset();
        add_one<2><<<1, 64, 512>>>(total = new_total());
    } else if (way == "short") {
        add_one<1><<<1, 64, 248>>>(total);
    } else if (way == "busy") {
        busy<<<1, 1024, 4096>>>(total, trips);
    } else if (way == "busy-graph") {
        built_graph({(void *)busy, 1, 1024, 4096, arguments});
    } else if (way == "patterns") {
        patterns(total);
    } else if (way == "fault" || way == "ignored-fault") {
        far_out<<<1, 32, 128>>>(total, 100000);
    }
    cudaError_t error = cudaGetLastError();
    if (!error && !(error = cudaDeviceSynchronize()))
        error = cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    printf("%s %d\n", cudaGetErrorName(error), result);
    return error && way != "ignored-fault";
}
