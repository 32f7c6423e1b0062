#include "report/starter.h"

#include "base/path.h"

#include <ctype.h>

static void write_saving(sp_text *out, const sp_drawn_layout *drawn, sp_drawn_gain gain)
{
    sp_arena *arena = out->arena;
    const sp_starter *starter = &drawn->starter;
    int64_t saved = starter->launched_bytes - gain.packed_bytes;
    bool are_arrays = true;
    for (int i = 0; i < starter->regions.count; i++)
        are_arrays &= starter->regions.items[i].is_whole_array;
    sp_text_printf(out, "%s, %s; ",
                   sp_counted(arena, starter->regions.count, are_arrays ? "array" : "region"),
                   sp_counted(arena, starter->launched_bytes, "byte"));
    if (saved > 0)
        sp_text_printf(out, "they could share %s, and save %s of them.\n",
                       sp_commas(gain.packed_bytes).text, sp_commas(saved).text);
    else
        sp_text_put(out, "packing saves none.\n");
    const char *target = drawn->target ? sp_printable(arena, drawn->target) : NULL;
    const char *caveat = starter->launch->registers ? "" : ", if registers allow";
    if (target && gain.blocks_after > gain.blocks_before)
        sp_text_printf(out, "On %s an SM would hold %s and not %s%s.\n", target,
                       sp_counted(arena, gain.blocks_after, "block"),
                       sp_commas(gain.blocks_before).text, caveat);
    else if (target && saved > 0)
        sp_text_printf(out, "On %s an SM holds %s either way%s.\n", target,
                       sp_counted(arena, gain.blocks_after, "block"), caveat);
    for (int i = 0; i < starter->regions.count; i++) {
        if (starter->regions.items[i].kept_because)
            sp_text_printf(out, "'%s' lives throughout, since %s.\n",
                           sp_printable(arena, drawn->buffers[i].name),
                           sp_printable(arena, starter->regions.items[i].kept_because));
    }
}

/* A reference to an array, so that the code which indexes it can stay as it is. */
static void write_declaration(sp_text *out, const sp_drawn_buffer *buffer, const char *prefix)
{
    sp_arena *arena = out->arena;
    const sp_debug_type *type = &buffer->source;
    const char *name = sp_printable(arena, buffer->name);
    if (!type->spelling) {
        sp_text_printf(out, "  auto *%s = (TYPE *)%s_%s(smem_base);  // give it its type\n", name,
                       prefix, name);
        return;
    }
    sp_text_printf(out, "  auto &%s = *(%s%s %s", name, type->is_volatile ? "volatile " : "",
                   sp_printable(arena, type->spelling), type->dimensions ? "(*)" : "*");
    for (int d = 0; d < type->dimensions; d++)
        sp_text_printf(out, "[%d]", (int)type->shape[d]);
    sp_text_printf(out, ")%s_%s(smem_base);\n", prefix, name);
}

void sp_write_drawn_advice(sp_text *out, const sp_drawn_layout *drawn, sp_drawn_gain gain)
{
    sp_arena *arena = out->arena;
    write_saving(out, drawn, gain);
    if (!drawn->starter.launch->array_count)
        return;
    const char *prefix = sp_name_for_layout(arena, drawn->kernel);
    char *upper = sp_format(arena, "%s", prefix);
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const char *header =
        drawn->header ? sp_last_part(drawn->header) : sp_format(arena, "%s_smem.h", prefix);
    sp_text_printf(out,
                   "\nRun 'smemplan header %s%s%s', include \"%s\", and in place of the __shared__ "
                   "declarations put:\n\n  %s_SMEM_DECLARE(smem_base);\n",
                   gain.path ? sp_printable(arena, gain.path) : "LAYOUT",
                   drawn->header ? "" : " -o ", drawn->header ? "" : header,
                   sp_printable(arena, header), upper);
    for (int i = 0; i < drawn->starter.regions.count; i++)
        write_declaration(out, &drawn->buffers[i], prefix);
    sp_text_put(out, "\nEach function that declared one needs the first line.\n");
    if (!drawn->starter.is_static)
        sp_text_printf(
            out,
            "Regions have the sizes of this run: give any that follow from arguments as params.\n"
            "Then launch it with %s_launch(), or with %s_LAUNCH_BYTES.\n",
            prefix, upper);
}
