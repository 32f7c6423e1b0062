/* Kernels alone, with no host code: each is one launch, and they run side by side. */
#include "base/parallel.h"
#include "kernel/names.h"
#include "ops/launch_file.h"
#include "plan/instance_kernels.h"
#include "report/phrases.h"
#include "simulate/arrays.h"
#include "simulate/defaults.h"
#include "simulate/run.h"

#include <string.h>

typedef struct {
    sp_launch_job job;
    bool ran;
    sp_traced_launch launch;
    sp_sim_error error;
} task;

typedef struct {
    const sp_host *host;
    task *tasks;
    int count;
    sp_job shown; /* the job on the caller's thread */
} task_list;

static void show_blocks(void *data, int64_t done, int64_t total)
{
    const task_list *list = data;
    const char *name = list->tasks[list->shown.index].job.kernel.name;
    if (list->count > 1)
        sp_show_progress(list->host, "simulating kernel %d of %d, %s", list->shown.done + 1,
                         list->count, name);
    else
        sp_show_progress(list->host, "simulating block %s of %s, %s", sp_commas(done).text,
                         sp_commas(total).text, name);
}

static void run_task(void *data, sp_job job)
{
    task_list *list = data;
    task *t = &list->tasks[job.index];
    if (job.on_callers_thread) {
        list->shown = job;
        t->job.launch.progress = show_blocks;
        t->job.launch.progress_data = list;
        show_blocks(list, 1, sp_volume(t->job.launch.grid) ? sp_volume(t->job.launch.grid) : 1);
    }
    t->ran = sp_run_launch(job.arena, &t->job, &t->launch, &t->error);
}

static const char *names_of(sp_arena *arena, const task *tasks, int count)
{
    const char **names = SP_NEW(arena, const char *, count);
    for (int i = 0; i < count; i++) {
        const sp_kernel kernel = sp_names_of_kernel(&tasks[i].job.kernel);
        names[i] = sp_short_kernel_name(arena, &kernel, SP_USUAL_NAME_BYTES);
    }
    return sp_name_list(arena, names, count);
}

/* Keeps the kernels that the layout describes: those that use its header, or else those with arrays
 * named after its buffers. */
static bool keep_the_layouts(const sp_simulation *s, task_list *list)
{
    sp_arena *arena = s->result->arena;
    const sp_subject *subject = &s->subject;
    const char *all = names_of(arena, list->tasks, list->count);
    int kept = 0, best = 1, uses_header = subject->layout->buffer_count + 1;
    for (int i = 0; i < list->count; i++) {
        const sp_ptx_kernel *kernel = &list->tasks[i].job.kernel;
        int score = sp_uses_header(arena, subject, kernel) ? uses_header
                    : s->kernel || sp_is_layouts_kernel(arena, subject, kernel)
                        ? sp_buffers_named_by(arena, subject->layout, kernel)
                        : 0;
        kept = score > best ? 0 : kept;
        best = score > best ? score : best;
        if (score == best) {
            list->tasks[kept] = list->tasks[i];
            list->tasks[kept++].job.subject = subject;
        }
    }
    const char *file = subject->layout->source->name;
    if (!kept)
        return sp_error(&s->result->findings, SP_NOWHERE,
                        "no kernel uses the header of '%s', or has __shared__ arrays named as its "
                        "buffers are; the kernels are %s",
                        file, all);
    if (kept > 1 && best < uses_header && !s->kernel)
        return sp_error(&s->result->findings, SP_NOWHERE,
                        "several kernels have arrays named as the buffers of '%s' are; choose with "
                        "--kernel among %s",
                        file, names_of(arena, list->tasks, kept));
    list->count = kept;
    return true;
}

