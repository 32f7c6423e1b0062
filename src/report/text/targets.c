/* The launch, the verdict on each target, and the call that opts in. */
#include "report/text/page.h"

#include <inttypes.h>
#include <string.h>

enum { OVERSIZED = -1 }; /* in place of the bytes to opt in to */

static const char *say_launch(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    const sp_launch *launch = &judged->check.launch;
    const sp_plan *plan = page->plans ? &page->plans->plans[row] : NULL;
    sp_arena *arena = page->arena;
    sp_text list = {.arena = arena};
    sp_list_add(&list, "%s", sp_counted(arena, launch->threads, "thread"));
    if (judged->shape.block[0] && judged->shape.block[0] != launch->threads)
        sp_text_printf(&list, " (%s)", sp_dimensions_phrase(arena, judged->shape.block));
    if (plan && !page->plans->layout->block.count)
        sp_text_put(&list, " (assumed)");
    if (launch->registers)
        sp_list_add(&list, "%s%s", sp_counted(arena, launch->registers, "register"),
                    judged->check.registers_assumed ? " (assumed)" : "");
    if (!plan)
        sp_list_add(&list, "%s", sp_counted(arena, launch->dynamic_bytes, "dynamic byte"));
    int64_t static_bytes = plan ? plan->static_bytes : launch->static_bytes;
    bool other = plan && page->plans->layout->static_storage;
    if (static_bytes)
        sp_list_add(&list, "%s",
                    sp_counted(arena, static_bytes, other ? "other static byte" : "static byte"));
    if (launch->barriers > 1)
        sp_list_add(&list, "%s", sp_counted(arena, launch->barriers, "barrier"));
    if (launch->carveout >= 0)
        sp_list_add(&list, "carveout %" PRId64 "%%", launch->carveout);
    const char *features = sp_features_phrase(arena, judged);
    if (features)
        sp_list_add(&list, "%s", features);
    return list.data;
}

void sp_write_launch_line(sp_page *page)
{
    sp_page_line(page, SP_TONE_PLAIN, "%s", sp_page_by_target(page, say_launch));
}

/* Shown only where it is not simply blocks per SM times SMs, or is the question. */
static void add_resident(sp_table *table, const sp_judged_launch *judged)
{
    const sp_residency *now = &judged->check.now;
    bool matters = judged->shape.cooperative || judged->check.launch.cluster_size > 1;
    if (!matters || now->resident_blocks <= 0)
        sp_table_blank(table);
    else
        sp_table_cell(
            table, judged->check.faults & 1U << SP_GRID_NOT_RESIDENT ? SP_TONE_BAD : SP_TONE_PLAIN,
            "%s%s", now->resident_exact ? "" : "<=", sp_commas(now->resident_blocks).text);
}

static const char *why_it_does_not_fit(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch_check *check = &judged->check;
    if (check->faults == 1U << SP_TOO_LARGE && check->static_limit_binds &&
        !judged->shape.static_arena)
        return "too many static bytes";
    return sp_faults_phrase(arena, check->faults);
}

static void add_target(const sp_page *page, sp_table *table, int i, bool bytes_differ)
{
    const sp_judged_launch *judged = page->rows[i].judged;
    const sp_launch_check *check = &judged->check;
    const sp_residency *now = &check->now;
    static const char *const answers[] = {"yes", "?", "NO"};
    sp_table_cell(table, SP_TONE_BOLD, "%s", judged->target.name);
    if (bytes_differ)
        sp_table_number(table, SP_TONE_PLAIN, page->plans->plans[i].placement->bytes);
    else
        sp_table_blank(table);
    sp_table_cell(table, sp_tone_of(judged->outcome), "%s", answers[judged->outcome]);
    sp_table_number(table, check->spare_bytes < 0 ? SP_TONE_BAD : SP_TONE_PLAIN,
                    check->spare_bytes);
    if (!check->fits) {
        for (int column = 0; column < 3; column++)
            sp_table_cell(table, SP_TONE_DIM, "-");
        sp_table_blank(table);
        sp_table_cell(table, SP_TONE_BAD, "%s", why_it_does_not_fit(page->arena, judged));
        return;
    }
    sp_table_cell(table, now->needs_opt_in ? SP_TONE_WARN : SP_TONE_PLAIN, "%s",
                  now->needs_opt_in ? "needed" : "no");
    sp_table_number(table, SP_TONE_BOLD, now->blocks);
    sp_table_cell(
        table, SP_TONE_PLAIN, "%s",
        sp_percent(page->arena, now->warps * SP_WARP_LANES, judged->target.max_threads_per_sm));
    add_resident(table, judged);
    sp_table_cell(table, SP_TONE_PLAIN, "%s", sp_limiter_phrase(page->arena, now));
}

