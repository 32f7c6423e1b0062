#include "simulate/kernels.h"

#include "base/path.h"
#include "input/source.h"
#include "kernel/choose.h"
#include "kernel/names.h"
#include "kernel/read.h"
#include "ptx/limits.h"

#include <string.h>

static size_t start_of_line(const sp_source *source, int line)
{
    const char *at = source->text;
    for (const char *end; line > 1 && (end = strchr(at, '\n')); line--)
        at = end + 1;
    return (size_t)(at - source->text) + strspn(at, " \t");
}

static bool report_at(sp_findings *findings, const sp_source *ptx, bool is_text, size_t offset,
                      const char *message)
{
    sp_source *named = sp_copy(findings->arena, ptx, 1, sizeof *ptx);
    if (!is_text)
        named->name = sp_format(findings->arena, "%s(PTX)", ptx->name);
    return sp_error(findings, ((sp_loc){named, offset}), "%s", message);
}

void sp_report_in_ptx(sp_findings *findings, const sp_ptx_kernel *kernel, int line,
                      const char *message)
{
    if (line)
        report_at(findings, kernel->ptx, kernel->is_text, start_of_line(kernel->ptx, line),
                  message);
    else
        sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot simulate '%s': %s", kernel->name,
                  message);
}

sp_kernel sp_names_of_kernel(const sp_ptx_kernel *kernel)
{
    return (sp_kernel){.mangled = kernel->module->functions[kernel->function].name,
                       .name = kernel->name};
}

/* The module goes into `home`. */
static bool add_module(sp_ptx_kernels *kernels, sp_arena *home, const sp_source *ptx, bool is_text)
{
    sp_arena *arena = kernels->arena;
    sp_ptx_error error;
    sp_ptx_module *module = sp_ptx_outline(home, ptx->text, ptx->length, &error);
    if (!module)
        return report_at(kernels->findings, ptx, is_text, error.offset, error.message);
    for (int i = 0; i < module->function_count; i++) {
        if (!module->functions[i].is_kernel || !module->functions[i].defined)
            continue;
        sp_kernel names = {.mangled = sp_format(arena, "%s", module->functions[i].name)};
        names.name = sp_demangle(arena, names.mangled);
        if (sp_match_kernel(&names, kernels->wanted) == SP_NO_MATCH)
            *SP_PUSH(arena, kernels->others.items, kernels->others.count) = names;
        else
            *SP_PUSH(arena, kernels->items, kernels->count) =
                (sp_ptx_kernel){module, i, names.name, ptx, is_text, NULL};
    }
    return true;
}

bool sp_add_kernels_of_text(sp_ptx_kernels *kernels, const sp_source *ptx, bool is_text)
{
    return add_module(kernels, kernels->arena, ptx, is_text);
}

/* "a/k" of "a/k.ptx", and of "w.whl(a/k.json)" all up to the dot. */
static size_t stem_length(const char *file)
{
    const char *dot = strrchr(file, '.');
    return dot ? (size_t)(dot - file) : strlen(file);
}

typedef struct {
    sp_ptx_kernels *kernels;
    sp_names by_stem;
    sp_triton_metadata *metadata;
    int count;
} reading;

static void on_ptx(void *data, const char *file, const char *path, sp_arch_name arch,
                   const char *text, size_t size)
{
    (void)arch;
    sp_ptx_kernels *kernels = ((reading *)data)->kernels;
    sp_arena *home = sp_arena_child(kernels->arena);
    sp_source *ptx = SP_NEW(home, sp_source, 1);
    *ptx = (sp_source){sp_format(home, "%s", file), sp_substring(home, text, size), size};
    int before = kernels->count;
    bool is_text = !strcmp(file, path) && sp_has_ending(file, ".ptx");
    if (add_module(kernels, home, ptx, is_text) && kernels->count == before)
        sp_arena_free(home);
}

static void on_triton(void *data, const char *file, const sp_triton_metadata *metadata)
{
    reading *r = data;
    sp_arena *arena = r->kernels->arena;
    if (sp_names_add(&r->by_stem, sp_substring(arena, file, stem_length(file)), r->count) >= 0)
        return;
    sp_triton_metadata *kept = SP_PUSH(arena, r->metadata, r->count);
    *kept = *metadata;
    kept->boxes = sp_copy(arena, metadata->boxes, (size_t)metadata->box_count, sizeof *kept->boxes);
}

static void on_file(void *data, const char *path)
{
    sp_ptx_kernels *kernels = ((reading *)data)->kernels;
    *SP_PUSH(kernels->arena, kernels->read.items, kernels->read.count) =
        sp_format(kernels->arena, "%s", path);
}

/* Whoever names one file of a Triton kernel means its PTX and its metadata. NULL if that file has
 * no metadata beside it. */
static const char *triton_stem(reading *r, const char *path)
{
    sp_arena *arena = r->kernels->arena;
    const char *stem = sp_substring(arena, path, stem_length(path));
    const char *beside = sp_format(arena, "%s.json", stem);
    sp_findings muted = {.arena = arena, .muted = true};
    sp_triton_metadata metadata;
    const sp_source *source =
        sp_is_regular_file(path) && sp_is_regular_file(beside)
            ? sp_source_load(arena, &muted, SP_NOWHERE, beside, SP_MAX_METADATA_MIB)
            : NULL;
    if (!source || !sp_read_triton_metadata(arena, &muted, source, &metadata))
        return NULL;
    on_file(r, beside);
    on_triton(r, beside, &metadata);
    return stem;
}

