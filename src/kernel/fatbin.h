/* A fatbin holds one source file's code, built for several GPUs. Each build is an image. */
#ifndef SP_KERNEL_FATBIN_H
#define SP_KERNEL_FATBIN_H

#include "kernel/bytes.h"
#include "kernel/kernel.h"

typedef enum { SP_NOT_PACKED, SP_LZ4, SP_ZSTD } sp_compression;

typedef struct {
    sp_image_kind kind; /* its arch is 0 for a cubin that is not in a fatbin */
    sp_compression packing;
    sp_bytes bytes;
    uint64_t unpacked_size;
    /* Its place in what is unpacked: all of it, unless --concat has packed several as one. */
    uint64_t start, size;
    bool is_concatenated;
    bool is_wanted;
} sp_image;

typedef struct {
    sp_image *images;
    int image_count;
    bool has_lto;     /* code that only the linker can finish */
    int unknown_kind; /* of an entry that may hold code in a form that is new to us; else -1 */
} sp_fatbin;

bool sp_is_fatbin(const uint8_t *start, size_t length);
/* By a fatbin's first 32 bytes; 0 if they are something else. */
uint64_t sp_fatbin_size(const uint8_t *start);
/* Reads the headers of the fatbin at *offset, and moves that past it. After damage, `fatbin` has
 * the images that could be told. */
sp_damage sp_read_fatbin(sp_arena *arena, sp_bytes bytes, uint64_t *offset, sp_fatbin *fatbin);
/* Marks the images that are worth unpacking: with no targets every cubin, and otherwise what the
 * driver would pick for each. Where that is nothing, any image tells the kernels' names. */
void sp_choose_images(sp_fatbin *fatbin, const sp_target *targets, int target_count);
/* The same for a reader of PTX: what the driver would compile for each target, or the latest. */
void sp_choose_ptx_images(sp_fatbin *fatbin, const sp_target *targets, int target_count);

#endif
