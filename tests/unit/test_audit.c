/* The audit must catch every kind of wrong offset. */
#include "check.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "plan/audit.h"

#include <string.h>

enum { BUFFERS = 8 };

static const char LAYOUT[] =
    "{'phases': ['a', 'b', 'c', 'd', 'e'], 'loops': ['c..e'],"
    " 'concurrent': [['a', 'b'], ['e', 'c']], 'buffers': ["
    "{'name': 'in_a', 'type': 'int4', 'live': 'a'},"
    "{'name': 'in_b', 'type': 'int4', 'live': 'b'},"
    "{'name': 'in_c', 'type': 'int4', 'live': 'c', 'fresh': true},"
    "{'name': 'in_d', 'type': 'int4', 'live': 'd', 'fresh': true, 'conflicts': ['in_a']},"
    "{'name': 'in_e', 'type': 'int4', 'live': 'e', 'fresh': true},"
    "{'name': 'pinned', 'type': 'int4', 'offset': 32},"
    "{'name': 'inside', 'type': 'int', 'alias': {'of': 'pinned', 'offset': 4}},"
    "{'name': 'empty', 'type': 'int', 'count': 0}]}";

static const struct {
    int64_t offsets[BUFFERS], bytes;
    const char *fault;
} cases[] = {
    {{0, 16, 0, 16, 16, 32, 36, 0}, 48, NULL},
    {{0, 16, 0, 16, 16, 32, 36, 0}, 64, "the total"},
    {{0, 0, 0, 16, 16, 32, 36, 0}, 48, "shares"},  /* concurrent */
    {{0, 16, 0, 16, 0, 32, 36, 0}, 48, "shares"},  /* concurrent round the loop */
    {{0, 16, 0, 0, 16, 32, 36, 0}, 48, "shares"},  /* named in conflicts */
    {{0, 32, 0, 16, 16, 32, 36, 0}, 48, "shares"}, /* one phase */
    {{0, 56, 0, 16, 16, 32, 36, 0}, 72, "misaligned"},
    {{-16, 16, 0, 16, 16, 32, 36, 0}, 48, "misaligned"},
    {{0, 16, 0, 16, 16, 48, 52, 0}, 64, "pinned"},
    {{0, 16, 0, 16, 16, 32, 40, 0}, 48, "host"},
    {{0, 16, 0, 16, 16, 32, 36, 4}, 48, "empty"},
};

static void run(sp_arena *arena)
{
    char *text = sp_format(arena, "%s", LAYOUT);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    sp_findings findings = {.arena = arena};
    const sp_layout *layout = sp_read_layout(
        arena, &findings, sp_source_from(arena, &findings, "k", text, strlen(text), 1));
    CHECK(layout, "%s", findings.items->message);
    const sp_resolved *resolved = sp_resolve(
        arena, &findings, sp_layout_bind(arena, &findings, layout, NULL, (sp_strings){0}), 90);
    for (int i = 0; i < SP_COUNT(cases); i++) {
        const char *fault = sp_audit(arena, resolved, cases[i].offsets, false, cases[i].bytes);
        CHECK(fault && cases[i].fault ? strstr(fault, cases[i].fault) != NULL
                                      : fault == cases[i].fault,
              "case %d: %s", i, fault ? fault : "passed");
    }
    CHECK(sp_audit(arena, resolved, cases[0].offsets, true, 48), "reuse passed as no overlap");
}

CHECK_MAIN(run)
