/* Only libarchive's readers of these two formats are switched on. Its filters are not: where one is
 * not built in, libarchive starts an outside program for it. */
#include "kernel/archive.h"

#include "base/arith.h"
#include "base/text.h"

#include <locale.h>
#include <stdio.h>

enum { CHUNK_BYTES = 1 << 16 };

struct sp_archive {
    sp_arena *arena;
    const sp_libraries *call;
    struct archive *handle;
    locale_t utf8; /* may be 0 */
    sp_bytes bytes;
    uint64_t position;
    bool is_zip;
    bool has_failed; /* and has said so */
    sp_damage read_failure;
    uint8_t chunk[CHUNK_BYTES];
};

static bool is_zip(const uint8_t *start, size_t length)
{
    return length >= 4 && memcmp(start, "PK\3\4", 4) == 0;
}

bool sp_is_archive(const uint8_t *start, size_t length)
{
    return is_zip(start, length) || (length >= 8 && memcmp(start, "!<arch>\n", 8) == 0);
}

static la_ssize_t read_chunk(struct archive *handle, void *data, const void **chunk)
{
    (void)handle;
    sp_archive *archive = data;
    int64_t size = sp_min((int64_t)(archive->bytes.size - archive->position), CHUNK_BYTES);
    archive->read_failure =
        sp_bytes_read(archive->bytes, archive->position, (uint64_t)size, archive->chunk);
    archive->position += (uint64_t)size;
    *chunk = archive->chunk;
    return archive->read_failure ? ARCHIVE_FATAL : size;
}

static la_int64_t seek(struct archive *handle, void *data, la_int64_t offset, int whence)
{
    (void)handle;
    sp_archive *archive = data;
    int64_t size = (int64_t)archive->bytes.size, position;
    int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_END ? size : (int64_t)archive->position;
    if (!sp_add(from, offset, &position) || position < 0)
        return ARCHIVE_FATAL;
    archive->position = (uint64_t)sp_min(position, size);
    return (la_int64_t)archive->position;
}

static sp_damage damage_of(const sp_archive *archive)
{
    const char *words = archive->call->archive_error_string(archive->handle);
    if (archive->read_failure)
        return archive->read_failure;
    return sp_format(archive->arena, "the archive is damaged (%.*s)",
                     words ? (int)strcspn(words, "\n") : 9, words ? words : "cut short");
}

static void close_archive(void *data)
{
    sp_archive *archive = data;
    archive->call->archive_read_free(archive->handle);
    if (archive->utf8)
        freelocale(archive->utf8);
}

sp_damage sp_open_archive(sp_arena *arena, sp_libraries *libraries, sp_bytes bytes,
                          sp_archive **opened)
{
    uint8_t start[4];
    sp_damage damage = sp_load_libarchive(libraries);
    if (damage || (damage = sp_bytes_read(bytes, 0, sizeof start, start)))
        return damage;
    sp_archive *archive = *opened = SP_NEW(arena, sp_archive, 1);
    archive->arena = arena;
    archive->call = libraries;
    archive->bytes = bytes;
    struct archive *handle = archive->handle = libraries->archive_read_new();
    if (!handle)
        sp_arena_fail(arena);
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    sp_arena_defer(arena, close_archive, archive);
    /* The seeking reader of zip files knows each member's size, and skips one without unpacking. */
    bool zip = archive->is_zip = is_zip(start, sizeof start);
    if ((zip ? libraries->archive_read_support_format_zip_seekable(handle)
             : libraries->archive_read_support_format_ar(handle)) != ARCHIVE_OK ||
        libraries->archive_read_set_read_callback(handle, read_chunk) != ARCHIVE_OK ||
        (zip && libraries->archive_read_set_seek_callback(handle, seek) != ARCHIVE_OK) ||
        libraries->archive_read_set_callback_data(handle, archive) != ARCHIVE_OK)
        sp_arena_fail(arena);
    if (libraries->archive_read_open1(handle) == ARCHIVE_OK)
        return NULL;
    return zip && !archive->read_failure
               ? "the zip file has no list of members at its end; is it cut short?"
               : damage_of(archive);
}

/* libarchive converts names to the thread's locale, and loses those that it cannot. */
static int next_header(sp_archive *archive, struct archive_entry **entry, const char **name)
{
    locale_t callers = uselocale(archive->utf8);
    int status = archive->call->archive_read_next_header(archive->handle, entry);
    bool has_entry = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    *name = has_entry ? archive->call->archive_entry_pathname(*entry) : NULL;
    uselocale(callers);
    return has_entry ? ARCHIVE_OK : status;
}

/* libarchive takes the start of a header for the end of a static library. */
static sp_damage check_end(const sp_archive *archive)
{
    int64_t end = archive->call->archive_read_header_position(archive->handle);
    return archive->is_zip || (uint64_t)end >= archive->bytes.size ? NULL : "it is cut short";
}

sp_damage sp_next_member(sp_archive *archive, sp_member *member)
{
    *member = (sp_member){0};
    while (!archive->has_failed) {
        struct archive_entry *entry;
        const char *name;
        int status = next_header(archive, &entry, &name);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? check_end(archive) : damage_of(archive);
        int64_t size = archive->call->archive_entry_size(entry);
        /* `ar` may store permissions alone, and then the type is 0. */
        unsigned type = archive->call->archive_entry_filetype(entry);
        if ((type == AE_IFREG || type == 0) && size > 0) {
            *member = (sp_member){name ? name : "?", (uint64_t)size};
            return NULL;
        }
    }
    return NULL;
}

sp_damage sp_read_member(sp_archive *archive, uint8_t *into, uint64_t size, bool to_the_end)
{
    static const char wrong_size[] = "it has another size than its archive says";
    for (uint64_t done = 0; done < size;) {
        la_ssize_t got =
            archive->call->archive_read_data(archive->handle, into + done, size - done);
        archive->has_failed = got == ARCHIVE_FATAL;
        if (got <= 0)
            return got ? damage_of(archive) : wrong_size;
        done += (uint64_t)got;
    }
    uint8_t extra;
    la_ssize_t more = to_the_end ? archive->call->archive_read_data(archive->handle, &extra, 1) : 0;
    return more < 0 ? damage_of(archive) : more ? wrong_size : NULL;
}
