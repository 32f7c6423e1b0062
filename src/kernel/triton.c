#include "kernel/triton.h"

#include "input/source.h"
#include "input/triton_metadata.h"

#include <string.h>

enum { FIRST_WITH_SUFFIX = 90 }; /* Triton builds for sm_90a, never for sm_90 */

typedef struct {
    sp_triton_metadata figures;
    const char *file, *path;
    const char *cubin; /* may be NULL */
} metadata_file;

struct sp_triton_cache {
    sp_arena *arena, *scratch;
    sp_names cubins;
    sp_names of_cubin; /* indices into `files` */
    metadata_file *files;
    int count;
};

sp_triton_cache *sp_new_triton_cache(sp_arena *arena, sp_arena *scratch)
{
    sp_triton_cache *cache = SP_NEW(scratch, sp_triton_cache, 1);
    *cache = (sp_triton_cache){
        .arena = arena, .scratch = scratch, .cubins.arena = scratch, .of_cubin.arena = scratch};
    return cache;
}

const char *sp_triton_partner(sp_arena *arena, const char *file)
{
    static const char *const endings[] = {".json", ".cubin"};
    const char *dot = strrchr(file, '.');
    for (int i = 0; dot && i < SP_COUNT(endings); i++) {
        size_t length = strlen(endings[i]);
        /* The name of an archive's member ends in parentheses. */
        if (!strncmp(dot, endings[i], length) && !dot[length + strspn(dot + length, ")")])
            return sp_format(arena, "%.*s%s%s", (int)(dot - file), file, endings[1 - i],
                             dot + length);
    }
    return NULL;
}

void sp_triton_saw_cubin(sp_triton_cache *cache, const char *file)
{
    sp_names_add(&cache->cubins, file, 0);
}

bool sp_triton_take_metadata(sp_triton_cache *cache, sp_findings *findings, const char *path,
                             const sp_source *source)
{
    /* Autotuners' tables have "num_warps" too, but no cubin beside them. */
    bool has_warps = strstr(source->text, "\"num_warps\"") != NULL;
    bool starts_as_metadata = strncmp(source->text, "{\"hash\"", 7) == 0;
    if (!has_warps && !starts_as_metadata)
        return false;
    const char *cubin = sp_triton_partner(cache->scratch, source->name);
    bool is_meant =
        cubin && ((has_warps && starts_as_metadata) || sp_names_find(&cache->cubins, cubin) >= 0);
    sp_findings trial = {.arena = cache->scratch, .muted = true};
    metadata_file file = {.path = path, .cubin = cubin};
    if (source->length > (size_t)SP_MAX_METADATA_MIB << 20 ||
        !sp_read_triton_metadata(cache->arena, &trial, source, &file.figures)) {
        /* Again and aloud, from a copy that lasts as long as the findings that point into it. */
        const sp_source *kept =
            is_meant ? sp_source_from(cache->arena, findings, source->name, source->text,
                                      source->length, SP_MAX_METADATA_MIB)
                     : NULL;
        if (kept)
            sp_read_triton_metadata(cache->arena, findings, kept, &file.figures);
        return is_meant;
    }
    file.file = sp_format(cache->arena, "%s", source->name);
    if (cubin)
        sp_names_add(&cache->of_cubin, cubin, cache->count);
    *SP_PUSH(cache->scratch, cache->files, cache->count) = file;
    return true;
}

static void add_metadata(sp_kernel *kernel, const sp_triton_metadata *figures)
{
    kernel->origin = SP_FROM_TRITON;
    kernel->dynamic_bytes = figures->shared_bytes;
    kernel->tensor_columns = figures->tensor_columns;
    if (figures->cluster_size > 1)
        kernel->cluster_size = figures->cluster_size;
    if (kernel->required_threads == SP_UNKNOWN)
        kernel->max_threads = kernel->required_threads = figures->warps * SP_WARP_LANES;
}

void sp_triton_tell(const sp_triton_cache *cache, const sp_read_options *options)
{
    for (int i = 0; options->on_triton && i < cache->count; i++)
        options->on_triton(options->data, cache->files[i].file, &cache->files[i].figures);
}

sp_kernel_list sp_triton_pair(const sp_triton_cache *cache, sp_kernel_list *list, int first)
{
    for (int i = first; cache->count && i < list->count; i++) {
        int index = sp_names_find(&cache->of_cubin, list->items[i].file);
        if (index >= 0)
            add_metadata(&list->items[i], &cache->files[index].figures);
    }
    sp_kernel_list alone = {0};
    for (int i = 0; i < cache->count; i++) {
        const metadata_file *file = &cache->files[i];
        int arch = (int)file->figures.arch;
        if (!arch || (file->cubin && sp_names_find(&cache->cubins, file->cubin) >= 0))
            continue;
        sp_kernel *kernel = SP_PUSH(cache->scratch, alone.items, alone.count);
        *kernel = sp_new_kernel(file->figures.name, SP_FROM_TRITON,
                                (sp_arch_name){arch, arch >= FIRST_WITH_SUFFIX ? 'a' : '\0'});
        kernel->name = kernel->mangled;
        kernel->file = kernel->library = file->file;
        kernel->path = file->path;
        add_metadata(kernel, &file->figures);
    }
    return alone;
}
