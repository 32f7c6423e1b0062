/* A layout, to its header and back. Anything from the first "\n * " on is not part of the layout,
 * but lines to add to the header's record, which is then sealed again and judged. */
#include "fuzz.h"
#include "header/digest.h"
#include "header/header.h"
#include "header/stale.h"
#include "input/layout_file.h"
#include "plan/planner.h"

#include <inttypes.h>

static sp_header_state read_back(sp_arena *arena, const sp_text *text, sp_header_plans plans,
                                 const char **why)
{
    const sp_source source = {"header", text->data, text->length};
    const sp_header_record *record;
    sp_header_options options;
    sp_header_state state = sp_read_header(arena, &source, &record, &options);
    if (state != SP_HEADER_INTACT)
        return state;
    sp_loc loc;
    const sp_placement *shipped = sp_header_placement(arena, record, plans.plans[0], why);
    *why = sp_header_staleness(arena, record, plans, &loc);
    CHECK(shipped || *why, "a header that is right must give its offsets");
    sp_header_lacks_opt_in(record, plans.plans[0]);
    return state;
}

static void add_to_record(sp_text *text, const char *lines)
{
    text->length -= strlen("\n * checksum 0123456789abcdef */\n");
    sp_text_put(text, lines);
    sp_digest d = sp_digest_start(NULL);
    for (size_t i = 0; i < text->length; i++)
        sp_digest_byte(&d, (unsigned char)text->data[i]);
    sp_text_printf(text, "\n * checksum %016" PRIx64 " */\n", d.value);
}

static bool lay_apart(sp_arena *arena, sp_findings *findings, sp_header_plans *plans)
{
    plans->apart = SP_NEW(arena, const sp_apart *, plans->count);
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = plans->plans[i];
        plans->apart[i] =
            sp_lay_apart(arena, findings, plan->placement, sp_room_for_trace(plan, 1));
        if (!plans->apart[i])
            return false;
    }
    return true;
}

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    const char *lines = strstr(source->text, "\n * ");
    sp_source *json = sp_copy(arena, source, 1, sizeof *source);
    json->length = lines ? (size_t)(lines - source->text) : source->length;
    json->text = sp_substring(arena, source->text, json->length);
    const sp_layout *layout = sp_read_layout(arena, findings, json);
    sp_goal goal = {0};
    sp_target_find(arena, findings, SP_NOWHERE, "sm_100a", &goal.target);
    sp_header_options options = {
        .plan = {.effort = 1, .all_instances = true, .no_overlap = source->length % 8 == 0},
        .traced = source->length % 4 == 1};
    const sp_plans *all = layout ? sp_plan_all(arena, findings, layout,
                                               (sp_goals){&goal, 1, SP_GOALS_NAMED}, &options.plan)
                                 : NULL;
    if (!all || !sp_is_yes(all->outcome))
        return;
    sp_header_plans plans = sp_header_plans_for(arena, all, 0);
    sp_text text = {.arena = arena};
    if ((options.traced && !lay_apart(arena, findings, &plans)) ||
        !sp_write_header(&text, findings, plans, &options, "smemplan header"))
        return;
    check_printable(&text);
    plans.apart = NULL;
    const char *why = NULL;
    CHECK(read_back(arena, &text, plans, &why) == SP_HEADER_INTACT, "%s", text.data);
    CHECK(!why == !options.traced, "%s", why ? why : "a traced header passed");
    if (lines) {
        add_to_record(&text, lines);
        read_back(arena, &text, plans, &why);
    }
}
