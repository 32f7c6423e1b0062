/* k_tile_at(), or tile_at() in a template's struct: a reference to one element. It is a template
 * over the types of its indices, so it does the arithmetic that the same index written by hand
 * would, and needs the element's type only where it is used. layout/geometry.c says where elements
 * lie. */
#include "header/writer.h"

#include <string.h>

static bool may_be_swizzled(const sp_header_writer *w, const sp_buffer_desc *buffer)
{
    return buffer->swizzle && !sp_never(&w->on, buffer->swizzle);
}

static int index_count(const sp_buffer_desc *buffer)
{
    return buffer->shape.count + buffer->per_thread;
}

/* Four bits have no reference, and a swizzle cuts up what does not fit its 16-byte chunks. */
bool sp_header_has_element_accessor(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    if (index_count(buffer->desc) == 0 ||
        sp_header_is_users_name(w, sp_format(w->arena, "%s_at", buffer->name)))
        return false;
    return sp_type_depends(&w->on, buffer->desc->type)
               ? type->cuda || sp_header_type_argument(w, buffer)
               : type->cuda && type->bits >= 8 &&
                     !(may_be_swizzled(w, buffer->desc) && 128 % type->bits);
}

static const char *plain_index_name(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    int rank = buffer->shape.count;
    if (axis == rank)
        return "thread";
    if (rank == 1)
        return "index";
    return axis == rank - 1   ? "column"
           : axis == rank - 2 ? "row"
                              : sp_format(w->arena, "index%d", axis);
}

static const char *index_name(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    return sp_header_local_name(w, plain_index_name(w, buffer, axis));
}

static const char *index_type(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    const char *name = plain_index_name(w, buffer, axis);
    return sp_header_local_name(w, sp_format(w->arena, "%c%s", name[0] - 'a' + 'A', name + 1));
}

const char *sp_header_index_names(sp_header_writer *w, const sp_buffer_desc *buffer)
{
    sp_text names = {.arena = w->arena};
    for (int axis = 0; axis < index_count(buffer); axis++)
        sp_list_add(&names, "%s", plain_index_name(w, buffer, axis));
    return names.data;
}

static const char *threads(const sp_header_writer *w)
{
    return w->layout->threads_vary ? "layout.threads" : w->is_template ? "threads" : "@_THREADS";
}

static const char *checked_index(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    return sp_format(w->arena, "@_IMPL_INDEX(%s, %s)", index_name(w, buffer, axis),
                     axis < buffer->shape.count ? sp_header_extent(w, buffer, axis) : threads(w));
}

/* `outer` may be NULL. */
static const char *step_in(sp_header_writer *w, const char *outer, const char *size,
                           const char *index)
{
    if (!outer)
        return index;
    return sp_format(w->arena, strstr(outer, " + ") ? "(%s) * %s + %s" : "%s * %s + %s", outer,
                     size, index);
}

/* Counted through all dimensions but the innermost; NULL if there is no other. */
static const char *row_number(sp_header_writer *w, const sp_buffer_desc *buffer)
{
    const char *row = NULL;
    for (int axis = 0; axis < buffer->shape.count - 1; axis++)
        row = step_in(w, row, sp_header_extent(w, buffer, axis), checked_index(w, buffer, axis));
    return row;
}

static const char *element_number(sp_header_writer *w, const sp_buffer_desc *buffer,
                                  const char *row_stride)
{
    int rank = buffer->shape.count;
    const char *element = NULL;
    if (rank > 0)
        element = step_in(w, row_number(w, buffer), row_stride, checked_index(w, buffer, rank - 1));
    return buffer->per_thread ? step_in(w, element, threads(w), checked_index(w, buffer, rank))
                              : element;
}

static const char *plain_element(sp_header_writer *w, const sp_buffer *buffer, const char *start)
{
    return sp_format(
        w->arena, "%s[%s]", start,
        element_number(w, buffer->desc, sp_header_accessor_figure(w, buffer, SP_ROW_STRIDE)));
}

