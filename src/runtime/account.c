#include "runtime/account.h"

#include "base/path.h"
#include "runtime/limits.h"
#include "simulate/run.h"

enum { MOST_LISTED = 8, LONGEST_NAME = 80 };

typedef struct {
    sp_arena *arena;
    const sp_ended_program *ended;
    const char *name; /* the program's */
    sp_trace_result *trace;
    sp_names said;
    sp_strings unseen, notes, lacking, other_kernels;
    bool was_given_made_up, has_failed;
} account;

static void add_once(account *a, sp_strings *list, const char *text)
{
    if (sp_names_add(&a->said, text, 0) < 0)
        *SP_PUSH(a->arena, list->items, list->count) = text;
}

static const char *listed(sp_arena *arena, sp_strings names)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < names.count && i < MOST_LISTED; i++)
        sp_list_add(&text, "%.*s%s", LONGEST_NAME, names.items[i],
                    strlen(names.items[i]) > LONGEST_NAME ? "..." : "");
    if (names.count > MOST_LISTED)
        sp_text_printf(&text, " and %d more", names.count - MOST_LISTED);
    return sp_text_string(&text);
}

static void add_launch_without_code(account *a, const sp_served_process *process,
                                    const sp_loaded_kernel *kernel)
{
    sp_recorded_launch *recorded = SP_NEW(a->arena, sp_recorded_launch, 1);
    *recorded = (sp_recorded_launch){kernel->mangled,
                                     process->modules.target->name,
                                     process->modules.target->arch,
                                     .cluster = {1, 1, 1},
                                     .cluster_blocks = 1,
                                     .simulated = SP_NEW(a->arena, sp_simulated, 1)};
    sp_simulation_facts *facts = SP_NEW(a->arena, sp_simulation_facts, 1);
    facts->file = a->name;
    sp_traced_launch launch = {recorded, kernel->ptx.name, .verdict = SP_TRACE_FAIL,
                               .facts = facts};
    *SP_PUSH(a->arena, launch.findings, launch.finding_count) = (sp_trace_finding){
        .finding = {.code = SP_NO_IMAGE,
                    .message =
                        sp_format(a->arena, "the kernel cannot launch: %s", kernel->problem)},
        .cure = "build for that GPU, or name another with -t"};
    *SP_PUSH(a->arena, a->trace->launches, a->trace->launch_count) = launch;
}

/* A program may try an opt-in and do with less. One that failed after it did not. */
static void account_for_opt_in(account *a, const sp_served_process *process,
                               const sp_loaded_kernel *kernel)
{
    const sp_trace_findings found = sp_refuse_opt_in(a->arena, process->modules.target, kernel);
    sp_launch_job job = process->launches.job;
    job.kernel = kernel->ptx;
    job.subject = NULL;
    job.launch.dynamic_bytes = kernel->refused_opt_in;
    if (a->has_failed)
        *SP_PUSH(a->arena, a->trace->launches, a->trace->launch_count) =
            sp_launch_not_run(a->arena, &job, found, NULL);
    else
        add_once(a, &a->unseen,
                 sp_format(a->arena, "'%s', which was never launched: %s", kernel->ptx.name,
                           found.items->finding.message));
}

static const char *say_other_code(sp_arena *arena, const sp_loaded_kernel *kernel)
{
    const char *arch = sp_arch_text(arena, kernel->other_code);
    return sp_format(arena,
                     "the code for %s, which the GPU would run, since the PTX is for sm_%d and may "
                     "differ; build with -arch=%s, which keeps its PTX",
                     arch, kernel->ptx.module->target, arch);
}

static void account_for_loss(account *a, const char *kernel, sp_cuda_status status)
{
    const sp_cuda_error error = sp_cuda_error_of((int)status);
    if (status)
        add_once(a, &a->unseen,
                 sp_format(a->arena, "a launch of %s, which CUDA refuses with %s: %s", kernel,
                           error.in_runtime, error.text));
}

static void account_for_kernel(account *a, const sp_served_process *process,
                               const sp_loaded_kernel *kernel)
{
    if (kernel->is_wanted)
        account_for_loss(a, sp_format(a->arena, "'%s'", kernel->ptx.name), kernel->lost_by);
    if (kernel->is_wanted && kernel->prefers_clusters)
        add_once(a, &a->notes,
                 sp_format(a->arena, "'%s' ran in its regular clusters, never the preferred ones",
                           kernel->ptx.name));
    if (kernel->lacks_image && kernel->launches && kernel->is_wanted)
        add_launch_without_code(a, process, kernel);
    else if (kernel->problem && (kernel->launches || a->has_failed))
        add_once(a, &a->unseen,
                 sp_format(a->arena, "the kernel '%s': %s", kernel->ptx.name, kernel->problem));
    else if (kernel->refused_opt_in && !kernel->launches && kernel->is_wanted)
        account_for_opt_in(a, process, kernel);
    else if (kernel->launches && !kernel->is_wanted)
        add_once(a, &a->other_kernels, kernel->ptx.name);
    else if (kernel->launches && kernel->other_code.arch)
        add_once(a, &a->unseen, say_other_code(a->arena, kernel));
}

