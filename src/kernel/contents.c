/* Containers nest: a wheel holds a static library, whose objects hold fatbins, which hold images.
 * This file opens each in turn. It reads only their headers and leaves the images to the batch, but
 * a binary inside an archive must first be unpacked into memory. */
#include "kernel/contents.h"

#include "base/arith.h"
#include "kernel/archive.h"
#include "kernel/cubin.h"
#include "kernel/embedded.h"
#include "kernel/limits.h"
#include "kernel/log.h"
#include "kernel/texts.h"
#include "kernel/unreadable.h"
#include "ptx/survey.h"

enum { SNIFFED_BYTES = 1024, MIB_BETWEEN_PROGRESS = 8 };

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
    const char *static_library; /* the name of the one that it is in, which lasts; or NULL */
    sp_bytes bytes;
    int depth; /* the archives around it */
    bool is_named, is_passed_over;
    bool has_final_code, awaits_linking, is_embedded; /* of the code that is being read */
    uint64_t last_packed_at; /* images that are packed as one are unpacked once */
    const char *kept_name;   /* a copy that lasts, once it has images */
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

static const char *lasting_name(const part *p)
{
    return p->depth ? sp_format(p->outer->reader->arena, "%s", p->name) : p->outer->path;
}

static sp_damage add_image(part *p, sp_image_job job)
{
    sp_kernel_reader *reader = p->outer->reader;
    if (job.image.unpacked_size > SP_MIB(SP_MAX_IMAGE_MIB) ||
        job.image.bytes.size > SP_MIB(SP_MAX_IMAGE_MIB))
        return sp_format(p->arena, "an image is larger than the limit of %s MiB",
                         sp_commas(SP_MAX_IMAGE_MIB).text);
    bool is_paid = job.image.is_concatenated && job.image.bytes.start == p->last_packed_at;
    p->last_packed_at = job.image.bytes.start;
    sp_damage damage = job.image.packing == SP_NOT_PACKED
                           ? NULL
                           : spend(p, is_paid ? job.image.size : job.image.unpacked_size);
    if (damage)
        return damage;
    if (!p->kept_name)
        p->kept_name = lasting_name(p);
    job.file = p->kept_name;
    job.library = p->static_library ? p->static_library : p->kept_name;
    job.path = p->outer->path;
    job.is_final = p->has_final_code;
    job.awaits_linking = p->awaits_linking;
    job.is_embedded = p->is_embedded;
    job.keeps_text = reader->options->on_ptx != NULL;
    return sp_batch_add(reader->batch, job);
}

static sp_damage add_plain_image(part *p, sp_bytes bytes, sp_image_kind kind)
{
    sp_image image = {
        .kind = kind, .bytes = bytes, .unpacked_size = bytes.size, .size = bytes.size};
    return add_image(p, (sp_image_job){.image = image});
}

static sp_damage read_cubin(part *p)
{
    sp_damage damage = add_plain_image(p, p->bytes, (sp_image_kind){0});
    if (!damage)
        sp_triton_saw_cubin(p->outer->reader->triton, p->kept_name);
    return damage;
}

static void note_unlinked_code(const part *p)
{
    sp_kernel_reader *reader = p->outer->reader;
    sp_read_remarks *remarks = reader->options->remarks;
    if (remarks)
        *SP_PUSH(reader->arena, remarks->nameless, remarks->nameless_count) =
            (sp_nameless_code){.library = p->static_library ? p->static_library : lasting_name(p),
                               .path = p->outer->path,
                               .awaits_linking = true};
    sp_report(reader->findings, SP_WARNING, SP_NOWHERE,
              "'%s' has code for link-time optimization, which has no figures yet; give "
              "what it is linked into",
              p->name);
}

