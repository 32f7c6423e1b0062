#include "ops/check_header.h"

#include "header/header.h"
#include "input/source.h"
#include "ops/header.h"

enum { MAX_HEADER_MIB = 512 };

typedef struct {
    sp_result *result;
    const char *path; /* of the header */
    const sp_layout *layout;
    const sp_plans *own_plans; /* of the layout under the options of `check`; may be NULL */
    sp_findings *problems;
    const sp_header_record *record;
    sp_header_options options;
} trial;

/* A saved or local device is stood in for by its architecture, so that no path and no GPU is
 * needed. It keeps its name, by which the layout may have params for it. */
static sp_target recall_target(sp_result *result, sp_header_target recorded)
{
    sp_findings muted = {.arena = result->arena, .muted = true};
    sp_target target;
    if (sp_target_find(result->arena, &muted, SP_NOWHERE, recorded.name, &target) &&
        target.arch == recorded.arch)
        return target;
    if (!sp_target_of_arch(recorded.arch, &target))
        target = sp_stand_in_target(result);
    target.name = recorded.name;
    target.arch = recorded.arch;
    return target;
}

static sp_status recall_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                              const sp_header_options *options, sp_goals *goals)
{
    sp_status status = SP_STATUS_OK;
    *goals = (sp_goals){0};
    for (int i = 0; status == SP_STATUS_OK && i < options->target_count; i++) {
        sp_target target = recall_target(result, options->targets[i]);
        status = sp_goal_for(result, layout, &target,
                             SP_PUSH(result->arena, goals->items, goals->count));
    }
    return options->target_count > 0 ? status : sp_named_goals(request, result, layout, goals);
}

static void add(const trial *t, sp_code kind, sp_loc loc, const char *message)
{
    sp_add_finding(t->problems, (sp_finding){.code = kind, .loc = loc, .message = message});
}

static void add_stale(const trial *t, sp_loc loc, const char *why)
{
    sp_arena *arena = t->result->arena;
    const char *path = t->path;
    add(t, SP_STALE_HEADER, loc,
        sp_format(arena, "%s is stale: %s; run: %s", path, why,
                  sp_header_command(arena, t->layout->source->name, &t->options, path)));
}

static void compare(const trial *t, const sp_plans *plans)
{
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        sp_loc loc;
        const char *why = sp_header_staleness(t->result->arena, t->record, plan, &loc);
        if (why) {
            add_stale(t, loc,
                      i > 0 ? sp_format(t->result->arena, "for %s, %s", plan->target.name, why)
                            : why);
            return;
        }
    }
}

/* Adds what `header` would now refuse to write, unless the file's own plans say the same. */
static void add_plan_problems(const trial *t, const sp_plans *plans, bool stand_in)
{
    sp_arena *arena = t->result->arena;
    sp_names said = {.arena = arena};
    for (int i = 0; t->own_plans && i < t->own_plans->count; i++)
        for (int j = 0; j < t->own_plans->plans[i].problem_count; j++)
            sp_names_add(&said, t->own_plans->plans[i].problems[j].message, 0);
    for (const sp_plan *plan = plans->plans; plan < plans->plans + plans->count; plan++) {
        sp_target known;
        bool has_limits = !stand_in && sp_target_of_arch(plan->target.arch, &known);
        for (int j = 0; j < plan->problem_count; j++) {
            const sp_finding *problem = &plan->problems[j];
            bool limit = sp_is_hardware_limit(problem->code);
            if ((limit && !has_limits) || sp_names_add(&said, problem->message, 0) >= 0)
                continue;
            add(t, problem->code, problem->loc,
                sp_format(arena, "with the options of %s%s%s: %s", t->path, limit ? ", on " : "",
                          limit ? plan->target.name : "", problem->message));
        }
    }
}

/* Writing the header again would not mend this, since `header` reads no log. */
static void compare_with_log(const trial *t)
{
    for (int i = 0; t->own_plans && i < t->own_plans->count; i++) {
        const sp_plan *plan = &t->own_plans->plans[i];
        if (plan->compiled && sp_header_lacks_opt_in(t->record, plan)) {
            add(t, SP_STALE_HEADER, t->layout->loc,
                sp_format(t->result->arena,
                          "%s says that no opt-in is needed, but with the log's %s static bytes "
                          "one is; set \"static_bytes\", and write the header again",
                          t->path, sp_commas(plan->compiled->static_bytes).text));
            return;
        }
    }
}

static const char *first_error(const sp_findings *findings)
{
    const sp_finding *finding = findings->items;
    while (finding->severity != SP_ERROR && finding < &findings->items[findings->count - 1])
        finding++;
    return finding->message;
}

static sp_status judge(const trial *t, const sp_host *host)
{
    sp_result *result = t->result;
    sp_goals goals;
    sp_status status =
        recall_goals(&(sp_request){.host = *host}, result, t->layout, &t->options, &goals);
    if (status != SP_STATUS_OK)
        return status;

    sp_result replay = sp_new_result(result->arena);
    const sp_plan_options *options = &t->options.plan;
    const sp_plans *plans = NULL;
    bool stand_in = goals.count == 0;
    if (!stand_in || sp_stand_in_goal(&replay, t->layout, options->defines, &goals) == SP_STATUS_OK)
        plans = sp_plan_all(result->arena, &replay.findings, t->layout, goals, options);
    if (!plans) {
        add_stale(t, t->layout->loc,
                  sp_format(result->arena, "its options no longer suit the layout: %s",
                            first_error(&replay.findings)));
        return SP_STATUS_NO;
    }
    compare(t, plans);
    if (!t->problems->count)
        compare_with_log(t);
    add_plan_problems(t, plans, stand_in);
    return t->problems->count ? SP_STATUS_NO : SP_STATUS_OK;
}

sp_status sp_check_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                          const sp_plans *plans, sp_findings *problems)
{
    const char *path = request->header;
    const sp_source *source = sp_load_input(request, result, path, MAX_HEADER_MIB);
    if (!source)
        return SP_STATUS_BAD_INPUT;
    trial t = {
        .result = result, .path = path, .layout = layout, .own_plans = plans, .problems = problems};
    sp_header_state state = sp_read_header(result->arena, source, &t.record, &t.options);
    if (state == SP_HEADER_INTACT)
        return judge(&t, &request->host);
    if (state == SP_HEADER_UNKNOWN) {
        sp_report(&result->findings, SP_ERROR, (sp_loc){source, 0},
                  "a later smemplan wrote this header in a form that this one cannot judge");
        return SP_STATUS_BAD_INPUT;
    }
    add(&t, SP_STALE_HEADER, layout->loc,
        sp_format(result->arena, "%s %s; write it again with smemplan header", path,
                  state == SP_HEADER_EDITED ? "was edited after it was generated"
                                            : "does not end in smemplan's record: it was edited, "
                                              "cut short or never generated"));
    return SP_STATUS_NO;
}
