#include "ops/scan_layout.h"

#include "input/source.h"
#include "kernel/choose.h"
#include "kernel/log.h"
#include "kernel/read.h"
#include "report/scan.h"

#include <string.h>

/* A cache may have been told to keep no IR, and then all the bytes are unexplained. */
static sp_triton_buffer *buffers_of(sp_result *result, const sp_kernel *kernel, int *count)
{
    *count = 0;
    const char *dot = strrchr(kernel->file, '.');
    if (kernel->origin != SP_FROM_TRITON || !dot)
        return NULL;
    const char *path =
        sp_format(result->arena, "%.*s.ttgir", (int)(dot - kernel->file), kernel->file);
    sp_findings quiet = {.arena = result->arena, .muted = true};
    const sp_source *ir = sp_is_stream(path) ? NULL
                                             : sp_source_load(result->arena, &quiet, SP_NOWHERE,
                                                              path, SP_MAX_LOG_MIB);
    if (!ir)
        return NULL;
    sp_note_input(result, path);
    return sp_read_triton_buffers(result->arena, ir->text, count);
}

/* The build that the first target would run, or else the one for the latest architecture. */
static const sp_kernel *choose_build(sp_result *result, sp_kernel_list builds,
                                     const sp_scan_options *options)
{
    const sp_kernel *latest = NULL;
    bool is_one_arch = true;
    for (const sp_kernel *build = builds.items; build < builds.items + builds.count; build++) {
        if (build->origin == SP_FROM_PTX)
            continue;
        is_one_arch &= !latest || build->arch.arch == latest->arch.arch;
        latest = !latest || build->arch.arch > latest->arch.arch ? build : latest;
    }
    if (!latest) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "'%s' is there only as PTX, which has no figures", builds.items->name);
        return NULL;
    }
    /* A Triton kernel that is cached for one GPU stands for any. */
    if (options->target_count && !(is_one_arch && latest->origin == SP_FROM_TRITON))
        return sp_choose_build(result->arena, &result->findings, builds, options->targets);
    sp_target own = {.name = sp_arch_text(result->arena, latest->arch), .arch = latest->arch.arch};
    const sp_kernel *chosen = sp_choose_build(result->arena, &result->findings, builds, &own);
    if (chosen && !is_one_arch)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE,
                  "these are the figures for %s; choose another build with -t", own.name);
    return chosen;
}

sp_status sp_emit_layout(const sp_request *request, sp_result *result, sp_kernel_list kernels,
                         const char *from, const sp_scan_options *options)
{
    sp_arena *arena = result->arena;
    sp_kernel_list builds =
        sp_choose_kernel(arena, &result->findings, kernels, request->kernel, from);
    const sp_kernel *chosen = builds.count ? choose_build(result, builds, options) : NULL;
    if (!chosen)
        return SP_STATUS_BAD_INPUT;
    sp_scan_options launch_only = *options;
    launch_only.target_count = 0;
    const sp_scan *scan = sp_scan_kernels(
        arena, (sp_kernel_list){sp_copy(arena, chosen, 1, sizeof *chosen), 1}, &launch_only);
    sp_strings targets = request->targets;
    if (!targets.count && scan->builds->verdict_count)
        *SP_PUSH(arena, targets.items, targets.count) = sp_arch_text(arena, chosen->arch);
    int count;
    const sp_triton_buffer *buffers = buffers_of(result, chosen, &count);
    sp_write_starter_layout(&result->out, scan->builds, buffers, count, targets);
    return SP_STATUS_OK;
}