static sp_damage add_images(part *p, sp_fatbin *fatbin)
{
    sp_kernel_reader *reader = p->outer->reader;
    const sp_read_options *options = reader->options;
    (options->on_ptx ? sp_choose_ptx_images : sp_choose_images)(fatbin, options->targets,
                                                                options->target_count);
    sp_image_kind *choices = SP_NEW(reader->arena, sp_image_kind, fatbin->image_count);
    for (int i = 0; i < fatbin->image_count; i++)
        choices[i] = fatbin->images[i].kind;
    sp_damage damage = NULL;
    for (int i = 0; !damage && i < fatbin->image_count; i++)
        if (fatbin->images[i].is_wanted)
            damage = add_image(p, (sp_image_job){.image = fatbin->images[i],
                                                 .choices = choices,
                                                 .choice_count = fatbin->image_count});
    if (fatbin->has_lto && !fatbin->image_count)
        note_unlinked_code(p);
    if (fatbin->unknown_kind >= 0)
        report(p, sp_format(p->arena,
                            "a fatbin has an entry of kind %#x, which this release does not know, "
                            "and which may hold code",
                            (unsigned)fatbin->unknown_kind));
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

static sp_damage read_embedded_code(part *p, const sp_elf *elf)
{
    sp_arena *scratch = sp_arena_child(p->arena);
    sp_embedded_code *found;
    int count;
    sp_damage damage = sp_find_embedded_code(scratch, elf, &found, &count);
    p->has_final_code = p->is_embedded = true;
    p->awaits_linking = false;
    for (int i = 0; !damage && i < count; i++)
        damage = found[i].is_fatbin ? read_fatbins(p, found[i].bytes)
                                    : add_plain_image(p, found[i].bytes, (sp_image_kind){0});
    sp_arena_free(scratch);
    return damage;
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
    p->awaits_linking = !section && (section = sp_find_section(&elf, "__nv_relfatbin"));
    sp_bytes fatbins;
    if (section && !(damage = sp_section_bytes(&elf, section, &fatbins)))
        damage = read_fatbins(p, fatbins);
    return damage ? damage : read_embedded_code(p, &elf);
}

/* Unpacks a member, if its first bytes show that it is worth it; else `bytes` stays empty. */
static sp_damage unpack_member(part *member, sp_archive *archive, uint64_t size)
{
    uint8_t start[SNIFFED_BYTES];
    size_t length = (size_t)sp_min((int64_t)size, sizeof start);
    sp_damage damage = sp_read_member(archive, start, length, false);
    if (damage || (!sp_is_binary(start, length) && !sp_may_be_text(start, length)))
        return damage ? damage : sp_why_not_passed_over(member->name, start, length);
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

static sp_damage read_archive(const part *p, bool is_zip)
{
    sp_kernel_reader *reader = p->outer->reader;
    if (p->depth == SP_MAX_ARCHIVE_DEPTH)
        return sp_format(p->arena, "archives are nested deeper than the limit of %d",
                         SP_MAX_ARCHIVE_DEPTH);
    sp_archive *archive;
    const char *static_library = p->static_library || is_zip ? p->static_library : lasting_name(p);
    sp_damage damage = sp_open_archive(p->arena, &reader->libraries, p->bytes, &archive);
    for (sp_member next; !damage && !p->outer->has_exploded;) {
        if ((damage = sp_next_member(archive, &next)) || !next.name)
            break;
        part member = {.outer = p->outer,
                       .arena = sp_arena_child(reader->scratch),
                       .bytes = sp_bytes_in_memory("", 0),
                       .static_library = static_library,
                       .depth = p->depth + 1};
        member.name = sp_format(member.arena, "%s(%s)", p->name, next.name);
        report(&member, unpack_member(&member, archive, next.size));
        read_part(&member);
    }
    return damage;
}

/* A text that cannot be read whole is an error if the user named it, or if it holds kernels. */
static sp_damage refuse_text(const part *p, const uint8_t *start, size_t length, int most_mib)
{
    bool is_text = sp_may_be_text(start, length);
    bool is_log = is_text && sp_hides_log(p->arena, p->bytes);
    if (!is_log && !p->is_named)
        return sp_why_not_passed_over(p->name, start, length);
    if (p->bytes.size > SP_MIB(most_mib) && is_text)
        return sp_format(p->arena, "it is a text larger than the limit of %d MiB", most_mib);
    bool is_utf16 = start[0] >= 0xfe;
    return is_log && !is_utf16 ? "this log has a NUL byte, so part of it may have been written over"
                               : sp_why_unknown(start, length);
}

static sp_damage read_ptx_text(part *p, const char *text)
{
    /* Whoever takes the text reads the bodies that it needs. */
    bool with_bodies = !p->outer->reader->options->on_ptx;
    sp_image_kind kind;
    sp_damage damage = sp_check_ptx_text(p->arena, text, p->bytes.size, with_bodies, &kind);
    return damage ? damage : add_plain_image(p, p->bytes, kind);
}

static sp_damage read_text(part *p, const uint8_t *start, size_t length)
{
    sp_kernel_reader *reader = p->outer->reader;
    /* The PTX in a folder is most often a step on the way to a cubin that lies beside it. */
    bool takes_ptx = p->is_named || reader->options->on_ptx;
    int most = takes_ptx && sp_ptx_starts(p->arena, (const char *)start, length)
                   ? SP_MAX_IMAGE_MIB
                   : sp_text_limit(reader->options, start, length);
    p->is_passed_over = !p->is_named;
    /* What NVRTC gives ends in a NUL. */
    size_t inner = length && length == p->bytes.size ? length - 1 : length;
    if (memchr(start, '\0', inner) || p->bytes.size > SP_MIB(most))
        return refuse_text(p, start, length, most);
    char *text = SP_NEW(p->arena, char, p->bytes.size + 1);
    sp_damage damage = sp_bytes_read(p->bytes, 0, p->bytes.size, text);
    if (damage)
        return damage;
    sp_batch_count_bytes(reader->batch, p->depth ? 0 : p->bytes.size);
    size_t mark = length >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    sp_source source = {p->name, text + mark, p->bytes.size - mark};
    if (takes_ptx && sp_ptx_starts(p->arena, text, p->bytes.size))
        damage = read_ptx_text(p, text);
    else if (strlen(source.text) < source.length)
        return refuse_text(p, start, length, most);
    else if (!sp_read_text(reader, p->arena, p->outer->path, &source, p->is_named))
        return p->is_named ? sp_why_unknown(start, length)
                           : sp_why_not_passed_over(p->name, start, length);
    p->is_passed_over = false;
    return damage;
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
    return sp_is_archive(start, length) ? read_archive(p, start[0] == 'P')
                                        : read_text(p, start, length);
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