/* NVIDIA's libraries each hold a runtime too, and cannot be rebuilt. */
static const char *say_static_runtime(const account *a, const char *path)
{
    const char *file = *path ? sp_last_part(path) : a->name;
    if (!strncmp(file, "libcu", strlen("libcu")) || !strncmp(file, "libnccl", strlen("libnccl")))
        return sp_format(a->arena, "the kernels of '%s', which needs a real driver", file);
    return sp_format(a->arena,
                     "the kernels of '%s', which links the CUDA runtime statically, as nvcc does "
                     "by default; build it "
                     "with -cudart shared, or in CMake with CMAKE_CUDA_RUNTIME_LIBRARY=Shared",
                     file);
}

static void account_for_process(account *a, const sp_served_process *process)
{
    sp_arena *arena = a->arena;
    const sp_launches *launches = &process->launches;
    for (int i = 0; i < process->static_runtimes.count; i++)
        add_once(a, &a->unseen, say_static_runtime(a, process->static_runtimes.items[i]));
    for (int i = 0; i < process->damage.count; i++)
        add_once(a, &a->unseen,
                 sp_format(arena, "a module that cannot be read: %s", process->damage.items[i]));
    for (int i = 0; i < process->lacking.count; i++)
        add_once(a, &a->lacking, process->lacking.items[i]);
    for (int i = 0; i < process->modules.kernel_count; i++)
        account_for_kernel(a, process, process->modules.kernels[i]);
    account_for_loss(a, "a kernel", process->lost_by);
    if (launches->failed_kernel)
        add_once(a, &a->unseen,
                 sp_format(arena,
                           "the work after '%s' trapped or failed an assertion, since the "
                           "program's later calls gave CUDA's error",
                           launches->failed_kernel));
    if (launches->stray_kernel)
        add_once(a, &a->notes,
                 sp_format(arena,
                           "'%s' reached global memory outside every allocation; such a load is "
                           "made up, and such a store is dropped",
                           launches->stray_kernel));
}

static void account_for_repeats(account *a)
{
    int64_t unjudged = 0, skipped = 0;
    for (const sp_served_process *process = a->ended->processes; process; process = process->next) {
        unjudged += process->launches.unjudged;
        skipped += process->launches.skipped;
    }
    if (unjudged)
        add_once(
            a, &a->notes,
            sp_format(
                a->arena,
                "Repeats of a kernel and shape, not judged for races: %s; --launches judges more",
                sp_commas(unjudged).text));
    if (skipped)
        add_once(a, &a->notes,
                 sp_format(
                     a->arena,
                     "Repeats past the budget, not run: %s; what they may have written was made up",
                     sp_commas(skipped).text));
}

static void account_for_end(account *a)
{
    const sp_child_end end = a->ended->end;
    if (a->lacking.count)
        add_once(a, &a->unseen,
                 sp_format(a->arena,
                           "the work of calls that the stand-in for CUDA lacks, and answered with "
                           "an error: %s",
                           listed(a->arena, a->lacking)));
    if (a->ended->left_a_process)
        add_once(a, &a->unseen,
                 sp_format(a->arena,
                           "the rest of a process that was still using the device when '%s' ended",
                           a->name));
    if (a->was_given_made_up)
        add_once(a, &a->notes,
                 sp_format(a->arena,
                           "Made-up values went back to the program, so its own checks mean "
                           "nothing, and its exit status (%d) does not count",
                           end.status));
    if (end.signal || (end.status && !a->was_given_made_up))
        add_once(a, &a->unseen,
                 sp_format(a->arena, "the rest of the program: %s",
                           sp_say_child_end(a->arena, a->name, end)));
}

static bool report_no_launch(const account *a, sp_findings *findings)
{
    const char *wanted = a->ended->program->kernel;
    if (wanted && a->other_kernels.count)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' launched no kernel that matches '%s', only %s", a->name, wanted,
                  listed(a->arena, a->other_kernels));
    else if (a->unseen.count)
        sp_report(findings, SP_ERROR, SP_NOWHERE, "no launch of '%s' could be simulated", a->name);
    else
        sp_report(findings, SP_ERROR, SP_NOWHERE, "'%s' launched no kernel", a->name);
    for (int i = 0; i < a->unseen.count; i++)
        sp_report(findings, SP_NOTE, SP_NOWHERE, "not seen: %s", a->unseen.items[i]);
    return false;
}

bool sp_account_for_program(sp_arena *arena, sp_findings *findings, const sp_ended_program *ended,
                            sp_trace_result *trace)
{
    account a = {arena,
                 ended,
                 ended->program->child.command.items[0],
                 trace,
                 .said.arena = arena,
                 .has_failed = ended->end.signal || ended->end.status};
    const int before = trace->launch_count;
    for (const sp_served_process *process = ended->processes; process; process = process->next) {
        if (process->ran_short)
            sp_arena_fail(arena);
        if (!sp_collect_launches(arena, findings, &process->launches, trace))
            return false;
        a.was_given_made_up |= process->launches.copied_made_up || process->launches.wrote_made_up;
        account_for_process(&a, process);
    }
    account_for_repeats(&a);
    account_for_end(&a);
    if (trace->launch_count == before)
        return report_no_launch(&a, findings);
    for (int i = 0; i < a.unseen.count; i++)
        *SP_PUSH(arena, trace->unseen.items, trace->unseen.count) = a.unseen.items[i];
    for (int i = 0; i < a.notes.count; i++)
        *SP_PUSH(arena, trace->notes.items, trace->notes.count) = a.notes.items[i];
    return true;
}
