#include "report/starter.h"

#include "base/json_writer.h"

#include <stdlib.h>
#include <string.h>

static void write_shape(sp_json_writer *json, const char *key, const int64_t shape[3])
{
    if (shape[1] == 1 && shape[2] == 1) {
        sp_json_int(json, key, shape[0]);
        return;
    }
    sp_json_open_line(json, key, "[");
    for (int d = 0; d < 3; d++)
        sp_json_int(json, NULL, shape[d]);
    sp_json_close(json, "]");
}

static const char *range_of(sp_arena *arena, const sp_starter *starter, sp_run run, bool always)
{
    const char *const *phases = starter->phases.items;
    return run.end - run.begin == 1 && !always
               ? phases[run.begin]
               : sp_format(arena, "%s..%s", phases[run.begin], phases[run.end - 1]);
}

static void write_live(sp_json_writer *json, const sp_starter *starter, sp_runs live)
{
    if (live.items->end - live.items->begin == starter->phases.count)
        return;
    if (live.count > 1)
        sp_json_open(json, "live", "[");
    for (int i = 0; i < live.count; i++)
        sp_json_string(json, live.count > 1 ? NULL : "live",
                       range_of(json->out->arena, starter, live.items[i], false));
    if (live.count > 1)
        sp_json_close(json, "]");
}

static void write_fresh(sp_json_writer *json, const sp_starter *starter, sp_runs fresh)
{
    if (!fresh.count)
        return;
    sp_json_open(json, "fresh", "[");
    for (int phase = 0; phase < starter->phases.count; phase++) {
        if (sp_runs_has(fresh, phase))
            sp_json_string(json, NULL, starter->phases.items[phase]);
    }
    sp_json_close(json, "]");
}

static void write_buffer(sp_json_writer *json, const sp_starter *starter,
                         const sp_drawn_buffer *buffer)
{
    sp_arena *arena = json->out->arena;
    const sp_region *region = buffer->region;
    const sp_debug_type *source = &buffer->source;
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "name", buffer->name);
    sp_json_string(json, "type", buffer->type);
    if (source->dimensions == 1)
        sp_json_int(json, "count", *source->shape);
    if (source->dimensions > 1) {
        sp_json_open(json, "shape", "[");
        for (int d = 0; d < source->dimensions; d++)
            sp_json_int(json, NULL, source->shape[d]);
        sp_json_close(json, "]");
    }
    if (region->align > buffer->type_align)
        sp_json_int(json, "align", region->align);
    write_live(json, starter, region->live);
    write_fresh(json, starter, region->fresh);
    if (region->kept_because)
        sp_json_string(json, "description",
                       sp_format(arena, "live throughout, since %s", region->kept_because));
    else if (region->site && !region->is_whole_array)
        sp_json_string(json, "description",
                       sp_format(arena, "first used by the %s at %s",
                                 sp_operation_name(region->kind),
                                 sp_site_name(arena, region->site)));
    sp_json_close(json, "}");
}

static void write_types(sp_json_writer *json, const sp_drawn_layout *drawn)
{
    bool any = false;
    for (const sp_drawn_buffer *buffer = drawn->buffers;
         buffer < drawn->buffers + drawn->starter.regions.count; buffer++) {
        if (!buffer->is_own_type)
            continue;
        if (!any)
            sp_json_open(json, "types", "{");
        any = true;
        sp_json_open_line(json, buffer->type, "{");
        sp_json_int(json, "size", buffer->source.element_bytes);
        sp_json_int(json, "align", buffer->type_align);
        sp_json_close(json, "}");
    }
    if (any)
        sp_json_close(json, "}");
}

