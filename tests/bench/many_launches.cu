// Tiled matrix products of 48 sizes, all into one output. After each it does nothing, waits for the
// device, or copies the result back, as its argument says: "queue", "wait" or "copy".
#include <cstdio>
#include <cstring>
#include <vector>

enum { TILE = 16, K = 1024, LARGEST = 8 };

__global__ void product(const float *a, const float *b, float *c)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const unsigned x = threadIdx.x, y = threadIdx.y, width = gridDim.x * TILE;
    const unsigned row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int k = 0; k < K; k += TILE) {
        left[y][x] = a[row * K + k + x];
        right[y][x] = b[(k + y) * width + column];
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    c[row * width + column] = sum;
}

int main(int, char **argv)
{
    std::vector<float> host(LARGEST * TILE * K);
    for (size_t i = 0; i < host.size(); i++)
        host[i] = float(i % 13);
    float *in, *out, first = 0;
    cudaMalloc(&in, host.size() * sizeof(float));
    cudaMalloc(&out, LARGEST * TILE * LARGEST * TILE * sizeof(float));
    cudaMemcpy(in, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);
    for (unsigned rows = 3; rows <= LARGEST; rows++) {
        for (unsigned columns = 1; columns <= LARGEST; columns++) {
            product<<<dim3(columns, rows), dim3(TILE, TILE)>>>(in, in, out);
            if (!strcmp(argv[1], "wait"))
                cudaDeviceSynchronize();
            if (!strcmp(argv[1], "copy"))
                cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
        }
    }
    cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
    printf("%.0f\n", first);
}
