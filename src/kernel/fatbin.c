/* A fatbin is a header and a run of entries, each with a header of its own and then its image.
 * Fatbins lie back to back in a host file. NVIDIA documents none of it: see docs/scan.md. */
#include "kernel/fatbin.h"

#include "base/arith.h"
#include "kernel/limits.h"

#define MAGIC UINT32_C(0xba55ed50)

/* Where the fields are, in a fatbin's header and in an entry's. */
enum { HEADER_SIZE_AT = 6, ENTRIES_SIZE_AT = 8, HEADER_BYTES = 16 };
enum {
    ENTRY_SIZE_AT = 4,
    PAYLOAD_SIZE_AT = 8,
    PACKED_SIZE_AT = 16,
    ARCH_AT = 28,
    FLAGS_AT = 40,
    UNPACKED_SIZE_AT = 56,
    ENTRY_BYTES = 64
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_A = 0x100000, FLAG_F = 0x200000 };
enum { LARGEST_ARCH = 999 };

static const char bad_entry[] = "an entry of a fatbin is not valid";

bool sp_is_fatbin(const uint8_t *start, size_t length)
{
    return length >= 4 && sp_u32(start) == MAGIC;
}

static sp_damage describe_image(const uint8_t *header, sp_bytes payload, sp_image *image)
{
    uint64_t flags = sp_u64(header + FLAGS_AT);
    uint32_t arch = sp_u32(header + ARCH_AT), packed_size = sp_u32(header + PACKED_SIZE_AT);
    if (arch == 0 || arch > LARGEST_ARCH)
        return bad_entry;
    *image = (sp_image){
        .form = sp_u16(header) == KIND_PTX ? SP_PTX : SP_CUBIN,
        .arch = {(int)arch, (char)(flags & FLAG_A   ? 'a'
                                   : flags & FLAG_F ? 'f'
                                                    : '\0')},
        .packing = flags & FLAG_ZSTD  ? SP_ZSTD
                   : flags & FLAG_LZ4 ? SP_LZ4
                                      : SP_NOT_PACKED,
        .bytes = payload,
        .unpacked_size = payload.size,
    };
    if (image->packing == SP_NOT_PACKED)
        return NULL;
    /* The payload is padded, and both decoders must be given the exact size. */
    image->bytes.size = packed_size;
    image->unpacked_size = sp_u64(header + UNPACKED_SIZE_AT);
    return packed_size <= payload.size ? NULL : bad_entry;
}

static sp_damage read_entries(sp_arena *arena, sp_bytes entries, sp_fatbin *fatbin)
{
    for (uint64_t at = 0; at < entries.size;) {
        uint8_t header[ENTRY_BYTES];
        sp_damage damage = sp_bytes_read(entries, at, sizeof header, header);
        if (damage)
            return damage;
        uint64_t header_size = sp_u32(header + ENTRY_SIZE_AT);
        uint64_t size = sp_u64(header + PAYLOAD_SIZE_AT);
        if (header_size < sizeof header || !sp_bytes_hold(entries, at + header_size, size))
            return bad_entry;
        int kind = sp_u16(header);
        fatbin->has_lto |= kind == KIND_LTO;
        if (fatbin->image_count == SP_MAX_FATBIN_IMAGES)
            return sp_format(arena, "a fatbin has more images than the limit of %s",
                             sp_commas(SP_MAX_FATBIN_IMAGES).text);
        if (kind == KIND_PTX || kind == KIND_CUBIN) {
            sp_image image;
            damage = describe_image(header, sp_bytes_part(entries, at + header_size, size), &image);
            if (damage)
                return damage;
            *SP_PUSH(arena, fatbin->images, fatbin->image_count) = image;
        }
        at += header_size + size;
    }
    return NULL;
}

/* A linker may pad between the fatbins of two objects. At the end, *offset is the size. */
static sp_damage find_header(sp_bytes bytes, uint64_t *offset, uint8_t header[HEADER_BYTES])
{
    uint8_t chunk[256];
    while (*offset < bytes.size) {
        size_t size = (size_t)sp_min((int64_t)(bytes.size - *offset), sizeof chunk), zeros = 0;
        sp_damage damage = sp_bytes_read(bytes, *offset, size, chunk);
        if (damage)
            return damage;
        while (zeros < size && !chunk[zeros])
            zeros++;
        *offset += zeros;
        if (zeros == 0) {
            memcpy(header, chunk, HEADER_BYTES);
            return size < HEADER_BYTES ? "a fatbin is cut short" : NULL;
        }
    }
    return NULL;
}

sp_damage sp_read_fatbin(sp_arena *arena, sp_bytes bytes, uint64_t *offset, sp_fatbin *fatbin)
{
    *fatbin = (sp_fatbin){0};
    uint8_t header[HEADER_BYTES] = {0};
    sp_damage damage = find_header(bytes, offset, header);
    if (damage || *offset == bytes.size)
        return damage;
    uint64_t start = *offset + sp_u16(header + HEADER_SIZE_AT);
    uint64_t size = sp_u64(header + ENTRIES_SIZE_AT);
    if (!sp_is_fatbin(header, sizeof header) || start < *offset + sizeof header)
        return "a fatbin's header is not valid";
    if (!sp_bytes_hold(bytes, start, size))
        return "a fatbin is cut short";
    *offset = start + size;
    return read_entries(arena, sp_bytes_part(bytes, start, size), fatbin);
}

/* False if no image runs there. Equal images are all wanted: only the first can run, but a library
 * may name different kernels in each. */
static bool want_best(sp_fatbin *fatbin, int arch)
{
    int best = 0;
    for (int i = 0; i < fatbin->image_count; i++)
        best =
            (int)sp_max(best, sp_code_rank(fatbin->images[i].arch, fatbin->images[i].form, arch));
    for (int i = 0; best && i < fatbin->image_count; i++)
        if (sp_code_rank(fatbin->images[i].arch, fatbin->images[i].form, arch) == best)
            fatbin->images[i].is_wanted = true;
    return best > 0;
}

/* A cubin tells more than PTX, and a small image is quicker to unpack. */
static bool is_better_for_names(const sp_image *a, const sp_image *b)
{
    return a->form != b->form ? a->form == SP_CUBIN : a->unpacked_size < b->unpacked_size;
}

void sp_choose_images(sp_fatbin *fatbin, const sp_target *targets, int target_count)
{
    bool any = false;
    for (int i = 0; i < target_count; i++)
        any |= want_best(fatbin, targets[i].arch);
    sp_image *for_names = NULL;
    for (int i = 0; i < fatbin->image_count; i++) {
        sp_image *image = &fatbin->images[i];
        if (target_count == 0 && image->form == SP_CUBIN)
            any = image->is_wanted = true;
        if (!for_names || is_better_for_names(image, for_names))
            for_names = image;
    }
    if (!any && for_names)
        for_names->is_wanted = true;
}