/* JSON wants a digit on each side of the point. */
static const char *as_json_fraction(sp_arena *arena, const char *value)
{
    int sign = *value == '-', whole = (int)strspn(value + sign, "0123456789");
    const char *rest = value + sign + whole + (value[sign + whole] == '.');
    return sp_format(arena, "%.*s%s.%s%.*s", sign + whole, value, whole ? "" : "0",
                     strspn(rest, "0123456789") ? "" : "0", (int)strspn(rest, "0123456789eE+-"),
                     rest);
}

/* A value is a fraction, or else an expression such as 96, 0x60 or 1<<20. */
static void write_argument(sp_json_writer *json, const char *given)
{
    sp_arena *arena = json->out->arena;
    given += strspn(given, " ");
    const char *place = sp_substring(arena, given, strspn(given, "0123456789+"));
    const char *value = strchr(given, '=') + 1;
    char *end;
    int64_t whole = strtoll(value, &end, 10);
    if (!*end)
        sp_json_int(json, place, whole);
    else if (strchr(".eE", *end) || !strncmp(value, "-.", 2))
        sp_json_digits(json, place, as_json_fraction(arena, value));
    else
        sp_json_string(json, place, value);
}

static void write_run(sp_json_writer *json, const sp_drawn_layout *drawn)
{
    const int64_t *grid = drawn->starter.launch->grid;
    sp_json_open_line(json, "runs", "[");
    sp_json_open(json, NULL, "{");
    sp_json_open(json, "args", "{");
    for (int i = 0; i < drawn->arguments.count; i++)
        write_argument(json, drawn->arguments.items[i]);
    sp_json_close(json, "}");
    if (grid[0] * grid[1] * grid[2] > drawn->starter.launch->cluster_blocks)
        write_shape(json, "grid", grid);
    sp_json_close(json, "}");
    sp_json_close(json, "]");
}

static void write_launch(sp_json_writer *json, const sp_drawn_layout *drawn)
{
    const sp_recorded_launch *launch = drawn->starter.launch;
    if (drawn->target) {
        sp_json_open_line(json, "targets", "[");
        sp_json_string(json, NULL, drawn->target);
        sp_json_close(json, "]");
    }
    write_shape(json, "block", launch->block);
    if (launch->cluster_blocks > 1)
        write_shape(json, "cluster", launch->cluster);
    if (launch->registers)
        sp_json_int(json, "registers", launch->registers);
    if (drawn->starter.is_static)
        sp_json_string(json, "storage", "static");
    else if (launch->static_bytes && !launch->array_count)
        sp_json_int(json, "static_bytes", launch->static_bytes);
}

void sp_write_drawn_layout(sp_text *out, const sp_drawn_layout *drawn)
{
    sp_arena *arena = out->arena;
    const sp_starter *starter = &drawn->starter;
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", sp_name_for_layout(arena, drawn->kernel));
    sp_json_string(&json, "description",
                   sp_format(arena,
                             "From one run of %s on %s; other inputs may use more bytes, or use "
                             "them for longer.",
                             drawn->kernel, starter->launch->device));
    if (drawn->source) {
        sp_json_string(&json, "kernel", drawn->kernel);
        sp_json_string(&json, "source", drawn->source);
        sp_json_string(&json, "header", drawn->header);
    }
    if (drawn->source && drawn->runs_alone)
        write_run(&json, drawn);
    write_launch(&json, drawn);
    write_types(&json, drawn);
    sp_json_open_line(&json, "phases", "[");
    for (int i = 0; i < starter->phases.count; i++)
        sp_json_string(&json, NULL, starter->phases.items[i]);
    sp_json_close(&json, "]");
    if (starter->loop_count)
        sp_json_open_line(&json, "loops", "[");
    for (int i = 0; i < starter->loop_count; i++)
        sp_json_string(&json, NULL, range_of(arena, starter, starter->loops[i], true));
    if (starter->loop_count)
        sp_json_close(&json, "]");
    sp_json_open(&json, "buffers", "[");
    for (int i = 0; i < starter->regions.count; i++)
        write_buffer(&json, starter, &drawn->buffers[i]);
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
