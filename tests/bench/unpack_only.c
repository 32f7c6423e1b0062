/* unpack_only FILE: decompresses every zstd cubin in a file of fatbins, and does nothing else. It
 * is the floor for `scan`, and trusts its input. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static uint64_t field(const char *at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

int main(int argc, char **argv)
{
    static char cubin[1 << 28];
    int file = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    off_t size = lseek(file, 0, SEEK_END);
    const char *at = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (file < 0 || at == MAP_FAILED || !decoder)
        return 2;
    size_t total = 0;
    for (const char *end = at + size; at < end;) {
        const char *next = at + 16 + field(at + 8, 8);
        for (at += 16; at < next; at += field(at + 4, 4) + field(at + 8, 8)) {
            if (field(at, 2) != 2 || !(field(at + 40, 8) & 0x8000))
                continue;
            size_t got = ZSTD_decompressDCtx(decoder, cubin, sizeof cubin, at + field(at + 4, 4),
                                             field(at + 16, 4));
            if (ZSTD_isError(got))
                return 1;
            total += got;
        }
    }
    printf("%zu\n", total);
    return 0;
}
