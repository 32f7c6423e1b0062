/* What a placement costs, and what could be done about it: bank conflicts, padding, per-thread
 * scratch, pins, and data that is kept longer than it is used. */
#include "report/text/page.h"

#include "layout/banks.h"

#include <inttypes.h>

enum { MAX_ACCESSES = 32 };

/* Finds in a plan's advice what would be after some change; NULL if it lacks that. */
typedef const sp_what_if *what_if_finder(const sp_advice *advice, int buffer);

static const sp_what_if *if_fresh(const sp_advice *advice, int buffer)
{
    (void)buffer;
    return advice->hold_count ? &advice->holds[0].if_fresh : NULL;
}

static const sp_what_if *if_unpadded(const sp_advice *advice, int buffer)
{
    for (int i = 0; i < advice->pad_count; i++) {
        if (advice->pads[i].buffer == buffer)
            return &advice->pads[i].unpadded;
    }
    return NULL;
}

static const sp_what_if *if_unpinned(const sp_advice *advice, int buffer)
{
    (void)buffer;
    return advice->has_pins ? &advice->unpinned : NULL;
}

static const sp_what_if *if_not_overread(const sp_advice *advice, int buffer)
{
    (void)buffer;
    return advice->has_overreads ? &advice->without_overreads : NULL;
}

/* "2 instead of 1 on sm_80", or NULL if no target's blocks per SM would change. */
static const char *other_blocks(const sp_page *page, const sp_target_group *group,
                                what_if_finder *find, int buffer)
{
    const char **values = SP_NEW(page->arena, const char *, group->count);
    for (int i = 0; i < group->count; i++) {
        const sp_what_if *then = find(sp_group_advice(group, i), buffer);
        int64_t now = group->plans[i]->occupancy.now.blocks;
        if (then && then->blocks_per_sm != now)
            values[i] =
                sp_format(page->arena, "%" PRId64 " instead of %" PRId64, then->blocks_per_sm, now);
    }
    return sp_by_target(page->arena, group->names, values, group->count);
}

/* A clause to follow a saving in bytes. */
static const char *gain_clause(const sp_page *page, const sp_target_group *group,
                               what_if_finder *find)
{
    const char *blocks = other_blocks(page, group, find, 0);
    return blocks ? sp_format(page->arena, " (blocks per SM: %s)", blocks) : "";
}

static void write_accesses(sp_page *page, const sp_placement *placement)
{
    static const sp_column columns[] = {
        {"access", SP_COLUMN_PROSE}, {"bytes", SP_COLUMN_RIGHT}, {"wavefronts", SP_COLUMN_RIGHT},
        {"ideal", SP_COLUMN_RIGHT},  {"", SP_COLUMN_LEFT},
    };
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int64_t count = 0;
    bool can_pad = false;
    for (int i = 0; i < placement->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &placement->resolved->buffers[i];
        for (int a = 0; buffer->accesses && a < buffer->desc->access_count; a++) {
            if (count++ >= MAX_ACCESSES)
                continue;
            const sp_access *access = &buffer->accesses[a];
            int wavefronts = sp_buffer_wavefronts(buffer, access, placement->offsets[i]);
            int ideal = sp_ideal_wavefronts(access->width);
            sp_tone tone = wavefronts > ideal ? SP_TONE_WARN : SP_TONE_GOOD;
            can_pad |= wavefronts > ideal && buffer->desc->shape.count > 1 &&
                       !buffer->desc->auto_pad && !buffer->swizzle;
            sp_table_cell(&table, SP_TONE_PLAIN, "%s%s", buffer->name,
                          sp_access_phrase(page->arena, &buffer->desc->accesses[a]));
            sp_table_number(&table, SP_TONE_PLAIN, access->width);
            sp_table_number(&table, tone, wavefronts);
            sp_table_number(&table, SP_TONE_PLAIN, ideal);
            if (wavefronts > ideal && access->next_warp)
                sp_table_cell(&table, tone, "conflicts in warp %d",
                              sp_worst_warp(buffer, access, placement->offsets[i])->warp);
            else
                sp_table_cell(&table, tone, "%s",
                              wavefronts > ideal ? "conflicts" : "conflict-free");
        }
    }
    sp_page_table(page, &table);
    sp_page_left_out(page, count - MAX_ACCESSES, "more access pattern");
    if (can_pad)
        sp_page_note(page, SP_TONE_ACCENT,
                     "Set \"pad\": \"auto\" on a buffer with conflicts to find its best padding.");
}

