/* Names come from strangers' binaries, and a comment can link, embed and mention people. So every
 * name is put in a code span, and all other text has its punctuation escaped. */
#include "report/scan.h"

#include "kernel/names.h"
#include "report/scan_matrix.h"
#include "report/scan_summary.h"
#include "scan/findings.h"

#include <string.h>

/* A table stops at either limit. There are four, and one row can take a few thousand bytes. */
enum { MOST_ROWS = 40, MOST_TABLE_BYTES = 12000, NAME_BYTES = 120, PROSE_BYTES = 400 };

typedef struct {
    sp_text *out;
    sp_arena *arena;
    const sp_scan_outcome *outcome;
    bool all;
    int rows; /* of the table that is being written, shown or not */
    int shown;
    size_t table_start; /* in `out` */
} comment;

static const char *clipped(const comment *c, const char *text, int most_bytes)
{
    const char *printable = sp_printable(c->arena, text);
    size_t length = c->all ? strlen(printable) : strnlen(printable, (size_t)most_bytes);
    while (length > 0 && sp_utf8_continues(printable[length]))
        length--;
    return sp_format(c->arena, "%.*s%s", (int)length, printable, printable[length] ? "…" : "");
}

static const char *with_entities(sp_arena *arena, const char *printable, const char *special)
{
    sp_text text = {.arena = arena};
    for (; *printable; printable++) {
        if (strchr(special, *printable))
            sp_text_printf(&text, "&#%d;", *printable);
        else
            sp_text_add(&text, printable, 1);
    }
    return sp_text_string(&text);
}

static const char *code_within(const comment *c, const char *text, int most_bytes)
{
    const char *name = clipped(c, text, most_bytes);
    if (*name && !strpbrk(name, "`|\\"))
        return sp_format(c->arena, "`%s`", name);
    /* In a table, nothing escapes those three inside backticks. */
    return sp_format(c->arena, "<code>%s</code>",
                     with_entities(c->arena, name, "`|\\<>&*_[]~$@#:."));
}

static const char *code(const comment *c, const char *text)
{
    return code_within(c, text, NAME_BYTES);
}

/* Our own words, which may hold the name of a saved device. GitHub finds links and mentions after
 * it has read entities, so text that could be one goes in a code span too. */
static const char *prose(const comment *c, const char *text)
{
    if (strpbrk(text, "@#") || strstr(text, "://") || strstr(text, "www."))
        return code_within(c, text, PROSE_BYTES);
    return with_entities(c->arena, clipped(c, text, PROSE_BYTES), "`|\\<>&*[]~$");
}

/* Writes the heading before the first row. False if the table is full. */
static bool start_row(comment *c, const char *heading)
{
    if (c->rows++ == 0) {
        c->table_start = c->out->length;
        sp_text_printf(c->out, "\n%s\n", heading);
    }
    bool has_room =
        c->all || (c->shown < MOST_ROWS && c->out->length - c->table_start < MOST_TABLE_BYTES);
    c->shown += has_room;
    return has_room;
}

static void end_table(comment *c)
{
    if (c->rows > c->shown)
        sp_text_printf(c->out, "\n%s more; `--all` lists them.\n",
                       sp_commas(c->rows - c->shown).text);
    c->rows = c->shown = 0;
}

static const char *kernel_cell_of(const comment *c, const sp_scan *scan,
                                  const sp_scanned_build *build)
{
    enum { HASH_BYTES = 12 };
    const sp_kernel *kernel = build->kernel;
    const char *name = code(
        c, c->all ? kernel->name : sp_short_kernel_name(c->arena, kernel, NAME_BYTES - HASH_BYTES));
    if (scan->library_count == 1 && !strcmp(kernel->file, scan->libraries->name))
        return name;
    return sp_format(c->arena, "%s in %s", name, code(c, sp_short_file(c->arena, scan, build)));
}

static const char *kernel_cell(const comment *c, const sp_scanned_build *build)
{
    return kernel_cell_of(c, c->outcome->scan, build);
}

static const char *mark_of(sp_outcome outcome)
{
    static const char *const marks[] = {[SP_HOLDS] = "✅", [SP_UNJUDGED] = "❓", [SP_FAILS] = "❌"};
    return marks[outcome];
}

