/* A fatbin is a header and a run of entries, each with a header of its own and then its image.
 * With nvcc --concat, one entry packs several images, and its header lists theirs.
 * Fatbins lie back to back in a host file. NVIDIA documents none of it: see docs/scan.md. */
#include "kernel/fatbin.h"

#include "base/arith.h"
#include "kernel/limits.h"
#include "target/releases.h"

#define MAGIC UINT32_C(0xba55ed50)

/* Where the fields are, in a fatbin's header and in an entry's. */
enum { HEADER_SIZE_AT = 6, ENTRIES_SIZE_AT = 8, HEADER_BYTES = 16 };
enum {
    ENTRY_SIZE_AT = 4,
    PAYLOAD_SIZE_AT = 8,
    PACKED_SIZE_AT = 16,
    OPTIONS_AT = 20,
    VERSION_AT = 24,
    ARCH_AT = 28,
    SOURCE_NAME_AT = 32,
    FLAGS_AT = 40,
    UNPACKED_SIZE_AT = 56,
    ENTRY_BYTES = 64
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8, KIND_TILE_IR = 0x80, KIND_CONCAT = 0x100 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_A = 0x100000, FLAG_F = 0x200000 };
enum { LARGEST_ARCH = 999, LARGEST_VERSION = 99 };
enum { FIRST_WITH_ZSTD = 1204, FIRST_WITH_TILE_IR = 1301 };

static const char bad_entry[] = "an entry of a fatbin is not valid";

bool sp_is_fatbin(const uint8_t *start, size_t length)
{
    return length >= 4 && sp_u32(start) == MAGIC;
}

uint64_t sp_fatbin_size(const uint8_t *start)
{
    uint64_t size = sp_u64(start + ENTRIES_SIZE_AT);
    bool is_whole = sp_is_fatbin(start, HEADER_BYTES) && sp_u16(start + 4) == 1 &&
                    sp_u16(start + HEADER_SIZE_AT) == HEADER_BYTES && size <= UINT32_MAX &&
                    sp_u32(start + HEADER_BYTES + ENTRY_SIZE_AT) >= ENTRY_BYTES &&
                    sp_u64(start + HEADER_BYTES + PAYLOAD_SIZE_AT) < size;
    return is_whole ? HEADER_BYTES + size : 0;
}

static sp_damage describe_payload(const uint8_t *header, sp_bytes payload, sp_image *image)
{
    uint64_t flags = sp_u64(header + FLAGS_AT);
    *image = (sp_image){.packing = flags & FLAG_ZSTD  ? SP_ZSTD
                                   : flags & FLAG_LZ4 ? SP_LZ4
                                                      : SP_NOT_PACKED,
                        .bytes = payload,
                        .unpacked_size = payload.size};
    /* The payload is padded, and both decoders must be given the exact size. */
    if (image->packing != SP_NOT_PACKED) {
        image->bytes.size = sp_u32(header + PACKED_SIZE_AT);
        image->unpacked_size = sp_u64(header + UNPACKED_SIZE_AT);
    }
    image->size = image->unpacked_size;
    return image->bytes.size <= payload.size ? NULL : bad_entry;
}

/* PTX gives its `.version`, and Tile IR the release that wrote it. A cubin tells its own. */
static int least_release(const uint8_t *header, sp_compression packing)
{
    int kind = sp_u16(header), minor = sp_u16(header + VERSION_AT);
    int major = sp_u16(header + VERSION_AT + 2), release = 0;
    if (kind == KIND_TILE_IR)
        release = (int)sp_max((major >> 8) * 100 + (major & 0xff), FIRST_WITH_TILE_IR);
    else if (kind == KIND_PTX && major <= LARGEST_VERSION && minor <= LARGEST_VERSION)
        release = sp_release_of_ptx(major * 100 + minor);
    if (packing == SP_ZSTD && (release || kind == KIND_CUBIN))
        return (int)sp_max(release, FIRST_WITH_ZSTD);
    return release;
}

/* `image` has the place of the code that `header` describes. */
static sp_damage add_image(sp_arena *arena, sp_fatbin *fatbin, const uint8_t *header,
                           sp_image image)
{
    int kind = sp_u16(header);
    fatbin->has_lto |= kind == KIND_LTO;
    if (kind != KIND_PTX && kind != KIND_CUBIN && kind != KIND_TILE_IR) {
        fatbin->unknown_kind = kind == KIND_LTO ? fatbin->unknown_kind : kind;
        return NULL;
    }
    uint64_t flags = sp_u64(header + FLAGS_AT);
    uint32_t arch = sp_u32(header + ARCH_AT);
    if (arch == 0 || arch > LARGEST_ARCH)
        return bad_entry;
    if (fatbin->image_count == SP_MAX_FATBIN_IMAGES)
        return sp_format(arena, "a fatbin has more images than the limit of %s",
                         sp_commas(SP_MAX_FATBIN_IMAGES).text);
    image.kind = (sp_image_kind){.arch = {(int)arch, (char)(flags & FLAG_A   ? 'a'
                                                            : flags & FLAG_F ? 'f'
                                                                             : '\0')},
                                 .form = kind == KIND_CUBIN ? SP_CUBIN : SP_PTX,
                                 .is_tile_ir = kind == KIND_TILE_IR,
                                 .least_release = (int16_t)least_release(header, image.packing)};
    *SP_PUSH(arena, fatbin->images, fatbin->image_count) = image;
    return NULL;
}

