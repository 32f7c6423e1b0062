/* A template's name can be pages long, so it is the last column of every table here, and takes
 * whatever room the others leave. It is shortened to that, unless whole names are wanted. */
#include "report/text/scan_kernels.h"

#include "base/arith.h"
#include "report/scan_summary.h"
#include "report/text/scan_names.h"
#include "scan/order.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_ROWS = 5, USUAL_PROBLEMS = 10, USUAL_CHANGES = 20, USUAL_LIST = 40 };
enum { GAP = 2, LEAST_NAME = 24, FILE_COLUMNS = 18 };
/* A cliff is worth a look where little must go, and one more block is a large gain. */
enum { FEW_BYTES = 1024, FEW_REGISTERS = 4, FEW_BLOCKS = 4 };

/* Its last two columns are the kernel's file and name. */
static sp_table new_table(const sp_scan_page *p, const sp_column *columns, int count)
{
    sp_column *all = SP_NEW(p->page.arena, sp_column, count + 2);
    memcpy(all, columns, (size_t)count * sizeof *all);
    all[count] = (sp_column){"file", SP_COLUMN_LEFT};
    all[count + 1] = (sp_column){"kernel", SP_COLUMN_LEFT};
    return (sp_table){.arena = p->page.arena, .columns = all, .column_count = count + 2};
}

int sp_scan_rows_shown(const sp_scan_page *page, int count, int usual)
{
    return page->listing == SP_LIST_ALL ? count : (int)sp_min(count, usual);
}

void sp_scan_more(sp_scan_page *page, int left_out, const char *flags)
{
    if (left_out > 0)
        sp_page_line(&page->page, SP_TONE_DIM, "and %s more; see %s", sp_commas(left_out).text,
                     flags);
}

/* Files of one build differ at their ends. */
static const char *file_cell(const sp_scan_page *p, const sp_scan *scan,
                             const sp_scanned_build *build)
{
    const char *name = p->names_files ? sp_short_file(p->page.arena, scan, build) : "";
    if (p->listing >= SP_LIST_NAMED || strlen(name) <= FILE_COLUMNS)
        return name;
    name += strlen(name) - FILE_COLUMNS + 1;
    while (sp_utf8_continues(*name))
        name++;
    return sp_format(p->page.arena, "%s%s", sp_glyph(&p->page, "…", "~"), name);
}

static void end_row_of(const sp_scan_page *p, sp_table *table, const sp_scan *scan,
                       const sp_scanned_build *build)
{
    sp_table_cell(table, SP_TONE_DIM, "%s", file_cell(p, scan, build));
    sp_table_cell(table, SP_TONE_PLAIN, "%s", build->kernel->name);
}

static void end_row(const sp_scan_page *p, sp_table *table, const sp_scanned_build *build)
{
    end_row_of(p, table, p->outcome->scan, build);
}

static int widest_in(const sp_table *table, int column)
{
    int64_t widest = 0;
    for (int i = column; i < table->cell_count; i += table->column_count)
        widest = sp_max(widest, table->cells[i].width);
    return widest ? (int)sp_max(widest, sp_columns(table->columns[column].heading)) : 0;
}

static int room_for_names(const sp_table *table, int width)
{
    int room = width - SP_INDENT;
    for (int c = 0; c < table->column_count - 1; c++)
        room -= widest_in(table, c) ? widest_in(table, c) + GAP : 0;
    return room;
}

/* Leaves a column out if the names are short of room. */
static void spare_column(const sp_scan_page *p, sp_table *table, int column)
{
    int64_t wanted = sp_min(widest_in(table, table->column_count - 1), LEAST_NAME);
    if (p->listing >= SP_LIST_NAMED || room_for_names(table, p->page.style->width) >= wanted)
        return;
    for (int i = column; i < table->cell_count; i += table->column_count)
        table->cells[i] = (sp_cell){.text = ""};
}

static void write_table(sp_scan_page *p, sp_table *table)
{
    const sp_style *style = p->page.style;
    sp_style endless = *style;
    endless.width = 1 << 24;
    bool is_whole = p->listing >= SP_LIST_NAMED;
    int room = (int)sp_max(room_for_names(table, style->width), LEAST_NAME);
    if (!is_whole)
        sp_cut_names(table, style, room);
    p->page.style = is_whole ? &endless : style;
    sp_page_table(&p->page, table);
    p->page.style = style;
}