static const char *mark_of_problem(sp_code code, sp_severity severity)
{
    return severity == SP_ERROR ? mark_of(sp_outcome_of_codes(SP_CODE_BIT(code))) : "⚠️";
}

static const char *targets_cell(const comment *c, sp_strings targets)
{
    sp_text list = {.arena = c->arena};
    for (int i = 0; i < targets.count; i++)
        sp_list_add(&list, "%s", targets.items[i]);
    return prose(c, sp_text_string(&list));
}

static void write_problems(comment *c)
{
    static const char heading[] = "| | what | on | problem |\n|---|---|---|---|";
    const sp_scan_outcome *outcome = c->outcome;
    for (int i = 0; i < outcome->findings.count; i++) {
        const sp_finding *finding = &outcome->findings.items[i];
        if (finding->code == SP_BAD_INPUT && finding->severity == SP_ERROR && start_row(c, heading))
            sp_text_printf(c->out, "| ❌ | %s | | %s |\n",
                           code(c, finding->file ? finding->file : "-"),
                           code_within(c, finding->message, PROSE_BYTES));
    }
    sp_findings general = {.arena = c->arena};
    sp_add_general_findings(&general, outcome);
    sp_locate_findings(&general, NULL);
    for (int i = 0; i < general.count; i++) {
        const sp_finding *finding = &general.items[i];
        if ((finding->severity == SP_ERROR || !outcome->is_summary) && start_row(c, heading))
            sp_text_printf(c->out, "| %s | %s | %s | %s |\n",
                           mark_of_problem(finding->code, finding->severity),
                           code(c, finding->file ? finding->file : "-"),
                           targets_cell(c, finding->targets),
                           code_within(c, finding->message, PROSE_BYTES));
    }
    for (int i = 0; !outcome->is_summary && i < outcome->problems.build_count; i++) {
        const sp_build_problem *problem = &outcome->problems.of_builds[i];
        if (start_row(c, heading))
            sp_text_printf(c->out, "| %s | %s | %s | %s |\n",
                           mark_of_problem(problem->code, problem->severity),
                           kernel_cell(c, problem->build),
                           problem->verdict ? prose(c, problem->verdict->target->name) : "",
                           prose(c, problem->why));
    }
    end_table(c);
}

static void write_changes(comment *c, const sp_changes *changes)
{
    sp_text_printf(c->out, "\nBuilds against the baseline: %s.\n",
                   sp_change_counts_phrase(c->arena, changes));
    for (int i = 0; i < changes->count; i++) {
        const sp_change *change = &changes->items[i];
        if (start_row(c, "| | kernel | code | change |\n|---|---|---|---|"))
            sp_text_printf(c->out, "| %s | %s | %s | %s |\n", change->is_regression ? "❌" : "",
                           kernel_cell_of(c,
                                          change->builds.after ? c->outcome->scan : changes->before,
                                          sp_changed_build(change)),
                           sp_built_for(c->arena, sp_changed_kernel(change)),
                           prose(c, sp_change_phrase(c->arena, change, "→")));
    }
    end_table(c);
}

static void write_matrix(comment *c)
{
    int columns = c->outcome->scan->column_count;
    sp_matrix_view view = sp_view_matrix(c->arena, c->outcome, c->all);
    sp_text heading = {.arena = c->arena};
    sp_text_put(&heading, "| library | CUDA | driver |");
    for (int i = 0; i < columns; i++)
        sp_text_printf(&heading, " %s |", prose(c, view.headings[i]));
    sp_text_put(&heading, "\n|---|--:|--:|");
    sp_text_repeat(&heading, "---|", columns);
    for (int r = 0; r < view.row_count && start_row(c, heading.data); r++) {
        const sp_matrix_row *row = &view.rows[r];
        sp_text_printf(c->out, "| %s | %s | %s |", code(c, row->library), row->cuda,
                       prose(c, row->driver));
        for (const sp_matrix_entry *entry = row->entries; entry < row->entries + columns; entry++)
            sp_text_printf(c->out, " %s%s%s |",
                           sp_is_yes(entry->outcome) ? "" : mark_of(entry->outcome),
                           sp_is_yes(entry->outcome) ? "" : " ", prose(c, entry->text));
        sp_text_put(c->out, "\n");
    }
    c->rows = view.row_count + view.left_out;
    end_table(c);
    if (*view.legend)
        sp_text_printf(c->out, "\n<sub>%s</sub>\n", view.legend);
}

