#include "report/scan.h"

#include "report/text/scan_kernels.h"

#include "kernel/names.h"
#include "report/findings.h"
#include "report/scan_summary.h"
#include "report/text/scan_kernels.h"

#include <string.h>

enum { FEW_BUILDS = 24, USUAL_FILES = 5 };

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

static void write_architectures(sp_page *page, const sp_scan *scan, bool only_triton)
{
    static const sp_column columns[] = {{"code", SP_COLUMN_LEFT},
                                        {"kernels", SP_COLUMN_RIGHT},
                                        {"cannot launch", SP_COLUMN_RIGHT},
                                        {"local memory", SP_COLUMN_RIGHT},
                                        {"runs on", SP_COLUMN_PROSE}};
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int count;
    const sp_scan_row *rows = sp_scan_rows(page->arena, scan, &count);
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
    sp_page_line(page, SP_TONE_DIM, "To ask about your own card, add -t RTX4090, or -t native.");
}

static void write_targets(sp_page *page, const sp_scan *scan)
{
    static const sp_column columns[] = {{"target", SP_COLUMN_LEFT},
                                        {"native", SP_COLUMN_RIGHT},
                                        {"from PTX", SP_COLUMN_RIGHT},
                                        {"no code", SP_COLUMN_RIGHT},
                                        {"cannot launch", SP_COLUMN_RIGHT},
                                        {"local memory", SP_COLUMN_RIGHT},
                                        {"code", SP_COLUMN_LIST}};
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int count;
    const sp_scan_row *rows = sp_scan_rows(page->arena, scan, &count);
    for (int i = 0; i < count; i++) {
        const int *kernels = rows[i].coverage->kernels;
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", rows[i].name);
        put_count(&table, SP_TONE_PLAIN, kernels[SP_RUNS_NATIVE]);
        put_count(&table, SP_TONE_WARN, kernels[SP_RUNS_JIT]);
        put_count(&table, SP_TONE_WARN, kernels[SP_RUNS_NONE]);
        put_count(&table, SP_TONE_BAD, rows[i].cannot_launch);
        put_count(&table, SP_TONE_WARN, rows[i].with_local_memory);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", rows[i].code);
    }
    sp_page_table(page, &table);
}

static void write_missing_code(sp_scan_page *p)
{
    const sp_scan_problems *problems = &p->outcome->problems;
    int shown = sp_scan_rows_shown(p, problems->file_count, USUAL_FILES);
    sp_page_section(&p->page, "Missing code");
    for (int i = 0; i < shown; i++) {
        const sp_coverage_problem *problem = &problems->of_files[i];
        bool is_error = problem->severity == SP_ERROR, several = p->outcome->scan->file_count > 1;
        const char *example = sp_clip(p->page.arena, p->page.style,
                                      sp_unqualified(problem->coverage->first_missing->name), 60);
        sp_page_note(&p->page, is_error ? SP_TONE_BAD : SP_TONE_WARN, "%s: %s%s%s%s%s",
                     problem->target->name, several ? problem->file->path : "", several ? ": " : "",
                     problem->why, is_error ? "" : ", such as ", is_error ? "" : example);
    }
    sp_scan_more(p, problems->file_count - shown, "--all");
}

/* The codes of all that the report finds fault with. */
static sp_code_set codes_of(const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    sp_code_set codes = outcome->problems.file_count ? 1U << SP_NO_IMAGE : 0;
    for (int i = 0; i < outcome->problems.build_count; i++)
        codes |= SP_CODE_BIT(outcome->problems.of_builds[i].code);
    if (outcome->changes)
        return codes | (outcome->changes->regressions ? 1U << SP_REGRESSION : 0);
    for (int i = 0; i < scan->build_count; i++)
        if (sp_is_in_use(scan, &scan->builds[i]) && sp_uses_local_memory(scan->builds[i].kernel))
            return codes | 1U << SP_LOCAL_MEMORY;
    return codes;
}

void sp_write_scan_text(sp_text *out, const sp_style *style, const sp_scan_outcome *outcome,
                        sp_scan_listing listing)
{
    const sp_scan *scan = outcome->scan;
    sp_scan_page p = {.page = {.out = out, .arena = out->arena, .style = style},
                      .outcome = outcome,
                      .listing = listing};
    bool only_triton = true;
    for (int i = 0; i < scan->build_count; i++) {
        const sp_kernel *kernel = scan->builds[i].kernel;
        p.names_files = p.names_files || strcmp(kernel->file, scan->builds[0].kernel->file) != 0;
        only_triton &= kernel->origin == SP_FROM_TRITON;
    }
    sp_page_verdict(&p.page, outcome->ok ? SP_HOLDS : SP_FAILS,
                    sp_format(out->arena, "%s: %s", outcome->subject,
                              sp_scan_verdict_phrase(out->arena, outcome)));
    sp_page_section(&p.page, "");
    if (scan->target_count)
        write_targets(&p.page, scan);
    else if (!outcome->changes)
        write_architectures(&p.page, scan, only_triton);
    sp_write_failing_kernels(&p);
    write_missing_code(&p);
    sp_write_changed_kernels(&p);

    bool lists =
        listing != SP_LIST_IF_FEW || (scan->build_count <= FEW_BUILDS && !outcome->changes);
    if (!outcome->changes && !lists)
        sp_write_local_memory_kernels(&p);
    if (!outcome->changes && listing != SP_LIST_FIRST)
        sp_write_cliff_kernels(&p);
    if (lists)
        sp_write_kernel_list(&p);

    sp_strings caveats = sp_scan_caveats(out->arena, scan);
    sp_page_section(&p.page, "");
    for (int i = 0; i < caveats.count; i++)
        sp_page_note(&p.page, SP_TONE_DIM, "%s", caveats.items[i]);
    if (!lists && !outcome->changes)
        sp_page_note(&p.page, SP_TONE_DIM,
                     "To list kernels, add --kernel 'gemm*', --sort registers or --all.");
    const char *explain = sp_explain_command(out->arena, codes_of(outcome));
    if (explain)
        sp_page_note(&p.page, SP_TONE_DIM, "For how to fix this, run: %s", explain);
}
