#include "ops/traced_headers.h"

#include "base/arith.h"
#include "base/path.h"
#include "header/header.h"
#include "header/stale.h"
#include "input/source.h"
#include "ops/header.h"
#include "ops/subject.h"

#include <string.h>

enum { MAX_HEADER_MIB = 512, OPENING_BYTES = 200 };

typedef struct {
    const sp_request *request;
    sp_result *result;
    const sp_target *target;
    sp_room room;
    sp_subject *subject;
    const char *path; /* of the header, for messages */
    const sp_header_record *record;
    sp_header_options options;
} replacer;

static bool is_same_file(sp_arena *arena, const char *a, const char *b)
{
    const char *first = sp_real_path(arena, a), *second = sp_real_path(arena, b);
    return first && second && !strcmp(first, second);
}

/* Every release opens a header by naming its layout. */
static bool is_header_of(sp_arena *arena, const sp_layout *layout, const char *file)
{
    sp_findings muted = {.arena = arena, .muted = true};
    const sp_source *source = sp_is_regular_file(file)
                                  ? sp_source_load(arena, &muted, SP_NOWHERE, file, MAX_HEADER_MIB)
                                  : NULL;
    if (!source)
        return false;
    const char *opening = sp_format(arena, "/* The shared memory of %s", layout->name);
    const char *found = strstr(
        sp_format(arena, "%.*s", (int)strlen(opening) + OPENING_BYTES, source->text), opening);
    return found && !sp_word_length(found + strlen(opening));
}

/* NULL after an error. */
static const sp_plans *plan_as_shipped(replacer *r)
{
    sp_arena *arena = r->result->arena;
    const sp_request *request = r->request;
    sp_plan_options *options = &r->options.plan;
    sp_strings defines = {0};
    for (int i = 0; i < options->defines.count; i++)
        *SP_PUSH(arena, defines.items, defines.count) = options->defines.items[i];
    for (int i = 0; i < request->defines.count; i++)
        *SP_PUSH(arena, defines.items, defines.count) = request->defines.items[i];
    options->defines = defines;
    options->no_overlap |= request->no_overlap;
    options->effort = request->effort < 0 ? options->effort : request->effort;
    sp_target target;
    sp_findings muted = {.arena = arena, .muted = true};
    if (!r->options.target_count ||
        !sp_target_find(arena, &muted, SP_NOWHERE, r->options.targets->name, &target))
        target = *r->target;
    sp_goals goals = {SP_NEW(arena, sp_goal, 1), 1, SP_GOALS_NAMED};
    if (sp_goal_for(r->result, r->subject->layout, &target, goals.items) != SP_STATUS_OK)
        return NULL;
    return sp_plan_or_assume_target(r->result, r->subject->layout, goals, *options);
}

static bool can_have_a_header(const replacer *r, const sp_plan *plan)
{
    for (const sp_finding *problem = plan->problems; problem < plan->problems + plan->problem_count;
         problem++) {
        if (problem->code == SP_PINNED_OVERLAP || problem->code == SP_ASSERT)
            return sp_error(&r->result->findings, problem->loc, "%s%s [%s]",
                            sp_instance_label(r->result->arena, plan), problem->message,
                            sp_code_name(problem->code));
    }
    return true;
}

/* In the least room that keeps all buffers apart. NULL after an error. */
static const sp_apart *lay_apart(const replacer *r, const sp_plan *plan)
{
    bool may_have_descriptors =
        r->room == SP_ROOM_FOR_DESCRIPTORS ||
        (r->room == SP_ROOM_FOR_A_PROGRAM && r->target->arch >= SP_FIRST_A_ARCH);
    const sp_apart *apart = NULL;
    for (int i = r->room != SP_ROOM_FOR_A_PROGRAM; i < SP_ROOM_COUNT - may_have_descriptors; i++) {
        apart = sp_lay_far_apart(r->result->arena, &r->result->findings, plan->placement,
                                 sp_simulated_room(plan, i));
        if (!apart || (apart->all_apart && apart->red_zone >= SP_USUAL_RED_ZONE))
            break;
    }
    return apart;
}

