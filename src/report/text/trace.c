/* The verdict, and then a section for each launch, the worst first. A program can have hundreds of
 * kernels, so past a few the sound ones get a row of a table each. */
#include "report/trace.h"

#include "kernel/names.h"
#include "layout/describe.h"
#include "report/findings.h"
#include "report/phrases.h"
#include "report/text/trace_findings.h"

#include <string.h>

enum {
    INDENT = SP_TRACE_INDENT,
    MAX_SECTIONS = 8, /* of launches that pass */
    MAX_UNTOUCHED = 4,
    MAX_CONFLICTS = 8,
    MAX_UNRUN = 8,
    MAX_PRINTED_LINES = 10,
    NOTABLE_BYTES = 1024, /* untouched */
    NAME_COLUMNS = 160,
    TABLE_NAME_COLUMNS = 44
};

static sp_tone tone_of(sp_trace_verdict verdict)
{
    static const sp_tone tones[] = {SP_TONE_GOOD, SP_TONE_WARN, SP_TONE_BAD};
    return tones[verdict];
}

static void write_arena(const sp_trace_page *p, const sp_traced_launch *launch)
{
    const sp_traced_arena *traced = launch->arena;
    if (!traced) {
        if (p->trace->layout)
            sp_line(p->out, p->style, SP_TONE_DIM, INDENT, "Not held to the layout%s.",
                    launch->has_header || !sp_judged_blocks(launch->recorded)
                        ? ""
                        : ": it does not use its traced header");
        return;
    }
    const sp_resolved *resolved = traced->real->resolved;
    sp_line(p->out, p->style, SP_TONE_PLAIN, INDENT,
            "The real plan%s has %s, and %s of buffers that share some.%s%s",
            resolved->layout->template_arg_count
                ? sp_format(p->arena, " of %s", sp_describe_arguments(p->arena, resolved))
                : "",
            sp_counted(p->arena, traced->real->bytes, "byte"),
            launch->shared_pairs ? sp_counted(p->arena, launch->shared_pairs, "pair") : "no pair",
            traced->apart->red_zone || traced->is_of_arrays
                ? ""
                : " There was no room for red zones, so an overrun of a buffer may go unseen.",
            resolved->tensor && !traced->apart->tags_columns ? " Tensor memory is not judged."
                                                             : "");
}

static const char *untouched_phrase(const sp_trace_page *p, const sp_traced_launch *launch)
{
    sp_text list = {.arena = p->arena};
    for (int i = 0; i < launch->untouched_count && i < MAX_UNTOUCHED; i++) {
        const sp_untouched *item = &launch->untouched[i];
        if (item->buffer)
            sp_list_add(&list, "%s of '%s'", sp_commas(item->bytes).text, item->buffer);
        else
            sp_list_add(&list, "%s at %soffset %s", sp_commas(item->bytes).text,
                        item->is_static ? "static " : "", sp_commas(item->offset).text);
    }
    return sp_format(
        p->arena, " Never touched: %s%s.", list.data,
        launch->untouched_count > MAX_UNTOUCHED
            ? sp_format(p->arena, " and more, %s in all", sp_commas(launch->untouched_bytes).text)
            : "");
}

/* Where accesses were not seen, the bytes that seem untouched mean nothing. */
static void write_touched(const sp_trace_page *p, const sp_traced_launch *launch)
{
    bool whole = !launch->unseen.count;
    if (launch->touched_bytes || (whole && launch->untouched_bytes))
        sp_line(p->out, p->style, SP_TONE_PLAIN, INDENT, "It %s %s%s.%s",
                whole ? "touched" : "was seen to touch",
                sp_counted(p->arena, launch->touched_bytes, "byte"),
                launch->conflict_count ? "" : ", with no bank conflict",
                whole && launch->untouched_bytes ? untouched_phrase(p, launch) : "");
}