static void put_figure(sp_table *table, sp_tone tone, int64_t value)
{
    if (value == SP_UNKNOWN)
        sp_table_cell(table, SP_TONE_DIM, "?");
    else
        sp_table_number(table, tone, value);
}

/* The problems are sorted, and each section takes a run of them. */
static const char *heading_of(const sp_build_problem *problem)
{
    return problem->severity != SP_ERROR    ? "May not launch"
           : problem->code == SP_NOT_JUDGED ? "Not judged"
                                            : "Cannot launch";
}

static void write_problems(sp_scan_page *p, const sp_build_problem *problems, int count)
{
    static const sp_column columns[] = {{"on", SP_COLUMN_LEFT}, {"why", SP_COLUMN_PROSE}};
    sp_table table = new_table(p, columns, SP_COUNT(columns));
    bool fails = problems->severity == SP_ERROR && problems->code != SP_NOT_JUDGED, all_fit = true;
    int shown = sp_scan_rows_shown(p, count, fails ? USUAL_PROBLEMS : USUAL_ROWS);
    for (const sp_build_problem *problem = problems; problem < problems + shown; problem++) {
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      problem->verdict ? problem->verdict->target->name : "");
        sp_table_cell(&table, fails ? SP_TONE_BAD : SP_TONE_WARN, "%s", problem->why);
        end_row(p, &table, problem->build);
        all_fit &= problem->code == SP_MIN_BLOCKS;
    }
    sp_page_section(&p->page, all_fit ? "Too few blocks" : heading_of(problems));
    write_table(p, &table);
    sp_scan_more(p, count - shown, "--all");
}

void sp_write_failing_kernels(sp_scan_page *p)
{
    const sp_build_problem *problems = p->outcome->problems.of_builds;
    for (int first = 0, end = 0, count = p->outcome->problems.build_count; first < count;
         first = end) {
        while (end < count && !strcmp(heading_of(&problems[end]), heading_of(&problems[first])))
            end++;
        write_problems(p, problems + first, end - first);
    }
}

void sp_write_changed_kernels(sp_scan_page *p)
{
    static const sp_column columns[] = {{"code", SP_COLUMN_LEFT}, {"change", SP_COLUMN_PROSE}};
    const sp_changes *changes = p->outcome->changes;
    if (!changes)
        return;
    sp_arena *arena = p->page.arena;
    sp_table table = new_table(p, columns, SP_COUNT(columns));
    int shown = sp_scan_rows_shown(p, changes->count, USUAL_CHANGES);
    for (int i = 0; i < shown; i++) {
        const sp_change *change = &changes->items[i];
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_built_for(arena, sp_changed_kernel(change)));
        sp_table_cell(&table, change->is_regression ? SP_TONE_BAD : SP_TONE_PLAIN, "%s%s",
                      change->is_regression ? "worse: " : "",
                      sp_change_phrase(arena, change, sp_glyph(&p->page, "→", "->")));
        end_row_of(p, &table, change->builds.after ? p->outcome->scan : changes->before,
                   sp_changed_build(change));
    }
    sp_page_section(&p->page, "Against the baseline");
    sp_page_line(&p->page, SP_TONE_PLAIN, "Builds: %s.", sp_change_counts_phrase(arena, changes));
    write_table(p, &table);
    sp_scan_more(p, changes->count - shown, "--all");
}

