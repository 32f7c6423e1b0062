#include "report/scan.h"

#include "base/arith.h"
#include "base/json_writer.h"
#include "kernel/names.h"

#include <string.h>

enum { LONGEST_NAME = 60, USUAL_ALIGNMENT = 16 };

/* "tile" of "n::tile<float, 8>". */
static const char *layout_name(sp_arena *arena, const char *kernel)
{
    const char *name = sp_unqualified(kernel);
    name += strspn(name, "_0123456789");
    size_t length = (size_t)sp_min((int64_t)sp_word_length(name), LONGEST_NAME);
    return length ? sp_substring(arena, name, length) : "kernel";
}

/* "left" of "left_24", if that is free. */
static const char *buffer_name(sp_names *taken, const char *value)
{
    value += strspn(value, "_0123456789");
    size_t length = strnlen(value, LONGEST_NAME);
    while (length && strchr("_0123456789", value[length - 1]))
        length--;
    const char *stem = length ? sp_substring(taken->arena, value, length) : "buffer";
    const char *name = sp_format(taken->arena, "%s_tile", stem);
    for (int n = 2; sp_names_add(taken, name, 0) >= 0; n++)
        name = sp_format(taken->arena, "%s_tile%d", stem, n);
    return name;
}

/* An alignment that divides every size leaves no gaps, so the plan has the launch's bytes. */
static void write_alignment(sp_json_writer *json, int64_t bytes)
{
    sp_json_int(json, "align", sp_min(bytes & -bytes, USUAL_ALIGNMENT));
}

static void write_buffer(sp_json_writer *json, const char *name, const sp_triton_buffer *buffer)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "name", name);
    sp_json_string(json, "type", buffer->type);
    sp_json_open(json, "shape", "[");
    for (int d = 0; d < buffer->dimensions; d++)
        sp_json_int(json, NULL, buffer->shape[d]);
    sp_json_close(json, "]");
    write_alignment(json, buffer->bytes);
    sp_json_close(json, "}");
}

/* Gives the names of the buffers that the launch's bytes have no room for. */
static const char *write_buffers(sp_json_writer *json, int64_t bytes,
                                 const sp_triton_buffer *buffers, int count)
{
    sp_names taken = {.arena = json->out->arena, .any_case = true};
    sp_text left_out = {.arena = taken.arena};
    sp_json_open(json, "buffers", "[");
    for (int i = 0; i < count; i++) {
        const char *name = buffer_name(&taken, buffers[i].name);
        if (buffers[i].bytes > bytes) {
            sp_list_add(&left_out, "%s (%s bytes)", name, sp_commas(buffers[i].bytes).text);
            continue;
        }
        write_buffer(json, name, &buffers[i]);
        bytes -= buffers[i].bytes;
    }
    if (bytes) {
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "name", "unexplained");
        sp_json_string(json, "type", "uint8");
        sp_json_int(json, "count", bytes);
        write_alignment(json, bytes);
        sp_json_close(json, "}");
    }
    return left_out.data;
}

static void write_figure(sp_json_writer *json, const char *key, int64_t value, int64_t least)
{
    if (value >= least)
        sp_json_int(json, key, value);
}

void sp_write_starter_layout(sp_text *out, const sp_scanned_build *build,
                             const sp_triton_buffer *buffers, int buffer_count, sp_strings targets)
{
    const sp_kernel *kernel = build->kernel;
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", layout_name(out->arena, kernel->name));
    sp_json_int(&json, "block", build->launch.threads.value);
    write_figure(&json, "cluster", kernel->cluster_size, 2);
    write_figure(&json, "registers", kernel->registers, 1);
    write_figure(&json, "barriers", kernel->barriers, 0);
    write_figure(&json, "static_bytes", kernel->static_bytes, 1);
    sp_json_open_line(&json, "targets", "[");
    for (int i = 0; i < targets.count; i++)
        sp_json_string(&json, NULL, targets.items[i]);
    sp_json_close(&json, "]");
    const char *left_out =
        write_buffers(&json, build->launch.dynamic_bytes.value, buffers, buffer_count);
    if (kernel->tensor_columns > 0) {
        sp_json_open_line(&json, NULL, "{");
        sp_json_string(&json, "name", "tensor_memory");
        sp_json_string(&json, "space", "tensor");
        sp_json_int(&json, "columns", kernel->tensor_columns);
        sp_json_close(&json, "}");
    }
    sp_json_close(&json, "]");

    sp_text about = {.arena = out->arena};
    sp_text_printf(&about, "The figures of %s in %s.", kernel->name, kernel->file);
    if (build->launch.threads.origin == SP_LAUNCH_ASSUMED)
        sp_text_put(&about, " The block size is assumed.");
    if (build->launch.dynamic_bytes.origin == SP_LAUNCH_ASSUMED)
        sp_text_put(&about, " Compiled code does not show dynamic shared memory: add its buffers.");
    if (left_out)
        sp_text_printf(&about, " These buffers reuse the bytes of others, and are left out: %s.",
                       left_out);
    sp_json_string(&json, "description", about.data);
    sp_json_close(&json, "}");
}