static void write_conflicts(const sp_trace_page *p, const sp_traced_launch *launch)
{
    static const sp_column columns[] = {
        {"bank conflicts", SP_COLUMN_LEFT}, {"access", SP_COLUMN_LEFT}, {"buffer", SP_COLUMN_LEFT},
        {"wavefronts", SP_COLUMN_RIGHT},    {"ideal", SP_COLUMN_RIGHT}, {"runs", SP_COLUMN_RIGHT},
        {"wasted", SP_COLUMN_RIGHT}};
    if (!launch->conflict_count)
        return;
    sp_table table = {.arena = p->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; i < launch->conflict_count && i < MAX_CONFLICTS; i++) {
        const sp_conflicted_line *line = &launch->conflicts[i];
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_site_name(p->arena, line->site));
        sp_table_cell(&table, SP_TONE_PLAIN, "%s, %d B", line->operation, (int)line->width);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", line->buffer ? line->buffer : "");
        sp_table_number(&table, SP_TONE_WARN, line->worst);
        sp_table_number(&table, SP_TONE_PLAIN, line->ideal);
        sp_table_number(&table, SP_TONE_PLAIN, line->runs);
        sp_table_number(&table, SP_TONE_PLAIN, line->excess);
    }
    sp_text_put(p->out, "\n");
    sp_table_write(p->out, p->style, &table, INDENT);
    sp_say_left_out(p, launch->conflict_count - MAX_CONFLICTS, "more line");
}

static void write_made_up(const sp_trace_page *p, const sp_simulated *simulated)
{
    sp_text list = {.arena = p->arena};
    int pointers = 0;
    for (const sp_made_up_argument *argument = simulated->made_up;
         argument < simulated->made_up + simulated->made_up_count; argument++) {
        if (!strcmp(argument->value, "a pointer"))
            pointers++;
        else
            sp_list_add(&list, "%d=%s", argument->index, argument->value);
    }
    if (pointers)
        sp_list_add(&list, "%s%s", list.length ? "and " : "",
                    sp_counted(p->arena, pointers, "pointer"));
    if (list.length)
        sp_line(p->out, p->style, SP_TONE_PLAIN, INDENT, "Made-up arguments: %s.", list.data);
}

static void write_unrun(const sp_trace_page *p, const sp_recorded_launch *recorded)
{
    const sp_simulated *simulated = recorded->simulated;
    sp_text places = {.arena = p->arena};
    for (int i = 0; i < simulated->unrun_count && i < MAX_UNRUN; i++)
        sp_list_add(&places, "%s", sp_site_name(p->arena, &recorded->sites[simulated->unrun[i]]));
    if (simulated->unrun_count > MAX_UNRUN)
        sp_text_printf(&places, " and %s more", sp_commas(simulated->unrun_count - MAX_UNRUN).text);
    if (places.length)
        sp_line(p->out, p->style, SP_TONE_WARN, INDENT, "Shared accesses that never ran: %s.",
                places.data);
}

static void write_printed(const sp_trace_page *p, const char *text)
{
    int lines = 0;
    for (const char *at = text ? text : ""; *at; at += *at == '\n') {
        int length = (int)strcspn(at, "\n");
        if (lines++ < MAX_PRINTED_LINES)
            sp_paragraph(p->out, p->style, SP_TONE_DIM, "  printed: ", "%.*s", length, at);
        at += length;
    }
    sp_say_left_out(p, lines - MAX_PRINTED_LINES, "more line");
}

static void write_simulated(const sp_trace_page *p, const sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    if (launch->facts && launch->facts->assumed)
        sp_line(p->out, p->style, SP_TONE_PLAIN, INDENT, "%s.", launch->facts->assumed);
    write_made_up(p, recorded->simulated);
    write_unrun(p, recorded);
    write_printed(p, recorded->simulated->printed);
}

/* A cache or a library may hold many kernels of one name. */
static const char *origin_of(const sp_trace_page *p, const sp_traced_launch *launch)
{
    const char *file = launch->facts ? launch->facts->file : NULL;
    return file && strcmp(file, p->trace->program) != 0 ? file : NULL;
}