/* Each kernel once, by its worst build. */
void sp_write_local_memory_kernels(sp_scan_page *p)
{
    static const sp_column columns[] = {
        {"stack bytes", SP_COLUMN_RIGHT}, {"registers", SP_COLUMN_RIGHT}, {"code", SP_COLUMN_LEFT}};
    const sp_scan *scan = p->outcome->scan;
    sp_arena *arena = p->page.arena;
    sp_scanned_build *worst = NULL;
    int *places = SP_NEW(arena, int, scan->kernel_count), count = 0; /* in `worst`, from 1 */
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        int *place = &places[build->identity];
        if (!sp_uses_local_memory(build->kernel) || !sp_is_in_use(scan, build))
            continue;
        if (!*place) {
            *SP_PUSH(arena, worst, count) = *build;
            *place = count;
        } else if (sp_stack_rank(build->kernel) > sp_stack_rank(worst[*place - 1].kernel)) {
            worst[*place - 1] = *build;
        }
    }
    if (!count)
        return;
    sp_sort_builds(worst, count, SP_BY_STACK);
    sp_table table = new_table(p, columns, SP_COUNT(columns));
    int shown = sp_scan_rows_shown(p, count, USUAL_ROWS);
    for (int i = 0; i < shown; i++) {
        sp_table_cell(&table, SP_TONE_WARN, "%s", sp_stack_cell(arena, worst[i].kernel));
        put_figure(&table, SP_TONE_PLAIN, worst[i].kernel->registers);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_built_for(arena, worst[i].kernel));
        end_row(p, &table, &worst[i]);
    }
    sp_page_section(&p->page, "Uses local memory (spills, or arrays that registers cannot hold)");
    write_table(p, &table);
    sp_scan_more(p, count - shown, "--sort stack");
}

typedef struct {
    const sp_scanned_build *build;
    const sp_scan_verdict *verdict;
    int64_t excess;
    bool in_bytes;
} near_cliff;

/* `excess` is 0 unless it is near one. At an assumed block size, registers say nothing. */
static near_cliff cliff_of(const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    near_cliff near = {build, verdict, 0, verdict->limiters == 1U << SP_LIMIT_SHARED};
    bool in_registers = verdict->limiters == 1U << SP_LIMIT_REGISTERS &&
                        build->launch.threads.origin != SP_LAUNCH_ASSUMED;
    if (verdict->blocks > FEW_BLOCKS || (!near.in_bytes && !in_registers))
        return near;
    sp_cliffs cliffs = sp_cliffs_of(build, verdict);
    int64_t excess = near.in_bytes ? cliffs.excess_bytes : cliffs.excess_registers;
    if (excess > 0 && excess <= (near.in_bytes ? FEW_BYTES : FEW_REGISTERS))
        near.excess = excess;
    return near;
}

/* The greatest gain first, and then the least to give up. */
static int compare_cliffs(const void *first, const void *second)
{
    const near_cliff *a = first, *b = second;
    int order = sp_compare(a->verdict->blocks, b->verdict->blocks);
    order = order ? order
                  : sp_compare(a->excess * (a->in_bytes ? FEW_REGISTERS : FEW_BYTES),
                               b->excess * (b->in_bytes ? FEW_REGISTERS : FEW_BYTES));
    order = order ? order : (a->build > b->build) - (a->build < b->build);
    return order ? order : (a->verdict > b->verdict) - (a->verdict < b->verdict);
}

static int keep_first_of_each(sp_arena *arena, const sp_scan *scan, near_cliff *cliffs, int count)
{
    bool *is_kept = SP_NEW(arena, bool, scan->kernel_count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int identity = cliffs[i].build->identity;
        if (!is_kept[identity])
            cliffs[kept++] = cliffs[i];
        is_kept[identity] = true;
    }
    return kept;
}

void sp_write_cliff_kernels(sp_scan_page *p)
{
    static const sp_column columns[] = {
        {"on", SP_COLUMN_LEFT}, {"save", SP_COLUMN_LEFT}, {"blocks/SM", SP_COLUMN_LEFT}};
    const sp_scan *scan = p->outcome->scan;
    sp_arena *arena = p->page.arena;
    near_cliff *found = NULL;
    int count = 0;
    for (int i = 0; i < scan->build_count; i++) {
        for (int v = 0; v < scan->builds[i].verdict_count; v++) {
            near_cliff near = cliff_of(&scan->builds[i], &scan->builds[i].verdicts[v]);
            if (near.excess)
                *SP_PUSH(arena, found, count) = near;
        }
    }
    if (!count)
        return;
    qsort(found, (size_t)count, sizeof *found, compare_cliffs);
    if (p->listing == SP_LIST_IF_FEW)
        count = keep_first_of_each(arena, scan, found, count);
    sp_table table = new_table(p, columns, SP_COUNT(columns));
    int shown = sp_scan_rows_shown(p, count, USUAL_ROWS);
    for (const near_cliff *near = found; near < found + shown; near++) {
        int64_t now =
            near->in_bytes ? sp_shared_bytes_of(near->build) : near->build->kernel->registers;
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", near->verdict->target->name);
        sp_table_cell(&table, SP_TONE_ACCENT, "%s of %s %s", sp_commas(near->excess).text,
                      sp_commas(now).text, near->in_bytes ? "bytes" : "registers");
        sp_table_cell(&table, SP_TONE_PLAIN, "%d %s %d", (int)near->verdict->blocks,
                      sp_glyph(&p->page, "→", "->"), (int)near->verdict->blocks + 1);
        end_row(p, &table, near->build);
    }
    sp_page_section(&p->page, "Just past a cliff (a little less would give another block)");
    write_table(p, &table);
    sp_scan_more(p, count - shown, "--all");
}

