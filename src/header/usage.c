/* The part of a header's opening comment that shows what to call. */
#include "header/writer.h"

#include "base/arith.h"

#include <string.h>

enum { NOTE_COLUMN = 52 };

static void show(sp_header_writer *w, const char *call, const char *note)
{
    size_t start = w->out->length;
    sp_header_code(w, " *   %s", call);
    if (*note)
        sp_header_code(w, "%*s%s", (int)sp_max(2, NOTE_COLUMN - (int64_t)(w->out->length - start)),
                       "", note);
    sp_text_put(w->out, "\n");
}

static void show_host(sp_header_writer *w, const char *owner, const char *layout)
{
    sp_header_code(w, " * On the host:\n");
    if (w->has_runtime) {
        sp_text params = {.arena = w->arena};
        for (int i = 0; i < w->layout->runtime_count; i++)
            sp_list_add(&params, "%s", w->layout->params[w->layout->runtime[i]].name);
        show(w, sp_format(w->arena, "$_layout layout = %slayout_for(%s);", owner, params.data),
             "pass it to the kernel too");
    }
    if (sp_header_has_launch(w))
        show(w, sp_format(w->arena, "%slaunch(kernel%s, grid, stream, args...)", owner, layout),
             "opts in, and returns the error");
    show(w, sp_format(w->arena, "%sprepare(kernel%s)", owner, layout),
         sp_format(w->arena, "before your own launch with %s",
                   w->has_runtime   ? "layout.bytes"
                   : w->is_template ? "Smem::launch_bytes"
                                    : "@_LAUNCH_BYTES"));
}

static void show_kernel(sp_header_writer *w, const char *owner, const char *layout)
{
    const sp_resolved *shared = w->named->resolved;
    sp_header_code(w, " * In the kernel:\n");
    show(w, w->is_template ? "@_SMEM_DECLARE_FOR(base, Smem);" : "@_SMEM_DECLARE(base);",
         "then a buffer's start, or one element:");
    for (const sp_buffer *buffer = shared->buffers; buffer < shared->buffers + shared->buffer_count;
         buffer++) {
        const char *name = sp_format(w->arena, "%s%s", owner, buffer->name);
        const char *rest =
            sp_format(w->arena, "%s%s", layout, buffer->desc->stages ? ", stage" : "");
        show(w, sp_format(w->arena, "%s(base%s)", name, rest),
             sp_header_has_element_accessor(w, buffer)
                 ? sp_format(w->arena, "%s_at(base%s, %s)", name, rest,
                             sp_header_index_names(w, buffer->desc))
                 : "");
        sp_arena_reset(w->arena);
    }
}

void sp_header_write_usage(sp_header_writer *w)
{
    const char *owner = w->is_template ? "Smem::" : "$_";
    const char *layout = w->has_runtime ? ", layout" : "";
    sp_text_put(w->out, " *\n");
    if (w->is_template) {
        sp_text arguments = {.arena = w->arena};
        for (int i = 0; i < w->layout->template_arg_count; i++)
            sp_list_add(&arguments, "%s", w->layout->template_args[i].name);
        sp_header_code(w, " * For one instance:\n *   using Smem = $_smem<%s>;\n", arguments.data);
    }
    show_host(w, owner, layout);
    show_kernel(w, owner, layout);
    sp_header_code(w, " * -DSMEMPLAN_DEBUG checks the launch, and the indices of an element.\n");
    if (w->layout->block.count == 0)
        sp_header_code(w, " * With a \"block\" in the layout, there would be %slaunch() too.\n",
                       owner);
}
