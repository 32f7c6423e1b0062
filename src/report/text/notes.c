/* What was assumed, and how near each target is to another occupancy. Each `say_` function gives
 * one target's figure, or NULL where the note does not apply to it. */
#include "report/text/page.h"

#include "plan/handovers.h"

#include "base/arith.h"

#include <inttypes.h>

static const char *say_spills(const sp_page *page, int row)
{
    return sp_local_memory_phrase(page->arena, page->rows[row].compiled);
}

static const char *say_kernel(const sp_page *page, int row)
{
    return page->rows[row].compiled ? page->rows[row].compiled->mangled : NULL;
}

static const char *say_calculator(const sp_page *page, int row)
{
    const sp_residency *now = &page->rows[row].judged->occupancy.now;
    if (now->blocks <= now->calculator_blocks)
        return NULL;
    return sp_format(page->arena, "%" PRId64 " against %" PRId64, now->blocks,
                     now->calculator_blocks);
}

static const char *say_gain(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    if (judged->occupancy.now.blocks == 0)
        return NULL;
    sp_launch launch =
        page->plans ? sp_arena_launch(&page->plans->plans[row]) : judged->check.launch;
    int64_t most = launch.dynamic_bytes == judged->check.launch.dynamic_bytes
                       ? judged->occupancy.max_bytes_more_blocks
                       : sp_occupancy_of(&judged->target, &launch).max_bytes_more_blocks;
    if (most < 0 || most >= launch.dynamic_bytes)
        return NULL;
    return sp_counted(page->arena, launch.dynamic_bytes - most, "byte");
}

/* One of a target's figures, if it can launch and has that figure. */
static const char *figure(const sp_page *page, int row, int64_t value)
{
    bool has = page->rows[row].judged->occupancy.now.blocks > 0 && value >= 0;
    return has ? sp_format(page->arena, "%s", sp_commas(value).text) : NULL;
}

static const char *say_free_registers(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    return judged->check.launch.registers
               ? NULL
               : figure(page, row, judged->occupancy.max_registers_same_blocks);
}

static const char *say_most_registers(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    return judged->check.launch.registers
               ? figure(page, row, judged->occupancy.max_registers_same_blocks)
               : NULL;
}

static const char *say_free_barriers(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    int64_t pool = judged->target.barriers_per_sm, blocks = judged->occupancy.now.blocks;
    if (!judged->shape.barriers_assumed || !pool || !blocks || pool / blocks >= SP_MAX_BARRIERS)
        return NULL;
    return figure(page, row, pool / blocks);
}

static const char *say_most_bytes(const sp_page *page, int row)
{
    return figure(page, row, page->rows[row].judged->occupancy.max_bytes_same_blocks);
}

static const char *say_most_threads(const sp_page *page, int row)
{
    int64_t threads = page->rows[row].judged->occupancy.max_threads;
    return threads > 0 ? sp_counted(page->arena, threads, "thread") : NULL;
}

static const char *say_fewer_registers(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    if (!judged->occupancy.now.too_many_registers)
        return NULL;
    sp_sweep sweep =
        sp_sweep_of(page->arena, &judged->target, &judged->check.launch, SP_SWEEP_REGISTERS);
    int64_t most = 0;
    for (int i = 0; i < sweep.step_count; i++)
        most = sweep.steps[i].residency.blocks ? sweep.steps[i].to : most;
    return most ? sp_counted(page->arena, most, "register") : NULL;
}

static const char *say_waves(const sp_page *page, int row)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    int64_t size = judged->shape.grid_size, resident = judged->check.now.resident_blocks;
    if (!size || resident <= 0 || judged->shape.cooperative ||
        judged->check.faults & 1U << SP_BAD_GRID)
        return NULL;
    int64_t whole = size / resident, last = size % resident;
    const char *grid = sp_counted(page->arena, size, "block");
    if (!last)
        return sp_format(page->arena, "%s in exactly %s of %s", grid,
                         sp_counted(page->arena, whole, "wave"), sp_commas(resident).text);
    /* A part of a wave is never shown as none of one, or as all. */
    int64_t hundredths = sp_max(1, sp_min(99, (last * 100 + resident / 2) / resident));
    return sp_format(page->arena,
                     "%s in %s.%02" PRId64 " waves of %s, the last one %" PRId64 "%% full", grid,
                     sp_commas(whole).text, hundredths, sp_commas(resident).text, hundredths);
}

static const char *say_static_padding(const sp_page *page, int row)
{
    const sp_plan *plan = &page->plans->plans[row];
    if (plan->static_bytes <= plan->declared_static_bytes)
        return NULL;
    return sp_format(page->arena, "from %s to %s bytes",
                     sp_commas(plan->declared_static_bytes).text,
                     sp_commas(plan->static_bytes).text);
}

static void note(sp_page *page, sp_tone tone, const char *before,
                 const char *(*say)(const sp_page *, int), const char *after)
{
    const char *figures = sp_page_by_target(page, say);
    if (figures)
        sp_page_note(page, tone, "%s%s.%s", before, figures, after);
}

