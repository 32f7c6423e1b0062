/* K_SMEM_DECLARE and K_SMEM_DECLARE_FOR, which declare the arena in a kernel. */
#include "header/writer.h"

#include <inttypes.h>

static const char padding_note[] =
    " The compiler then pads the static shared memory of every kernel in the file to the arena's "
    "alignment.";

/* The loads of plan/apart.h, by which `trace` knows the arena and the header. */
static void write_mark_function(sp_header_writer *w)
{
    sp_mark mark = sp_mark_of(w->plans.apart[0]);
    unsigned preamble = 0;
    for (int step = 0; step < SP_MARK_PREAMBLE; step++)
        preamble |= (unsigned)sp_mark_byte(mark, step) << 4 * step;
    sp_header_code(
        w,
        "\n#ifdef __CUDACC__\n"
        "/* The addresses of these loads tell smemplan trace where the arena is, and which header "
        "this is. */\n"
        "static __device__ __forceinline__ void $_impl_spell(unsigned char *base, unsigned "
        "number,\n"
        "                                                    int digits)\n"
        "{\n"
        "    const unsigned start = (unsigned)__cvta_generic_to_shared(base);\n"
        "#pragma unroll\n"
        "    for (int i = 0; i < digits; i++)\n"
        "        asm volatile(\"{ .reg .b32 byte; ld.volatile.shared.u8 byte, [%%0]; }\"\n"
        "                     : : \"r\"(start + (number >> 4 * i & 15)) : \"memory\");\n"
        "}\n\n"
        "static __device__ __forceinline__ unsigned char *$_impl_mark(unsigned char *base,\n"
        "                                                             unsigned offsets)\n"
        "{\n"
        "    $_impl_spell(base, 0x%Xu, %d);\n"
        "    $_impl_spell(base, 0x%" PRIX32 "u, 8);\n"
        "    $_impl_spell(base, offsets, 8);\n"
        "    return base;\n"
        "}\n"
        "#endif\n",
        preamble, SP_MARK_PREAMBLE, mark.layout);
}

/* A compiler that sees two buffers lie apart reorders a thread's accesses to them, which it cannot
 * do in the real build. That hides some faults, and makes up others. */
static void write_hidden_zero(sp_header_writer *w)
{
    sp_header_code(w,
                   "\n#ifdef __CUDACC__\n"
                   "static __constant__ int $_impl_zeros[%d];\n"
                   "#endif\n\n"
                   "/* The compiler cannot know that this is 0, so it keeps the order of accesses "
                   "to different\n * buffers. It still knows their alignment. */\n"
                   "@_IMPL_FN int $_impl_zero(int buffer)\n"
                   "{\n"
                   "#ifdef __CUDA_ARCH__\n"
                   "    return 16 * $_impl_zeros[buffer];\n"
                   "#else\n"
                   "    return 0 * buffer;\n"
                   "#endif\n"
                   "}\n",
                   w->named->resolved->buffer_count + 1);
}

/* The statement that ends each macro. `offsets` is the code for that part of a traced mark. */
static void write_base(sp_header_writer *w, const char *arena, const char *offsets)
{
    if (w->plans.apart)
        sp_header_code(w, "    unsigned char *base = $_impl_mark(%s, %s)\n", arena, offsets);
    else
        sp_header_code(w, "    unsigned char *base = %s\n", arena);
}

static void write_plain_declare(sp_header_writer *w)
{
    bool dynamic = !w->layout->static_storage;
    const char *offsets = "0";
    if (w->plans.apart && !w->has_runtime)
        offsets = sp_format(w->arena, "0x%" PRIX32 "u", sp_mark_of(w->plans.apart[0]).offsets);
    sp_header_code(w, "\n");
    if (dynamic)
        sp_header_code(w, "/* A name for each use, since kernels may differ in their linkage. */\n"
                          "#define @_IMPL_JOIN(a, b) a##b\n"
                          "#define @_IMPL_ARENA(line) @_IMPL_JOIN($_impl_arena, line)\n\n");
    sp_header_comment(w,
                      "In a kernel: declares the arena, and `unsigned char *base` for its start.%s",
                      dynamic ? padding_note : "");
    sp_header_code(w, "#define @_SMEM_DECLARE(base) \\\n");
    if (dynamic) {
        sp_header_code(w, "    extern __shared__ __align__(@_SMEM_ALIGN) unsigned char "
                          "@_IMPL_ARENA(__LINE__)[]; \\\n");
        write_base(w, "@_IMPL_ARENA(__LINE__)", offsets);
    } else if (w->stack.placement->bytes > 0) {
        sp_header_code(w, "    __shared__ __align__(@_SMEM_ALIGN) unsigned char "
                          "$_impl_arena[@_SMEM_BYTES]; \\\n");
        write_base(w, "$_impl_arena", offsets);
    } else {
        write_base(w, "nullptr", offsets);
    }
}

