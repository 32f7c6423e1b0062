#include "kernel/batch.h"

#include "base/arith.h"
#include "kernel/limits.h"
#include "kernel/names.h"
#include "kernel/symbols.h"

/* What may wait at once. Each file on disk is kept open. */
enum { MOST_HELD_FILES = 64, MOST_HELD_MIB = 32 };
enum { USUAL_SYMBOLS = 16000 };

/* A library has each kernel for several architectures, so a symbol is demangled only once. */
typedef struct {
    const char *mangled, *name; /* `name` is NULL if --kernel rules it out */
} known_symbol;

struct sp_batch {
    sp_arena *arena, *scratch;
    sp_findings *findings;
    sp_libraries *libraries;
    const sp_read_options *options;
    sp_kernel_list *list;

    sp_arena *waiting; /* has the jobs, and is reset when they are done */
    sp_image_job *jobs;
    int job_count;
    sp_arena *held[MOST_HELD_FILES];
    int held_count;
    uint64_t held_bytes;
    int64_t bytes_done;

    sp_symbols symbol_index;
    known_symbol *symbols;
    int symbol_count;
};

void sp_report_damage(sp_findings *findings, const char *path, const char *file, sp_damage damage)
{
    int before = findings->count;
    sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot read '%s': %s", file, damage);
    if (findings->count > before)
        findings->items[before].file = path;
}

sp_batch *sp_new_batch(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                       sp_libraries *libraries, const sp_read_options *options,
                       sp_kernel_list *list)
{
    sp_batch *batch = SP_NEW(scratch, sp_batch, 1);
    *batch = (sp_batch){.arena = arena,
                        .scratch = scratch,
                        .findings = findings,
                        .libraries = libraries,
                        .options = options,
                        .list = list,
                        .waiting = sp_arena_child(scratch),
                        .symbol_index = sp_new_symbols(scratch, USUAL_SYMBOLS)};
    return batch;
}

sp_damage sp_batch_add(sp_batch *batch, sp_image_job job)
{
    sp_damage missing = job.image.packing == SP_ZSTD  ? sp_load_zstd(batch->libraries)
                        : job.image.packing == SP_LZ4 ? sp_load_lz4(batch->libraries)
                                                      : NULL;
    if (!missing)
        *SP_PUSH(batch->waiting, batch->jobs, batch->job_count) = job;
    return missing;
}

void sp_batch_hold(sp_batch *batch, sp_arena *file_arena, uint64_t bytes)
{
    batch->held[batch->held_count++] = file_arena;
    batch->held_bytes += bytes;
    if (!batch->job_count || batch->held_count == MOST_HELD_FILES ||
        batch->held_bytes > SP_MIB(MOST_HELD_MIB))
        sp_batch_flush(batch);
}

/* Room for many at once. SP_PUSH would copy the list each time that it doubled. */
static void make_room(sp_batch *batch, int64_t more)
{
    sp_kernel_list *list = batch->list;
    int64_t has = list->count ? 1 : 0, needs = 1;
    while (has < list->count)
        has *= 2;
    while (needs < sp_min(list->count + more, SP_MAX_KERNELS))
        needs *= 2;
    if (needs <= has)
        return;
    sp_kernel *items = SP_NEW(batch->arena, sp_kernel, needs);
    if (list->count)
        memcpy(items, list->items, (size_t)list->count * sizeof *items);
    list->items = items;
}

/* After make_room(). */
static void append(sp_batch *batch, const sp_kernel *kernel)
{
    if (batch->list->count < SP_MAX_KERNELS)
        batch->list->items[batch->list->count++] = *kernel;
    else
        sp_report_damage(batch->findings, kernel->path, kernel->path,
                         sp_format(batch->waiting, "a scan takes at most %s kernels",
                                   sp_commas(SP_MAX_KERNELS).text));
}

static bool is_wanted(const sp_batch *batch, const sp_kernel *kernel)
{
    sp_read_remarks *remarks = batch->options->remarks;
    if (sp_match_kernel(kernel, batch->options->kernel))
        return true;
    if (remarks)
        *SP_PUSH(batch->arena, remarks->ruled_out, remarks->ruled_out_count) =
            (sp_kernel_names){kernel->mangled, kernel->name};
    return false;
}

