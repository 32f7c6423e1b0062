#include "ops/check_simulate.h"

#include "base/parallel.h"
#include "compile/stops.h"
#include "ops/accept.h"
#include "ops/goals.h"
#include "ops/layout_runs.h"
#include "ops/simulation.h"
#include "report/trace.h"

#include <string.h>

typedef struct {
    int input, run;
    const sp_layout *layout;
    sp_status status;
    sp_result result; /* its findings are those for the report, and have no `loc` */
} task;

typedef struct {
    const sp_request *request;
    task *tasks;
    int count;
} task_list;

bool sp_check_simulate_options(const sp_request *request, sp_findings *findings)
{
    const char *flag = request->build_folder       ? "-p"
                       : request->nvcc_flags.count ? "--nvcc-flags"
                       : request->allow.count      ? "--allow"
                       : request->budget > 0       ? "--budget"
                                                   : NULL;
    if (flag && !request->simulate)
        return sp_error(findings, SP_NOWHERE, "%s needs --simulate", flag);
    for (int i = 0; request->simulate && i < request->files.count; i++)
        if (!strcmp(request->files.items[i], "-"))
            return sp_error(findings, SP_NOWHERE,
                            "--simulate finds a source from its layout's folder, so the layout "
                            "cannot be standard input");
    return sp_check_allowed_codes(request, findings);
}

static sp_finding copy_of(sp_arena *arena, sp_finding finding)
{
    finding.loc = SP_NOWHERE;
    finding.message = sp_format(arena, "%s", finding.message);
    finding.file = finding.file ? sp_format(arena, "%s", finding.file) : NULL;
    return finding;
}

static void keep_findings(sp_findings *kept, const sp_findings *findings)
{
    for (const sp_finding *finding = findings->items; finding < findings->items + findings->count;
         finding++) {
        sp_finding *copy = sp_add_finding(kept, copy_of(kept->arena, *finding));
        copy->related = SP_NEW(kept->arena, sp_finding, finding->related_count);
        for (int i = 0; i < finding->related_count; i++)
            copy->related[i] = copy_of(kept->arena, finding->related[i]);
    }
}

/* Its events may be many, so all but what is reported is freed. */
static void run_task(void *data, sp_job job)
{
    const task_list *list = data;
    task *t = &list->tasks[job.index];
    t->result = sp_new_result(job.arena);
    t->status = SP_STATUS_BAD_INPUT;
    if (sp_is_asked_to_stop())
        return;
    sp_request asked = *list->request, own;
    if (job.on_callers_thread)
        sp_show_progress(&asked.host, "simulating %d of %d, %s", job.done + 1, list->count,
                         t->layout->source->name);
    asked.host.progress = job.on_callers_thread && list->count == 1 ? asked.host.progress : NULL;
    asked.targets.count = asked.targets.count > 0;
    asked.grid = -1;
    memset(asked.grid_dims, 0, sizeof asked.grid_dims);
    asked.header = NULL;
    asked.jobs = list->count > 1 ? 1 : asked.jobs;
    sp_result result = sp_new_result(sp_arena_child(job.arena));
    sp_simulation s;
    if (sp_request_for_run(&asked, &result, t->layout, t->run, &own))
        t->status = sp_run_simulation(&own, &result, &s);
    if (t->status == SP_STATUS_OK) {
        sp_reach_verdict(&own, &result, &s.trace);
        sp_findings found = sp_findings_of_trace(result.arena, &s.trace);
        keep_findings(&t->result.findings, &found);
    }
    sp_findings_write(&result.messages, &result.findings);
    sp_text_put(&t->result.messages, sp_text_string(&result.messages));
    sp_locate_findings(&result.findings, t->layout->source->name);
    if (t->status != SP_STATUS_OK)
        keep_findings(&t->result.findings, &result.findings);
    for (int i = 0; i < result.inputs.count; i++)
        sp_note_input(&t->result, result.inputs.items[i]);
    sp_arena_free(result.arena);
}

/* `check` itself says what is wrong with a layout that cannot be read. */
static task_list list_tasks(const sp_request *request, sp_arena *arena, sp_found_files inputs)
{
    task_list list = {.request = request};
    for (int i = 0; i < inputs.count; i++) {
        sp_result quiet = sp_new_result(sp_arena_child(arena));
        const sp_layout *layout =
            inputs.items[i].error ? NULL : sp_load_layout(request, &quiet, inputs.items[i].path);
        if (!layout || !layout->kernel_source.path) {
            sp_arena_free(quiet.arena);
            continue;
        }
        for (int run = 0; run < sp_run_count(layout); run++)
            *SP_PUSH(arena, list.tasks, list.count) =
                (task){.input = i, .run = run, .layout = layout};
    }
    return list;
}

/* What an earlier run found is not said again. `seen` is for one layout. */
static void gather(sp_result *result, const task *t, sp_names *seen, sp_simulated_layout *into)
{
    sp_arena *arena = result->arena;
    into->runs++;
    into->status = sp_worse(into->status, t->status);
    if (sp_names_add(seen, sp_text_string(&t->result.messages), t->run) < 0)
        sp_text_put(&into->messages, sp_text_string(&t->result.messages));
    for (int i = 0; i < t->result.findings.count; i++) {
        sp_finding finding = t->result.findings.items[i];
        const char *key = sp_format(arena, "%d %d %s %s", (int)finding.severity, finding.line,
                                    finding.file ? finding.file : "", finding.message);
        if (sp_names_add(seen, key, t->run) >= 0)
            continue;
        if (t->layout->run_count > 1)
            finding.message = sp_format(arena, "run %d: %s", t->run, finding.message);
        sp_add_finding(&into->findings, finding);
    }
    for (int i = 0; i < t->result.inputs.count; i++)
        sp_note_input(result, t->result.inputs.items[i]);
}

sp_simulated_layout *sp_simulate_layouts(const sp_request *request, sp_result *result,
                                         sp_found_files inputs)
{
    sp_arena *arena = result->arena, *holding = sp_arena_child(arena);
    task_list list = list_tasks(request, arena, inputs);
    /* Else a thread that has no temporary folder would end the process under one that has. */
    if (list.count > 1)
        sp_hold_stops(holding);
    sp_run_jobs(arena, list.count, request->jobs > 0 ? (int)request->jobs : 0, run_task, &list);
    sp_end_progress(&request->host);
    sp_arena_free(holding);
    sp_simulated_layout *layouts = SP_NEW(arena, sp_simulated_layout, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        layouts[i] = (sp_simulated_layout){.findings.arena = arena, .messages.arena = arena};
    sp_names seen = {.arena = arena};
    for (const task *t = list.tasks; t < list.tasks + list.count; t++) {
        if (!t->run)
            seen = (sp_names){.arena = arena};
        gather(result, t, &seen, &layouts[t->input]);
    }
    return layouts;
}
