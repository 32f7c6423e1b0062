/* A stretch of a binary file, on disk or in memory. Every read is checked against its end.
 *
 * Files are read with pread() and never mapped: a mapped file that shrinks kills the process. */
#ifndef SP_KERNEL_BYTES_H
#define SP_KERNEL_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *memory; /* or NULL, and then `fd` is an open file */
    int fd;
    uint64_t start, size;
} sp_bytes;

/* The readers of binaries give NULL when all is well, and otherwise what is wrong, as a phrase that
 * can follow "cannot read FILE: ". */
typedef const char *sp_damage;

static inline sp_bytes sp_bytes_in_memory(const void *memory, uint64_t size)
{
    return (sp_bytes){.memory = memory, .fd = -1, .size = size};
}

static inline bool sp_bytes_hold(sp_bytes bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* The caller has checked sp_bytes_hold(). */
static inline sp_bytes sp_bytes_part(sp_bytes bytes, uint64_t offset, uint64_t size)
{
    return (sp_bytes){bytes.memory, bytes.fd, bytes.start + offset, size};
}

sp_damage sp_bytes_read(sp_bytes bytes, uint64_t offset, uint64_t size, void *into);

/* Little-endian fields at any alignment. */
static inline uint16_t sp_u16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t sp_u32(const uint8_t *at)
{
    return sp_u16(at) | (uint32_t)sp_u16(at + 2) << 16;
}

static inline uint64_t sp_u64(const uint8_t *at)
{
    return sp_u32(at) | (uint64_t)sp_u32(at + 4) << 32;
}

#endif
