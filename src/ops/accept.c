#include "ops/accept.h"

#include "base/path.h"
#include "input/source_lines.h"

#include <string.h>

static const char inconclusive[] = "inconclusive";

static bool lists(sp_strings names, const char *name)
{
    for (int i = 0; i < names.count; i++)
        if (!sp_compare_any_case(names.items[i], name))
            return true;
    return false;
}

/* NULL for a word that can be allowed, and otherwise a hint to end a message with. */
static const char *hint_if_unknown(sp_arena *arena, const char *word)
{
    sp_guess guess = {.wrong = word};
    for (int code = 0; code <= SP_CODE_COUNT; code++) {
        const char *name = code < SP_CODE_COUNT ? sp_code_name((sp_code)code) : inconclusive;
        if (!sp_compare_any_case(word, name))
            return NULL;
        sp_guess_offer(&guess, name);
    }
    const char *hint = sp_guess_hint(arena, &guess);
    return *hint ? hint : "; smemplan explain lists the codes";
}

bool sp_check_allowed_codes(const sp_request *request, sp_findings *findings)
{
    for (int i = 0; i < request->allow.count; i++) {
        const char *word = request->allow.items[i], *hint = hint_if_unknown(findings->arena, word);
        if (hint)
            return sp_error(findings, SP_NOWHERE,
                            "--allow takes codes and 'inconclusive', not '%s'%s", word, hint);
    }
    return true;
}

typedef struct {
    const sp_request *request;
    sp_result *result;
    sp_source_lines lines;
} reader;

static bool line_accepts(reader *r, const char *file, int line, const sp_trace_finding *item)
{
    sp_arena *arena = r->result->arena;
    const char *text = file ? sp_line_of_source(&r->lines, file, line) : NULL;
    sp_strings names = text ? sp_names_allowed_by(arena, text) : (sp_strings){0};
    if (lists(names, sp_code_name(item->finding.code)) ||
        (item->undecided && lists(names, inconclusive)))
        return true;
    const char *hint = names.count ? hint_if_unknown(arena, names.items[0]) : NULL;
    if (hint)
        sp_report(&r->result->findings, SP_WARNING, SP_NOWHERE,
                  "the comment at %s:%d allows '%s', which is no code%s",
                  sp_short_path(arena, file), line, names.items[0], hint);
    return false;
}

static void read_finding(reader *r, sp_trace_finding *item)
{
    sp_finding *finding = &item->finding;
    bool by_comment = line_accepts(r, finding->file, finding->line, item);
    item->source =
        finding->file ? sp_line_of_source(&r->lines, finding->file, finding->line) : NULL;
    for (sp_shown_access *access = item->accesses; access < item->accesses + item->access_count;
         access++) {
        const sp_site *site = access->site;
        access->source = site->file ? sp_line_of_source(&r->lines, site->file, site->line) : NULL;
        by_comment |= line_accepts(r, site->file, site->line, item);
        for (int i = 0; i < site->inlined_count; i++)
            by_comment |= line_accepts(r, site->inlined[i].file, site->inlined[i].line, item);
    }
    if (by_comment)
        item->finding.accepted = SP_ACCEPTED_BY_COMMENT;
    else if (lists(r->request->allow, sp_code_name(finding->code)))
        item->finding.accepted = SP_ACCEPTED_BY_FLAG;
}

static sp_trace_verdict verdict_of(const reader *r, const sp_trace_result *trace,
                                   sp_traced_launch *launch)
{
    bool fails = false, doubtful = false;
    for (const sp_trace_finding *item = launch->findings;
         item < launch->findings + launch->finding_count; item++) {
        if (item->finding.accepted)
            continue;
        doubtful |= item->undecided;
        fails |= item->finding.severity == SP_ERROR ||
                 (r->request->strict && item->finding.severity == SP_WARNING &&
                  (!item->undecided || trace->accepts_inconclusive));
    }
    if (!fails && !sp_judged_blocks(launch->recorded) && !launch->unseen.count)
        sp_add_unseen(r->result->arena, launch, "the whole kernel: the launch did not run");
    for (int i = 0; i < launch->unjudged_count; i++)
        doubtful |= launch->unjudged[i].inconclusive;
    return fails                              ? SP_TRACE_FAIL
           : doubtful || launch->unseen.count ? SP_TRACE_INCONCLUSIVE
                                              : SP_TRACE_PASS;
}

sp_status sp_reach_verdict(const sp_request *request, sp_result *result, sp_trace_result *trace)
{
    reader r = {request,
                result,
                {.arena = result->arena,
                 .supplied = request->texts,
                 .supplied_count = request->text_count}};
    trace->accepts_inconclusive = lists(request->allow, inconclusive);
    trace->verdict = trace->unseen.count ? SP_TRACE_INCONCLUSIVE : SP_TRACE_PASS;
    for (sp_traced_launch *launch = trace->launches; launch < trace->launches + trace->launch_count;
         launch++) {
        for (int i = 0; i < launch->finding_count; i++)
            read_finding(&r, &launch->findings[i]);
        launch->verdict = verdict_of(&r, trace, launch);
        if (sp_counts_for_verdict(trace, launch) && launch->verdict > trace->verdict)
            trace->verdict = launch->verdict;
    }
    for (int i = 0; i < r.lines.read.count; i++)
        sp_note_input(result, r.lines.read.items[i]);
    bool is_yes = trace->verdict == SP_TRACE_PASS ||
                  (trace->verdict == SP_TRACE_INCONCLUSIVE && trace->accepts_inconclusive);
    return is_yes ? SP_STATUS_OK : SP_STATUS_NO;
}
