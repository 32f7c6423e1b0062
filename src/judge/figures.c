#include "judge/figures.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

/* Keeps the largest `most`, the earlier first among equals. */
static void add_untouched(sp_traced_launch *launch, sp_untouched item, int most)
{
    int at = launch->untouched_count;
    launch->untouched_bytes += item.bytes;
    if (!item.bytes || (at == most && item.bytes <= launch->untouched[--at].bytes))
        return;
    launch->untouched_count = at + 1;
    for (; at > 0 && launch->untouched[at - 1].bytes < item.bytes; at--)
        launch->untouched[at] = launch->untouched[at - 1];
    launch->untouched[at] = item;
}

static void find_untouched_ranges(sp_traced_launch *launch, const sp_survey *survey, bool is_static,
                                  bool lists)
{
    const sp_recorded_launch *recorded = launch->recorded;
    int64_t start = is_static ? recorded->static_start : recorded->dynamic_start;
    int64_t bytes = is_static ? recorded->static_bytes : recorded->dynamic_bytes;
    launch->touched_bytes += sp_touched_between(survey, start, start + bytes);
    for (int64_t at = 0, begin = 0; lists && at <= bytes; at++) {
        if (at < bytes && !survey->touched[start + at])
            continue;
        add_untouched(launch, (sp_untouched){NULL, is_static, begin, at - begin},
                      SP_MAX_UNTOUCHED_RANGES);
        begin = at + 1;
    }
}

static void find_untouched(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                           const sp_buffer_names *buffers)
{
    launch->untouched =
        SP_NEW(arena, sp_untouched, buffers ? buffers->count : SP_MAX_UNTOUCHED_RANGES);
    find_untouched_ranges(launch, survey, true, !buffers);
    find_untouched_ranges(launch, survey, false, !buffers);
    for (int i = 0; buffers && i < buffers->count; i++) {
        const sp_array *buffer = &buffers->items[i];
        int64_t touched = sp_touched_between(survey, buffer->start, buffer->start + buffer->bytes);
        add_untouched(launch,
                      (sp_untouched){.buffer = buffer->name, .bytes = buffer->bytes - touched},
                      buffers->count);
    }
}

/* The one buffer that holds all of a site's accesses, or NULL. */
static const char *buffer_of(sp_buffer_names names, const sp_site_summary *site)
{
    const char *name = NULL;
    for (int i = 0; i < names.count; i++) {
        const sp_array *buffer = &names.items[i];
        if (site->low < buffer->start || site->high > buffer->start + buffer->bytes)
            continue;
        if (name)
            return NULL;
        name = buffer->name;
    }
    return name;
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_places(const void *left, const void *right)
{
    const sp_conflicted_line *a = left, *b = right;
    int order = compare_texts(a->site->file, b->site->file);
    order = order ? order : sp_compare(a->site->line, b->site->line);
    if (!order && !a->site->file) {
        order = compare_texts(a->site->function, b->site->function);
        order = order ? order : sp_compare(a->site->offset, b->site->offset);
    }
    order = order ? order : strcmp(a->operation, b->operation);
    order = order ? order : sp_compare(a->width, b->width);
    return order ? order : compare_texts(a->buffer, b->buffer);
}

static int compare_instructions(const void *left, const void *right)
{
    const sp_conflicted_line *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : sp_compare(a->site - b->site, 0);
}

static int compare_costs(const void *left, const void *right)
{
    const sp_conflicted_line *a = left, *b = right;
    int order = sp_compare(b->worst, a->worst);
    order = order ? order : sp_compare(b->excess, a->excess);
    return order ? order : compare_places(a, b);
}

static void merge_lines(sp_traced_launch *launch)
{
    sp_conflicted_line *lines = launch->conflicts;
    int kept = 1;
    qsort(lines, (size_t)launch->conflict_count, sizeof *lines, compare_instructions);
    for (int i = 1; i < launch->conflict_count; i++) {
        sp_conflicted_line *last = &lines[kept - 1];
        if (compare_places(last, &lines[i])) {
            lines[kept++] = lines[i];
            continue;
        }
        last->runs += lines[i].runs;
        last->excess += lines[i].excess;
        if (lines[i].worst > last->worst) {
            last->worst = lines[i].worst;
            last->ideal = lines[i].ideal;
        }
    }
    launch->conflict_count = kept;
    qsort(lines, (size_t)kept, sizeof *lines, compare_costs);
}

static void find_conflicts(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                           sp_buffer_names names)
{
    for (int i = 0; i < launch->recorded->site_count; i++) {
        const sp_site_summary *site = &survey->sites[i];
        const char *operation = launch->recorded->sites[i].operation;
        /* PTX does not say in which order wmma touches its tile. */
        if (operation && !strncmp(operation, "wmma", strlen("wmma")))
            continue;
        launch->worst_wavefronts = (int)sp_max(launch->worst_wavefronts, site->worst);
        if (site->excess)
            *SP_PUSH(arena, launch->conflicts, launch->conflict_count) =
                (sp_conflicted_line){.site = &launch->recorded->sites[i],
                                     .operation = sp_operation_name(site->kind),
                                     .buffer = buffer_of(names, site),
                                     .width = site->bytes,
                                     .worst = site->worst,
                                     .ideal = site->ideal,
                                     .runs = site->runs,
                                     .excess = site->excess};
    }
    if (launch->conflict_count)
        merge_lines(launch);
}

void sp_add_figures(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                    const sp_buffer_names *buffers)
{
    const sp_recorded_launch *recorded = launch->recorded;
    launch->events = survey->events;
    if (survey->limit || !survey->clusters)
        return;
    find_untouched(arena, launch, survey, buffers);
    find_conflicts(arena, launch, survey,
                   buffers ? *buffers : (sp_buffer_names){recorded->arrays, recorded->array_count});
}
