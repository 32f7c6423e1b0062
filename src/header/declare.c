/* K_SMEM_DECLARE and K_SMEM_DECLARE_FOR, which declare the arena. A kernel and the device functions
 * that it calls may each use them, and must all get the same bytes. So a static arena is a variable
 * of one inline function. Dynamic ones are extern arrays, and the compiler starts each at the end
 * of the static bytes, rounded up to that array's own alignment: all that serve one launch must be
 * aligned alike. */
#include "header/writer.h"

#include "base/arith.h"
#include "kernel/layout_record.h"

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

/* The hardware swizzles by address, so a tile that is off its alignment is scrambled in silence. */
static bool traps_if_misaligned(const sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    bool swizzled = false;
    for (int i = 0; i < shared->buffer_count; i++)
        swizzled |=
            shared->buffers[i].desc->swizzle && !sp_never(&w->on, shared->buffers[i].desc->swizzle);
    return swizzled && !w->layout->static_storage && !w->plans.apart;
}

static void write_alignment_trap(sp_header_writer *w)
{
    sp_header_code(w, "\n#ifdef __CUDACC__\n"
                      "/* Under -rdc and -G, static bytes can put the arena off the alignment of "
                      "its swizzles. */\n"
                      "static __device__ __forceinline__ unsigned char *$_impl_checked(unsigned "
                      "char *base, int align)\n"
                      "{\n"
                      "#if defined(__CUDACC_RDC__) || defined(__CUDACC_DEBUG__)\n"
                      "    unsigned address = (unsigned)__cvta_generic_to_shared(base);\n"
                      "    asm volatile(\"\" : \"+r\"(address));\n"
                      "    if (address & (unsigned)(align - 1))\n"
                      "        __trap();\n"
                      "#endif\n"
                      "    (void)align;\n"
                      "    return base;\n"
                      "}\n"
                      "#endif\n");
}

/* The variable that kernel/layout_record.h describes. Nothing reads it, so it costs the kernel no
 * register and no instruction. */
static void write_layout_record(sp_header_writer *w, sp_header_launch launch)
{
    const char *figures[] = {launch.block[0],   launch.block[1],   launch.block[2],  launch.bytes,
                             launch.cluster[0], launch.cluster[1], launch.cluster[2]};
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < SP_COUNT(figures); i++)
        sp_list_add(&list, "%s", figures[i] ? figures[i] : "-1");
    const char *name = sp_format(w->arena, SP_LAYOUT_RECORD_PREFIX "%s", w->layout->name);
    sp_header_code(w,
                   "    { @_IMPL_AS(used) static const long long %s[] = \\\n"
                   "        {%d, %s}; (void)%s; } \\\n",
                   name, SP_LAYOUT_RECORD_VERSION, list.data, name);
}

/* The statements that end each macro. `offsets` is the code for that part of a traced mark. */
static void write_base(sp_header_writer *w, const char *instance, const char *arena,
                       const char *align, const char *offsets)
{
    sp_header_launch launch = sp_header_launch_in(w, (sp_header_scope){instance, false});
    write_layout_record(w, launch);
    sp_header_write_launch_checks(w, launch, ";");
    /* Repeating a typedef is allowed, unless it is another header's. */
    if (!w->layout->static_storage)
        sp_header_code(w, "    typedef struct $_impl_tag *a_kernel_has_one_dynamic_arena; \\\n"
                          "    (void)sizeof(a_kernel_has_one_dynamic_arena); \\\n");
    if (w->plans.apart)
        sp_header_code(w, "    unsigned char *base = $_impl_mark(%s, %s)\n", arena, offsets);
    else if (traps_if_misaligned(w))
        sp_header_code(w, "    unsigned char *base = $_impl_checked(%s, %s)\n", arena, align);
    else
        sp_header_code(w, "    unsigned char *base = %s\n", arena);
}

/* The linker joins the copies of an inline function, so its name must differ between headers. Gives
 * the name. */
static const char *write_static_arena(sp_header_writer *w, const char *head, const char *align,
                                      const char *bytes)
{
    const char *name = sp_format(w->arena, "$_impl_arena_%08" PRIX32, w->fingerprint);
    sp_header_code(w,
                   "\n#ifdef __CUDACC__\n"
                   "/* One variable, however many functions declare the arena. */\n"
                   "%s__device__ __forceinline__ unsigned char *%s()\n"
                   "{\n"
                   "    __shared__ __align__(%s) unsigned char arena[%s];\n"
                   "    return arena;\n"
                   "}\n"
                   "#endif\n",
                   head, name, align, bytes);
    return name;
}

