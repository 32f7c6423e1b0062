/* A trace as findings that stand alone, each at a line of a file. */
#include "report/trace.h"

#include "base/path.h"
#include "report/findings.h"

#include <string.h>

enum { MAX_NAME_BYTES = 160 };

typedef struct {
    sp_arena *arena;
    const sp_trace_result *trace;
    sp_findings out;
    sp_names seen; /* launches of one kernel often have the same findings */
} lister;

static void put_at(const lister *l, sp_finding *finding, const char *file, int line)
{
    finding->loc = SP_NOWHERE;
    finding->file = file ? sp_short_path(l->arena, file) : NULL;
    finding->line = line;
}

static void put_at_launch(const lister *l, sp_finding *finding, const sp_traced_launch *launch)
{
    const sp_simulation_facts *facts = launch ? launch->facts : NULL;
    if (facts && facts->place.file)
        put_at(l, finding, facts->place.file, facts->place.line);
    else if (facts && facts->file)
        put_at(l, finding, facts->file, 0);
    else if (l->trace->layout)
        finding->loc = l->trace->layout->loc;
    else
        put_at(l, finding, l->trace->program, 0);
}

static void add(lister *l, const sp_traced_launch *launch, sp_finding finding)
{
    if (!finding.file && !finding.loc.source)
        put_at_launch(l, &finding, launch);
    if (launch) {
        int length = (int)strnlen(launch->name, MAX_NAME_BYTES);
        while (length && sp_utf8_continues(launch->name[length]))
            length--;
        finding.message = sp_format(l->arena, "%.*s%s: %s", length, launch->name,
                                    launch->name[length] ? "..." : "", finding.message);
    }
    const char *key = sp_format(l->arena, "%d %s %s", finding.line,
                                finding.file ? finding.file : "", finding.message);
    if (sp_names_add(&l->seen, key, 0) < 0)
        sp_add_finding(&l->out, finding);
}

/* It stands at its last access, where the damage shows. */
static void add_finding(lister *l, const sp_traced_launch *launch, const sp_trace_finding *item)
{
    sp_finding finding = item->finding;
    finding.message = sp_format(l->arena, "%s; cure: %s", finding.message, item->cure);
    if (finding.file && finding.loc.source) {
        sp_finding *related = SP_PUSH(l->arena, finding.related, finding.related_count);
        related->message = "in the layout";
        put_at(l, related, finding.loc.source->name, sp_locate(finding.loc).line);
    }
    if (finding.file)
        put_at(l, &finding, finding.file, finding.line);
    for (const sp_shown_access *access = item->accesses;
         access < item->accesses + item->access_count; access++) {
        if (!access->site->file)
            continue;
        sp_finding *related = SP_PUSH(l->arena, finding.related, finding.related_count);
        related->message = sp_who_phrase(l->arena, launch, access);
        put_at(l, related, access->site->file, access->site->line);
        put_at(l, &finding, access->site->file, access->site->line);
    }
    add(l, launch, finding);
}

static void add_doubt(lister *l, const sp_traced_launch *launch, const char *reason)
{
    add(l, launch,
        (sp_finding){.code = SP_NOT_JUDGED,
                     .message = sp_format(l->arena, "inconclusive: %s", reason),
                     .accepted =
                         l->trace->accepts_inconclusive ? SP_ACCEPTED_BY_FLAG : SP_NOT_ACCEPTED});
}

static void add_doubts(lister *l, const sp_traced_launch *launch)
{
    int before = l->out.count;
    for (int i = 0; i < launch->unseen.count; i++)
        add_doubt(l, launch, launch->unseen.items[i]);
    for (const sp_unjudged_pair *pair = launch->unjudged;
         pair < launch->unjudged + launch->unjudged_count; pair++) {
        if (pair->inconclusive && !launch->unseen.count)
            add_doubt(l, launch,
                      sp_format(l->arena, "'%s' and '%s': %s", pair->buffers[0], pair->buffers[1],
                                pair->reason));
    }
    if (l->out.count == before && !launch->unseen.count)
        add_doubt(l, launch, "its warnings say what could not be decided");
}

sp_findings sp_findings_of_trace(sp_arena *arena, const sp_trace_result *trace)
{
    lister l = {arena, trace, {.arena = arena}, {.arena = arena}};
    for (int i = 0; i < trace->unseen.count; i++)
        add_doubt(&l, NULL, trace->unseen.items[i]);
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        for (int i = 0; i < launch->finding_count; i++)
            add_finding(&l, launch, &launch->findings[i]);
        if (launch->verdict == SP_TRACE_INCONCLUSIVE && sp_counts_for_verdict(trace, launch))
            add_doubts(&l, launch);
    }
    sp_locate_findings(&l.out, NULL);
    return l.out;
}

void sp_write_trace_annotations(sp_text *out, const sp_trace_result *trace)
{
    sp_findings findings = sp_findings_of_trace(out->arena, trace);
    sp_write_annotations(out, &findings);
}

void sp_write_trace_sarif(sp_text *out, const sp_trace_result *trace, int exit_status)
{
    sp_findings findings = sp_findings_of_trace(out->arena, trace);
    sp_json_writer json = {.out = out};
    sp_sarif_log log = sp_sarif_begin(&json);
    sp_sarif_add(&log, &findings);
    sp_sarif_end(&log, exit_status);
}
