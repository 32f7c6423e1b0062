// Kernels as people write them. Each is sound, and has one fault with -DFAULT=1.
//
// The comment above a kernel has the codes that its fault may get, and the flags that it needs.
// With "perhaps", made-up values leave the fault undecided. A finding must name a line that says
// HERE.
#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int n)
#define SOUND(...)                                                                                 \
    do {                                                                                           \
        if (!FAULT) {                                                                              \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
