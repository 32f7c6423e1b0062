/* A fatbin holds one source file's code, built for several GPUs. Each build is an image. */
#ifndef SP_KERNEL_FATBIN_H
#define SP_KERNEL_FATBIN_H

#include "kernel/bytes.h"
#include "target/target.h"

typedef enum { SP_NOT_PACKED, SP_LZ4, SP_ZSTD } sp_packing;

typedef struct {
    sp_code_form form;
    sp_arch_name arch; /* 0 for a cubin that is a file of its own */
    sp_packing packing;
    sp_bytes bytes;
    uint64_t unpacked_size;
    bool is_wanted;
} sp_image;

typedef struct {
    sp_image *images;
    int image_count;
    bool has_lto; /* code that only the linker can finish */
} sp_fatbin;

bool sp_is_fatbin(const uint8_t *start, size_t length);
/* Reads the headers of the fatbin at *offset, and moves that past it. After
 * damage, `fatbin` has the images before it. */
sp_damage sp_read_fatbin(sp_arena *arena, sp_bytes bytes, uint64_t *offset, sp_fatbin *fatbin);
/* Marks the images that are worth unpacking: with no targets every cubin, and otherwise what the
 * driver would pick for each. Where that is nothing, any image tells the kernels' names. */
void sp_choose_images(sp_fatbin *fatbin, const sp_target *targets, int target_count);

#endif
