/* Containers nest: a wheel holds a static library, whose objects hold fatbins, which hold images.
 * This file opens each in turn. It reads only their headers and leaves the images to the batch, but
 * a binary inside an archive must first be unpacked into memory. */
#include "kernel/contents.h"

#include "base/arith.h"
#include "kernel/archive.h"
#include "kernel/elf.h"
#include "kernel/limits.h"
#include "kernel/log.h"
#include "kernel/texts.h"

enum { SNIFFED_BYTES = 512, MIB_BETWEEN_PROGRESS = 8 };

/* A file on disk, while it and its members are read. */
typedef struct {
    sp_kernel_reader *reader;
    const char *path;
    uint64_t may_unpack; /* bytes; a file that is built to explode runs out of them */
    bool has_exploded;
} outer_file;

/* That file, or a member of an archive. */
typedef struct {
    outer_file *outer;
    sp_arena *arena; /* keeps its bytes */
    const char *name;
    sp_bytes bytes;
    int depth; /* the archives around it */
    bool is_named, is_passed_over;
    bool has_final_code;
    const char *kept_name; /* a copy that lasts, once it has images */
} part;

static void read_part(part *p);

bool sp_is_binary(const uint8_t *start, size_t length)
{
    return sp_elf_kind_of(start, length) != SP_NOT_ELF || sp_is_fatbin(start, length) ||
           sp_is_archive(start, length);
}

static void report(const part *p, sp_damage damage)
{
    if (damage)
        sp_report_damage(p->outer->reader->findings, p->outer->path, p->name, damage);
}

static sp_damage spend(const part *p, uint64_t unpacked_bytes)
{
    outer_file *outer = p->outer;
    if (unpacked_bytes <= outer->may_unpack) {
        outer->may_unpack -= unpacked_bytes;
        return NULL;
    }
    outer->has_exploded = true;
    return sp_format(p->arena, "it unpacks to more than the limit of %d MiB and %d times its size",
                     SP_FREE_UNPACKED_MIB, SP_MAX_UNPACKED_RATIO);
}

static sp_damage add_image(part *p, sp_image_job job)
{
    sp_kernel_reader *reader = p->outer->reader;
    if (job.image.unpacked_size > SP_MIB(SP_MAX_IMAGE_MIB) ||
        job.image.bytes.size > SP_MIB(SP_MAX_IMAGE_MIB))
        return sp_format(p->arena, "an image is larger than the limit of %s MiB",
                         sp_commas(SP_MAX_IMAGE_MIB).text);
    sp_damage damage =
        job.image.packing == SP_NOT_PACKED ? NULL : spend(p, job.image.unpacked_size);
    if (damage)
        return damage;
    if (!p->kept_name)
        p->kept_name = p->depth ? sp_format(reader->arena, "%s", p->name) : p->outer->path;
    job.file = p->kept_name;
    job.path = p->outer->path;
    job.is_final = p->has_final_code;
    return sp_batch_add(reader->batch, job);
}

static sp_damage read_cubin(part *p)
{
    sp_damage damage =
        add_image(p, (sp_image_job){.image = {.bytes = p->bytes, .unpacked_size = p->bytes.size}});
    if (!damage)
        sp_triton_saw_cubin(p->outer->reader->triton, p->kept_name);
    return damage;
}

static sp_damage add_images(part *p, sp_fatbin *fatbin)
{
    sp_kernel_reader *reader = p->outer->reader;
    sp_choose_images(fatbin, reader->options->targets, reader->options->target_count);
    sp_image_kind *choices = SP_NEW(reader->arena, sp_image_kind, fatbin->image_count);
    for (int i = 0; i < fatbin->image_count; i++)
        choices[i] = (sp_image_kind){fatbin->images[i].arch, fatbin->images[i].form};
    sp_damage damage = NULL;
    for (int i = 0; !damage && i < fatbin->image_count; i++)
        if (fatbin->images[i].is_wanted)
            damage = add_image(p, (sp_image_job){.image = fatbin->images[i],
                                                 .choices = choices,
                                                 .choice_count = fatbin->image_count});
    if (fatbin->has_lto && !fatbin->image_count)
        sp_report(reader->findings, SP_WARNING, SP_NOWHERE,
                  "'%s' has code for link-time optimization, which has no figures yet; scan "
                  "what it is linked into",
                  p->name);
    return damage;
}

