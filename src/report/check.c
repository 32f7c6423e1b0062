#include "report/check.h"

#include "base/names.h"
#include "report/phrases.h"

#include <string.h>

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

typedef struct {
    sp_checked_file *file;
    sp_loc *locs; /* for each finding */
    int loc_count;
    sp_names seen;
} gatherer;

static sp_finding *add(gatherer *all, sp_code code, sp_severity severity, sp_loc loc,
                       const char *message)
{
    sp_checked_file *file = all->file;
    const char *path = file->path;
    if (loc.source && strcmp(path, loc.source->name) != 0) {
        if (loc.source->name[0] == '-') { /* a flag's value, which is no file to point at */
            message = sp_format(file->arena, "%s: %s", loc.source->name, message);
            loc = SP_NOWHERE;
        } else {
            path = loc.source->name;
        }
    }
    bool is_stdin = strcmp(path, "-") == 0 || strcmp(path, "<stdin>") == 0;
    *SP_PUSH(file->arena, all->locs, all->loc_count) = loc;
    sp_finding *finding = SP_PUSH(file->arena, file->findings, file->count);
    *finding = (sp_finding){
        .code = code, .severity = severity, .message = message, .file = is_stdin ? NULL : path};
    return finding;
}

/* What several targets say in the same words at the same place is said once. */
static void add_for_target(gatherer *all, const sp_plan *plan, sp_code code, sp_severity severity,
                           sp_loc loc, const char *message)
{
    sp_checked_file *file = all->file;
    const char *key = sp_format(file->arena, "%d %zu %s", code, loc.offset, message);
    int same = sp_names_add(&all->seen, key, file->count);
    sp_finding *finding = same < 0 ? add(all, code, severity, loc, message) : &file->findings[same];
    *SP_PUSH(file->arena, finding->targets.items, finding->targets.count) = plan->target.name;
}

static void add_plan(gatherer *all, const sp_plan *plan)
{
    for (int i = 0; i < plan->problem_count; i++) {
        const sp_finding *problem = &plan->problems[i];
        add_for_target(all, plan, problem->code, SP_ERROR, problem->loc, problem->message);
    }
    const char *local = sp_local_memory_phrase(all->file->arena, plan->compiled);
    if (local)
        add_for_target(all, plan, SP_LOCAL_MEMORY, SP_WARNING, all->file->plans->layout->loc,
                       sp_format(all->file->arena, "the kernel uses local memory: %s", local));
}

/* One scan of a source for each run of findings in it: a big layout can have thousands. */
static void locate(const gatherer *all)
{
    sp_checked_file *file = all->file;
    size_t *offsets = SP_NEW(file->arena, size_t, all->loc_count);
    for (int first = 0, end = 0; first < all->loc_count; first = end) {
        const sp_source *source = all->locs[first].source;
        for (; end < all->loc_count && all->locs[end].source == source; end++)
            offsets[end] = all->locs[end].offset;
        if (!source)
            continue;
        const sp_position *found = sp_locate_all(file->arena, source, offsets + first, end - first);
        for (int i = first; i < end; i++) {
            file->findings[i].line = found[i - first].line;
            file->findings[i].column = found[i - first].column;
        }
    }
}

void sp_gather_findings(sp_checked_file *file, const sp_findings *findings)
{
    gatherer all = {.file = file, .seen.arena = file->arena};
    for (const sp_finding *finding = findings->items;
         finding && finding < findings->items + findings->count; finding++)
        add(&all, SP_BAD_INPUT, finding->severity, finding->loc, finding->message);
    for (int i = 0; file->plans && i < file->plans->count; i++)
        add_plan(&all, &file->plans->plans[i]);
    for (int i = 0; i < file->header_problem_count; i++) {
        const sp_finding *problem = &file->header_problems[i];
        add(&all, problem->code, SP_ERROR, problem->loc, problem->message);
    }
    locate(&all);
}