static void write_section(const sp_trace_page *p, const sp_traced_launch *launch)
{
    int64_t ordinal = launch->recorded->ordinal;
    sp_text_put(p->out, "\n");
    sp_line(p->out, p->style, SP_TONE_BOLD, 0, "%s%s: %s",
            sp_clip(p->arena, p->style, launch->name, NAME_COLUMNS),
            ordinal ? sp_format(p->arena, ", launch %s", sp_commas(ordinal + 1).text) : "",
            sp_trace_verdict_name(launch->verdict));
    if (origin_of(p, launch))
        sp_line(p->out, p->style, SP_TONE_DIM, INDENT, "From %s.", origin_of(p, launch));
    sp_line(p->out, p->style, SP_TONE_PLAIN, INDENT, "%s%s.",
            launch->has_header && !launch->facts ? "Traced build: " : "",
            sp_traced_launch_phrase(p->arena, launch));
    if (launch->recorded->simulated)
        write_simulated(p, launch);
    write_arena(p, launch);
    write_touched(p, launch);
    sp_write_judgement(p, launch);
    write_conflicts(p, launch);
}

static void add_row(const sp_trace_page *p, sp_table *table, const sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    sp_table_cell(table, SP_TONE_PLAIN, "%s",
                  sp_clip(p->arena, p->style, launch->name, TABLE_NAME_COLUMNS));
    sp_table_number(table, SP_TONE_PLAIN, recorded->threads);
    if (recorded->simulated)
        sp_table_blank(table);
    else
        sp_table_number(table, SP_TONE_PLAIN, recorded->registers);
    sp_table_number(table, SP_TONE_PLAIN, recorded->static_bytes + recorded->dynamic_bytes);
    sp_table_number(table, SP_TONE_PLAIN, launch->touched_bytes);
    if (launch->conflict_count)
        sp_table_cell(table, SP_TONE_WARN, "%d for %d", launch->conflicts->worst,
                      launch->conflicts->ideal);
    else
        sp_table_blank(table);
    if (recorded->simulated && recorded->simulated->unrun_count)
        sp_table_number(table, SP_TONE_WARN, recorded->simulated->unrun_count);
    else
        sp_table_blank(table);
    sp_table_cell(table, tone_of(launch->verdict), "%s", sp_trace_verdict_name(launch->verdict));
}

/* `sections` have been written so far. */
static bool needs_section(const sp_trace_page *p, const sp_traced_launch *launch, int sections)
{
    if (launch->finding_count || p->trace->launch_count == 1)
        return true;
    if (p->trace->layout)
        return (launch->has_header || !sp_judged_blocks(launch->recorded)) &&
               sections < MAX_SECTIONS;
    bool has_news = launch->verdict != SP_TRACE_PASS || launch->conflict_count ||
                    launch->untouched_bytes >= NOTABLE_BYTES;
    return sections < MAX_SECTIONS && (has_news || p->trace->launch_count <= MAX_SECTIONS);
}

