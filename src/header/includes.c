/* The top of a header's code: what its element types need, and the sizes that the plan assumed. */
#include "header/writer.h"

#include "layout/visit.h"

#include <inttypes.h>
#include <string.h>

/* Without a CUDA compiler, elements of other sizes than these are structs of bytes. */
static bool has_integer(const sp_type *type)
{
    return type->bits == 8 || type->bits == 16 || type->bits == 32 || type->bits == 64;
}

const char *sp_header_opaque_type(sp_header_writer *w, const sp_type *type)
{
    if (has_integer(type))
        return sp_format(w->arena, "uint%" PRId64 "_t", type->bits);
    return sp_format(w->arena, "struct %s_impl_bytes%" PRId64, w->prefix, type->bits / 8);
}

/* The built-in type of a buffer's elements; NULL for the file's own, or a template's argument. */
static const sp_type *built_in_type(const sp_header_writer *w, int buffer)
{
    int type = sp_underlying_type(&w->on, w->named->resolved->buffers[buffer].desc->type);
    return type < 0 ? sp_type_of(NULL, type) : NULL;
}

static void define_opaque_types(sp_header_writer *w)
{
    sp_names defined = {.arena = w->arena};
    for (int i = 0; i < w->named->resolved->buffer_count; i++) {
        const sp_type *type = built_in_type(w, i);
        if (!type || type->plain_c || has_integer(type) ||
            sp_names_add(&defined, sp_header_opaque_type(w, type), i) >= 0)
            continue;
        sp_header_claim_name(w, w->prefix,
                             sp_format(w->arena, "impl_bytes%" PRId64, type->bits / 8),
                             sp_header_own_claim(w));
        sp_header_code(w, "%s { unsigned char bytes[%" PRId64 "]; };\n",
                       sp_header_opaque_type(w, type), type->bits / 8);
    }
}

/* NVRTC finds the toolkit's headers only if it is told where, and a pointer needs just a name. */
static void include_cuda_types(sp_header_writer *w)
{
    sp_names seen = {.arena = w->arena};
    sp_text includes = {.arena = w->arena}, declarations = {.arena = w->arena};
    const char *first = NULL;
    for (int i = 0; i < w->named->resolved->buffer_count; i++) {
        const sp_type *type = built_in_type(w, i);
        if (!type || !type->include)
            continue;
        first = first ? first : type->include;
        if (sp_names_add(&seen, type->include, i) < 0)
            sp_text_printf(&includes, "#include <%s>\n", type->include);
        if (sp_names_add(&seen, type->cuda, i) < 0)
            sp_text_printf(&declarations, "struct %s;\n", type->cuda);
    }
    if (first)
        sp_header_code(w, "#if __has_include(<%s>)\n%s#else\n%s#endif\n", first, includes.data,
                       declarations.data);
}

/* The types whose size depends on the platform, where the layout counts on 8 bytes. */
typedef struct {
    bool of_long, of_pointer;
} assumptions;

/* `long` and its vectors, but not `long long`. */
static bool is_made_of_long(const char *name)
{
    const char *word = strstr(name, "long");
    return word && !strstr(word + 1, "long");
}

static void assume_size(assumptions *sizes, int type)
{
    if (type >= 0)
        return;
    const char *name = sp_type_of(NULL, type)->name;
    sizes->of_long |= is_made_of_long(name);
    sizes->of_pointer |= strstr(name, "ptr") || !strcmp(name, "size_t") || !strcmp(name, "pointer");
}

static void assume_sizes_in(void *sizes, const sp_expr *expr, const char *fixed_key)
{
    if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF)
        assume_size(sizes, (int)expr->value);
    for (int i = 0; i < SP_COUNT(expr->operands) && expr->operands[i]; i++)
        assume_sizes_in(sizes, expr->operands[i], fixed_key);
}

static assumptions find_assumptions(const sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    assumptions sizes = {0};
    for (int i = 0; i < layout->step_count; i++)
        sp_visit_step(layout, layout->steps[i], assume_sizes_in, &sizes);
    sp_visit_launch(layout, assume_sizes_in, &sizes);
    for (int i = 0; i < layout->type_count; i++) {
        const sp_type_desc *type = &layout->types[i];
        if (type->kind == SP_TYPE_RENAMED)
            assume_size(&sizes, sp_underlying_type(&w->on, i));
        for (int field = 0; field < type->field_count; field++)
            assume_size(&sizes, type->fields[field].type);
    }
    for (int i = 0; i < w->named->resolved->buffer_count; i++) {
        const sp_buffer_desc *desc = w->named->resolved->buffers[i].desc;
        sp_visit_buffer(desc, assume_sizes_in, &sizes);
        assume_size(&sizes, desc->type);
        /* The pointers to 64-bit integers are spelt with `long` too. */
        sizes.of_long |= built_in_type(w, i) && is_made_of_long(built_in_type(w, i)->cuda);
    }
    return sizes;
}

static void assert_size(sp_header_writer *w, const char *type)
{
    const char *arguments = sp_format(
        w->arena, "sizeof(%s) == 8, \"the layout takes %s to be 8 bytes, as on 64-bit Linux\"",
        type, type);
    sp_header_code(w,
                   "#ifdef __cplusplus\nstatic_assert(%s);\n#else\n_Static_assert(%s);\n#endif\n",
                   arguments, arguments);
}

void sp_header_write_includes(sp_header_writer *w)
{
    sp_header_code(w, "\n#if defined(__GNUC__) || defined(__CUDACC_RTC__)\n"
                      "#define @_IMPL_AS(what) __attribute__((what))\n"
                      "#else\n"
                      "#define @_IMPL_AS(what)\n"
                      "#endif\n"
                      "#ifdef __CUDACC__\n");
    include_cuda_types(w);
    sp_header_code(w, "#define @_IMPL_FN static inline __host__ __device__\n"
                      "#else\n"
                      "#include <stdbool.h>\n"
                      "#include <stddef.h>\n"
                      "#include <stdint.h>\n");
    define_opaque_types(w);
    sp_header_code(w, "#define @_IMPL_FN static inline @_IMPL_AS(unused)\n#endif\n");
    assumptions sizes = find_assumptions(w);
    if (sizes.of_long)
        assert_size(w, "long");
    if (sizes.of_pointer)
        assert_size(w, "void *");
}
