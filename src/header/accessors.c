/* The functions that point to each buffer: k_tile(), or tile() in a template's struct. */
#include "header/writer.h"

#include <inttypes.h>
#include <string.h>

const char *sp_header_type_argument(const sp_header_writer *w, const sp_buffer *buffer)
{
    int type = sp_underlying_type(&w->on, buffer->desc->type);
    return w->is_template && type >= 0 && w->on.is_type_argument[type] ? w->layout->types[type].name
                                                                       : NULL;
}

bool sp_header_keeps_alignment(const sp_header_writer *w, const sp_buffer *buffer)
{
    bool has_ctype =
        buffer->type->custom && buffer->type->cuda && !sp_header_type_argument(w, buffer);
    return has_ctype || (w->has_runtime && buffer->desc->space == SP_SHARED);
}

const char *sp_header_accessor_figure(sp_header_writer *w, const sp_buffer *buffer, sp_figure which)
{
    const char *name = sp_header_figure_name(w, buffer->desc, which);
    if (w->has_runtime)
        return sp_format(w->arena, "layout.%s", name);
    return w->is_template ? name : sp_format(w->arena, "@_%s", sp_header_upper(w->arena, name));
}

/* A run-time offset is aligned already. Clearing its low bits tells the compiler so, and it then
 * joins neighbouring loads and stores as it does at a constant offset. */
static const char *known_aligned(sp_header_writer *w, const sp_buffer *buffer, const char *offset)
{
    if (!w->has_runtime || (!w->is_template && buffer->own_align == 1))
        return offset;
    if (w->is_template)
        return sp_format(w->arena, "((%s) & -(long long)impl.%s_align)", offset, buffer->name);
    return sp_format(w->arena, "((%s) & -%" PRId64 ")", offset, buffer->own_align);
}

const char *sp_header_accessor_parameters(sp_header_writer *w, const sp_buffer_desc *buffer)
{
    return sp_format(w->arena, "void *base%s%s", w->has_runtime ? ", struct $_layout layout" : "",
                     buffer->stages ? ", int stage" : "");
}

static void write_accessor(sp_header_writer *w, const sp_buffer *buffer, const char *element)
{
    const char *star = element[strlen(element) - 1] == '*' ? "*" : " *";
    const char *offset = sp_header_accessor_figure(w, buffer, SP_OFFSET);
    if (buffer->desc->stages)
        offset = sp_format(w->arena, "%s + stage * %s", offset,
                           sp_header_accessor_figure(w, buffer, SP_STAGE_STRIDE));
    offset = known_aligned(w, buffer, offset);
    if (w->plans.apart)
        offset = sp_format(w->arena, "%s + %s_impl_zero(%td)", offset, w->prefix,
                           buffer - w->named->resolved->buffers);
    sp_header_function(w,
                       sp_format(w->arena, "@_IMPL_FN %s%s%s%s(%s)", element, star,
                                 w->is_template ? "" : "$_", buffer->name,
                                 sp_header_accessor_parameters(w, buffer->desc)),
                       sp_format(w->arena, "return (%s%s)@_IMPL_AT(%s);", element, star, offset));
}

/* CUDA 13 deprecates double4 and its kin in favour of the _16a and _32a ones. That is for the code
 * that uses such a type to hear, not for all that includes the header. */
static void write_cuda_accessor(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    bool deprecated = type->bits == 256 && !strchr(type->cuda, '_');
    if (deprecated)
        sp_header_code(w, "#ifdef __NV_SILENCE_DEPRECATION_BEGIN\n"
                          "__NV_SILENCE_DEPRECATION_BEGIN\n"
                          "#endif\n");
    write_accessor(w, buffer, type->cuda);
    if (deprecated)
        sp_header_code(w, "#ifdef __NV_SILENCE_DEPRECATION_END\n"
                          "__NV_SILENCE_DEPRECATION_END\n"
                          "#endif\n");
}

/* In a template both figures are 0 for a buffer that is switched off. */
static void write_ctype_asserts(sp_header_writer *w, const sp_buffer *buffer)
{
    sp_arena *arena = w->arena;
    const char *ctype = buffer->type->cuda, *name = buffer->name;
    const char *size = sp_header_literal(arena, buffer->type->bits / 8);
    const char *align = sp_header_literal(arena, buffer->own_align), *unless = "";
    if (w->is_template) {
        size = sp_format(arena, "impl.%s_element_bits / 8", name);
        align = sp_format(arena, "impl.%s_align", name);
        unless = sp_format(arena, "!%s || ", align);
    }
    sp_header_static_assert(
        w, sp_format(arena, "%ssizeof(%s) == %s", unless, ctype, size),
        sp_format(arena, "the layout has another size for the ctype of %s", name));
    sp_header_static_assert(
        w, sp_format(arena, "%salignof(%s) <= %s", unless, ctype, align),
        sp_format(arena, "the layout aligns %s less than its ctype needs", name));
}

static void write_buffer(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    const char *argument = sp_header_type_argument(w, buffer);
    if (w->is_template)
        sp_header_claim_member(w, buffer->name, sp_header_buffer_claim(buffer->desc));
    else
        sp_header_claim_name(w, w->prefix, buffer->name, sp_header_buffer_claim(buffer->desc));
    sp_header_code(w, "\n");
    if (buffer->desc->description && *buffer->desc->description)
        sp_header_comment(w, "%s", buffer->desc->description);
    if (buffer->desc->per_thread)
        sp_header_comment(w, "Element i of thread t is at [i * threads + t].");
    if (type->bits == 4 && !argument)
        sp_header_comment(w, "Each byte holds two elements.");
    if (argument || !type->cuda || (type->plain_c && !type->custom)) {
        write_accessor(w, buffer, argument ? argument : type->cuda ? type->cuda : "void");
        return;
    }
    sp_header_code(w, "#ifdef %s\n", type->custom ? "__cplusplus" : "__CUDACC__");
    if (type->custom) {
        write_ctype_asserts(w, buffer);
        write_accessor(w, buffer, type->cuda);
    } else {
        write_cuda_accessor(w, buffer);
    }
    sp_header_code(w, "#else\n");
    write_accessor(w, buffer, type->custom ? "void" : sp_header_opaque_type(w, type));
    sp_header_code(w, "#endif\n");
}

/* Only an accessor is told the run-time figures, so it is what checks the launch against them. */
void sp_header_write_address_macro(sp_header_writer *w)
{
    if (w->named->resolved->buffer_count == 0)
        return;
    sp_header_code(w, "\n#define @_IMPL_AT(offset) (");
    if (w->has_runtime) {
        sp_header_code(w, "\\\n");
        sp_header_write_launch_checks(w, sp_header_launch_in(w, (sp_header_scope){"", true}), ",");
        sp_header_code(w, "    ");
    }
    sp_header_code(w, "(void *)((unsigned char *)base + (offset)))\n");
}

void sp_header_write_accessors(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    for (int i = 0; i < shared->buffer_count; i++) {
        write_buffer(w, &shared->buffers[i]);
        sp_arena_reset(w->arena);
    }
}