static void write_launches(const sp_trace_page *p)
{
    static const sp_column columns[] = {
        {"other launches", SP_COLUMN_LEFT}, {"threads", SP_COLUMN_RIGHT},
        {"registers", SP_COLUMN_RIGHT},     {"bytes", SP_COLUMN_RIGHT},
        {"touched", SP_COLUMN_RIGHT},       {"wavefronts", SP_COLUMN_RIGHT},
        {"never ran", SP_COLUMN_RIGHT},     {"verdict", SP_COLUMN_LEFT}};
    sp_table table = {.arena = p->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int sections = 0, without_memory = 0;
    sp_strings without_block = {0};
    for (int verdict = SP_TRACE_FAIL; verdict >= SP_TRACE_PASS; verdict--) {
        for (const sp_traced_launch *launch = p->trace->launches;
             launch < p->trace->launches + p->trace->launch_count; launch++) {
            if ((int)launch->verdict != verdict)
                continue;
            const sp_recorded_launch *recorded = launch->recorded;
            if (!recorded->block[0]) {
                *SP_PUSH(p->arena, without_block.items, without_block.count) =
                    sp_clip(p->arena, p->style, sp_unqualified(launch->name), TABLE_NAME_COLUMNS);
            } else if (needs_section(p, launch, sections)) {
                write_section(p, launch);
                sections++;
            } else if (verdict == SP_TRACE_PASS && !recorded->static_bytes &&
                       !recorded->dynamic_bytes) {
                without_memory++;
            } else {
                add_row(p, &table, launch);
            }
        }
    }
    sp_text_repeat(p->out, "\n", table.cell_count || without_memory || without_block.count);
    if (without_block.count)
        sp_paragraph(
            p->out, p->style, SP_TONE_WARN, "not judged: ",
            "%s whose block is unknown: %s; give --kernel and --threads, or a --launch-file",
            sp_counted(p->arena, without_block.count, "kernel"),
            sp_name_list(p->arena, without_block.items, without_block.count));
    if (table.cell_count) {
        sp_table_write(p->out, p->style, &table, 0);
        sp_line(p->out, p->style, SP_TONE_DIM, 0, "--kernel NAME shows one of these in full.");
    }
    if (without_memory)
        sp_line(p->out, p->style, SP_TONE_DIM, 0, "Launches with no shared memory: %s.",
                sp_commas(without_memory).text);
}

static bool lacks_lines(const sp_trace_result *trace)
{
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        for (int i = 0; i < launch->finding_count; i++)
            if (launch->findings[i].access_count && !launch->findings[i].accesses->site->file)
                return true;
        if (launch->conflict_count && !launch->conflicts->site->file)
            return true;
    }
    return false;
}

static sp_code_set codes_of(const sp_trace_result *trace)
{
    sp_code_set codes = 0;
    for (int i = 0; i < trace->launch_count; i++) {
        for (int k = 0; k < trace->launches[i].finding_count; k++) {
            const sp_trace_finding *item = &trace->launches[i].findings[k];
            codes |= item->finding.accepted ? 0 : SP_CODE_BIT(item->finding.code);
        }
    }
    return codes;
}

void sp_write_trace_text(sp_text *out, const sp_trace_result *trace, const sp_style *style)
{
    sp_trace_page p = {out, out->arena, style, trace};
    sp_line(out, style, tone_of(trace->verdict), 0, "%s", sp_trace_verdict_phrase(p.arena, trace));
    for (int i = 0; i < trace->unseen.count; i++)
        sp_paragraph(out, style, SP_TONE_WARN, "  not judged: ", "%s", trace->unseen.items[i]);
    write_launches(&p);
    sp_text notes = {.arena = p.arena};
    for (int i = 0; i < trace->notes.count; i++)
        sp_text_printf(&notes, "%s. ", trace->notes.items[i]);
    if (lacks_lines(trace))
        sp_text_put(&notes, "Places such as +0x1f0 are offsets in the code: build with -lineinfo "
                            "for source lines. ");
    if (trace->verdict == SP_TRACE_PASS)
        sp_text_printf(&notes, "A pass speaks for the inputs and the blocks that %s. ",
                       trace->is_simulation ? "ran" : "were recorded");
    if (trace->verdict == SP_TRACE_INCONCLUSIVE && !trace->accepts_inconclusive)
        sp_text_put(&notes, "--allow inconclusive accepts this verdict. ");
    if (!trace->layout && !trace->is_simulation)
        sp_text_put(&notes, "Lifetimes are judged only with --layout. ");
    const char *explain = sp_explain_command(p.arena, codes_of(trace));
    if (explain)
        sp_text_printf(&notes, "For what this means, run: %s ", explain);
    if (!notes.length)
        return;
    sp_text_put(out, "\n");
    sp_line(out, style, SP_TONE_DIM, 0, "%.*s", (int)notes.length - 1, notes.data);
}
