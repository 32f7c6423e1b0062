#include "report/scan.h"

#include "report/findings.h"
#include "report/scan_matrix.h"
#include "report/scan_summary.h"
#include "report/text/scan_kernels.h"
#include "scan/findings.h"

#include <string.h>

enum { FEW_BUILDS = 24, USUAL_FINDINGS = 6 };

static void put_count(sp_table *table, sp_tone tone, int count)
{
    sp_table_number(table, count ? tone : SP_TONE_DIM, count);
}

/* "sm_80, 86, 89". */
static const char *gpus_phrase(sp_arena *arena, sp_arch_name built, sp_code_form form)
{
    sp_text list = {.arena = arena};
    if (form == SP_PTX && !built.suffix)
        return sp_format(arena, "sm_%d and later, compiled by the driver", built.arch);
    for (int i = 0; sp_arch_at(i); i++)
        if (sp_code_rank(built, form, sp_arch_at(i)))
            sp_list_add(&list, "%s%d", list.length ? "" : "sm_", sp_arch_at(i));
    return sp_text_string(&list);
}

static void add_ptx_rows(sp_table *table, const sp_scan *scan)
{
    for (int i = 0; i < scan->kinds.count; i++) {
        sp_image_kind kind = scan->kinds.items[i];
        if (kind.form != SP_PTX)
            continue;
        sp_table_cell(table, SP_TONE_PLAIN, "PTX %s", sp_arch_text(table->arena, kind.arch));
        for (int blank = 0; blank < 3; blank++)
            sp_table_blank(table);
        sp_table_cell(table, SP_TONE_PLAIN, "%s", gpus_phrase(table->arena, kind.arch, SP_PTX));
    }
}

static void write_architectures(sp_page *page, const sp_scan_outcome *outcome, bool only_triton)
{
    const sp_scan *scan = outcome->scan;
    static const sp_column columns[] = {{"code", SP_COLUMN_LEFT},
                                        {"kernels", SP_COLUMN_RIGHT},
                                        {"cannot launch", SP_COLUMN_RIGHT},
                                        {"local memory", SP_COLUMN_RIGHT},
                                        {"is for", SP_COLUMN_PROSE}};
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int count;
    const sp_scan_row *rows = sp_scan_rows(page->arena, outcome, &count);
    for (int i = 0; i < count; i++) {
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", rows[i].name);
        put_count(&table, SP_TONE_PLAIN, rows[i].kernels);
        put_count(&table, SP_TONE_BAD, rows[i].cannot_launch);
        put_count(&table, SP_TONE_WARN, rows[i].with_local_memory);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      only_triton ? "" : gpus_phrase(page->arena, rows[i].arch, SP_CUBIN));
    }
    add_ptx_rows(&table, scan);
    sp_page_table(page, &table);
    if (outcome->coverage->driver)
        sp_page_line(page, SP_TONE_PLAIN, "It needs driver %s or later.",
                     sp_driver_text(page->arena, outcome->coverage->driver));
    sp_page_line(page, SP_TONE_DIM, "To ask about your own card, add -t RTX4090, or -t native.");
}

/* A column of these is left out if all are 0. */
static void put_rare_count(sp_table *table, int count)
{
    if (count)
        sp_table_number(table, SP_TONE_WARN, count);
    else
        sp_table_blank(table);
}

static void write_targets(sp_page *page, const sp_scan_outcome *outcome)
{
    static const sp_column columns[] = {
        {"target", SP_COLUMN_LEFT},         {"native", SP_COLUMN_RIGHT},
        {"from PTX", SP_COLUMN_RIGHT},      {"no code", SP_COLUMN_RIGHT},
        {"stubs", SP_COLUMN_RIGHT},         {"unknown", SP_COLUMN_RIGHT},
        {"cannot launch", SP_COLUMN_RIGHT}, {"local memory", SP_COLUMN_RIGHT},
        {"driver", SP_COLUMN_RIGHT},        {"code", SP_COLUMN_LIST}};
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int count;
    const sp_scan_row *rows = sp_scan_rows(page->arena, outcome, &count);
    for (int i = 0; i < count; i++) {
        const int *kernels = rows[i].coverage->kernels;
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", rows[i].name);
        put_count(&table, SP_TONE_PLAIN, kernels[SP_GETS_NATIVE]);
        put_count(&table, SP_TONE_WARN, kernels[SP_GETS_PTX]);
        put_count(&table, SP_TONE_WARN, kernels[SP_GETS_NOTHING]);
        put_rare_count(&table, kernels[SP_GETS_STUB]);
        put_rare_count(&table, kernels[SP_GETS_UNKNOWN]);
        put_count(&table, SP_TONE_BAD, rows[i].cannot_launch);
        put_count(&table, SP_TONE_WARN, rows[i].with_local_memory);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      sp_driver_text(page->arena, rows[i].coverage->driver));
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", rows[i].code);
    }
    sp_page_table(page, &table);
}

/* An error has a mark as well as a colour. */
static void put_entry(const sp_page *page, sp_table *table, sp_matrix_entry entry)
{
    sp_tone tone = entry.outcome == SP_FAILS                    ? SP_TONE_BAD
                   : sp_is_yes(entry.outcome) && entry.is_whole ? SP_TONE_PLAIN
                                                                : SP_TONE_WARN;
    sp_table_cell(table, tone, "%s%s", entry.outcome == SP_FAILS ? sp_glyph(page, "✗ ", "x ") : "",
                  entry.text);
}