void sp_batch_keep(sp_batch *batch, const sp_kernel *kernel)
{
    if (!is_wanted(batch, kernel))
        return;
    make_room(batch, 1);
    append(batch, kernel);
}

static const known_symbol *look_up(sp_batch *batch, const char *mangled)
{
    sp_names *tree = sp_tree_for(batch->symbol_index, mangled);
    int index = sp_names_find(tree, mangled);
    if (index >= 0)
        return &batch->symbols[index];
    sp_kernel named = {.mangled = sp_substring(batch->arena, mangled, strlen(mangled))};
    named.name = sp_demangle(batch->arena, named.mangled);
    sp_names_add(tree, named.mangled, batch->symbol_count);
    known_symbol *symbol = SP_PUSH(batch->scratch, batch->symbols, batch->symbol_count);
    symbol->mangled = named.mangled;
    symbol->name = is_wanted(batch, &named) ? named.name : NULL;
    return symbol;
}

/* A cubin tells which release built it, and its fatbin how it is packed. A driver is not promised
 * to know a way of packing that is newer than itself. */
static int16_t least_release(const sp_kernel *kernel, const sp_image *image)
{
    if (kernel->origin == SP_FROM_CUBIN && !kernel->release)
        return 0;
    return (int16_t)sp_max(sp_max(image->kind.least_release, kernel->least_release),
                           image->is_concatenated ? kernel->release : 0);
}

/* Gives the job's kernels their names, and keeps those that are wanted. */
static void name_kernels(sp_batch *batch, sp_image_job *job)
{
    int kept = 0;
    batch->bytes_done += (int64_t)job->image.size;
    if (job->damage)
        sp_report_damage(batch->findings, job->path, job->file, job->damage);
    else if (job->text)
        batch->options->on_ptx(batch->options->data, job->file, job->path, job->image.kind.arch,
                               job->text, strlen(job->text));
    for (int i = 0; !job->damage && i < job->kernels.count; i++) {
        const known_symbol *symbol = look_up(batch, job->kernels.items[i].mangled);
        if (!symbol->name)
            continue;
        sp_kernel *kernel = &job->kernels.items[kept++];
        *kernel = job->kernels.items[i];
        kernel->mangled = symbol->mangled;
        kernel->name = symbol->name;
        kernel->file = job->file;
        kernel->path = job->path;
        kernel->library = job->library;
        if (kernel->origin == SP_FROM_CUBIN)
            kernel->provisional &= !job->is_final;
        else
            kernel->provisional |= job->awaits_linking;
        kernel->is_embedded = job->is_embedded;
        kernel->least_release = least_release(kernel, &job->image);
        kernel->record = sp_copy_layout_record(batch->arena, kernel->record);
        kernel->choices = job->choices;
        kernel->choice_count = job->choice_count;
    }
    job->kernels.count = kept;
}

static void show_progress(void *data, int64_t kernels, int64_t bytes)
{
    const sp_batch *batch = data;
    if (batch->options->on_progress)
        batch->options->on_progress(batch->options->data, batch->list->count + kernels,
                                    batch->bytes_done + bytes);
}

void sp_batch_count_bytes(sp_batch *batch, uint64_t bytes)
{
    batch->bytes_done += (int64_t)bytes;
    show_progress(batch, 0, 0);
}

void sp_batch_flush(sp_batch *batch)
{
    if (batch->job_count)
        sp_read_images(batch->waiting, batch->libraries, batch->jobs, batch->job_count,
                       batch->options->jobs, show_progress, batch);
    for (int i = 0; i < batch->held_count; i++)
        sp_arena_free(batch->held[i]);
    int64_t count = 0;
    for (int i = 0; i < batch->job_count; i++) {
        name_kernels(batch, &batch->jobs[i]);
        count += batch->jobs[i].kernels.count;
    }
    if (count)
        make_room(batch, count);
    for (int i = 0; i < batch->job_count; i++)
        for (int k = 0; k < batch->jobs[i].kernels.count; k++)
            append(batch, &batch->jobs[i].kernels.items[k]);
    sp_arena_reset(batch->waiting);
    batch->jobs = NULL;
    batch->job_count = batch->held_count = 0;
    batch->held_bytes = 0;
}
