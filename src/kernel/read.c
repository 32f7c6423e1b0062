/* Finds and opens the files; contents.c takes each apart. */
#include "kernel/read.h"

#include "base/arith.h"
#include "base/files.h"
#include "input/walk.h"
#include "kernel/contents.h"
#include "kernel/limits.h"
#include "kernel/log.h"
#include "kernel/texts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void report_errno(sp_kernel_reader *reader, const char *path, int error)
{
    char why[128] = "";
    strerror_r(error, why, sizeof why);
    sp_report_damage(reader->findings, path, path, why);
}

/* A pipe cannot be read twice, so it is held in memory. */
static void read_stream(sp_kernel_reader *reader, sp_arena *own, const char *name, int fd)
{
    sp_text all = {.arena = own};
    for (;;) {
        char chunk[1 << 16];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR) {
            report_errno(reader, name, errno);
            return;
        }
        sp_text_add(&all, chunk, (size_t)sp_max(got, 0));
        const uint8_t *start = (const uint8_t *)sp_text_string(&all);
        int most = sp_is_binary(start, all.length)
                       ? SP_MAX_PIPED_MIB
                       : sp_text_limit(reader->options, start, all.length);
        if (all.length > SP_MIB(most)) {
            sp_report_damage(
                reader->findings, name, name,
                sp_format(own, "it is larger than the limit of %d MiB for a pipe", most));
            return;
        }
    }
    sp_read_contents(reader, own, name, sp_bytes_in_memory(sp_text_string(&all), all.length), true);
}

/* libcublas.so and libcublas.so.13 are one file. */
static bool is_new(sp_names *seen, const struct stat *status)
{
    const char *key = sp_format(seen->arena, "%llx %llx", (unsigned long long)status->st_ino,
                                (unsigned long long)status->st_dev);
    return sp_names_add(seen, key, 0) < 0;
}

static void read_from_disk(sp_kernel_reader *reader, sp_names *seen, const char *path,
                           bool is_named)
{
    sp_arena *own = sp_arena_child(reader->scratch);
    int *fd = SP_NEW(own, int, 1);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (is_named ? 0 : O_NONBLOCK));
    int error = errno;
    if (*fd >= 0)
        sp_arena_defer(own, sp_close_descriptor, fd);
    struct stat status;
    if (*fd < 0 || fstat(*fd, &status) != 0) {
        /* A build that runs beside us may remove its files. */
        if (is_named || error != ENOENT)
            report_errno(reader, path, *fd < 0 ? error : errno);
    } else if (!S_ISREG(status.st_mode)) {
        if (is_named) {
            read_stream(reader, own, path, *fd);
            return;
        }
    } else if (is_new(seen, &status)) {
        sp_read_contents(reader, own, path, (sp_bytes){.fd = *fd, .size = (uint64_t)status.st_size},
                         is_named);
        return;
    }
    sp_arena_free(own);
}

static const sp_source *supplied_as(const sp_read_options *options, const char *path)
{
    for (int i = options->supplied_count - 1; i >= 0; i--)
        if (strcmp(options->supplied[i].name, path) == 0)
            return &options->supplied[i];
    return NULL;
}

static void read_file(sp_kernel_reader *reader, sp_names *seen, const char *path, bool is_named)
{
    const sp_source *supplied = supplied_as(reader->options, path);
    if (supplied)
        sp_read_contents(
            reader, sp_arena_child(reader->scratch), path,
            sp_bytes_in_memory(supplied->length ? supplied->text : "", supplied->length), is_named);
    else if (strcmp(path, "-") == 0)
        read_stream(reader, sp_arena_child(reader->scratch), "<stdin>", STDIN_FILENO);
    else
        read_from_disk(reader, seen, path, is_named);
}

/* Whoever names one of the two files of a Triton kernel means both. The cubin comes first, as it
 * does in a folder. */
static void read_named_file(sp_kernel_reader *reader, sp_names *seen, const char *path)
{
    const char *partner =
        supplied_as(reader->options, path) ? NULL : sp_triton_partner(reader->arena, path);
    bool partner_first = partner && strcmp(partner, path) < 0;
    if (partner_first)
        read_file(reader, seen, partner, false);
    read_file(reader, seen, path, true);
    if (partner && !partner_first)
        read_file(reader, seen, partner, false);
}

static const char *key_of(sp_arena *arena, const sp_kernel *kernel)
{
    return sp_format(arena, "%d%.1s %s %s", kernel->arch.arch, &kernel->arch.suffix,
                     kernel->mangled, kernel->library);
}

/* A static library can hold -rdc objects and also the object that links them. */
static void drop_unlinked_twins(sp_arena *scratch, sp_kernel_list *list, int first)
{
    sp_names unlinked = {.arena = scratch}, linked = {.arena = scratch};
    for (int i = first; i < list->count; i++)
        if (list->items[i].provisional && list->items[i].origin != SP_FROM_LOG)
            sp_names_add(&unlinked, list->items[i].mangled, i);
    for (int i = first; unlinked.root && i < list->count; i++)
        if (!list->items[i].provisional && sp_names_find(&unlinked, list->items[i].mangled) >= 0)
            sp_names_add(&linked, key_of(scratch, &list->items[i]), i);
    if (!linked.root)
        return;
    int kept = first;
    for (int i = first; i < list->count; i++) {
        sp_kernel kernel = list->items[i];
        list->items[i] = (sp_kernel){0}; /* as SP_PUSH wants what lies past the end */
        if (!kernel.provisional || sp_names_find(&linked, key_of(scratch, &kernel)) < 0)
            list->items[kept++] = kernel;
    }
    list->count = kept;
}

bool sp_read_all_kernels(sp_arena *arena, sp_findings *findings, sp_strings paths,
                         const sp_read_options *options, sp_kernel_list *list)
{
    int64_t errors = findings->errors;
    int first = list->count;
    sp_arena *scratch = sp_arena_child(arena);
    /* Not on the stack: if memory runs out, open archives are closed through it after the jump. */
    sp_kernel_reader *reader = SP_NEW(scratch, sp_kernel_reader, 1);
    *reader = (sp_kernel_reader){.arena = arena,
                                 .scratch = scratch,
                                 .findings = findings,
                                 .options = options,
                                 .list = list,
                                 .triton = sp_new_triton_cache(arena, scratch)};
    reader->batch = sp_new_batch(arena, scratch, findings, &reader->libraries, options, list);

    sp_names seen = {.arena = scratch};
    sp_found_files files = sp_find_files(arena, paths);
    for (int i = 0; i < files.count; i++) {
        if (files.items[i].error)
            sp_report(findings, SP_ERROR, SP_NOWHERE, "%s", files.items[i].error);
        else if (files.items[i].in_folder)
            read_file(reader, &seen, files.items[i].path, false);
        else
            read_named_file(reader, &seen, files.items[i].path);
    }
    sp_batch_flush(reader->batch);
    sp_triton_tell(reader->triton, options);
    sp_kernel_list without_cubin = sp_triton_pair(reader->triton, list, first);
    for (int i = 0; i < without_cubin.count; i++)
        sp_batch_keep(reader->batch, &without_cubin.items[i]);
    drop_unlinked_twins(scratch, list, first);
    sp_prefer_linked(scratch, list, first);
    sp_arena_free(scratch);
    return findings->errors == errors;
}

bool sp_read_kernels(sp_arena *arena, sp_findings *findings, const char *path,
                     const sp_read_options *options, sp_kernel_list *list)
{
    return sp_read_all_kernels(arena, findings, (sp_strings){&path, 1}, options, list);
}

bool sp_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}
