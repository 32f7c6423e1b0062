/* `phases`, `loops` and `concurrent`. */
#include "input/layout_reader.h"

#include "layout/flow.h"

#include <string.h>

/* Spaces round a name do not count, so that "a .. b" is a range. */
static const char *trimmed(sp_arena *arena, const char *text, size_t length)
{
    while (length && *text == ' ')
        text++, length--;
    while (length && text[length - 1] == ' ')
        length--;
    return sp_substring(arena, text, length);
}

static int find_phase(const sp_reader *r, const char *text, size_t length, sp_loc loc)
{
    return sp_find_name(r, &r->phases, "phase", trimmed(r->json.arena, text, length), loc);
}

sp_run sp_read_range(const sp_reader *r, const cJSON *node, const char *what)
{
    const sp_run none = {0, 0};
    if (!cJSON_IsString(node)) {
        sp_json_mismatch(&r->json, node, what, "a phase or a range \"first..last\"");
        return none;
    }
    const char *text = node->valuestring, *dots = strstr(text, "..");
    sp_loc loc = sp_json_loc(&r->json, node);
    int first = find_phase(r, text, dots ? (size_t)(dots - text) : strlen(text), loc), last = first;
    if (dots) {
        sp_loc second = {loc.source, loc.offset + (size_t)(dots - text) + 3};
        last = find_phase(r, dots + 2, strlen(dots + 2), second);
    }
    if (first < 0 || last < 0)
        return none;
    if (first > last) {
        SP_BAD(r, node, "the range '%s' runs backward; a range follows the order of 'phases'",
               text);
        return none;
    }
    return (sp_run){first, last + 1};
}

static void read_phases(sp_reader *r, const cJSON *phases)
{
    sp_flow *flow = &r->layout->flow;
    phases = sp_read_list(r, phases, "'phases'", SP_MAX_PHASES);
    if (phases && !phases->child)
        sp_json_mismatch(&r->json, phases, "'phases'", "a list of at least one name");
    SP_EACH (r, item, phases) {
        if (!cJSON_IsString(item)) {
            sp_json_mismatch(&r->json, item, "each of 'phases'", "a name");
            continue;
        }
        const char *name = trimmed(r->json.arena, item->valuestring, strlen(item->valuestring));
        if (!*name || strstr(name, ".."))
            sp_json_mismatch(&r->json, item, "a phase",
                             "a name that is not empty and has no \"..\"");
        else if (sp_names_add(&r->phases, name, flow->phase_count) >= 0)
            SP_BAD(r, item, "duplicate phase '%s'", name);
        else
            *SP_PUSH(r->json.arena, flow->phases, flow->phase_count) = name;
    }
    if (!flow->phase_count)
        *SP_PUSH(r->json.arena, flow->phases, flow->phase_count) = "kernel";
}

/* Empty after an error. */
static sp_runs read_stretch(const sp_reader *r, const cJSON *list)
{
    const sp_flow *flow = &r->layout->flow;
    const sp_runs none = {NULL, 0};
    if (!cJSON_IsArray(list) || !list->child) {
        sp_json_mismatch(&r->json, list, "each entry of 'concurrent'",
                         "a list of phases, as in [[\"a\", \"b\"]]");
        return none;
    }
    sp_run *items = NULL;
    int count = 0;
    SP_EACH (r, item, list) {
        sp_run run = sp_read_range(r, item, "each item of a 'concurrent' list");
        if (!run.end)
            return none;
        *SP_PUSH(r->json.arena, items, count) = run;
    }
    sp_runs phases = sp_runs_from(items, count);
    if (!count || sp_flow_is_stretch(flow, phases))
        return phases;
    SP_BAD(r, list,
           "this 'concurrent' list leaves out '%s'; it must be an unbroken stretch of phases, "
           "forward or round a loop",
           flow->phases[phases.items[0].end]);
    return none;
}

void sp_read_flow(sp_reader *r, const cJSON *phases, const cJSON *loops, const cJSON *concurrent)
{
    sp_flow *flow = &r->layout->flow;
    read_phases(r, phases);
    loops = sp_read_list(r, loops, "'loops'", SP_MAX_LOOPS);
    SP_EACH (r, item, loops) {
        sp_run loop = sp_read_range(r, item, "each of 'loops'");
        if (loop.end)
            *SP_PUSH(r->json.arena, flow->loops, flow->loop_count) = loop;
    }
    concurrent = sp_read_list(r, concurrent, "'concurrent'", INT_MAX);
    int wrapped = 0;
    SP_EACH (r, item, concurrent) {
        sp_runs list = read_stretch(r, item);
        if (list.count > 1 && ++wrapped > SP_MAX_WRAPPED_LISTS) {
            SP_BAD(r, item, "more than the limit of %d 'concurrent' lists go round a loop",
                   SP_MAX_WRAPPED_LISTS);
            break;
        }
        if (list.count)
            *SP_PUSH(r->json.arena, flow->concurrent, flow->concurrent_count) = list;
    }
    sp_flow_prepare(r->json.arena, flow);
}
