/* Loads and stores of an exact width, which the compiler may neither drop nor split. */
#pragma once

#include <stdint.h>

/* Defines load_NAME<width>(address), which gives the bits folded into a word, and store_NAME. */
#define SP_DEFINE_ACCESS(name, space, address_type, constraint)                                    \
    template <int width> __device__ inline uint32_t load_##name(address_type address)              \
    {                                                                                              \
        uint32_t a = 0, b = 0, c = 0, d = 0;                                                       \
        if (width == 1)                                                                            \
            asm volatile("ld" space ".u8 %0, [%1];" : "=r"(a) : constraint(address));              \
        else if (width == 2)                                                                       \
            asm volatile("ld" space ".u16 %0, [%1];" : "=r"(a) : constraint(address));             \
        else if (width == 4)                                                                       \
            asm volatile("ld" space ".u32 %0, [%1];" : "=r"(a) : constraint(address));             \
        else if (width == 8)                                                                       \
            asm volatile("ld" space ".v2.u32 {%0, %1}, [%2];"                                      \
                         : "=r"(a), "=r"(b)                                                        \
                         : constraint(address));                                                   \
        else                                                                                       \
            asm volatile("ld" space ".v4.u32 {%0, %1, %2, %3}, [%4];"                              \
                         : "=r"(a), "=r"(b), "=r"(c), "=r"(d)                                      \
                         : constraint(address));                                                   \
        return a ^ b ^ c ^ d;                                                                      \
    }                                                                                              \
    template <int width> __device__ inline void store_##name(address_type address, uint32_t value) \
    {                                                                                              \
        if (width == 1)                                                                            \
            asm volatile("st" space ".u8 [%0], %1;" ::constraint(address), "r"(value));            \
        else if (width == 2)                                                                       \
            asm volatile("st" space ".u16 [%0], %1;" ::constraint(address), "r"(value));           \
        else if (width == 4)                                                                       \
            asm volatile("st" space ".u32 [%0], %1;" ::constraint(address), "r"(value));           \
        else if (width == 8)                                                                       \
            asm volatile("st" space ".v2.u32 [%0], {%1, %1};" ::constraint(address), "r"(value));  \
        else                                                                                       \
            asm volatile("st" space ".v4.u32 [%0], {%1, %1, %1, %1};" ::constraint(address),       \
                         "r"(value));                                                              \
    }

SP_DEFINE_ACCESS(shared, ".volatile.shared", uint32_t, "r")
SP_DEFINE_ACCESS(local, ".local", uint64_t, "l")

/* function<width>(...) for a width known only at run time. */
#define SP_BY_WIDTH(width, function, ...)                                                          \
    ((width) == 1   ? function<1>(__VA_ARGS__)                                                     \
     : (width) == 2 ? function<2>(__VA_ARGS__)                                                     \
     : (width) == 4 ? function<4>(__VA_ARGS__)                                                     \
     : (width) == 8 ? function<8>(__VA_ARGS__)                                                     \
                    : function<16>(__VA_ARGS__))
