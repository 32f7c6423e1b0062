// A kernel as it is before it has a layout: it blurs an image and transposes it, a tile at a time.
// Its first and last arrays are never needed together. To let them share bytes:
//
//   smemplan simulate smooth.cu --emit-layout -o smooth.smem.json
//   smemplan header smooth.smem.json       then replace the three declarations, as the first shows
//   smemplan check . --simulate
#include <cstdio>
#include <vector>

constexpr int TILE = 56, TAPS = 5, WIDE = TILE + TAPS - 1, THREADS = 256;

__global__ void smooth(const int *in, int *out, int side)
{
    __shared__ int raw[WIDE][WIDE];
    __shared__ int rows[WIDE][TILE];
    __shared__ int turned[TILE][TILE + 1];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE;

    for (int i = threadIdx.x; i < WIDE * WIDE; i += THREADS) {
        const int y = min(top + i / WIDE, side - 1), x = min(left + i % WIDE, side - 1);
        raw[i / WIDE][i % WIDE] = in[y * side + x];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < WIDE * TILE; i += THREADS) {
        int sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += raw[i / TILE][i % TILE + tap];
        rows[i / TILE][i % TILE] = sum;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < TILE * TILE; i += THREADS) {
        int sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += rows[i / TILE + tap][i % TILE];
        turned[i % TILE][i / TILE] = sum / (TAPS * TAPS);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < TILE * TILE; i += THREADS)
        out[(left + i / TILE) * side + top + i % TILE] = turned[i / TILE][i % TILE];
}

int main()
{
    const int tiles = 3, side = tiles * TILE;
    std::vector<int> image(side * side);
    for (size_t i = 0; i < image.size(); i++)
        image[i] = i * i % 251;
    const size_t bytes = image.size() * sizeof(int);
    int *in, *out, blocks = 0;
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, image.data(), bytes, cudaMemcpyHostToDevice);
    smooth<<<dim3(tiles, tiles), THREADS>>>(in, out, side);
    const cudaError_t error = cudaMemcpy(image.data(), out, bytes, cudaMemcpyDeviceToHost);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, smooth, THREADS, 0);
    unsigned checksum = 0;
    for (int pixel : image)
        checksum = checksum * 31 + pixel;
    printf("checksum %u, %d blocks per SM\n", checksum, blocks);
    return error != cudaSuccess;
}
