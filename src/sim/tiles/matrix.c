/* A matrix is made of blocks of 8 lines, each as long as its swizzle, or of one chunk if it has
 * none. The descriptor's two offsets lead from block to block. Chunks are listed in the order of
 * their bytes in a block, so that neighbours in the list can be joined. */
#include "sim/tiles/matrix.h"

enum { BLOCK_LINES = 8 };

static void read_offsets(uint64_t descriptor, int bits, sp_shared_matrix *matrix)
{
    const uint32_t field = (1U << bits) - 1;
    matrix->start = (uint32_t)(descriptor & field) * SP_CHUNK_BYTES;
    matrix->leading = (uint32_t)(descriptor >> 16 & field) * SP_CHUNK_BYTES;
    matrix->stride = (uint32_t)(descriptor >> 32 & 0x3fff) * SP_CHUNK_BYTES;
    matrix->reach = (field + 1) * SP_CHUNK_BYTES;
    matrix->swizzle = (sp_chunk_swizzle){0, SP_CHUNK_BYTES, (uint32_t)(descriptor >> 49 & 7)};
}

static const uint32_t spans[] = {0, 128, 64, 32};

void sp_read_wgmma_descriptor(uint64_t descriptor, sp_shared_matrix *matrix)
{
    read_offsets(descriptor, 14, matrix);
    matrix->swizzle.span = spans[descriptor >> 62];
}

bool sp_read_tcgen05_descriptor(uint64_t descriptor, int arch, sp_shared_matrix *matrix)
{
    const uint32_t mode = (uint32_t)(descriptor >> 61);
    /* sm_107 has more shared memory than 14 bits reach. */
    read_offsets(descriptor, arch == 107 ? 15 : 14, matrix);
    matrix->leading_is_address = descriptor >> 52 & 1;
    matrix->swizzle.span = mode == 1 ? 128 : spans[mode / 2];
    matrix->swizzle.atom = mode == 1 ? 32 : SP_CHUNK_BYTES;
    if (matrix->leading_is_address)
        return mode == 2 && !matrix->transposed && !matrix->swizzle.first_line;
    if (matrix->transposed && (mode == 1) != (matrix->element_bytes == 4))
        return false;
    return mode == 1 || mode % 2 == 0;
}

static uint32_t placed(const sp_shared_matrix *matrix, uint32_t address)
{
    return sp_swizzled(matrix->swizzle, address & (matrix->reach - 1));
}

static uint32_t line_bytes(const sp_shared_matrix *matrix)
{
    return matrix->swizzle.span ? matrix->swizzle.span : SP_CHUNK_BYTES;
}

/* Divides by a power of two. */
static uint32_t lines_in(uint32_t bytes, uint32_t line)
{
    return bytes >> __builtin_ctz(line);
}

uint32_t sp_chunk_of_row(const sp_shared_matrix *matrix, uint32_t row, uint32_t byte)
{
    const uint32_t line = line_bytes(matrix);
    const uint32_t down = row % BLOCK_LINES * line + row / BLOCK_LINES * matrix->stride;
    const uint32_t in_line = matrix->start % SP_LINE_BYTES + byte;
    if (matrix->leading_is_address && in_line >= SP_LINE_BYTES)
        return placed(matrix, matrix->leading + down + in_line - SP_LINE_BYTES);
    const uint32_t across = lines_in(byte, line) * matrix->leading + (byte & (line - 1));
    return placed(matrix, matrix->start + down + across);
}

/* `byte` counts along M or N, and `k` in elements. */
static uint32_t chunk_of_column(const sp_shared_matrix *matrix, uint32_t k, uint32_t byte)
{
    const uint32_t line = line_bytes(matrix);
    const uint32_t lines = BLOCK_LINES * SP_CHUNK_BYTES / matrix->swizzle.atom;
    const uint32_t across = matrix->swizzle.span ? matrix->leading : matrix->stride;
    const uint32_t down = matrix->swizzle.span ? matrix->stride : matrix->leading;
    return placed(matrix, matrix->start + lines_in(byte, line) * across + (byte & (line - 1)) +
                              lines_in(k, lines) * down + (k & (lines - 1)) * line);
}

static void add_chunk(sp_chunks *chunks, const sp_shared_matrix *matrix, uint32_t address,
                      uint32_t row)
{
    chunks->addresses[chunks->count] = address;
    chunks->rows[chunks->count++] = (int16_t)((int)row - (int)matrix->first_row);
}

__attribute__((flatten)) static void list_rows(const sp_shared_matrix *restrict matrix,
                                               sp_chunks *restrict chunks)
{
    const uint32_t line = line_bytes(matrix), end = matrix->first_row + matrix->rows;
    for (uint32_t block = 0; block < matrix->row_bytes; block += line)
        for (uint32_t row = matrix->first_row; row < end; row++)
            for (uint32_t byte = block; byte < block + line && byte < matrix->row_bytes;
                 byte += SP_CHUNK_BYTES)
                add_chunk(chunks, matrix, sp_chunk_of_row(matrix, row, byte), row);
}

__attribute__((flatten)) static void list_columns(const sp_shared_matrix *restrict matrix,
                                                  sp_chunks *restrict chunks)
{
    const uint32_t line = line_bytes(matrix), size = matrix->element_bytes;
    const uint32_t end = (matrix->first_row + matrix->rows) * size;
    for (uint32_t begin = matrix->first_row * size / SP_CHUNK_BYTES * SP_CHUNK_BYTES, next;
         begin < end; begin = next) {
        next = (begin | (line - 1)) + 1;
        for (uint32_t k = 0; k < matrix->row_bytes / size; k++)
            for (uint32_t byte = begin; byte < next && byte < end; byte += SP_CHUNK_BYTES)
                add_chunk(chunks, matrix, chunk_of_column(matrix, k, byte), byte / size);
    }
}

void sp_list_chunks(const sp_shared_matrix *matrix, sp_chunks *chunks)
{
    chunks->count = 0;
    (matrix->transposed ? list_columns : list_rows)(matrix, chunks);
}

static bool are_pairs(const uint32_t *addresses, int count, uint32_t bytes)
{
    for (int i = 0; i + 1 < count; i += 2)
        if (addresses[i] + bytes != addresses[i + 1] && addresses[i + 1] + bytes != addresses[i])
            return false;
    return count && count % 2 == 0;
}

uint32_t sp_join_chunks(uint32_t *addresses, int *count)
{
    uint32_t bytes = SP_CHUNK_BYTES;
    for (; are_pairs(addresses, *count, bytes); bytes *= 2) {
        for (int i = 0; i < *count; i += 2)
            addresses[i / 2] = addresses[i] < addresses[i + 1] ? addresses[i] : addresses[i + 1];
        *count /= 2;
    }
    return bytes;
}