static void write_matrix(sp_scan_page *p)
{
    enum { LEADING = 3 };
    const sp_scan *scan = p->outcome->scan;
    sp_arena *arena = p->page.arena;
    sp_matrix_view view = sp_view_matrix(arena, p->outcome, p->listing == SP_LIST_ALL);
    sp_column *columns = SP_NEW(arena, sp_column, LEADING + scan->column_count);
    columns[0] = (sp_column){"library", SP_COLUMN_LEFT};
    columns[1] = (sp_column){"CUDA", SP_COLUMN_RIGHT};
    columns[2] = (sp_column){"driver", SP_COLUMN_RIGHT};
    for (int i = 0; i < scan->column_count; i++)
        columns[LEADING + i] =
            (sp_column){view.headings[i], scan->target_count ? SP_COLUMN_LEFT : SP_COLUMN_LIST};
    sp_table table = {
        .arena = arena, .columns = columns, .column_count = LEADING + scan->column_count};
    for (int r = 0; r < view.row_count; r++) {
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", view.rows[r].library);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", view.rows[r].cuda);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", view.rows[r].driver);
        for (int i = 0; i < scan->column_count; i++)
            put_entry(&p->page, &table, view.rows[r].entries[i]);
    }
    sp_page_table(&p->page, &table);
    sp_scan_more(p, view.left_out, "--all");
    if (*view.legend)
        sp_page_line(&p->page, SP_TONE_DIM, "%s", view.legend);
}

/* In a summary, the matrix has told of the libraries. */
static void write_general_findings(sp_scan_page *p)
{
    sp_scan_outcome outcome = *p->outcome;
    if (outcome.is_summary)
        outcome.problems.library_count = 0;
    sp_findings findings = {.arena = p->page.arena};
    sp_add_general_findings(&findings, &outcome);
    int shown = sp_scan_rows_shown(p, findings.count, USUAL_FINDINGS);
    sp_page_section(&p->page, "");
    for (int i = 0; i < shown; i++)
        sp_page_note(&p->page, findings.items[i].severity == SP_ERROR ? SP_TONE_BAD : SP_TONE_WARN,
                     "%s", sp_finding_text(p->page.arena, &findings.items[i]));
    sp_scan_more(p, findings.count - shown, "--all");
}

/* The codes of all that the report finds fault with. */
static sp_code_set codes_of(const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    sp_code_set codes = outcome->errors;
    if (outcome->is_summary)
        return codes;
    for (int i = 0; i < outcome->problems.library_count; i++)
        codes |= SP_CODE_BIT(outcome->problems.of_libraries[i].code);
    for (int i = 0; i < outcome->problems.build_count; i++)
        codes |= SP_CODE_BIT(outcome->problems.of_builds[i].code);
    if (outcome->changes)
        return codes;
    for (int i = 0; i < scan->build_count; i++)
        if (sp_is_in_use(scan, &scan->builds[i]) && sp_uses_local_memory(scan->builds[i].kernel))
            return codes | SP_CODE_BIT(SP_LOCAL_MEMORY);
    return codes;
}

static void write_kernels(sp_scan_page *p)
{
    const sp_scan_outcome *outcome = p->outcome;
    sp_write_failing_kernels(p);
    sp_write_changed_kernels(p);
    bool lists = p->listing != SP_LIST_IF_FEW ||
                 (outcome->scan->build_count <= FEW_BUILDS && !outcome->changes);
    if (!outcome->changes && !lists)
        sp_write_local_memory_kernels(p);
    if (!outcome->changes && p->listing != SP_LIST_FIRST)
        sp_write_cliff_kernels(p);
    if (lists)
        sp_write_kernel_list(p);

    sp_strings caveats = sp_scan_caveats(p->page.arena, outcome);
    sp_page_section(&p->page, "");
    for (int i = 0; i < caveats.count; i++)
        sp_page_note(&p->page, SP_TONE_DIM, "%s", caveats.items[i]);
    if (!lists && !outcome->changes)
        sp_page_note(&p->page, SP_TONE_DIM,
                     "To list kernels, add --kernel 'gemm*', --sort registers or --all.");
}

void sp_write_scan_text(sp_text *out, const sp_style *style, const sp_scan_outcome *outcome,
                        sp_scan_listing listing)
{
    const sp_scan *scan = outcome->scan;
    sp_scan_page p = {.page = {.out = out, .arena = out->arena, .style = style},
                      .outcome = outcome,
                      .listing = listing};
    bool only_triton = scan->build_count > 0;
    for (int i = 0; i < scan->build_count; i++) {
        const sp_kernel *kernel = scan->builds[i].kernel;
        p.names_files = p.names_files || strcmp(kernel->file, scan->builds[0].kernel->file) != 0;
        only_triton &= kernel->origin == SP_FROM_TRITON;
    }
    sp_page_verdict(&p.page, outcome->outcome,
                    sp_format(out->arena, "%s: %s", outcome->subject,
                              sp_scan_verdict_phrase(out->arena, outcome)));
    sp_page_section(&p.page, "");
    if (sp_shows_matrix(outcome))
        write_matrix(&p);
    else if (scan->target_count)
        write_targets(&p.page, outcome);
    else if (!outcome->changes)
        write_architectures(&p.page, outcome, only_triton);
    write_general_findings(&p);
    if (!outcome->is_summary)
        write_kernels(&p);
    const char *explain = sp_explain_command(out->arena, codes_of(outcome));
    if (explain)
        sp_page_note(&p.page, SP_TONE_DIM, "For how to fix this, run: %s", explain);
}
