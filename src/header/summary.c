/* The comment that opens a header: where it came from, what to call, the map, and where to
 * synchronise. */
#include "header/writer.h"

#include "layout/describe.h"
#include "plan/handovers.h"

#include <inttypes.h>
#include <string.h>

enum { NAME, OFFSET, SIZE, HOLDS, COLUMNS };

static void paragraph(sp_header_writer *w, const char *text)
{
    sp_text_put(w->out, " *\n");
    sp_header_wrap(w, " *", " *", sp_header_harmless(w->arena, text));
    sp_text_put(w->out, "\n");
}

static void list_item(sp_header_writer *w, const char *text)
{
    sp_header_wrap(w, " *  ", " *      ", sp_header_harmless(w->arena, text));
    sp_text_put(w->out, "\n");
}

static const char *contents(sp_header_writer *w, const sp_resolved *space, const sp_buffer *buffer)
{
    const char *shape = sp_header_harmless(w->arena, sp_describe_shape(w->arena, buffer));
    if (buffer->host < 0)
        return shape;
    return sp_format(w->arena, "%s, inside %s", shape, space->buffers[buffer->host].name);
}

static void write_map(sp_header_writer *w, const sp_placement *placement)
{
    typedef struct {
        const char *cells[COLUMNS];
    } row;
    const sp_resolved *space = placement->resolved;
    int count = space->buffer_count, widths[COLUMNS] = {0};
    if (count == 0)
        return;
    row *rows = SP_NEW(w->arena, row, count + 1);
    rows[0] = space->space == SP_SHARED ? (row){{"buffer", "offset", "bytes", "holds"}}
                                        : (row){{"tensor buffer", "column", "columns", "holds"}};
    for (int i = 0; i < count; i++) {
        const sp_buffer *buffer = &space->buffers[i];
        rows[i + 1] =
            (row){{buffer->name, sp_format(w->arena, "%" PRId64, placement->offsets[i]),
                   sp_format(w->arena, "%" PRId64, buffer->bytes), contents(w, space, buffer)}};
    }
    for (int i = 0; i <= count; i++)
        for (int column = 0; column < COLUMNS; column++)
            widths[column] = sp_header_widen(widths[column], rows[i].cells[column]);
    sp_text_put(w->out, " *\n");
    for (int i = 0; i <= count; i++) {
        const char *const *cells = rows[i].cells;
        sp_text_printf(w->out, " *   %-*s  %*s  %*s  %s\n", widths[NAME], cells[NAME],
                       widths[OFFSET], cells[OFFSET], widths[SIZE], cells[SIZE], cells[HOLDS]);
    }
}

static const char *between(sp_header_writer *w, int after, int before)
{
    const char *const *phases = w->layout->flow.phases;
    return sp_format(w->arena, "after %s, before %s%s", phases[after], phases[before],
                     before <= after ? " comes round again" : "");
}

/* Gives the number of lines. */
static int list_barriers(sp_header_writer *w, const sp_placement *placement)
{
    const sp_buffer *buffers = placement->resolved->buffers;
    int count = placement->refill_count;
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *handover = &placement->handovers[i];
        for (const sp_handover_point *point = handover->points;
             point < handover->points + handover->point_count; point++, count++)
            list_item(w, sp_format(w->arena, "%s -> %s: %s%s; needs %s", buffers[point->from].name,
                                   buffers[point->to].name, between(w, point->after, point->before),
                                   handover->at_other_values ? ", at other runtime values" : "",
                                   sp_describe_needs(w->arena, handover->needs)));
    }
    for (int i = 0; i < placement->refill_count; i++) {
        const sp_refill *refill = &placement->refills[i];
        list_item(w, sp_format(w->arena, "%s is written anew: %s", buffers[refill->buffer].name,
                               between(w, refill->after, refill->before)));
    }
    if (placement->handovers_truncated)
        list_item(w, "and more, too many to list");
    return count;
}

static void write_barriers(sp_header_writer *w, const sp_placement *placement)
{
    size_t start = w->out->length;
    paragraph(w, "Memory is used again, so the kernel must synchronise between these phases:");
    int count = 0;
    for (const sp_placement *space = placement; space; space = space->tensor)
        count += list_barriers(w, space);
    if (count > 0)
        return;
    w->out->length = start;
    if (!w->has_runtime)
        paragraph(w, "No bytes change hands between buffers.");
}

static const char *planned_values(sp_header_writer *w, const sp_resolved *resolved)
{
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < w->layout->runtime_count; i++) {
        int param = w->layout->runtime[i];
        sp_list_add(&list, "%s=%" PRId64, w->layout->params[param].name,
                    resolved->values.params[param]);
    }
    return sp_text_string(&list);
}

static void write_plan(sp_header_writer *w, int index)
{
    const sp_placement *real = w->plans.plans[index]->placement;
    const sp_placement *given =
        w->plans.apart ? sp_traced_stack(w->arena, w->plans.apart[index]).placement : real;
    const char *values = planned_values(w, real->resolved);
    if (w->is_template)
        paragraph(w, sp_format(w->arena, "%s_smem%s takes %" PRId64 " bytes%s%s:", w->prefix,
                               sp_describe_arguments(w->arena, real->resolved), given->bytes,
                               w->has_runtime ? " at " : "", values));
    else if (w->has_runtime)
        paragraph(w, sp_format(w->arena,
                               "%s_layout_for() gives the sizes at run time. The plan was made for "
                               "%s, where it takes %" PRId64 " bytes:",
                               w->prefix, values, given->bytes));
    for (const sp_placement *space = given; space; space = space->tensor)
        write_map(w, space);
    write_barriers(w, real);
    bool reuses = false;
    for (int i = 0; index == w->plans.count - 1 && i <= index; i++)
        reuses |= sp_may_need_more(w->plans.plans[i]->placement);
    if (reuses)
        paragraph(w, sp_describe_further_needs(w->arena));
    sp_arena_reset(w->arena);
}

void sp_header_write_summary(sp_header_writer *w, const char *command)
{
    sp_header_code(w,
                   "/* The shared memory of %s. Do not edit: change the layout and, in this "
                   "file's folder, run\n",
                   w->layout->name);
    sp_text_printf(w->out, " *   %s\n", sp_header_harmless(w->arena, command));
    if (w->plans.apart)
        paragraph(w, "This header is only for a build that smemplan trace runs. It keeps the "
                     "buffers apart, with unused bytes between them. Do not ship it.");
    if (w->layout->description && *w->layout->description)
        paragraph(w, w->layout->description);
    sp_header_write_usage(w);
    for (int i = 0; i < w->plans.count; i++)
        write_plan(w, i);
    if ((w->has_runtime || w->is_template) && w->layout->flow.phase_count > 1 &&
        !w->named->no_overlap)
        paragraph(w, "At other values, any two buffers that do not conflict may share bytes. So "
                     "synchronise wherever a buffer's life ends, whether it is listed or not.");
    sp_text_put(w->out, " */\n");
    sp_arena_reset(w->arena);
}