static void write_layout_warnings(sp_page *page)
{
    const char *no_loop = NULL;
    for (int i = 0; i < page->count && !no_loop; i++)
        no_loop = sp_no_loop_phrase(page->plans->plans[i].placement);
    if (no_loop)
        sp_page_note(page, SP_TONE_WARN, "%s", no_loop);
    bool reuses = false;
    for (int i = 0; i < page->count; i++)
        reuses |= sp_may_need_more(page->plans->plans[i].placement);
    if (reuses)
        sp_page_note(page, SP_TONE_DIM, "%s", sp_describe_further_needs(page->arena));
    if (!page->plans->layout->block.count)
        sp_page_note(page, SP_TONE_WARN, "A block of %d threads was assumed; set \"block\".",
                     SP_ASSUMED_THREADS);
    note(page, SP_TONE_ACCENT, "To align the arena, the compiler pads the static variables ",
         say_static_padding, " Move them into the layout to pack them with the rest.");
}

static void write_grid_notes(sp_page *page)
{
    bool large_cluster = false, bounded = false, unknown_waves = false;
    for (int i = 0; i < page->count; i++) {
        const sp_judged_launch *judged = page->rows[i].judged;
        const sp_launch_check *check = &judged->check;
        if (!check->fits)
            continue;
        large_cluster |= check->launch.cluster_size > SP_PORTABLE_CLUSTER;
        bounded |= check->launch.cluster_size > 1 && check->now.resident_blocks > 0 &&
                   !check->now.resident_exact && !judged->target.resident_clusters;
        unknown_waves |=
            judged->shape.grid_size && !judged->target.sm_count && !judged->shape.cooperative;
    }
    if (large_cluster)
        sp_page_note(page, SP_TONE_WARN,
                     "A cluster of more than %d blocks is not portable, and needs "
                     "cudaFuncAttributeNonPortableClusterSizeAllowed.",
                     SP_PORTABLE_CLUSTER);
    note(page, SP_TONE_ACCENT, "The grid runs ", say_waves, "");
    if (bounded)
        sp_page_note(
            page, SP_TONE_DIM,
            "With <=, the figure is a bound: how many clusters fit depends on the chip. For "
            "the exact one, save that GPU with `smemplan device -f json`.");
    if (unknown_waves)
        sp_page_note(page, SP_TONE_DIM, "Waves need an SM count: name a product, such as -t H100.");
}

static void write_sources(sp_page *page)
{
    if (page->plans && page->plans->layout->runtime_count)
        sp_page_note(page, SP_TONE_DIM,
                     "These figures are for the runtime params' planned values; `smemplan header` "
                     "works them out for any others.");
    if (page->origin != SP_GOALS_NAMED)
        sp_page_note(page, SP_TONE_DIM, "%s", sp_origin_phrase(page->origin));
    note(page, SP_TONE_DIM, "Registers and static bytes are the compiler's, for ", say_kernel, "");
    int measured = 0;
    bool budgets = false;
    for (int i = 0; i < page->count; i++) {
        measured += page->rows[i].judged->target.arch == SP_MEASURED_ARCH;
        budgets |= sp_uses_budgets(page->rows[i].judged->shape.warpgroups);
    }
    if (budgets)
        sp_page_note(page, SP_TONE_DIM,
                     "Only sm_%d's occupancy was measured on hardware; register budgets and other "
                     "architectures are as documented.",
                     SP_MEASURED_ARCH);
    else if (measured == page->count)
        sp_page_note(page, SP_TONE_DIM, "The rules for sm_%d were measured on hardware.",
                     SP_MEASURED_ARCH);
    else
        sp_page_note(page, SP_TONE_DIM,
                     "Only sm_%d was measured on hardware; other architectures are as documented.",
                     SP_MEASURED_ARCH);
}

void sp_write_notes(sp_page *page)
{
    sp_page_section(page, "Notes");
    sp_write_remarks(page);
    note(page, SP_TONE_WARN, "The kernel uses local memory: ", say_spills, "");
    note(page, SP_TONE_WARN,
         "Under this carveout the hardware keeps more blocks per SM than NVIDIA's calculator "
         "says: ",
         say_calculator, " Only the calculator's figure is promised, so requirements go by it.");
    if (page->plans)
        write_layout_warnings(page);
    write_grid_notes(page);
    note(page, SP_TONE_ACCENT, "A block of this size launches with at most ", say_fewer_registers,
         "");
    note(page, SP_TONE_ACCENT, "To gain a block per SM, save ", say_gain, "");
    note(page, SP_TONE_ACCENT,
         "Registers are unknown, so they limit nothing here. The most that keep this occupancy: ",
         say_free_registers, "");
    note(page, SP_TONE_ACCENT,
         "One barrier was assumed. The most that keep this occupancy: ", say_free_barriers, "");
    if (!page->plans) {
        note(page, SP_TONE_ACCENT,
             "The most registers that keep this occupancy: ", say_most_registers, "");
        note(page, SP_TONE_ACCENT, "The most dynamic bytes that keep it: ", say_most_bytes, "");
        note(page, SP_TONE_ACCENT, "The largest block that can launch: ", say_most_threads, "");
    }
    write_sources(page);
}
