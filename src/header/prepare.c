/* k_prepare(), or prepare() in a template's struct, which sets a kernel's attributes. Both are a
 * line that passes the layout's figures to k_impl_prepare(). */
#include "header/writer.h"

static const char has_cudart[] =
    "\n#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)\n";

static bool has_cluster(const sp_header_writer *w)
{
    return w->is_template ? w->layout->cluster.count > 0 : w->resolved->cluster_size > 1;
}

/* The linker aligns a dynamic arena to 16 bytes, whatever it is declared with. */
static bool tests_alignment(const sp_header_writer *w)
{
    return !w->layout->static_storage && !w->plans.apart &&
           (w->is_template || w->resolved->alignment > SP_LEAST_STATIC_PADDING);
}

static void write_alignment_test(sp_header_writer *w)
{
    sp_header_code(
        w,
        "#if defined(__CUDACC_RDC__) || defined(__CUDACC_DEBUG__)\n"
        "    /* These builds start the arena at the next 16 after the static bytes. */\n"
        "    if (error == cudaSuccess && (now.sharedSizeBytes + 15) / 16 * 16 %% (unsigned)align)\n"
        "        error = cudaErrorMisalignedAddress;\n"
        "#else\n"
        "    (void)align;\n"
        "#endif\n");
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
    static const char *const axes[] = {"Width", "Height", "Depth"}, *const sizes[] = {"x", "y",
                                                                                      "z"};
    sp_header_code(w, "    if (x * y * z == 1)\n        return error;\n");
    write_attribute(w, sp_format(w->arena, " && x * y * z > %d", SP_PORTABLE_CLUSTER),
                    "NonPortableClusterSizeAllowed", "1");
    sp_header_code(w, "    /* A size that __cluster_dims__ gave cannot be set again. */\n");
    for (int i = 0; i < SP_COUNT(axes); i++)
        write_attribute(w,
                        sp_format(w->arena, " && now.requiredCluster%s != %s", axes[i], sizes[i]),
                        sp_format(w->arena, "RequiredCluster%s", axes[i]), sizes[i]);
}

void sp_header_write_prepare_helper(sp_header_writer *w)
{
    sp_header_code(w, "%s", has_cudart);
    sp_header_line(
        w, "static inline cudaError_t $_impl_prepare(const void *entry, long long bytes%s%s%s)",
        tests_alignment(w) ? ", int align" : "", w->layout->carveout ? ", int carveout" : "",
        has_cluster(w) ? ", int x, int y, int z" : "");
    sp_header_code(w, "{\n"
                      "    cudaFuncAttributes now = {};\n"
                      "    int device = 0, limit = 0;\n"
                      "    cudaError_t error = cudaFuncGetAttributes(&now, entry);\n"
                      "    if (error == cudaSuccess)\n"
                      "        error = cudaGetDevice(&device);\n"
                      "    if (error == cudaSuccess)\n"
                      "        error = cudaDeviceGetAttribute(&limit, "
                      "cudaDevAttrMaxSharedMemoryPerBlockOptin, device);\n"
                      "    const int room = limit - (int)now.sharedSizeBytes;\n"
                      "    if (error == cudaSuccess && (bytes < 0 || bytes > room))\n"
                      "        error = cudaErrorInvalidValue;\n");
    if (tests_alignment(w))
        write_alignment_test(w);
    sp_header_code(w, "    /* Every caller sets the same value, so none can lower what another "
                      "thread has set. */\n");
    write_attribute(w, " && bytes > now.maxDynamicSharedSizeBytes", "MaxDynamicSharedMemorySize",
                    "room");
    if (w->layout->carveout)
        write_attribute(w, "", "PreferredSharedMemoryCarveout", "carveout");
    if (has_cluster(w))
        write_cluster(w);
    sp_header_code(w, "    return error;\n}\n#endif\n");
}

static const char *arguments(sp_header_writer *w)
{
    sp_text list = {.arena = w->arena};
    sp_list_add(&list, "%s",
                w->has_runtime   ? "layout.bytes"
                : w->is_template ? "launch_bytes"
                                 : "@_LAUNCH_BYTES");
    if (tests_alignment(w))
        sp_list_add(&list, "%s", w->is_template ? "align" : "@_SMEM_ALIGN");
    if (w->layout->carveout)
        sp_list_add(&list, "%s",
                    w->is_template ? "impl_carveout"
                                   : sp_header_literal(w->arena, w->resolved->carveout));
    if (has_cluster(w))
        sp_list_add(&list, "%s",
                    w->is_template ? "cluster_x, cluster_y, cluster_z"
                                   : "@_CLUSTER_X, @_CLUSTER_Y, @_CLUSTER_Z");
    return list.data;
}

void sp_header_write_prepare(sp_header_writer *w)
{
    sp_header_code(w, "%s", has_cudart);
    sp_header_comment(w,
                      "Readies a kernel for launches on the current device, from any thread. It "
                      "gives cudaErrorInvalidValue if %sthe arena has no room beside the kernel's "
                      "static bytes.",
                      w->has_runtime ? "the layout failed or " : "");
    sp_header_line(w, "template <typename Kernel>");
    sp_header_line(w, "static inline cudaError_t %sprepare(Kernel *kernel%s)",
                   w->is_template ? "" : "$_", w->has_runtime ? ", struct $_layout layout" : "");
    sp_header_open(w, "");
    sp_header_line(w, "return $_impl_prepare((const void *)kernel, %s);", arguments(w));
    sp_header_close(w);
    sp_header_code(w, "#endif\n");
}
