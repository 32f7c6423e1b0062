// What the kernels that call CUB share. A kernel's name ends in its block: "_b32x4x1".
//
// With `known` set, a thread's items come from a formula, so the simulator knows every value and
// the asserts test its arithmetic. Without, they come from memory that it makes up.
#include <cassert>
#include <cub/cub.cuh>

#define KERNEL(name, X, Y, Z, body, ...)                                                           \
    extern "C" __global__ void __launch_bounds__(X *Y *Z)                                          \
        name##_b##X##x##Y##x##Z(const unsigned *in, void *out, int known)                          \
    {                                                                                              \
        body<X, Y, Z, __VA_ARGS__>(Data{in, out, known != 0});                                     \
    }

struct Data {
    const unsigned *in;
    void *out;
    bool known;

    __device__ static int thread()
    {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    __device__ unsigned at(int i) const
    {
        return known ? (i * 2654435761u) >> 12 : in[i];
    }
    template <class T, int N> __device__ void load(T (&items)[N], unsigned below = 100) const
    {
        for (int i = 0; i < N; i++)
            items[i] = T(at(thread() * N + i) % below);
    }
    template <class T, int N> __device__ void store(const T (&items)[N], int round = 0) const
    {
        for (int i = 0; i < N; i++)
            static_cast<T *>(out)[(round * 1024 + thread()) * N + i] = items[i];
    }
};

struct Less {
    template <class T> __device__ bool operator()(T a, T b) const
    {
        return a < b;
    }
};
struct Differ {
    template <class T> __device__ bool operator()(T a, T b) const
    {
        return a != b;
    }
};
struct Minus {
    template <class T> __device__ T operator()(T a, T b) const
    {
        return a - b;
    }
};
struct Larger {
    template <class T> __device__ T operator()(T a, T b) const
    {
        return a < b ? b : a;
    }
};