/* Where a string ends that has its offset and length at `place`; 0 if there is none. */
static uint64_t end_of_string(const uint8_t *place)
{
    return sp_u32(place) ? (uint64_t)sp_u32(place) + sp_u32(place + 4) + 1 : 0;
}

/* `list` has a count, its own size, and the usual headers. But each has its image's offset in place
 * of its size, which must be worked out from the strings that end it. */
static sp_damage add_concatenated(sp_arena *arena, sp_fatbin *fatbin, sp_bytes list, sp_image whole)
{
    uint8_t counts[8], header[ENTRY_BYTES], options[8];
    sp_damage damage = sp_bytes_read(list, 0, sizeof counts, counts);
    uint64_t at = sizeof counts;
    for (uint32_t i = 0; !damage && i < sp_u32(counts); i++) {
        if (sp_bytes_read(list, at, sizeof header, header))
            return bad_entry;
        int64_t end = sp_max(sizeof header, (int64_t)end_of_string(header + SOURCE_NAME_AT));
        if (sp_u32(header + OPTIONS_AT)) {
            if (sp_bytes_read(list, at + sp_u32(header + OPTIONS_AT), sizeof options, options))
                return bad_entry;
            end = sp_max(end, (int64_t)end_of_string(options));
        }
        at += (uint64_t)sp_align_up(end, 8);
        sp_image image = whole;
        image.start = sp_u32(header + ENTRY_SIZE_AT);
        image.size = sp_u64(header + PAYLOAD_SIZE_AT);
        image.is_concatenated = true;
        if (!sp_bytes_hold((sp_bytes){.size = whole.unpacked_size}, image.start, image.size))
            return bad_entry;
        damage = add_image(arena, fatbin, header, image);
    }
    return damage || at == sp_u32(counts + 4) ? damage : bad_entry;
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
        sp_image image;
        sp_bytes rest = sp_bytes_part(entries, at + sizeof header, header_size - sizeof header);
        damage = describe_payload(header, sp_bytes_part(entries, at + header_size, size), &image);
        if (!damage)
            damage = sp_u16(header) == KIND_CONCAT ? add_concatenated(arena, fatbin, rest, image)
                                                   : add_image(arena, fatbin, header, image);
        if (damage)
            return damage;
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
    *fatbin = (sp_fatbin){.unknown_kind = -1};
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

static bool is_ptx(const sp_image *image)
{
    return image->kind.form == SP_PTX && !image->kind.is_tile_ir;
}

static int rank_of(const sp_image *image, int arch, bool only_ptx)
{
    return only_ptx && !is_ptx(image) ? 0 : sp_code_rank(image->kind.arch, image->kind.form, arch);
}

/* False if no image runs there, or only Tile IR, whose kernels' names we cannot read. Equal images
 * are all wanted: only the first can run, but a library may name different kernels in each. */
static bool want_best(sp_fatbin *fatbin, int arch, bool only_ptx)
{
    int best = 0;
    bool any = false;
    for (int i = 0; i < fatbin->image_count; i++)
        best = (int)sp_max(best, rank_of(&fatbin->images[i], arch, only_ptx));
    for (sp_image *image = fatbin->images; best && image < fatbin->images + fatbin->image_count;
         image++)
        if (rank_of(image, arch, only_ptx) == best && !image->kind.is_tile_ir)
            any = image->is_wanted = true;
    return any;
}

/* A cubin tells the most and Tile IR the least, and a small image is quicker to unpack. */
static void want_one_for_names(sp_fatbin *fatbin)
{
    sp_image *best = NULL;
    int least = 0;
    for (int i = 0; i < fatbin->image_count; i++) {
        sp_image *image = &fatbin->images[i];
        int silence = (image->kind.form != SP_CUBIN) + image->kind.is_tile_ir;
        if (!best || silence < least || (silence == least && image->size < best->size)) {
            best = image;
            least = silence;
        }
    }
    if (best)
        best->is_wanted = true;
}

void sp_choose_images(sp_fatbin *fatbin, const sp_target *targets, int target_count)
{
    bool any = false;
    for (int i = 0; i < target_count; i++)
        any |= want_best(fatbin, targets[i].arch, false);
    for (int i = 0; target_count == 0 && i < fatbin->image_count; i++)
        if (fatbin->images[i].kind.form == SP_CUBIN)
            any = fatbin->images[i].is_wanted = true;
    if (!any)
        want_one_for_names(fatbin);
}

void sp_choose_ptx_images(sp_fatbin *fatbin, const sp_target *targets, int target_count)
{
    bool any = false;
    int latest = 0;
    for (int i = 0; i < target_count; i++)
        any |= want_best(fatbin, targets[i].arch, true);
    for (int i = 0; i < fatbin->image_count; i++)
        if (is_ptx(&fatbin->images[i]))
            latest = (int)sp_max(latest, fatbin->images[i].kind.arch.arch);
    if (!any && !(latest && want_best(fatbin, latest, true)))
        want_one_for_names(fatbin);
}
