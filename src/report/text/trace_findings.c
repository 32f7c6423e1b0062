#include "report/text/trace_findings.h"

#include "base/path.h"
#include "report/trace.h"

#include <string.h>

enum { MAX_FINDINGS = 20, MAX_PAIRS = 12, DETAIL_INDENT = 2 * SP_TRACE_INDENT };

void sp_say_left_out(const sp_trace_page *p, int count, const char *noun)
{
    if (count > 0)
        sp_line(p->out, p->style, SP_TONE_DIM, SP_TRACE_INDENT, "and %s; -f json lists all",
                sp_counted(p->arena, count, noun));
}

/* A quoted line is cut, not wrapped. */
static void quote(const sp_trace_page *p, int line, const char *source)
{
    char *text = sp_format(p->arena, "%s", source + strspn(source, " \t"));
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    if (!*text)
        return;
    const char *margin = sp_format(p->arena, "%*d | ", DETAIL_INDENT + 5, line);
    sp_paint(p->out, p->style, SP_TONE_DIM, margin);
    sp_text_printf(p->out, "%s\n",
                   sp_clip(p->arena, p->style, text, p->style->width - (int)strlen(margin)));
}

static bool is_same_line(const sp_site *a, const sp_site *b)
{
    return a->file && b->file && a->line == b->line && !strcmp(a->file, b->file);
}

static void write_accesses(const sp_trace_page *p, const sp_traced_launch *launch,
                           const sp_trace_finding *item)
{
    for (int i = 0; i < item->access_count; i++) {
        const sp_shown_access *access = &item->accesses[i];
        const sp_site *site = access->site;
        const sp_source_line *inner = site->inlined_count ? site->inlined : NULL;
        sp_line(p->out, p->style, SP_TONE_BOLD, DETAIL_INDENT, "%s: %s%s",
                sp_place_phrase(p->arena, site), sp_who_phrase(p->arena, launch, access),
                inner && inner->file
                    ? sp_format(p->arena, ", inside %s:%d", sp_last_part(inner->file), inner->line)
                    : "");
        if (access->source && (i + 1 == item->access_count || !is_same_line(site, access[1].site)))
            quote(p, site->line, access->source);
    }
}

static void write_layout_line(const sp_trace_page *p, sp_loc loc)
{
    sp_position at = sp_locate(loc);
    sp_line(p->out, p->style, SP_TONE_BOLD, DETAIL_INDENT, "%s:%d: in the layout", loc.source->name,
            at.line);
    quote(p, at.line,
          sp_substring(p->arena, loc.source->text + at.line_start, at.line_end - at.line_start));
}

static void write_finding(const sp_trace_page *p, const sp_traced_launch *launch,
                          const sp_trace_finding *item)
{
    const sp_finding *finding = &item->finding;
    sp_text_put(p->out, "\n");
    if (finding->accepted) {
        sp_paragraph(p->out, p->style, SP_TONE_DIM, "  accepted: ", "%s [%s, by %s]",
                     finding->message, sp_code_name(finding->code),
                     finding->accepted == SP_ACCEPTED_BY_FLAG ? "--allow" : "a comment");
        return;
    }
    sp_paragraph(p->out, p->style, finding->severity == SP_ERROR ? SP_TONE_BAD : SP_TONE_WARN,
                 sp_format(p->arena, "  %s: ", sp_severity_name(finding->severity)), "%s [%s]",
                 finding->message, sp_code_name(finding->code));
    write_accesses(p, launch, item);
    if (finding->file)
        sp_line(p->out, p->style, SP_TONE_BOLD, DETAIL_INDENT,
                "%s:%d:", sp_short_path(p->arena, finding->file), finding->line);
    if (item->source)
        quote(p, finding->line, item->source);
    if (!item->access_count && finding->loc.source)
        write_layout_line(p, finding->loc);
    sp_paragraph(p->out, p->style, SP_TONE_ACCENT, "    cure: ", "%s", item->cure);
}

/* Errors come first, and what was accepted last. */
static int rank_of(const sp_finding *finding)
{
    return finding->accepted ? 2 : finding->severity != SP_ERROR;
}

static void write_pairs(const sp_trace_page *p, const sp_traced_launch *launch)
{
    int shown = 0;
    for (int inconclusive = 1; inconclusive >= 0; inconclusive--) {
        for (int i = 0; i < launch->unjudged_count; i++) {
            const sp_unjudged_pair *pair = &launch->unjudged[i];
            if (pair->inconclusive == inconclusive && shown++ < MAX_PAIRS)
                sp_paragraph(p->out, p->style, inconclusive ? SP_TONE_WARN : SP_TONE_DIM,
                             "  not judged: ", "'%s' and '%s': %s", pair->buffers[0],
                             pair->buffers[1], pair->reason);
        }
    }
    sp_say_left_out(p, shown - MAX_PAIRS, "more pair");
}

void sp_write_judgement(const sp_trace_page *p, const sp_traced_launch *launch)
{
    int shown = 0;
    for (int rank = 0; rank <= 2; rank++) {
        for (int i = 0; i < launch->finding_count; i++) {
            if (rank_of(&launch->findings[i].finding) == rank && shown++ < MAX_FINDINGS)
                write_finding(p, launch, &launch->findings[i]);
        }
    }
    sp_say_left_out(p, shown - MAX_FINDINGS, "more finding");
    sp_text_repeat(p->out, "\n",
                   launch->unseen.count || launch->unjudged_count || launch->unsupported.count);
    for (int i = 0; i < launch->unseen.count; i++)
        sp_paragraph(p->out, p->style, SP_TONE_WARN, "  not judged: ", "%s",
                     launch->unseen.items[i]);
    write_pairs(p, launch);
    sp_text checks = {.arena = p->arena};
    for (int i = 0; i < launch->unsupported.count; i++)
        sp_text_printf(&checks, "%s%s", i ? "; " : "", launch->unsupported.items[i]);
    if (checks.length)
        sp_paragraph(p->out, p->style, SP_TONE_DIM, "  this recording cannot tell: ", "%s",
                     checks.data);
}
