/* One placement: its map, its buffers, and the barriers between them. */
#include "report/text/page.h"

#include "base/arith.h"
#include "layout/describe.h"
#include "plan/handovers.h"
#include "report/barrier_list.h"

enum { MAX_BUFFERS = 64, MAX_BARRIERS = 32, MAX_TIMELINE = 64, NAME_WIDTH = 14 };
/* A layout that is too large to show whole gets a short sample. */
enum { SAMPLE_BUFFERS = 16, SAMPLE_BARRIERS = 8 };

/* Where boxes would not fit, each buffer gets a line of its own. A column may stand for several
 * phases, and shows the most that the buffer does in any of them. */
static void write_timelines(sp_page *page, const sp_flow *flow, sp_boxes boxes)
{
    static const sp_column columns[] = {{"", SP_COLUMN_LEFT}, {"", SP_COLUMN_LEFT}};
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int phases = flow->phase_count;
    int width = (int)sp_min(page->style->width - 2 * SP_INDENT - NAME_WIDTH, MAX_TIMELINE);
    width = phases < width ? width / phases * phases : width;
    const char *live = sp_glyph(page, "█", "#"), *held = sp_glyph(page, "░", ":");
    for (int i = 0; i < boxes.count; i++) {
        const sp_box *box = &boxes.items[i];
        sp_text bar = {.arena = page->arena};
        for (int x = 0; x < width; x++) {
            int begin = x * phases / width, end = (int)sp_max((x + 1) * phases / width, begin + 1);
            sp_runs column = {&(sp_run){begin, end}, 1};
            sp_text_put(&bar, sp_runs_meet(column, box->used) >= 0 ? live
                              : sp_runs_meet(column, box->buffer->held) >= 0
                                  ? held
                                  : sp_glyph(page, "·", "."));
        }
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      sp_clip(page->arena, page->style, box->buffer->name, NAME_WIDTH));
        sp_table_cell(&table, SP_TONE_ACCENT, "%s", sp_text_string(&bar));
    }
    sp_page_section(page, "");
    sp_page_line(page, SP_TONE_DIM, "%s across, from %s to %s: %s live, %s held",
                 sp_counted(page->arena, phases, "phase"), flow->phases[0],
                 flow->phases[phases - 1], live, held);
    sp_page_table(page, &table);
}

static void write_buffers(sp_page *page, const sp_resolved *resolved, sp_boxes boxes)
{
    bool in_tensor = resolved->space == SP_TENSOR;
    const sp_column columns[] = {
        {"buffer", SP_COLUMN_LEFT},
        {"offset", SP_COLUMN_RIGHT},
        {in_tensor ? "columns" : "bytes", SP_COLUMN_RIGHT},
        {"align", SP_COLUMN_RIGHT},
        {in_tensor ? "shape" : "type", SP_COLUMN_PROSE},
    };
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; i < boxes.count; i++) {
        const sp_box *box = &boxes.items[i];
        const sp_buffer *buffer = box->buffer;
        const char *shape = sp_describe_shape(page->arena, buffer);
        sp_table_cell(&table, box->collides ? SP_TONE_BAD : SP_TONE_BOLD, "%s", buffer->name);
        sp_table_number(&table, SP_TONE_PLAIN, box->begin);
        sp_table_number(&table, SP_TONE_PLAIN, buffer->bytes);
        sp_table_number(&table, SP_TONE_PLAIN, buffer->align);
        if (buffer->host < 0)
            sp_table_cell(&table, SP_TONE_PLAIN, "%s", shape);
        else
            sp_table_cell(&table, SP_TONE_PLAIN, "%s, inside %s", shape,
                          resolved->buffers[buffer->host].name);
    }
    sp_page_section(page, "");
    sp_page_table(page, &table);
    sp_page_left_out(page, resolved->buffer_count - boxes.count, "smaller or aliased buffer");
}

static void explain_needs(sp_page *page, unsigned needs)
{
    if (needs & 1u << SP_NEEDS_MBARRIER_INVAL)
        sp_page_line(page, SP_TONE_DIM,
                     "mbarrier.inval: invalidate an mbarrier before its bytes are reused.");
    if (needs & 1u << SP_NEEDS_PROXY_FENCE)
        sp_page_line(page, SP_TONE_DIM,
                     "fence.proxy.async: between ordinary accesses and TMA on the same bytes.");
    if (needs & 1u << SP_NEEDS_CLUSTER_BARRIER)
        sp_page_line(page, SP_TONE_DIM,
                     "cluster barrier: where the blocks of a cluster write to each other.");
    if (needs & 1u << SP_NEEDS_TENSOR_FENCE)
        sp_page_line(page, SP_TONE_DIM,
                     "tcgen05.fence: before_thread_sync ahead of the barrier, and "
                     "after_thread_sync behind it.");
}

static void write_handovers(sp_page *page, const sp_placement *placement, int max_rows)
{
    static const sp_column columns[] = {
        {"after", SP_COLUMN_LEFT}, {"needs", SP_COLUMN_PROSE}, {"before", SP_COLUMN_PROSE}};
    sp_arena *arena = page->arena;
    sp_barrier_list list =
        sp_barrier_list_of(arena, placement, sp_glyph(page, "→", "->"), max_rows);
    sp_table table = {.arena = arena, .columns = columns, .column_count = SP_COUNT(columns)};
    unsigned needs = 0;
    for (const sp_barrier_row *row = list.rows; row < list.rows + list.count; row++) {
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      placement->resolved->layout->flow.phases[row->after]);
        sp_table_cell(&table, SP_TONE_WARN, "%s", sp_describe_needs(arena, row->needs));
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", row->points);
        needs |= row->needs;
    }
    if (list.count)
        sp_page_section(page, placement->resolved->space == SP_TENSOR ? "Handovers in tensor memory"
                                                                      : "Handovers");
    sp_page_table(page, &table);
    const char *left_out = sp_left_out_phrase(arena, placement, list);
    if (left_out)
        sp_page_line(page, SP_TONE_DIM, "%s", left_out);
    const char *refills = sp_refills_phrase(arena, placement);
    if (refills)
        sp_page_line(page, SP_TONE_PLAIN, "%s", refills);
    explain_needs(page, needs);
}

void sp_write_layout(sp_page *page, const sp_target_group *group)
{
    const sp_placement *placement = group->placement;
    const sp_resolved *resolved = placement->resolved;
    const char *heading = resolved->space == SP_TENSOR ? "Tensor memory"
                          : placement->tensor          ? "Shared memory"
                                                       : "Layout";
    sp_page_section(page, group->count == page->count
                              ? heading
                              : sp_format(page->arena, "%s for %s", heading,
                                          sp_target_group_title(page->arena, page->plans, group)));
    if (!resolved->buffer_count) {
        sp_page_line(page, SP_TONE_PLAIN, "There are no buffers.");
        return;
    }
    sp_page_line(page, SP_TONE_PLAIN, "%s", sp_placement_phrase(page->arena, placement));
    bool whole = resolved->buffer_count <= MAX_BUFFERS;
    sp_boxes boxes = sp_boxes_of(page->arena, placement, whole ? MAX_BUFFERS : SAMPLE_BUFFERS);
    const sp_flow *flow = &resolved->layout->flow;
    if (placement->bytes && !sp_write_map(page, group, boxes) && flow->phase_count > 1)
        write_timelines(page, flow, boxes);
    write_buffers(page, resolved, boxes);
    write_handovers(page, placement, whole ? MAX_BARRIERS : SAMPLE_BARRIERS);
}