static sp_damage read_fatbins(part *p, sp_bytes bytes)
{
    sp_arena *scratch = sp_arena_child(p->arena);
    for (uint64_t offset = 0; offset < bytes.size; sp_arena_reset(scratch)) {
        sp_fatbin fatbin;
        sp_damage of_headers = sp_read_fatbin(scratch, bytes, &offset, &fatbin);
        sp_damage of_images = add_images(p, &fatbin);
        if (of_headers || of_images)
            return of_headers ? of_headers : of_images;
    }
    sp_arena_free(scratch);
    return NULL;
}

/* An object built with -rdc has only the second section. A linked file keeps that beside the first,
 * which has the same kernels with their final figures. */
static sp_damage read_host_binary(part *p)
{
    sp_elf elf;
    sp_damage damage = sp_read_elf(p->arena, p->bytes, &elf);
    if (damage)
        return damage;
    const sp_section *section = sp_find_section(&elf, ".nv_fatbin");
    p->has_final_code = section != NULL;
    if (!section && !(section = sp_find_section(&elf, "__nv_relfatbin")))
        return NULL;
    sp_bytes fatbins;
    damage = sp_section_bytes(&elf, section, &fatbins);
    return damage ? damage : read_fatbins(p, fatbins);
}

/* Unpacks a member, if its first bytes show that it is worth it; else `bytes` stays empty. */
static sp_damage unpack_member(part *member, sp_archive *archive, uint64_t size)
{
    uint8_t start[SNIFFED_BYTES];
    size_t length = (size_t)sp_min((int64_t)size, sizeof start);
    sp_damage damage = sp_read_member(archive, start, length, false);
    bool may_be_text = size <= SP_MIB(SP_MAX_LOG_MIB) && !memchr(start, '\0', length);
    if (damage || (!sp_is_binary(start, length) && !may_be_text))
        return damage;
    if (size > SP_MIB(SP_MAX_MEMBER_MIB))
        return sp_format(
            member->arena,
            "it is larger than the limit of %s MiB for a member of an archive; unpack it first",
            sp_commas(SP_MAX_MEMBER_MIB).text);
    if ((damage = spend(member, size)))
        return damage;
    uint8_t *whole = memcpy(SP_NEW(member->arena, uint8_t, size), start, length);
    for (uint64_t done = length, step; !damage; done += step) {
        step = (uint64_t)sp_min((int64_t)(size - done), SP_MIB(MIB_BETWEEN_PROGRESS));
        damage = sp_read_member(archive, whole + done, step, done + step == size);
        sp_batch_count_bytes(member->outer->reader->batch, step);
        if (!damage && done + step == size) {
            member->bytes = sp_bytes_in_memory(whole, size);
            break;
        }
    }
    return damage;
}

static sp_damage read_archive(const part *p)
{
    sp_kernel_reader *reader = p->outer->reader;
    if (p->depth == SP_MAX_ARCHIVE_DEPTH)
        return sp_format(p->arena, "archives are nested deeper than the limit of %d",
                         SP_MAX_ARCHIVE_DEPTH);
    sp_archive *archive;
    sp_damage damage = sp_open_archive(p->arena, &reader->libraries, p->bytes, &archive);
    for (sp_member next; !damage && !p->outer->has_exploded;) {
        if ((damage = sp_next_member(archive, &next)) || !next.name)
            break;
        part member = {.outer = p->outer,
                       .arena = sp_arena_child(reader->scratch),
                       .bytes = sp_bytes_in_memory("", 0),
                       .depth = p->depth + 1};
        member.name = sp_format(member.arena, "%s(%s)", p->name, next.name);
        report(&member, unpack_member(&member, archive, next.size));
        read_part(&member);
    }
    return damage;
}