/* An extern array has one alignment for all instances of a kernel, so each alignment gets an array
 * of its own. CUDA starts them all at one address, aligned for the strictest that is used. That
 * lets an instance that needs more than K_SMEM_DECLARE gave raise the alignment by itself. */
static void write_aligned_arenas(sp_header_writer *w)
{
    sp_header_code(
        w, "\n#ifdef __CUDACC__\n"
           "template <int ALIGN> struct $_impl_aligned;\n"
           "#define @_IMPL_ARENA(n) \\\n"
           "    template <> struct $_impl_aligned<n> { \\\n"
           "        static __device__ __forceinline__ unsigned char *arena() \\\n"
           "        { \\\n"
           "            extern __shared__ __align__(n) unsigned char $_impl_arena##n[]; \\\n"
           "            return $_impl_arena##n; \\\n"
           "        } \\\n"
           "    };\n");
    for (int align = 1; align <= SP_MAX_ALIGN; align *= 2)
        sp_header_code(w, "@_IMPL_ARENA(%d)\n", align);
    sp_header_code(w, "#undef @_IMPL_ARENA\n\n");
    sp_header_comment(w,
                      "An instance may need more than %s_SMEM_ALIGN. Naming an arena of its own "
                      "makes the compiler reserve the padding, which its accessors then step over.",
                      w->upper_prefix);
    sp_header_code(
        w, "template <int ALIGN, bool = (ALIGN > @_SMEM_ALIGN)> struct $_impl_realign {\n"
           "    static __device__ __forceinline__ void *start(void *base) { return base; }\n"
           "};\n"
           "template <int ALIGN> struct $_impl_realign<ALIGN, true> {\n"
           "    static __device__ __forceinline__ void *start(void *base)\n"
           "    {\n"
           "        asm volatile(\"\" : : \"l\"($_impl_aligned<ALIGN>::arena()));\n"
           "        return (unsigned char *)base + (0 - (unsigned long long)base) %% ALIGN;\n"
           "    }\n"
           "};\n"
           "#endif\n");
}

static void write_template_declare(sp_header_writer *w)
{
    bool dynamic = !w->layout->static_storage;
    if (dynamic)
        write_aligned_arenas(w);
    sp_header_code(w, "\n");
    sp_header_comment(w,
                      "In a kernel: declares the arena for one %s_smem<...>, and `unsigned char "
                      "*base` for its start.%s",
                      w->prefix, dynamic ? padding_note : "");
    sp_header_code(w, "#define @_SMEM_DECLARE_FOR(base, ...) \\\n"
                      "    using $_impl_instance = __VA_ARGS__; \\\n");
    if (!dynamic)
        sp_header_code(
            w, "    __shared__ __align__($_impl_instance::align) unsigned char \\\n"
               "        $_impl_arena[$_impl_instance::bytes ? $_impl_instance::bytes : 1]; \\\n");
    write_base(w, dynamic ? "$_impl_aligned<$_impl_instance::align>::arena()" : "$_impl_arena",
               "$_impl_instance::impl_mark");
    if (dynamic) {
        sp_header_code(w, "/* The same for any instance, if you go through its accessors. "
                          "*/\n#define @_SMEM_DECLARE(base) \\\n");
        write_base(w, "$_impl_aligned<@_SMEM_ALIGN>::arena()", "0");
    } else {
        sp_header_code(w, "#define @_SMEM_DECLARE(base) \\\n"
                          "    static_assert(false, \"a static arena needs its size: use "
                          "@_SMEM_DECLARE_FOR\")\n");
    }
}

void sp_header_write_declare(sp_header_writer *w)
{
    if (w->plans.apart) {
        write_mark_function(w);
        write_hidden_zero(w);
    }
    (w->is_template ? write_template_declare : write_plain_declare)(w);
}