/* Of several only one is named, to keep the column narrow. */
static const char *first_limiter(unsigned limiters)
{
    if (limiters & 1U << SP_LIMIT_SHARED)
        return "shared";
    return limiters ? sp_limiter_name((sp_limiter)__builtin_ctz(limiters)) : "";
}

static void add_list_row(const sp_scan_page *p, sp_table *table, const sp_scanned_build *build,
                         const sp_scan_verdict *verdict)
{
    const sp_kernel *kernel = build->kernel;
    bool is_assumed = build->launch.threads.origin == SP_LAUNCH_ASSUMED;
    sp_table_cell(table, SP_TONE_PLAIN, "%s",
                  verdict && p->outcome->scan->target_count > 1 ? verdict->target->name : "");
    sp_table_cell(table, SP_TONE_PLAIN, "%s", sp_code_cell(table->arena, kernel));
    put_figure(table, SP_TONE_PLAIN, kernel->registers);
    put_figure(table, SP_TONE_PLAIN, sp_shared_bytes_of(build));
    sp_table_cell(table, sp_uses_local_memory(kernel) ? SP_TONE_WARN : SP_TONE_DIM, "%s",
                  sp_stack_cell(table->arena, kernel));
    sp_table_cell(table, is_assumed ? SP_TONE_DIM : SP_TONE_PLAIN, "%s",
                  sp_threads_cell(table->arena, build));
    bool has_blocks = verdict && sp_knows_occupancy(build, verdict);
    if (verdict)
        put_figure(table, verdict->has_room ? SP_TONE_PLAIN : SP_TONE_BAD,
                   has_blocks ? verdict->blocks : SP_UNKNOWN);
    else
        sp_table_cell(table, SP_TONE_DIM, "%s", p->outcome->scan->target_count ? "no code" : "");
    sp_table_cell(table, SP_TONE_PLAIN, "%s", has_blocks ? first_limiter(verdict->limiters) : "");
    end_row(p, table, build);
}

void sp_write_kernel_list(sp_scan_page *p)
{
    enum { ON, CODE, REGISTERS, SHARED, STACK, THREADS, BLOCKS, LIMIT };
    static const sp_column columns[] = {
        {"on", SP_COLUMN_LEFT},         {"code", SP_COLUMN_LEFT},   {"regs", SP_COLUMN_RIGHT},
        {"shared", SP_COLUMN_RIGHT},    {"stack", SP_COLUMN_RIGHT}, {"threads", SP_COLUMN_RIGHT},
        {"blocks/SM", SP_COLUMN_RIGHT}, {"limit", SP_COLUMN_LEFT}};
    const sp_scan *scan = p->outcome->scan;
    sp_table table = new_table(p, columns, SP_COUNT(columns));
    int shown = sp_scan_rows_shown(p, scan->build_count, USUAL_LIST);
    bool any_stack = false, any_stub = false;
    for (int i = 0; i < shown; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        any_stack |= sp_uses_local_memory(build->kernel);
        any_stub |= build->kernel->body == SP_BODY_STUB;
        if (!build->verdict_count)
            add_list_row(p, &table, build, NULL);
        for (int v = 0; v < build->verdict_count; v++)
            add_list_row(p, &table, build, &build->verdicts[v]);
    }
    spare_column(p, &table, LIMIT);
    spare_column(p, &table, THREADS);
    if (scan->target_count && !any_stub) /* the summary has said which code each target runs */
        spare_column(p, &table, CODE);
    if (!any_stack)
        spare_column(p, &table, STACK);
    sp_page_section(&p->page, "Kernels");
    write_table(p, &table);
    sp_scan_more(p, scan->build_count - shown, "--all");
}
