#include "ops/check_header.h"

#include "header/header.h"
#include "header/stale.h"
#include "input/device_file.h"
#include "input/source.h"
#include "input/target_entries.h"
#include "ops/header.h"
#include "ops/header_command.h"

enum { MAX_HEADER_MIB = 512 };

typedef struct {
    sp_result *result;
    const char *path; /* of the header */
    const sp_layout *layout;
    const sp_plans *own_plans; /* of the layout under the options of `check`; may be NULL */
    sp_findings *problems;
    const sp_header_record *record;
    sp_header_options options;
} header_check;

/* A local device, or a saved one whose file is gone, is replaced by its architecture, so that
 * neither is needed. It keeps its name and its path or number, by which the layout may have params
 * for it.
 */
static sp_target recall_target(const header_check *c, sp_header_target recorded)
{
    sp_arena *arena = c->result->arena;
    sp_findings muted = {.arena = arena, .muted = true};
    sp_target target;
    bool built_in = sp_target_find(arena, &muted, SP_NOWHERE, recorded.name, &target) &&
                    target.arch == recorded.arch;
    if (built_in && !recorded.device)
        return target;
    if (!sp_target_of_arch(recorded.arch, &target))
        target = sp_assumed_target(c->result, c->layout);
    target.name = recorded.name;
    target.arch = recorded.arch;
    if (recorded.device) {
        target.ordinal = sp_native_ordinal(recorded.device);
        target.origin = target.ordinal >= 0 ? SP_TARGET_NATIVE : SP_TARGET_SAVED;
        if (target.ordinal < 0)
            target.path = sp_path_beside_header(arena, recorded.device, c->path);
    }
    sp_target saved;
    if (target.origin != SP_TARGET_SAVED ||
        !sp_load_target(arena, &muted, SP_NOWHERE, target.path, NULL, &saved) ||
        saved.arch != target.arch)
        return target;
    sp_note_input(c->result, target.path);
    saved.name = target.name;
    return saved;
}

static sp_status recall_goals(const header_check *c, const sp_host *host, sp_goals *goals)
{
    if (c->options.target_count == 0)
        return sp_named_goals(&(sp_request){.host = *host}, c->result, c->layout, goals);
    sp_status status = SP_STATUS_OK;
    *goals = (sp_goals){0};
    for (int i = 0; status == SP_STATUS_OK && i < c->options.target_count; i++) {
        sp_target target = recall_target(c, c->options.targets[i]);
        status = sp_goal_for(c->result, c->layout, &target,
                             SP_PUSH(c->result->arena, goals->items, goals->count));
    }
    return status;
}

static void add(const header_check *c, sp_code kind, sp_loc loc, const char *message)
{
    sp_add_finding(c->problems, (sp_finding){.code = kind, .loc = loc, .message = message});
}

/* The command for the header that ships, even if this one is traced. */
static const char *command(const header_check *c)
{
    sp_header_options options = c->options;
    options.traced = false;
    return sp_command_for_header(c->result->arena, c->layout->source->name, &options, c->path);
}

static void add_stale(const header_check *c, sp_loc loc, const char *why)
{
    add(c, SP_STALE_HEADER, loc,
        sp_format(c->result->arena, "%s is stale: %s; run: %s", c->path, why, command(c)));
}

static void compare(const header_check *c, const sp_plans *plans)
{
    sp_arena *arena = c->result->arena;
    for (int i = 0; i < plans->count; i++) {
        sp_loc loc;
        const char *why =
            sp_header_staleness(arena, c->record, sp_header_plans_for(arena, plans, i), &loc);
        if (why) {
            add_stale(c, loc,
                      i > 0 ? sp_format(arena, "for %s, %s", plans->plans[i].target.name, why)
                            : why);
            return;
        }
    }
}

/* `said` has the messages that have been given already. */
static void add_problems_of(const header_check *c, const sp_plan *plan, bool assumed,
                            sp_names *said)
{
    sp_arena *arena = c->result->arena;
    sp_target known;
    bool is_recalled = plan->target.origin != SP_TARGET_BUILT_IN && !plan->target.sm_count;
    bool has_limits = assumed ? !sp_fits_some_gpu(plan)
                              : !is_recalled || sp_target_of_arch(plan->target.arch, &known);
    for (int i = 0; i < plan->problem_count; i++) {
        const sp_finding *problem = &plan->problems[i];
        bool limit = sp_is_hardware_limit(problem->code);
        /* `header` has judged the grid with the device's SMs, which are not recorded. */
        if ((limit && !has_limits) || (is_recalled && problem->code == SP_NOT_JUDGED) ||
            sp_names_add(said, problem->message, 0) >= 0)
            continue;
        add(c, problem->code, problem->loc,
            sp_format(arena, "with the options of %s%s%s: %s%s", c->path, limit ? ", on " : "",
                      limit ? plan->target.name : "", sp_instance_label(arena, plan),
                      problem->message));
    }
}

