/* k_prepare() and k_launch(), or prepare() and launch() in a template's struct. They keep no state,
 * but ask the runtime what is set already. So they need no lock, and outlive a reset of the device.
 */
#include "header/writer.h"

#include "base/arith.h"

void sp_header_open_host_code(sp_header_writer *w)
{
    sp_header_code(
        w, "\n#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)\n");
}

/* An assumed block is no ground for a launch. */
bool sp_header_has_launch(const sp_header_writer *w)
{
    return w->layout->block.count > 0 && !sp_header_is_users_name(w, "launch");
}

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

static bool may_be_oversized(const sp_header_writer *w)
{
    sp_target each;
    int64_t most_by_opt_in = 0;
    for (int i = 0; sp_target_of_arch(sp_arch_at(i), &each); i++)
        most_by_opt_in = sp_max(most_by_opt_in, each.shared_per_block_optin);
    bool may = false;
    for (int i = 0; i < w->plans.target_count; i++)
        may |= w->plans.targets[i].target.shared_per_block_oversized > 0;
    for (int i = 0; i < w->plans.count; i++)
        may |= w->plans.plans[i]->placement->bytes > most_by_opt_in;
    return may;
}

static void write_oversized_mode(sp_header_writer *w)
{
    sp_header_code(
        w,
        "#if CUDART_VERSION >= 13040\n"
        "    /* Past the opt-in's limit, sm_107 has an oversized mode that takes its place. */\n"
        "    if (error == cudaSuccess && bytes > room)\n"
        "        error = cudaDeviceGetAttribute(&limit, cudaDevAttrOversizedSharedMemoryPerBlock, "
        "device);\n"
        "    if (error == cudaSuccess && bytes > room && bytes <= limit - "
        "(int)now.sharedSizeBytes) {\n"
        "        error = cudaFuncSetAttribute(entry, cudaFuncAttributeSharedMemoryMode,\n"
        "                                     cudaSharedMemoryModeAllowOversizedSharedMemory);\n"
        "        bytes = 0;\n"
        "    }\n"
        "#endif\n");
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

static void write_prepare_helper(sp_header_writer *w)
{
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
                      "    const int room = limit - (int)now.sharedSizeBytes;\n");
    if (may_be_oversized(w))
        write_oversized_mode(w);
    sp_header_code(w, "    if (error == cudaSuccess && (bytes < 0 || bytes > room))\n"
                      "        error = cudaErrorInvalidValue;\n");
    if (tests_alignment(w))
        write_alignment_test(w);
    sp_header_code(w, "    /* Every caller sets the same value, so none can lower what another "
                      "thread has set. */\n");
    write_attribute(w, " && bytes > now.maxDynamicSharedSizeBytes", "MaxDynamicSharedMemorySize",
                    "room");
    if (w->layout->carveout)
        write_attribute(w, " && now.preferredShmemCarveout != carveout",
                        "PreferredSharedMemoryCarveout", "carveout");
    if (has_cluster(w))
        write_cluster(w);
    sp_header_code(w, "    return error;\n}\n");
}

void sp_header_write_host_helpers(sp_header_writer *w)
{
    write_prepare_helper(w);
    if (sp_header_has_launch(w))
        sp_header_code(w, "template <typename T> struct $_impl_same { typedef T type; };\n");
}

static const char *launch_bytes(const sp_header_writer *w)
{
    return w->has_runtime ? "layout.bytes" : w->is_template ? "launch_bytes" : "@_LAUNCH_BYTES";
}

static const char *prepare_arguments(sp_header_writer *w)
{
    sp_text list = {.arena = w->arena};
    sp_list_add(&list, "%s", launch_bytes(w));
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

static void write_prepare(sp_header_writer *w)
{
    sp_header_comment(w,
                      "Readies a kernel for launches on the current device, from any thread. It "
                      "gives cudaErrorInvalidValue if %sthe arena has no room beside the kernel's "
                      "static bytes.",
                      w->has_runtime ? "the layout failed or " : "");
    sp_header_line(
        w, "template <typename Kernel> static inline cudaError_t %sprepare(Kernel *kernel%s)",
        w->is_template ? "" : "$_", w->has_runtime ? ", struct $_layout layout" : "");
    sp_header_open(w, "");
    sp_header_line(w, "return $_impl_prepare((const void *)kernel, %s);", prepare_arguments(w));
    sp_header_close(w);
}

static const char *block_size(sp_header_writer *w)
{
    sp_header_launch launch = sp_header_launch_in(w, (sp_header_scope){"", true});
    sp_text list = {.arena = w->arena};
    for (int axis = 0; axis < w->layout->block.count; axis++) {
        int64_t value;
        sp_list_add(&list, "%s%s",
                    sp_header_is_constant(launch.block[axis], &value) ? "" : "(unsigned)",
                    launch.block[axis]);
    }
    return list.data;
}

/* `arguments` is the code for all of them. */
static void write_launch_call(sp_header_writer *w, const char *arguments)
{
    const sp_expr *cooperative = w->layout->cooperative;
    if (cooperative && sp_expr_depends(&w->on, cooperative)) {
        sp_header_line(w, "if (impl.cooperative)");
        sp_header_line(w, "    return cudaLaunchCooperativeKernel(%s);", arguments);
    }
    sp_header_line(w, "return cudaLaunch%sKernel(%s);",
                   cooperative && sp_always(&w->on, cooperative) ? "Cooperative" : "", arguments);
}

/* The arguments take the kernel's own types, so they convert as they do in <<<...>>>. The cluster
 * is an attribute of the kernel, which prepare() has set. */
static void write_launch(sp_header_writer *w)
{
    const char *types = sp_header_local_name(w, "Params"), *args = sp_header_local_name(w, "args");
    const char *grid = sp_header_local_name(w, "grid"), *stream = sp_header_local_name(w, "stream");
    const char *pointers = sp_header_local_name(w, "pointers");
    const char *error = sp_header_local_name(w, "error"), *owner = w->is_template ? "" : "$_";
    sp_header_code(w, "\n");
    sp_header_comment(w, "Prepares the kernel, and launches it with the layout's block and bytes.");
    sp_header_line(w, "template <typename... %s>", types);
    sp_header_line(w,
                   "static inline cudaError_t %slaunch(void (*kernel)(%s...)%s, dim3 %s, "
                   "cudaStream_t %s, const typename $_impl_same<%s>::type &...%s)",
                   owner, types, w->has_runtime ? ", struct $_layout layout" : "", grid, stream,
                   types, args);
    sp_header_open(w, "");
    sp_header_line(w, "void *%s[] = {const_cast<%s *>(&%s)..., nullptr};", pointers, types, args);
    sp_header_line(w, "if (const cudaError_t %s = %sprepare(kernel%s))", error, owner,
                   w->has_runtime ? ", layout" : "");
    sp_header_line(w, "    return %s;", error);
    write_launch_call(w,
                      sp_format(w->arena, "(const void *)kernel, %s, dim3(%s), %s, (size_t)%s, %s",
                                grid, block_size(w), pointers, launch_bytes(w), stream));
    sp_header_close(w);
}

void sp_header_write_host_calls(sp_header_writer *w)
{
    write_prepare(w);
    if (sp_header_has_launch(w))
        write_launch(w);
}