static void write_pad(sp_page *page, const sp_target_group *group, const sp_pad_advice *pad)
{
    sp_arena *arena = page->arena;
    const sp_buffer *buffer = &group->placement->resolved->buffers[pad->buffer];
    if (!buffer->pad) {
        sp_page_note(page, SP_TONE_ACCENT,
                     "%s: \"pad\": \"auto\" chose 0, as no padding does better.", buffer->name);
        return;
    }
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "%s: \"pad\": \"auto\" chose %" PRId64 ", for %s in all", buffer->name,
                   buffer->pad, sp_counted(arena, pad->wavefronts, "wavefront"));
    if (pad->unpadded_wavefronts < 0)
        sp_text_put(&text, "; unpadded, an access is misaligned");
    else
        sp_text_printf(&text, " instead of %d", pad->unpadded_wavefronts);
    sp_text_printf(&text, ". It costs %s", sp_counted(arena, pad->added_bytes, "byte"));
    int64_t in_plan = group->placement->bytes - pad->unpadded.bytes;
    if (in_plan != pad->added_bytes)
        sp_text_printf(&text, " (%s in the plan)", in_plan > 0 ? sp_commas(in_plan).text : "none");
    const char *blocks = other_blocks(page, group, if_unpadded, pad->buffer);
    if (blocks)
        sp_text_printf(&text, "; unpadded, blocks per SM would be %s.", blocks);
    else
        sp_text_put(&text, "; blocks per SM stay the same.");
    if (pad->swizzle)
        sp_text_printf(&text, " \"swizzle\": %d would do as well with no padding.", pad->swizzle);
    sp_page_note(page, blocks ? SP_TONE_WARN : SP_TONE_ACCENT, "%s", text.data);
}

static void add_occupancy(sp_table *table, const sp_plan *plan, int64_t blocks, int64_t warps)
{
    if (blocks)
        sp_table_cell(
            table, SP_TONE_PLAIN, "%s, %s", sp_counted(table->arena, blocks, "block"),
            sp_percent(table->arena, warps * SP_WARP_LANES, plan->target.max_threads_per_sm));
    else
        sp_table_cell(table, SP_TONE_BAD, "does not fit");
}

static void add_largest_block(sp_table *table, const sp_advice *advice)
{
    if (!advice->largest_block)
        sp_table_cell(table, SP_TONE_BAD, "none");
    else if (advice->largest_block_whole_warps &&
             advice->largest_block_whole_warps != advice->largest_block)
        sp_table_cell(table, SP_TONE_PLAIN, "%s (%s in whole warps)",
                      sp_commas(advice->largest_block).text,
                      sp_commas(advice->largest_block_whole_warps).text);
    else
        sp_table_number(table, SP_TONE_PLAIN, advice->largest_block);
}

static void write_scratch(sp_page *page, const sp_target_group *group)
{
    static const sp_column columns[] = {
        {"target", SP_COLUMN_LEFT},         {"buffer", SP_COLUMN_LEFT},
        {"in shared", SP_COLUMN_LEFT},      {"without it", SP_COLUMN_LEFT},
        {"largest block", SP_COLUMN_PROSE},
    };
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; i < group->count; i++) {
        const sp_plan *plan = group->plans[i];
        for (int s = 0; s < plan->advice.scratch_count; s++) {
            const sp_scratch_advice *scratch = &plan->advice.scratch[s];
            sp_table_cell(&table, SP_TONE_BOLD, "%s", plan->target.name);
            sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                          plan->resolved->buffers[scratch->buffer].name);
            add_occupancy(&table, plan, plan->occupancy.now.blocks, plan->occupancy.now.warps);
            add_occupancy(&table, plan, scratch->without.blocks_per_sm,
                          scratch->without.warps_per_sm);
            add_largest_block(&table, &plan->advice);
        }
    }
    sp_page_section(page, "Per-thread scratch");
    sp_page_table(page, &table);
    sp_page_line(page, SP_TONE_PLAIN,
                 "An array that is indexed only by constants belongs in registers. For any other, "
                 "`smemplan verify` times shared against local memory, in a probe that is not "
                 "your kernel.");
}

/* The cost is that of all these buffers together. No edit is offered: the layout cannot tell an
 * accumulator, which must be held, from a tile that is always written anew. */