/* A listed instance wins over the layout's own values. */
static void name_instances(const sp_simulation *s, const task_list *list)
{
    sp_arena *arena = s->result->arena;
    sp_kernel_list all = {0};
    for (int i = 0; i < list->count; i++) {
        const sp_ptx_kernel *kernel = &list->tasks[i].job.kernel;
        sp_kernel *names = SP_PUSH(arena, all.items, all.count);
        *names = sp_new_kernel(kernel->module->functions[kernel->function].name, SP_FROM_PTX,
                               (sp_arch_name){0});
        names->name = kernel->name;
    }
    for (int k = 0; k < s->subject.count; k++) {
        sp_kernel_list own = sp_builds_of_instance(arena, all, s->subject.plans[k]->resolved);
        for (int i = 0; i < list->count; i++)
            for (int j = 0; j < own.count; j++)
                if (own.items[j].mangled == all.items[i].mangled)
                    list->tasks[i].job.named_instance = s->subject.plans[k];
    }
}

/* A guess at the block gives false alarms. Among many kernels, those that have nothing to judge
 * need none. */
static bool know_the_blocks(sp_simulation *s, task_list *list)
{
    sp_arena *arena = s->result->arena;
    const char *all = names_of(arena, list->tasks, list->count);
    int kept = 0, known = 0, count = list->count;
    for (int i = 0; i < count; i++) {
        const sp_launch_job *job = &list->tasks[i].job;
        bool has_block = sp_settle_launch(arena, job, job->subject ? *job->subject->plans : NULL)
                             .launch.block[0];
        known += has_block;
        if (has_block || sp_uses_shared_memory(arena, &job->kernel))
            list->tasks[kept++] = list->tasks[i];
    }
    list->count = kept;
    if (kept < count)
        *SP_PUSH(arena, s->trace.notes.items, s->trace.notes.count) =
            sp_format(arena, "Not run, for having no shared memory and no known block: %s",
                      sp_counted(arena, count - kept, "kernel"));
    return known ||
           sp_error(
               &s->result->findings, SP_NOWHERE, "nothing tells the block of %s; give %s%s", all,
               s->subject.layout ? "the layout a \"block\""
                                 : "it, as in --threads 256 or --threads 32x8",
               count > 1
                   ? ", and choose a kernel with --kernel; or list each kernel's in a --launch-file"
                   : "");
}

static void note_those_without_ptx(sp_simulation *s, sp_strings names)
{
    sp_arena *arena = s->result->arena;
    if (names.count && !s->subject.layout)
        *SP_PUSH(arena, s->trace.unseen.items, s->trace.unseen.count) =
            sp_format(arena, "%s with no PTX: %s; build with PTX, or choose others with --kernel",
                      sp_counted(arena, names.count, "kernel"),
                      sp_name_list(arena, names.items, names.count));
}

sp_status sp_simulate_kernels(sp_simulation *s, const sp_ptx_kernels *kernels)
{
    sp_arena *arena = s->result->arena;
    task_list list = {&s->request->host, SP_NEW(arena, task, kernels->count), kernels->count, {0}};
    sp_launch_file file;
    if (!sp_open_launch_file(s, &file))
        return SP_STATUS_BAD_INPUT;
    for (int i = 0; i < list.count; i++) {
        sp_launch_job *job = &list.tasks[i].job;
        *job = s->job;
        job->kernel = kernels->items[i];
        sp_apply_launch_file(arena, &file, job);
        if (!job->target)
            job->target = sp_target_for_ptx(arena, job->kernel.module);
    }
    if ((s->subject.layout && !keep_the_layouts(s, &list)) || !know_the_blocks(s, &list))
        return SP_STATUS_BAD_INPUT;
    if (s->subject.layout && s->subject.layout->template_arg_count)
        name_instances(s, &list);
    sp_note_unused_entries(s, &file);
    note_those_without_ptx(s, kernels->without_ptx);
    sp_run_jobs(arena, list.count, s->request->jobs > 0 ? (int)s->request->jobs : 0, run_task,
                &list);
    sp_status status = SP_STATUS_OK;
    for (const task *t = list.tasks; t < list.tasks + list.count; t++) {
        if (t->ran) {
            *SP_PUSH(arena, s->trace.launches, s->trace.launch_count) = t->launch;
        } else {
            sp_report_in_ptx(&s->result->findings, &t->job.kernel, t->error.line, t->error.message);
            status = SP_STATUS_BAD_INPUT;
        }
    }
    return status;
}
