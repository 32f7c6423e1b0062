/* The comment that opens a header: where it came from, the map, and where to synchronise. */
#include "header/writer.h"

#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>

enum { NAME, OFFSET, BYTES, HOLDS, COLUMNS };

static void paragraph(sp_header_writer *w, const char *text)
{
    sp_text_put(w->out, " *\n");
    sp_header_wrap(w, " *", " *", sp_header_harmless(w->arena, text));
    sp_text_put(w->out, "\n");
}

static const char *contents(sp_header_writer *w, const sp_buffer *buffer)
{
    const char *shape = sp_header_harmless(w->arena, sp_shape_phrase(w->arena, buffer));
    if (buffer->host < 0)
        return shape;
    return sp_format(w->arena, "%s, inside %s", shape, w->resolved->buffers[buffer->host].name);
}

static void write_map(sp_header_writer *w)
{
    typedef struct {
        const char *cells[COLUMNS];
    } row;
    int count = w->resolved->buffer_count, widths[COLUMNS] = {0};
    row *rows = SP_NEW(w->arena, row, count + 1);
    rows[0] = (row){{"buffer", "offset", "bytes", "holds"}};
    for (int i = 0; i < count; i++) {
        const sp_buffer *buffer = &w->resolved->buffers[i];
        rows[i + 1] =
            (row){{buffer->name, sp_format(w->arena, "%" PRId64, w->plan->placement->offsets[i]),
                   sp_format(w->arena, "%" PRId64, buffer->bytes), contents(w, buffer)}};
    }
    for (int i = 0; i <= count; i++)
        for (int column = 0; column < COLUMNS; column++)
            widths[column] = sp_header_widen(widths[column], rows[i].cells[column]);
    sp_text_put(w->out, " *\n");
    for (int i = 0; i <= count; i++) {
        const char *const *cells = rows[i].cells;
        sp_text_printf(w->out, " *   %-*s  %*s  %*s  %s\n", widths[NAME], cells[NAME],
                       widths[OFFSET], cells[OFFSET], widths[BYTES], cells[BYTES], cells[HOLDS]);
    }
}

static void write_handover(sp_header_writer *w, const sp_handover *handover)
{
    const char *const *phases = w->layout->flow.phases;
    const char *text = sp_format(
        w->arena, "%s -> %s: after %s, before %s%s; needs %s",
        w->resolved->buffers[handover->from].name, w->resolved->buffers[handover->to].name,
        phases[handover->after], phases[handover->before],
        handover->repeats ? ", and back again" : "", sp_needs_phrase(w->arena, handover->needs));
    sp_header_wrap(w, " *  ", " *      ", sp_header_harmless(w->arena, text));
    sp_text_put(w->out, "\n");
}

static void write_handovers(sp_header_writer *w)
{
    const sp_placement *placement = w->plan->placement;
    if (placement->handover_count > 0)
        paragraph(w, "Bytes change hands, so the kernel must synchronise between these phases:");
    for (int i = 0; i < placement->handover_count; i++)
        write_handover(w, &placement->handovers[i]);
    if (placement->handovers_truncated)
        sp_text_put(w->out, " *   and more, too many to list\n");
    if (w->layout->runtime_count > 0 && w->layout->flow.phase_count > 1 && !placement->no_overlap)
        paragraph(w, "At other values, any two buffers that do not conflict may share bytes. So "
                     "synchronise wherever a buffer's life ends, whether it is listed or not.");
    if (w->layout->runtime_count == 0 && placement->handover_count == 0)
        paragraph(w, "No bytes change hands between buffers.");
}

static const char *planned_case(sp_header_writer *w)
{
    sp_text text = {.arena = w->arena};
    sp_text_printf(&text, "%s_layout_for() gives the sizes at run time. The plan was made for",
                   w->prefix);
    for (int i = 0; i < w->layout->runtime_count; i++) {
        int param = w->layout->runtime[i];
        sp_text_printf(&text, "%s %s=%" PRId64, i ? "," : "", w->layout->params[param].name,
                       w->resolved->values.params[param]);
    }
    sp_text_printf(&text, ", where it takes %" PRId64 " bytes:", w->plan->placement->bytes);
    return sp_text_string(&text);
}

void sp_header_write_summary(sp_header_writer *w, const sp_header_options *options)
{
    /* Only the file's own name, so that the text does not depend on where the command ran. */
    const char *path = w->layout->source->name, *slash = strrchr(path, '/');
    const char *command = sp_header_command(w->arena, slash ? slash + 1 : path, options, NULL);
    sp_header_code(w, "/* The shared memory of %s. Do not edit: change the layout and run\n",
                   w->layout->name);
    sp_header_wrap(w, " *  ", " *      ", sp_header_harmless(w->arena, command));
    sp_text_put(w->out, "\n");
    if (w->layout->description && *w->layout->description)
        paragraph(w, w->layout->description);
    if (w->layout->runtime_count > 0)
        paragraph(w, planned_case(w));
    if (w->resolved->buffer_count > 0)
        write_map(w);
    write_handovers(w);
    sp_text_put(w->out, " */\n");
    sp_arena_reset(w->arena);
}
