/* What a kernel and its launcher call: pointers to the buffers, the arena, and the attributes. */
#include "header/writer.h"

#include <inttypes.h>
#include <string.h>

/* Without a CUDA compiler, elements of other sizes than these are structs of bytes. */
static bool has_integer(const sp_type *type)
{
    return type->bits == 8 || type->bits == 16 || type->bits == 32 || type->bits == 64;
}

static bool needs_stand_in(const sp_type *type)
{
    return !type->custom && !type->plain_c;
}

static const char *stand_in(sp_header_writer *w, const sp_type *type)
{
    if (has_integer(type))
        return sp_format(w->arena, "uint%" PRId64 "_t", type->bits);
    return sp_format(w->arena, "struct %s_impl_bytes%" PRId64, w->prefix, type->bits / 8);
}

static void define_stand_ins(sp_header_writer *w)
{
    sp_names defined = {.arena = w->arena};
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        const sp_type *type = w->resolved->buffers[i].type;
        if (!needs_stand_in(type) || has_integer(type) ||
            sp_names_add(&defined, stand_in(w, type), i) >= 0)
            continue;
        sp_header_claim_name(w, w->prefix,
                             sp_format(w->arena, "impl_bytes%" PRId64, type->bits / 8),
                             (sp_header_claim){.loc = w->layout->loc});
        sp_header_code(w, "%s { unsigned char bytes[%" PRId64 "]; };\n", stand_in(w, type),
                       type->bits / 8);
    }
}

/* `long` and its vectors, and so the 64-bit integers. */
static bool is_made_of_long(const sp_type *type)
{
    const char *word = type->custom ? NULL : strstr(type->cuda, "long");
    return word && !strstr(word + 1, "long");
}

/* NVRTC finds the toolkit's headers only if it is told where, and a pointer needs just a name. */
static void include_cuda_types(sp_header_writer *w)
{
    sp_names seen = {.arena = w->arena};
    sp_text includes = {.arena = w->arena}, declarations = {.arena = w->arena};
    const char *first = NULL;
    bool longs = false;
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        const sp_type *type = w->resolved->buffers[i].type;
        longs |= is_made_of_long(type);
        if (!type->include)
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
    if (longs)
        sp_header_code(w,
                       "static_assert(sizeof(long) == 8, \"the layout is for 64-bit Linux\");\n");
}

void sp_header_write_includes(sp_header_writer *w)
{
    sp_header_code(w, "\n#ifdef __CUDACC__\n");
    include_cuda_types(w);
    sp_header_code(w, "#define @_IMPL_FN static inline __host__ __device__\n"
                      "#else\n"
                      "#include <stdbool.h>\n"
                      "#include <stddef.h>\n"
                      "#include <stdint.h>\n");
    define_stand_ins(w);
    sp_header_code(w, "#ifdef __GNUC__\n"
                      "#define @_IMPL_FN static inline __attribute__((unused))\n"
                      "#else\n"
                      "#define @_IMPL_FN static inline\n"
                      "#endif\n"
                      "#endif\n");
}

/* A figure of a buffer, from the struct or from its macro. */
static const char *figure(sp_header_writer *w, const sp_buffer *buffer, const char *name)
{
    const char *member = sp_format(w->arena, "%s_%s", buffer->name, name);
    if (w->layout->runtime_count > 0)
        return sp_format(w->arena, "layout.%s", member);
    return sp_format(w->arena, "@_%s", sp_header_upper(w->arena, member));
}

static void write_accessor(sp_header_writer *w, const sp_buffer *buffer, const char *element)
{
    const char *star = element[strlen(element) - 1] == '*' ? "*" : " *";
    sp_header_line(w, "@_IMPL_FN %s%s$_%s(void *base%s%s)", element, star, buffer->name,
                   w->layout->runtime_count > 0 ? ", struct $_layout layout" : "",
                   buffer->desc->stages ? ", int stage" : "");
    const char *offset = figure(w, buffer, "offset");
    if (buffer->desc->stages)
        offset = sp_format(w->arena, "%s + stage * %s", offset, figure(w, buffer, "stage_stride"));
    sp_header_code(w, "{\n");
    sp_header_line(w, "    return (%s%s)$_impl_at(base, %s);", element, star, offset);
    sp_header_code(w, "}\n");
}

/* CUDA 13 deprecates double4 and its kin in favour of the _16a and _32a ones. That is for the code
 * that uses such a type to hear, not for all that includes the header. */
static void write_cuda_accessor(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    bool deprecated = !type->custom && type->bits == 256 && !strchr(type->cuda, '_');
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

static void write_ctype_asserts(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    sp_header_code(w,
                   "static_assert(sizeof(%s) == %" PRId64 ",\n"
                   "              \"the layout has another size for the ctype of %s\");\n"
                   "static_assert(alignof(%s) <= %" PRId64 ",\n"
                   "              \"the layout aligns %s less than its ctype needs\");\n",
                   type->cuda, type->bits / 8, buffer->name, type->cuda, buffer->own_align,
                   buffer->name);
}

static void write_buffer(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_type *type = buffer->type;
    sp_header_claim_name(w, w->prefix, buffer->name, sp_header_buffer_claim(buffer));
    sp_header_code(w, "\n");
    if (buffer->desc->description && *buffer->desc->description)
        sp_header_comment(w, "", "%s", buffer->desc->description);
    if (buffer->desc->per_thread)
        sp_header_comment(w, "", "Element i of thread t is at [i * threads + t].");
    if (type->bits == 4)
        sp_header_comment(w, "", "Each byte holds two elements.");
    if (!type->cuda || (type->plain_c && !type->custom)) {
        write_accessor(w, buffer, type->cuda ? type->cuda : "void");
        return;
    }
    sp_header_code(w, "#ifdef %s\n", type->custom ? "__cplusplus" : "__CUDACC__");
    if (type->custom)
        write_ctype_asserts(w, buffer);
    write_cuda_accessor(w, buffer);
    sp_header_code(w, "#else\n");
    write_accessor(w, buffer, type->custom ? "void" : stand_in(w, type));
    sp_header_code(w, "#endif\n");
}

void sp_header_write_accessors(sp_header_writer *w)
{
    if (w->resolved->buffer_count > 0)
        sp_header_code(w, "\n@_IMPL_FN void *$_impl_at(void *base, long long offset)\n"
                          "{\n"
                          "    return (unsigned char *)base + offset;\n"
                          "}\n");
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        write_buffer(w, &w->resolved->buffers[i]);
        sp_arena_reset(w->arena);
    }
}