static void write_plain_declare(sp_header_writer *w)
{
    bool dynamic = !w->layout->static_storage;
    const char *arena = dynamic ? "@_IMPL_ARENA(__LINE__)" : "nullptr", *offsets = "0";
    if (w->plans.apart && !w->has_runtime)
        offsets = sp_format(w->arena, "0x%" PRIX32 "u", sp_mark_of(w->plans.apart[0]).offsets);
    if (dynamic)
        sp_header_code(w,
                       "\n/* A name for each use, since kernels may differ in their linkage. */\n"
                       "#define @_IMPL_JOIN(a, b) a##b\n"
                       "#define @_IMPL_ARENA(line) @_IMPL_JOIN($_impl_arena, line)\n");
    else if (w->stack.placement->bytes > 0)
        arena =
            sp_format(w->arena, "%s()", write_static_arena(w, "", "@_SMEM_ALIGN", "@_SMEM_BYTES"));
    sp_header_code(w, "\n");
    sp_header_comment(w,
                      "In a kernel, or a function that it calls: declares the arena, and `unsigned "
                      "char *base` for its start.%s",
                      dynamic ? padding_note : "");
    sp_header_code(w, "#define @_SMEM_DECLARE(base) \\\n");
    if (dynamic)
        sp_header_code(w, "    extern __shared__ __align__(@_SMEM_ALIGN) unsigned char %s[]; \\\n",
                       arena);
    write_base(w, NULL, arena, "@_SMEM_ALIGN", offsets);
}

/* An extern array has one alignment for all instances of a kernel, so each alignment gets an array
 * of its own. Every listed instance uses the least of them. */
static void write_aligned_arenas(sp_header_writer *w)
{
    int64_t least = SP_LEAST_STATIC_PADDING;
    for (int i = 0; i < w->plans.count; i++)
        least = sp_max(least, w->plans.plans[i]->resolved->alignment);
    sp_header_code(
        w,
        "\nconstexpr int $_impl_least_align = %" PRId64 ";\n"
        "#ifdef __CUDACC__\n"
        "template <int ALIGN> struct $_impl_aligned;\n"
        "#define @_IMPL_ARENA(n) \\\n"
        "    template <> struct $_impl_aligned<n> { \\\n"
        "        static __device__ __forceinline__ unsigned char *arena() \\\n"
        "        { \\\n"
        "            extern __shared__ __align__(n) unsigned char $_impl_arena##n[]; \\\n"
        "            return $_impl_arena##n; \\\n"
        "        } \\\n"
        "    };\n",
        least);
    for (int64_t align = least; align <= SP_MAX_ALIGN; align *= 2)
        sp_header_code(w, "@_IMPL_ARENA(%" PRId64 ")%s", align,
                       align == 128 || align == SP_MAX_ALIGN ? "\n" : " ");
    sp_header_code(w, "#undef @_IMPL_ARENA\n#endif\n");
}

/* K_SMEM_DECLARE names no instance, so it cannot static_assert that its alignment is enough. But
 * two classes that define the same friend cannot both be used in one file. */
static void write_alignment_clash(sp_header_writer *w)
{
    sp_header_code(w, "\n");
    sp_header_comment(
        w,
        "%s_SMEM_DECLARE uses <2>, and an instance that needs more alignment than it gives uses "
        "<1>. A file that has both fails here: use %s_SMEM_DECLARE_FOR, or list the instance.",
        w->upper_prefix, w->upper_prefix);
    sp_header_code(
        w,
        "template <int WHICH> struct $_impl_file_has {\n"
        "#ifdef __CUDACC__\n"
        "    friend __device__ void an_instance_needs_@_SMEM_DECLARE_FOR(struct $_impl_tag *) {}\n"
        "#endif\n"
        "};\n"
        "template <> struct $_impl_file_has<0> {};\n");
}

static void write_template_declare(sp_header_writer *w)
{
    bool dynamic = !w->layout->static_storage;
    const char *arena = "$_impl_aligned<$_impl_instance::impl_align>::arena()";
    if (dynamic) {
        write_aligned_arenas(w);
        write_alignment_clash(w);
    } else {
        arena = sp_format(w->arena, "%s<$_impl_instance>()",
                          write_static_arena(w, "template <typename Smem> ", "Smem::align",
                                             "Smem::bytes ? Smem::bytes : 1"));
    }
    sp_header_code(w, "\n");
    sp_header_comment(w,
                      "In a kernel, or a function that it calls: declares the arena for one "
                      "%s_smem<...>, and `unsigned char "
                      "*base` for its start.%s",
                      w->prefix, dynamic ? padding_note : "");
    sp_header_code(w, "#define @_SMEM_DECLARE_FOR(base, ...) \\\n"
                      "    using $_impl_instance = __VA_ARGS__; \\\n");
    write_base(w, "$_impl_instance::", arena, "$_impl_instance::align",
               "$_impl_instance::impl_mark");
    if (dynamic) {
        sp_header_code(
            w,
            "/* The same for any instance that needs no more alignment than the listed ones. */\n"
            "#define @_SMEM_DECLARE(base) \\\n"
            "    static_assert(sizeof($_impl_file_has<2>), \"\"); \\\n");
        write_base(w, NULL, "$_impl_aligned<$_impl_least_align>::arena()", "$_impl_least_align",
                   "0");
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
    if (!w->layout->static_storage)
        sp_header_code(w, "struct $_impl_tag;\n");
    if (traps_if_misaligned(w))
        write_alignment_trap(w);
    (w->is_template ? write_template_declare : write_plain_declare)(w);
}