/* Adds what `header` would now refuse to write, unless the file's own plans say the same. */
static void add_plan_problems(const header_check *c, const sp_plans *plans, bool assumed)
{
    sp_names said = {.arena = c->result->arena};
    for (const sp_plans *own = c->own_plans; own; own = own->next)
        for (int i = 0; i < own->count; i++)
            for (int j = 0; j < own->plans[i].problem_count; j++)
                sp_names_add(&said, own->plans[i].problems[j].message, 0);
    for (; plans; plans = plans->next)
        for (int i = 0; i < plans->count; i++)
            add_problems_of(c, &plans->plans[i], assumed, &said);
}

/* Writing the header again would not mend this, since `header` reads no log. */
static void compare_with_log(const header_check *c)
{
    for (int i = 0; c->own_plans && i < c->own_plans->count; i++) {
        const sp_plan *plan = &c->own_plans->plans[i];
        if (plan->compiled && sp_header_lacks_opt_in(c->record, plan)) {
            add(c, SP_STALE_HEADER, c->layout->loc,
                sp_format(c->result->arena,
                          "%s says that no opt-in is needed, but with the log's %s static bytes "
                          "one is; set \"static_bytes\", and write the header again",
                          c->path, sp_commas(plan->compiled->static_bytes).text));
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

static sp_status judge(const header_check *c, const sp_host *host)
{
    sp_arena *arena = c->result->arena;
    sp_goals goals;
    sp_status status = recall_goals(c, host, &goals);
    if (status != SP_STATUS_OK)
        return status;
    sp_result replay = sp_new_result(arena);
    const sp_plans *plans = sp_plan_or_assume_target(&replay, c->layout, goals, c->options.plan);
    if (!plans) {
        add_stale(c, c->layout->loc,
                  sp_format(arena, "its options no longer suit the layout: %s",
                            first_error(&replay.findings)));
        return SP_STATUS_NO;
    }
    compare(c, plans);
    if (!c->problems->count)
        compare_with_log(c);
    add_plan_problems(c, plans, goals.count == 0);
    return c->problems->count ? SP_STATUS_NO : SP_STATUS_OK;
}

/* Reads the header of --header. With SP_STATUS_NO, `why` says what keeps it from shipping, whatever
 * the layout. */
static sp_status read_header(const sp_request *request, header_check *c, const char **why)
{
    sp_arena *arena = c->result->arena;
    const sp_source *source = sp_load_input(request, c->result, c->path, MAX_HEADER_MIB);
    if (!source)
        return SP_STATUS_BAD_INPUT;
    sp_header_state state = sp_read_header(arena, source, &c->record, &c->options);
    if (state == SP_HEADER_UNKNOWN) {
        sp_report(&c->result->findings, SP_ERROR, (sp_loc){source, 0},
                  "a later smemplan wrote this header in a form that this one cannot judge");
        return SP_STATUS_BAD_INPUT;
    }
    if (state == SP_HEADER_INTACT && !c->options.traced)
        return SP_STATUS_OK;
    if (state == SP_HEADER_INTACT)
        *why = sp_format(arena, "%s was written with --trace, so it is not the header that ships",
                         c->path);
    else
        *why = sp_format(arena, "%s %s; write it again with smemplan header", c->path,
                         state == SP_HEADER_EDITED ? "was edited after it was generated"
                                                   : "does not end in smemplan's record: it was "
                                                     "edited, cut short or never generated");
    return SP_STATUS_NO;
}

sp_status sp_check_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                          const sp_plans *plans, sp_findings *problems)
{
    header_check c = {.result = result,
                      .path = request->header,
                      .layout = layout,
                      .own_plans = plans,
                      .problems = problems};
    const char *why;
    sp_status status = read_header(request, &c, &why);
    if (status == SP_STATUS_NO)
        add(&c, SP_STALE_HEADER, layout->loc,
            c.options.traced ? sp_format(result->arena, "%s; for that, run: %s", why, command(&c))
                             : why);
    return status == SP_STATUS_OK ? judge(&c, &request->host) : status;
}

const sp_placement *sp_shipped_placement(const sp_request *request, sp_result *result,
                                         const sp_plan *plan)
{
    header_check c = {.result = result, .path = request->header, .layout = plan->resolved->layout};
    const char *why;
    sp_status status = read_header(request, &c, &why);
    if (status == SP_STATUS_NO)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "%s", why);
    if (status != SP_STATUS_OK)
        return NULL;
    const sp_placement *shipped = sp_header_placement(result->arena, c.record, plan, &why);
    if (!shipped)
        sp_report(&result->findings, SP_ERROR, c.layout->loc,
                  "%s is not right for this layout with these -t and -D: %s", c.path, why);
    return shipped;
}
