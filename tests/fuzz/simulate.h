/* Simulates a kernel, judges it, writes every report, saves it and draws its layout.
 *
 * The input's first line holds the kernel's attributes, and the rest its body. All inputs have the
 * same registers and arrays, so that a line of one makes sense in another. */
#ifndef SP_TESTS_FUZZ_SIMULATE_H
#define SP_TESTS_FUZZ_SIMULATE_H

#include "fuzz.h"
#include "ops/request.h"
#include "ops/trace_report.h"
#include "simulate/defaults.h"
#include "simulate/run.h"

enum { BUDGET = 20000, DYNAMIC_BYTES = 1024 };

static int launches_run;

static const char TOP[] =
    ".version 8.8\n.target sm_100a\n.address_size 64\n.file 1 \"k.cu\"\n"
    ".extern .shared .align 16 .b8 pool[];\n.global .align 64 .b8 map[128] = {0};\n"
    ".global .align 16 .b8 g[256] = {37, 100, 37, 42, 115, 37, 46, 51, 102, 10};\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 x, .param .b64 y);\n"
    ".extern .func (.param .b64 r) malloc(.param .b64 x);\n"
    ".extern .func __assertfail(.param .b64 x, .param .b64 y, .param .b32 z);\n"
    ".func (.param .b32 r) f(.param .b64 x);\n"
    ".entry k(.param .u64 out, .param .u32 n, .param .align 64 .b8 given[128])\n";
static const char START[] =
    "{\n.reg .b32 %t, %n, %s, %own, %m, %r<8>;\n.reg .b64 %out, %map, %d<4>;\n.reg .b16 %h<2>;\n"
    ".reg .b128 %q;\n.reg .pred %first, %p;\n.shared .align 1024 .b8 s[4096];\n"
    ".shared .align 8 .b8 m[16];\n.local .align 16 .b8 l[64];\nld.param.u64 %out, [out];\n"
    "ld.param.u32 %n, [n];\nmov.u32 %t, %tid.x;\nmov.u32 %s, s;\nmov.u32 %m, m;\n"
    "mov.u64 %map, map;\nmad.lo.u32 %own, %t, 16, %s;\nsetp.eq.u32 %first, %t, 0;\n";

static void report(sp_arena *arena, const sp_traced_launch *launch, sp_request request)
{
    sp_result result = sp_new_result(arena);
    sp_trace_result trace = {.program = "in",
                             .launches = sp_copy(arena, launch, 1, sizeof *launch),
                             .launch_count = 1,
                             .is_simulation = true};
    sp_finish_trace(&request, &result, &(sp_subject){0}, &trace);
    sp_take_messages(&result, &result.findings);
    check_printable(&result.out);
    check_printable(&result.messages);
}

/* The reader checks every event, so this finds those that are out of range. */
static void save_and_load(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_text file = {.arena = arena};
    sp_findings findings = {.arena = arena};
    sp_recording_write(&file, &(sp_recording){"in", sp_copy(arena, launch, 1, sizeof *launch), 1});
    CHECK(sp_recording_read(arena, &findings, "saved", file.data, file.length), "%s",
          findings.items->message);
}

static void simulate(sp_arena *arena, const sp_ptx_kernel *kernel)
{
    static const sp_output_format formats[] = {SP_AS_TEXT, SP_AS_JSON, SP_AS_GITHUB, SP_AS_SARIF};
    const int64_t cluster = kernel->module->functions[kernel->function].reqnctapercluster[0];
    const sp_launch_job job = {
        .launch = {.grid = {cluster > 1 && cluster <= 16 ? 2 * cluster : 2, 1, 1},
                   .dynamic_bytes = kernel->ptx->length % 2 ? -1 : DYNAMIC_BYTES,
                   .budget = BUDGET},
        .kernel = *kernel,
        .target = sp_target_for_ptx(arena, kernel->module),
        .keeps_events = true,
        .draws_layout = true};
    sp_traced_launch launch;
    sp_sim_error error;
    if (!sp_run_launch(arena, &job, &launch, &error))
        return;
    if (launch.recorded->cluster_count) {
        launches_run++;
        save_and_load(arena, launch.recorded);
    }
    sp_request request = sp_new_request();
    request.style.width = 80;
    for (int i = 0; i < SP_COUNT(formats); i++) {
        request.format = formats[i];
        report(arena, &launch, request);
    }
    request.emit_layout = true;
    report(arena, &launch, request);
}

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    const int first = (int)strcspn(source->text, "\n");
    const char *text = sp_format(arena, "%s%.*s\n%s%s\n}\n", TOP, first, source->text, START,
                                 source->text + first);
    const sp_source *ptx =
        sp_source_from(arena, findings, "in", text, strlen(text), SP_MAX_FILE_MIB);
    sp_ptx_kernels kernels = {.arena = arena, .findings = findings};
    if (ptx && sp_add_kernels_of_text(&kernels, ptx, true) && sp_finish_kernels(&kernels, "in"))
        simulate(arena, kernels.items);
}

#endif