static void write_summary(comment *c)
{
    int count;
    const sp_scan_row *rows = sp_scan_rows(c->arena, c->outcome, &count);
    for (int i = 0; i < count; i++) {
        const sp_coverage *coverage = rows[i].coverage;
        if (!start_row(
                c, coverage
                       ? "| target | native | from PTX | no code | driver | cannot launch | local "
                         "memory |\n|---|--:|--:|--:|--:|--:|--:|"
                       : "| code | kernels | cannot launch | local memory |\n|---|--:|--:|--:|"))
            continue;
        sp_text_printf(c->out, "| %s |", prose(c, rows[i].name));
        if (coverage)
            sp_text_printf(c->out, " %s | %s | %s | %s |",
                           sp_commas(coverage->kernels[SP_GETS_NATIVE]).text,
                           sp_commas(coverage->kernels[SP_GETS_PTX]).text,
                           sp_commas(sp_missing_kernels(coverage->kernels)).text,
                           prose(c, sp_driver_text(c->arena, coverage->driver)));
        else
            sp_text_printf(c->out, " %s |", sp_commas(rows[i].kernels).text);
        sp_text_printf(c->out, " %s | %s |\n", sp_commas(rows[i].cannot_launch).text,
                       sp_commas(rows[i].with_local_memory).text);
    }
    end_table(c);
}

static const char *figure(const comment *c, int64_t value)
{
    return value < 0 ? "" : sp_format(c->arena, "%s", sp_commas(value).text);
}

static void write_kernels(comment *c)
{
    const sp_scan *scan = c->outcome->scan;
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        if (!start_row(c, "| kernel | code | registers | shared bytes | stack | threads | blocks "
                          "per SM |\n|---|---|--:|--:|--:|--:|---|"))
            continue;
        sp_text blocks = {.arena = c->arena};
        for (int v = 0; v < build->verdict_count; v++)
            sp_list_add(&blocks, "%s%s%s",
                        sp_knows_occupancy(build, &build->verdicts[v])
                            ? figure(c, build->verdicts[v].blocks)
                            : "?",
                        scan->target_count > 1 ? " on " : "",
                        scan->target_count > 1 ? build->verdicts[v].target->name : "");
        if (!sp_is_in_use(scan, build))
            sp_text_put(&blocks, "no code");
        sp_text_printf(c->out, "| %s | %s | %s | %s | %s | %s | %s |\n", kernel_cell(c, build),
                       sp_code_cell(c->arena, build->kernel), figure(c, build->kernel->registers),
                       figure(c, sp_shared_bytes_of(build)), sp_stack_cell(c->arena, build->kernel),
                       sp_threads_cell(c->arena, build), prose(c, sp_text_string(&blocks)));
    }
    end_table(c);
}

static void write_details(comment *c)
{
    const sp_scan_outcome *outcome = c->outcome;
    if (outcome->changes)
        write_changes(c, outcome->changes);
    if (!sp_shows_matrix(outcome) && (!outcome->changes || outcome->scan->target_count))
        write_summary(c);
    if (!outcome->changes)
        write_kernels(c);
    sp_strings caveats = sp_scan_caveats(c->arena, outcome);
    for (int i = 0; i < caveats.count; i++)
        sp_text_printf(c->out, "\n<sub>%s</sub>\n", caveats.items[i]);
}

void sp_write_scan_markdown(sp_text *out, const sp_scan_outcome *outcome, bool all)
{
    comment c = {.out = out, .arena = sp_arena_child(out->arena), .outcome = outcome, .all = all};
    sp_text_printf(out, "### %s %s: %s\n", mark_of(outcome->outcome), code(&c, outcome->subject),
                   prose(&c, sp_scan_verdict_phrase(c.arena, outcome)));
    if (sp_shows_matrix(outcome))
        write_matrix(&c);
    write_problems(&c);
    if (!outcome->is_summary)
        write_details(&c);
    sp_arena_free(c.arena);
}