/* The offsets that ship, if they are still right. NULL after an error. */
static const sp_placement *shipped_placement(const replacer *r, const sp_plan *plan)
{
    const char *why = NULL;
    const sp_placement *shipped =
        r->options.traced ? NULL : sp_header_placement(r->result->arena, r->record, plan, &why);
    if (why && !shipped && r->request->header) {
        sp_report(&r->result->findings, SP_ERROR, plan->resolved->layout->loc,
                  "%s is not right for this layout with these -t and -D: %s", r->path, why);
        return NULL;
    }
    bool is_checked = r->request->simulate && r->subject->layout->header.path;
    if (why && !shipped && !is_checked && !r->request->defines.count && !r->request->no_overlap)
        sp_report(&r->result->findings, SP_WARNING, SP_NOWHERE,
                  "%s is stale, so a new plan was judged in its place: %s", r->path, why);
    return shipped ? shipped : plan->placement;
}

static bool write_traced(replacer *r, sp_text *text)
{
    sp_arena *arena = r->result->arena;
    const sp_plans *plans = plan_as_shipped(r);
    if (!plans)
        return false;
    sp_header_plans chosen = sp_header_plans_for(arena, plans, 0);
    chosen.apart = SP_NEW(arena, const sp_apart *, chosen.count);
    sp_subject *subject = r->subject;
    for (int i = 0; i < chosen.count; i++) {
        const sp_plan *plan = chosen.plans[i];
        if (!can_have_a_header(r, plan) || !(chosen.apart[i] = lay_apart(r, plan)))
            return false;
        sp_add_to_subject(arena, subject, plan, chosen.apart[i]);
        if (!(subject->shipped[subject->count - 1] = shipped_placement(r, plan)))
            return false;
    }
    *SP_PUSH(arena, subject->prefixes.items, subject->prefixes.count) =
        r->options.prefix ? r->options.prefix : subject->layout->name;
    r->options.traced = true;
    return sp_write_header(text, &r->result->findings, chosen, &r->options, "smemplan simulate");
}

static bool replace(replacer r, const char *file, sp_cuda_build *build)
{
    sp_arena *arena = r.result->arena;
    sp_findings *findings = &r.result->findings;
    r.path = sp_short_path(arena, file);
    const sp_source *source = sp_source_load(arena, findings, SP_NOWHERE, file, MAX_HEADER_MIB);
    if (!source)
        return false;
    if (sp_read_header(arena, source, &r.record, &r.options) != SP_HEADER_INTACT)
        return sp_error(findings, SP_NOWHERE,
                        "%s was edited, or written by a later smemplan, so no traced header can "
                        "stand for it; write it again with smemplan header",
                        r.path);
    sp_text text = {.arena = arena};
    if (!write_traced(&r, &text))
        return false;
    int at = 0;
    while (at < build->replaced_count && strcmp(build->replaced[at].name, file) != 0)
        at++;
    if (at == build->replaced_count)
        SP_PUSH(arena, build->replaced, build->replaced_count)->name = file;
    build->replaced[at] = (sp_source){file, text.data, text.length};
    return true;
}

sp_status sp_put_traced_headers(const sp_request *request, sp_result *result,
                                const sp_target *target, sp_room room, sp_subject *subject,
                                sp_cuda_build *build)
{
    replacer r = {
        .request = request, .result = result, .target = target, .room = room, .subject = subject};
    sp_arena *scratch = sp_arena_child(result->arena);
    const char *named = request->header ? request->header : subject->layout->header.path;
    bool ok = true;
    for (int i = 0; ok && i < build->files.count; i++, sp_arena_reset(scratch)) {
        const char *file = build->files.items[i];
        if ((named && is_same_file(scratch, file, named)) ||
            (!request->header && is_header_of(scratch, subject->layout, file)))
            ok = replace(r, file, build);
    }
    sp_arena_free(scratch);
    return ok ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
}

bool sp_is_past_descriptors(const sp_subject *subject, const char *ptx)
{
    bool is_large = false;
    for (int i = 0; subject->prefixes.count && i < subject->count; i++)
        is_large |=
            subject->aparts[i]->bytes + subject->plans[i]->static_bytes > SP_DESCRIPTOR_ROOM;
    return is_large && (strstr(ptx, "wgmma.mma_async") || strstr(ptx, "tcgen05."));
}