void sp_write_target_table(sp_page *page)
{
    static const sp_column columns[] = {
        {"target", SP_COLUMN_LEFT},     {"bytes", SP_COLUMN_RIGHT},
        {"fit", SP_COLUMN_LEFT},        {"spare", SP_COLUMN_RIGHT},
        {"opt-in", SP_COLUMN_LEFT},     {"blocks/SM", SP_COLUMN_RIGHT},
        {"occupancy", SP_COLUMN_RIGHT}, {"resident", SP_COLUMN_RIGHT},
        {"limited by", SP_COLUMN_LIST},
    };
    bool differ = false;
    for (int i = 1; page->plans && i < page->count; i++)
        differ |= page->plans->plans[i].placement->bytes != page->plans->plans[0].placement->bytes;
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; i < page->count; i++)
        add_target(page, &table, i, differ);
    sp_page_section(page, "");
    sp_page_table(page, &table);
}

/* However narrow the terminal, what is shown can be pasted into a program. */
static void write_call(sp_page *page, int64_t bytes)
{
    const char *start = "cudaFuncSetAttribute(kernel,";
    if (bytes == OVERSIZED) {
        sp_line(page->out, page->style, SP_TONE_ACCENT, 2 * SP_INDENT, "%s", start);
        sp_line(page->out, page->style, SP_TONE_ACCENT, 4 * SP_INDENT,
                "cudaFuncAttributeSharedMemoryMode, "
                "cudaSharedMemoryModeAllowOversizedSharedMemory);");
        return;
    }
    const char *rest =
        sp_format(page->arena, "cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRId64 ");", bytes);
    int room = page->style->width - 2 * SP_INDENT;
    if ((int)(strlen(start) + 1 + strlen(rest)) <= room) {
        sp_line(page->out, page->style, SP_TONE_ACCENT, 2 * SP_INDENT, "%s %s", start, rest);
        return;
    }
    sp_line(page->out, page->style, SP_TONE_ACCENT, 2 * SP_INDENT, "%s", start);
    if ((int)strcspn(rest, " ") <= room - 2 * SP_INDENT) {
        sp_line(page->out, page->style, SP_TONE_ACCENT, 4 * SP_INDENT, "%s", rest);
        return;
    }
    int half = (int)strlen("cudaFuncAttributeMaxDynamic");
    sp_line(page->out, page->style, SP_TONE_ACCENT, 4 * SP_INDENT, "%.*s\\", half, rest);
    sp_line(page->out, page->style, SP_TONE_ACCENT, 0, "%s", rest + half);
}

static int64_t opt_in_bytes(const sp_page *page, int i)
{
    const sp_launch_check *check = &page->rows[i].judged->check;
    if (!check->now.needs_opt_in || !check->fits)
        return 0;
    return sp_is_oversized(&page->rows[i].judged->target, &check->launch)
               ? OVERSIZED
               : check->launch.dynamic_bytes;
}

void sp_write_opt_in(sp_page *page)
{
    sp_page_section(page, "Opt-in");
    bool *said = SP_NEW(page->arena, bool, page->count);
    const char **names = SP_NEW(page->arena, const char *, page->count);
    for (int i = 0; i < page->count; i++) {
        int64_t bytes = opt_in_bytes(page, i);
        if (said[i] || !bytes)
            continue;
        int count = 0;
        for (int j = i; j < page->count; j++) {
            if (opt_in_bytes(page, j) == bytes) {
                said[j] = true;
                names[count++] = page->names[j];
            }
        }
        sp_page_line(page, SP_TONE_PLAIN, "On %s, call this before the launch:",
                     sp_name_list(page->arena, names, count));
        write_call(page, bytes);
    }
}