/* A file that is called PTX is given to the parser whatever it holds, for an error with a line. */
static bool read_named_ptx(reading *r, const char *path, const sp_read_options *options)
{
    sp_ptx_kernels *kernels = r->kernels;
    const sp_source *given = NULL;
    for (int i = 0; i < options->supplied_count; i++)
        given = strcmp(options->supplied[i].name, path) ? given : &options->supplied[i];
    if (!given)
        on_file(r, path);
    const sp_source *ptx =
        given ? sp_source_from(kernels->arena, kernels->findings, path, given->text, given->length,
                               SP_PTX_MAX_MIB)
              : sp_source_load(kernels->arena, kernels->findings, SP_NOWHERE, path, SP_PTX_MAX_MIB);
    return ptx && sp_add_kernels_of_text(kernels, ptx, true);
}

static void note_those_without_ptx(sp_ptx_kernels *kernels, sp_kernel_list all)
{
    sp_names seen = {.arena = kernels->arena};
    for (int i = 0; i < kernels->count; i++)
        sp_names_add(&seen, sp_names_of_kernel(&kernels->items[i]).mangled, 0);
    for (int i = 0; i < all.count; i++) {
        if (sp_names_add(&seen, all.items[i].mangled, 0) < 0)
            *SP_PUSH(kernels->arena, kernels->without_ptx.items, kernels->without_ptx.count) =
                sp_short_kernel_name(kernels->arena, &all.items[i], SP_USUAL_NAME_BYTES);
    }
}

bool sp_add_kernels_of_files(sp_ptx_kernels *kernels, sp_strings paths, sp_read_options options)
{
    sp_arena *arena = kernels->arena;
    int64_t errors = kernels->findings->errors;
    reading r = {kernels, {.arena = arena}, NULL, 0};
    sp_strings rest = {0};
    for (int i = 0; i < paths.count; i++) {
        const char *stem = triton_stem(&r, paths.items[i]), *path = paths.items[i];
        if (stem && sp_is_regular_file(sp_format(arena, "%s.ptx", stem)))
            path = sp_format(arena, "%s.ptx", stem);
        if (sp_has_ending(path, ".ptx"))
            read_named_ptx(&r, path, &options);
        else
            *SP_PUSH(arena, rest.items, rest.count) = path;
    }
    options.kernel = kernels->wanted;
    options.on_ptx = on_ptx;
    options.on_triton = on_triton;
    options.on_file = on_file;
    options.data = &r;
    sp_kernel_list all = {0};
    if (rest.count)
        sp_read_all_kernels(arena, kernels->findings, rest, &options, &all);
    note_those_without_ptx(kernels, all);
    for (sp_ptx_kernel *kernel = kernels->items; kernel < kernels->items + kernels->count;
         kernel++) {
        const char *file = kernel->ptx->name;
        int index = sp_names_find(&r.by_stem, sp_substring(arena, file, stem_length(file)));
        if (index >= 0)
            kernel->triton = &r.metadata[index];
    }
    return kernels->findings->errors == errors;
}

/* A name in full leaves out what it would match as a glob. A plain one means a template's instances
 * too. */
static void keep_best_matches(sp_ptx_kernels *kernels)
{
    sp_name_match best = SP_MATCHES_GLOB;
    for (int i = 0; i < kernels->count; i++) {
        sp_kernel names = sp_names_of_kernel(&kernels->items[i]);
        sp_name_match match = sp_match_kernel(&names, kernels->wanted);
        best = match > best ? match : best;
    }
    if (best == SP_MATCHES_NAME && !strchr(kernels->wanted, '<'))
        best = SP_MATCHES_TEMPLATE;
    int kept = 0;
    for (int i = 0; i < kernels->count; i++) {
        sp_kernel names = sp_names_of_kernel(&kernels->items[i]);
        if (sp_match_kernel(&names, kernels->wanted) >= best)
            kernels->items[kept++] = kernels->items[i];
    }
    kernels->count = kept;
}

static bool report_none(const sp_ptx_kernels *kernels, const char *from)
{
    if (kernels->without_ptx.count)
        return sp_error(kernels->findings, SP_NOWHERE,
                        "%s has only machine code for '%s'%s, and simulate runs PTX; give the .cu "
                        "file, or build with -lineinfo and -arch=sm_XX or "
                        "-gencode=arch=compute_XX,code=compute_XX, which keep the PTX (in CMake, "
                        "an architecture without \"-real\")",
                        from, kernels->without_ptx.items[0],
                        kernels->without_ptx.count > 1 ? " and others" : "");
    if (!kernels->others.count)
        return sp_error(kernels->findings, SP_NOWHERE,
                        "%s has no kernel%s as PTX; a template is compiled only where it has an "
                        "instance",
                        from,
                        kernels->wanted ? sp_format(kernels->arena, " '%s'", kernels->wanted) : "");
    sp_choose_kernel(kernels->arena, kernels->findings, kernels->others, kernels->wanted, from);
    return false;
}

bool sp_finish_kernels(sp_ptx_kernels *kernels, const char *from)
{
    keep_best_matches(kernels);
    for (const sp_ptx_kernel *kernel = kernels->items; kernel < kernels->items + kernels->count;
         kernel++) {
        sp_ptx_error error;
        if (!sp_ptx_read_body(kernel->module, kernel->function, &error))
            return report_at(kernels->findings, kernel->ptx, kernel->is_text, error.offset,
                             error.message);
    }
    return kernels->count || report_none(kernels, from);
}