static bool starts_with(const uint8_t *start, size_t length, const char *magic)
{
    return length >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

static sp_damage why_unknown(const uint8_t *start, size_t length)
{
    static const struct {
        const char *magic, *why;
    } kinds[] = {
        {"\177ELF", "it is a 32-bit or big-endian binary, and only 64-bit ones are read"},
        {"MZ", "it is a Windows binary; scan its build's log, or the cubins from cuobjdump -xelf"},
        {"!<thin>", "it is a thin archive, which only lists its objects; scan those"},
        {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
        {"\xff\xfe", "it is UTF-16; save it as UTF-8"},
        {"\xfe\xff", "it is UTF-16; save it as UTF-8"},
        {"//\n// Generated by", "it is PTX, which has no figures yet; compile it with ptxas"},
        {"version https://git-lfs", "it is a pointer of Git LFS; run 'git lfs pull'"},
    };
    for (int i = 0; i < SP_COUNT(kinds); i++)
        if (starts_with(start, length, kinds[i].magic))
            return kinds[i].why;
    return length ? "it is no CUDA binary, wheel or Triton metadata, nor a log with a kernel's "
                    "figures, as 'nvcc -Xptxas -v ... 2> LOG' writes them"
                  : "it is empty";
}

static sp_damage read_text(part *p, const uint8_t *start, size_t length)
{
    sp_kernel_reader *reader = p->outer->reader;
    int most = sp_text_limit(reader->options, start, length);
    p->is_passed_over = !p->is_named;
    if (memchr(start, '\0', length))
        return p->is_named ? why_unknown(start, length) : NULL;
    if (p->bytes.size > SP_MIB(most))
        return p->is_named
                   ? sp_format(p->arena, "it is a text larger than the limit of %d MiB", most)
                   : NULL;
    char *text = SP_NEW(p->arena, char, p->bytes.size + 1);
    sp_damage damage = sp_bytes_read(p->bytes, 0, p->bytes.size, text);
    if (damage)
        return damage;
    sp_batch_count_bytes(reader->batch, p->depth ? 0 : p->bytes.size);
    size_t mark = starts_with(start, length, "\xef\xbb\xbf") ? 3 : 0;
    sp_source source = {p->name, text + mark, p->bytes.size - mark};
    if (strlen(source.text) < source.length)
        return p->is_named ? "it has a NUL byte, so it is not a log" : NULL;
    if (!sp_read_text(reader, p->arena, p->outer->path, &source, p->is_named))
        return p->is_named ? why_unknown(start, length) : NULL;
    p->is_passed_over = false;
    return NULL;
}

static sp_damage read_by_kind(part *p)
{
    uint8_t start[SNIFFED_BYTES];
    size_t length = (size_t)sp_min((int64_t)p->bytes.size, sizeof start);
    sp_damage damage = sp_bytes_read(p->bytes, 0, length, start);
    if (damage)
        return damage;
    sp_elf_kind elf = sp_elf_kind_of(start, length);
    if (elf == SP_CUBIN_ELF)
        return read_cubin(p);
    if (elf == SP_HOST_ELF)
        return read_host_binary(p);
    if (sp_is_fatbin(start, length))
        return read_fatbins(p, p->bytes);
    return sp_is_archive(start, length) ? read_archive(p) : read_text(p, start, length);
}

static void read_part(part *p)
{
    const sp_read_options *options = p->outer->reader->options;
    report(p, read_by_kind(p));
    if (!p->bytes.memory && !p->is_passed_over && options->on_file)
        options->on_file(options->data, p->name);
    if (p->kept_name)
        sp_batch_hold(p->outer->reader->batch, p->arena, p->bytes.memory ? p->bytes.size : 0);
    else
        sp_arena_free(p->arena);
}

void sp_read_contents(sp_kernel_reader *reader, sp_arena *own, const char *path, sp_bytes bytes,
                      bool is_named)
{
    int64_t may_unpack;
    if (!sp_mul((int64_t)bytes.size, SP_MAX_UNPACKED_RATIO, &may_unpack))
        may_unpack = INT64_MAX;
    outer_file outer = {.reader = reader,
                        .path = path,
                        .may_unpack = (uint64_t)may_unpack + SP_MIB(SP_FREE_UNPACKED_MIB)};
    read_part(
        &(part){.outer = &outer, .arena = own, .name = path, .bytes = bytes, .is_named = is_named});
}