static void write_holds(sp_page *page, const sp_target_group *group, const sp_advice *advice)
{
    const sp_resolved *resolved = group->placement->resolved;
    sp_boxes boxes = sp_boxes_of(page->arena, group->placement, resolved->buffer_count);
    sp_text held = {.arena = page->arena};
    for (int i = 0; i < advice->hold_count; i++) {
        const sp_box *box = sp_box_of(boxes, advice->holds[i].buffer);
        const sp_buffer *buffer = box->buffer;
        sp_runs waiting = sp_phases_without(page->arena, buffer->held, box->used);
        sp_text_printf(&held, "%s%s %sthrough %s", i ? "; " : "", buffer->name, i ? "" : "is held ",
                       sp_phases_phrase(page->arena, &resolved->layout->flow, waiting));
    }
    bool one = advice->hold_count == 1;
    int64_t saved = group->placement->bytes - advice->holds[0].if_fresh.bytes;
    sp_page_note(page, SP_TONE_ACCENT,
                 "%s. %s not live there, but a later phase may read %s. Without that, the plan "
                 "would take up to %s less%s. Only the kernel can tell whether the contents are "
                 "needed: `smemplan trace` shows what it reads.",
                 held.data, one ? "It is" : "They are", one ? "it" : "them",
                 sp_counted(page->arena, saved, sp_unit_of(group->placement)),
                 gain_clause(page, group, if_fresh));
}

static void write_pins(sp_page *page, const sp_target_group *group, const sp_what_if *unpinned)
{
    int64_t saved = group->placement->bytes - unpinned->bytes;
    const char *bytes = sp_counted(page->arena, unpinned->bytes, sp_unit_of(group->placement));
    if (saved > 0)
        sp_page_note(page, SP_TONE_ACCENT,
                     "Without the pinned offsets, free packing takes %s and would save %s%s.",
                     bytes, sp_commas(saved).text, gain_clause(page, group, if_unpinned));
    else
        sp_page_note(page, SP_TONE_DIM,
                     "Without the pinned offsets, free packing takes %s and would save nothing.",
                     bytes);
}

static const char *overread_clause(const sp_page *page, const sp_target_group *group)
{
    const char *blocks = other_blocks(page, group, if_not_overread, 0);
    return blocks ? sp_format(page->arena, "; without them, blocks per SM would be %s", blocks)
                  : "";
}

/* Only where the columns are nearer to half the allocation than to the whole of it. */
static void write_allocation(sp_page *page, int64_t columns)
{
    int64_t allocated = sp_tensor_allocation(columns), half = allocated / 2;
    if (sp_tensor_allocation(half) < allocated && columns - half < allocated - columns)
        sp_page_note(page, SP_TONE_ACCENT,
                     "An allocation is a power of two, so saving %s would halve it to %s.",
                     sp_counted(page->arena, columns - half, "column"), sp_commas(half).text);
}

void sp_write_advice(sp_page *page, const sp_target_group *group)
{
    const sp_advice *advice = sp_group_advice(group, 0);
    sp_page_section(page, "Banks");
    write_accesses(page, group->placement);
    for (int i = 0; i < advice->pad_count; i++)
        write_pad(page, group, &advice->pads[i]);
    if (advice->scratch_count)
        write_scratch(page, group);
    bool in_tensor = group->placement->resolved->space == SP_TENSOR;
    sp_page_section(page, in_tensor ? "Savings in tensor memory" : "Savings");
    if (in_tensor)
        write_allocation(page, group->placement->bytes);
    if (advice->hold_count)
        write_holds(page, group, advice);
    if (advice->has_pins)
        write_pins(page, group, &advice->unpinned);
    if (advice->has_overreads && advice->without_overreads.bytes < group->placement->bytes)
        sp_page_note(page, SP_TONE_ACCENT,
                     "Over-reads cost %s, since they must end inside the launch's bytes%s.",
                     sp_counted(page->arena,
                                group->placement->bytes - advice->without_overreads.bytes, "byte"),
                     overread_clause(page, group));
    if (!group->placement->optimal)
        sp_page_note(page, SP_TONE_DIM, "A higher --effort may find a smaller plan or a proof.");
    if (advice->skipped)
        sp_page_note(page, SP_TONE_DIM,
                     "With over %s buffers there is no advice on held buffers, padding or scratch.",
                     sp_commas(SP_MAX_ADVISED_BUFFERS).text);
    if (advice->hold_count == SP_MAX_ADVICE || advice->pad_count == SP_MAX_ADVICE ||
        advice->scratch_count == SP_MAX_ADVICE)
        sp_page_note(page, SP_TONE_DIM, "Advice stops after %d buffers of each kind.",
                     SP_MAX_ADVICE);
}