void sp_header_write_declare(sp_header_writer *w)
{
    sp_header_code(w, "\n");
    if (!w->layout->static_storage)
        sp_header_code(w, "/* A name for each use, since kernels may differ in their linkage. */\n"
                          "#define @_IMPL_JOIN(a, b) a##b\n"
                          "#define @_IMPL_ARENA(line) @_IMPL_JOIN($_impl_arena, line)\n\n");
    sp_header_comment(w, "",
                      "In a kernel: declares the arena, and `unsigned char *base` for its start.");
    if (!w->layout->static_storage)
        sp_header_code(w, "#define @_SMEM_DECLARE(base) \\\n"
                          "    extern __shared__ __align__(@_SMEM_ALIGN) unsigned char "
                          "@_IMPL_ARENA(__LINE__)[]; \\\n"
                          "    unsigned char *base = @_IMPL_ARENA(__LINE__)\n");
    else if (w->plan->placement->bytes > 0)
        sp_header_code(w, "#define @_SMEM_DECLARE(base) \\\n"
                          "    __shared__ __align__(@_SMEM_ALIGN) unsigned char "
                          "$_impl_arena[@_SMEM_BYTES]; \\\n"
                          "    unsigned char *base = $_impl_arena\n");
    else
        sp_header_code(w, "#define @_SMEM_DECLARE(base) unsigned char *base = nullptr\n");
}

static void write_attribute(sp_header_writer *w, const char *condition, const char *attribute,
                            const char *value)
{
    sp_header_code(w,
                   "    if (error == cudaSuccess%s)\n"
                   "        error = cudaFuncSetAttribute(\n"
                   "            entry, cudaFuncAttribute%s, %s);\n",
                   condition, attribute, value);
}

static void write_cluster(sp_header_writer *w)
{
    static const char *const axes[] = {"Width", "Height", "Depth"};
    if (w->resolved->cluster_size > SP_PORTABLE_CLUSTER)
        write_attribute(w, "", "NonPortableClusterSizeAllowed", "1");
    sp_header_comment(w, "    ", "A size that __cluster_dims__ gave cannot be set again.");
    for (int i = 0; i < SP_COUNT(axes); i++) {
        const char *size = sp_header_literal(w->arena, w->resolved->cluster[i]);
        write_attribute(w, sp_format(w->arena, " && now.requiredCluster%s != %s", axes[i], size),
                        sp_format(w->arena, "RequiredCluster%s", axes[i]), size);
    }
}

void sp_header_write_prepare(sp_header_writer *w)
{
    bool runtime = w->layout->runtime_count > 0;
    sp_header_code(
        w, "\n#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)\n");
    sp_header_comment(
        w, "",
        "Readies a kernel for launches on the current device. It never lowers the "
        "kernel's dynamic size, and gives cudaErrorInvalidValue if %sthe arena has no "
        "room beside the kernel's static bytes.",
        runtime ? "the layout failed or " : "");
    sp_header_code(w,
                   "template <typename Kernel>\n"
                   "static inline cudaError_t $_prepare(Kernel *kernel%s)\n"
                   "{\n"
                   "    const long long bytes = %s;\n"
                   "    const void *entry = (const void *)kernel;\n"
                   "    cudaFuncAttributes now = {};\n"
                   "    int device = 0, limit = 0;\n"
                   "    cudaError_t error = cudaFuncGetAttributes(&now, entry);\n"
                   "    if (error == cudaSuccess)\n"
                   "        error = cudaGetDevice(&device);\n"
                   "    if (error == cudaSuccess)\n"
                   "        error = cudaDeviceGetAttribute(&limit, "
                   "cudaDevAttrMaxSharedMemoryPerBlockOptin, device);\n"
                   "    if (error == cudaSuccess && %s)\n"
                   "        error = cudaErrorInvalidValue;\n",
                   runtime ? ", struct $_layout layout" : "",
                   runtime ? "layout.bytes" : "@_LAUNCH_BYTES",
                   runtime ? "(bytes < 0 || bytes > limit - (long long)now.sharedSizeBytes)"
                           : "bytes > limit - (long long)now.sharedSizeBytes");
    write_attribute(w, " && bytes > now.maxDynamicSharedSizeBytes", "MaxDynamicSharedMemorySize",
                    "(int)bytes");
    if (w->resolved->carveout >= 0)
        write_attribute(w, "", "PreferredSharedMemoryCarveout",
                        sp_header_literal(w->arena, w->resolved->carveout));
    if (w->resolved->cluster_size > 1)
        write_cluster(w);
    sp_header_code(w, "    return error;\n}\n#endif\n");
}
