/* Lists of findings for the reports that point at files: those of `check`, `scan` and `trace`. */
#include "findings/findings.h"

#include <string.h>

sp_finding *sp_add_finding(sp_findings *findings, sp_finding finding)
{
    findings->errors += finding.severity == SP_ERROR;
    sp_finding *added = SP_PUSH(findings->arena, findings->items, findings->count);
    *added = finding;
    return added;
}

void sp_add_for_target(sp_findings *findings, sp_names *seen, sp_finding finding,
                       const char *target)
{
    const char *key = sp_format(findings->arena, "%d %zu %s %s", finding.code, finding.loc.offset,
                                finding.file ? finding.file : "", finding.message);
    int same = sp_names_add(seen, key, findings->count);
    sp_finding *kept = same < 0 ? sp_add_finding(findings, finding) : &findings->items[same];
    *SP_PUSH(findings->arena, kept->targets.items, kept->targets.count) = target;
}

const char *sp_finding_text(sp_arena *arena, const sp_finding *finding)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < finding->targets.count; i++) {
        sp_text_put(&text, finding->targets.items[i]);
        sp_text_put(&text, i + 1 < finding->targets.count ? ", " : ": ");
    }
    sp_text_put(&text, finding->message);
    return text.data;
}

static void name_file(sp_arena *arena, sp_finding *finding, const char *path)
{
    const sp_source *source = finding->loc.source;
    if (source && source->name[0] == '-' && (!path || strcmp(path, source->name) != 0)) {
        /* A flag's value is no file to point at. */
        finding->message = sp_format(arena, "%s: %s", source->name, finding->message);
        finding->loc = SP_NOWHERE;
    } else if (source) {
        path = source->name;
    }
    if (!finding->file && path && strcmp(path, "-") != 0 && strcmp(path, "<stdin>") != 0)
        finding->file = path;
}

void sp_locate_findings(sp_findings *findings, const char *path)
{
    sp_finding *items = findings->items;
    for (int i = 0; i < findings->count; i++)
        name_file(findings->arena, &items[i], path);
    /* One scan of a source for each run of findings in it: a big layout can have thousands. */
    size_t *offsets = SP_NEW(findings->arena, size_t, findings->count);
    for (int first = 0, end = 0; first < findings->count; first = end) {
        const sp_source *source = items[first].loc.source;
        for (; end < findings->count && items[end].loc.source == source; end++)
            offsets[end] = items[end].loc.offset;
        if (!source)
            continue;
        const sp_position *found =
            sp_locate_all(findings->arena, source, offsets + first, end - first);
        for (int i = first; i < end; i++) {
            items[i].line = found[i - first].line;
            items[i].column = found[i - first].column;
        }
    }
}