/* A buffer that does not lie in slabs is swizzled as one long row. */
static const char *swizzled_element(sp_header_writer *w, const sp_buffer *buffer, const char *start)
{
    const sp_buffer_desc *desc = buffer->desc;
    int rank = desc->shape.count;
    const char *span = sp_header_extent(w, desc, rank + 1), *rows = "1", *row = "0", *column;
    if (rank > 1 && !desc->per_thread) {
        rows = sp_header_extent(w, desc, 0);
        for (int axis = 1; axis < rank - 1; axis++)
            rows = sp_format(w->arena, "%s * %s", rows, sp_header_extent(w, desc, axis));
        row = row_number(w, desc);
        column = checked_index(w, desc, rank - 1);
    } else {
        column = element_number(w, desc, rank > 1 ? sp_header_extent(w, desc, rank - 1) : NULL);
    }
    const char *element =
        sp_format(w->arena, "$_impl_swizzled(%s, %s, %s, %s, %s)", start, span, rows, row, column);
    return sp_always(&w->on, desc->swizzle) ? element
                                            : sp_format(w->arena, "%s ? %s : %s", span, element,
                                                        plain_element(w, buffer, start));
}

static void write_head(sp_header_writer *w, const sp_buffer *buffer)
{
    sp_text types = {.arena = w->arena}, indices = {.arena = w->arena};
    for (int axis = 0; axis < index_count(buffer->desc); axis++) {
        const char *type = index_type(w, buffer->desc, axis);
        sp_list_add(&types, "typename %s", type);
        sp_list_add(&indices, "%s %s", type, index_name(w, buffer->desc, axis));
    }
    sp_header_line(w, "template <%s>", types.data);
    sp_header_line(w, "@_IMPL_FN auto &%s%s_at(%s, %s)", w->is_template ? "" : "$_", buffer->name,
                   sp_header_accessor_parameters(w, buffer->desc), indices.data);
}

static void write_type_asserts(sp_header_writer *w, const sp_buffer *buffer)
{
    const char *argument = sp_header_type_argument(w, buffer);
    if (argument)
        sp_header_static_assert(
            w,
            sp_format(w->arena, "$_element_bits<%s>::value == 8 * sizeof(%s)", argument, argument),
            "a part of a byte has no reference");
    if (may_be_swizzled(w, buffer->desc) && sp_type_depends(&w->on, buffer->desc->type))
        sp_header_static_assert(
            w,
            sp_format(w->arena, "!%s || 16 %% sizeof(%s) == 0",
                      sp_header_extent(w, buffer->desc, buffer->desc->shape.count + 1),
                      argument ? argument : buffer->type->cuda),
            "the swizzle cuts such elements up");
}

static void write_element_accessor(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_buffer_desc *desc = buffer->desc;
    const char *stage = !desc->stages ? ""
                                      : sp_format(w->arena, ", @_IMPL_INDEX(stage, %s)",
                                                  sp_header_extent(w, desc, desc->shape.count));
    const char *start = sp_format(w->arena, "%s%s(base%s%s)", w->is_template ? "$_smem::" : "$_",
                                  buffer->name, w->has_runtime ? ", layout" : "", stage);
    write_head(w, buffer);
    sp_header_open(w, "");
    write_type_asserts(w, buffer);
    sp_header_line(w, "return %s;",
                   (may_be_swizzled(w, desc) ? swizzled_element : plain_element)(w, buffer, start));
    sp_header_close(w);
}

void sp_header_write_swizzle_helper(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    bool needed = false;
    for (int i = 0; i < shared->buffer_count; i++)
        needed |= may_be_swizzled(w, shared->buffers[i].desc) &&
                  sp_header_has_element_accessor(w, &shared->buffers[i]);
    if (!needed)
        return;
    sp_header_code(
        w,
        "\n#ifdef __cplusplus\n"
        "/* A tile lies in slabs that are one span wide, and the number of a 128-byte line flips "
        "bits of\n * the number of a 16-byte chunk. */\n"
        "template <typename T, typename Row, typename Column>\n"
        "@_IMPL_FN T &$_impl_swizzled(T *tile, long long span, long long rows, Row row, "
        "Column column)\n"
        "{\n"
        "    const unsigned width = span ? (unsigned)span : 16u, byte = (unsigned)column * "
        "(unsigned)sizeof(T);\n"
        "    const unsigned at = (byte / width * (unsigned)rows + (unsigned)row) * width + "
        "byte %% width;\n"
        "    return *(T *)(void *)((unsigned char *)tile + (at ^ (at >> 3 & (width - 16))));\n"
        "}\n"
        "#endif\n");
}

void sp_header_write_element_accessors(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    bool any = false;
    for (int i = 0; i < shared->buffer_count; i++) {
        if (sp_header_has_element_accessor(w, &shared->buffers[i])) {
            sp_header_code(w, any || w->is_template ? "\n" : "\n#ifdef __cplusplus\n");
            write_element_accessor(w, &shared->buffers[i]);
            any = true;
        }
        sp_arena_reset(w->arena);
    }
    if (any && !w->is_template)
        sp_header_code(w, "#endif\n");
}
