/* Each instruction touches a range of addresses, and ranges that overlap make a region. A barrier
 * of the whole block starts a phase, the same one each time that its line is passed. A region is
 * live in every phase that the block is in between its first access and the end of its last. So two
 * regions that have no phase in common were never in use together, and a barrier lay between. */
#include "lifetimes/starter.h"

#include "base/arith.h"
#include "judge/history.h"
#include "judge/order.h"
#include "pack/pack.h"
#include "recording/log.h"

#include <stdio.h>

enum {
    MAX_PHASES = 1000,
    PADDING = 128, /* regions that are live alike are one, if no more than this lies between */
    MAX_OPERAND_SPREAD = 4, /* wgmma reads 32 bytes of each row, and a swizzled row has 128 */
    PLAIN_ALIGN = 16,
    BULK_ALIGN = 128,
    MMA_ALIGN = 1024 /* of the widest swizzle */
};

typedef struct {
    bool started, always_live;
    sp_run passed;      /* the phases since its first access */
    sp_past *under_way; /* asynchronous accesses that no barrier has come after yet */
} region_use;

typedef struct {
    sp_arena *arena;
    sp_starter *out;
    int64_t start; /* of the memory in the window */
    sp_order *order;
    sp_history history;
    region_use *uses;
    sp_names phase_names;
    int phase;
} reader;

static void join_regions(sp_region *kept, const sp_region *next)
{
    kept->bytes = sp_max(kept->bytes, next->offset + next->bytes - kept->offset);
    kept->align = sp_max(kept->align, next->align);
}

/* Joins each region to the one before it, if less than `gap` bytes lie between them. */
static void join_neighbours(sp_starter *out, int64_t gap, bool only_alike)
{
    int count = 0;
    for (int i = 0; i < out->region_count; i++) {
        sp_region *next = &out->regions[i], *last = count ? &out->regions[count - 1] : NULL;
        bool joins = last && next->offset < last->offset + last->bytes + gap;
        if (joins && only_alike)
            joins = last->live.begin == next->live.begin && last->live.end == next->live.end &&
                    last->site && next->site && last->site->line == next->site->line &&
                    last->kind == next->kind;
        if (joins)
            join_regions(last, next);
        else
            out->regions[count++] = *next;
    }
    out->region_count = count;
}

/* One wgmma reads two operands, which are found by the instructions that wrote them. */
static void find_regions(reader *r, sp_arena *scratch, const sp_survey *survey)
{
    sp_starter *out = r->out;
    sp_keyed *order = SP_NEW(scratch, sp_keyed, out->launch->site_count);
    for (int i = 0; i < out->launch->site_count; i++) {
        const sp_site_summary *site = &survey->sites[i];
        if (site->high > r->start && site->low < r->start + out->launched_bytes &&
            (site->kind != SP_EVENT_MMA_READ || out->incomplete))
            order[out->region_count++] = (sp_keyed){sp_max(site->low - r->start, 0), i};
    }
    sp_sort_keyed(order, out->region_count);
    out->regions = SP_NEW(r->arena, sp_region, out->region_count + 1);
    for (int i = 0; i < out->region_count; i++) {
        int64_t end = sp_min(survey->sites[order[i].index].high - r->start, out->launched_bytes);
        out->regions[i] =
            (sp_region){.offset = order[i].key, .bytes = end - order[i].key, .align = 1};
    }
    join_neighbours(out, 0, false);
    for (int64_t gap = 1; out->region_count > SP_MAX_TRACED_BUFFERS; gap *= 2)
        join_neighbours(out, gap, false);
}

static void cover(sp_run *run, sp_run more)
{
    *run = run->end ? (sp_run){(int)sp_min(run->begin, more.begin), (int)sp_max(run->end, more.end)}
                    : more;
}

static void pass_barrier(reader *r, sp_block_barrier barrier)
{
    sp_starter *out = r->out;
    const sp_site *site = &out->launch->sites[barrier.site];
    char name[32];
    snprintf(name, sizeof name, site->file ? "after_line_%u" : "after_0x%x",
             site->file ? (unsigned)site->line : site->offset);
    int known = sp_names_find(&r->phase_names, name);
    if (known < 0 && out->phases.count < MAX_PHASES) {
        known = out->phases.count;
        *SP_PUSH(r->arena, out->phases.items, out->phases.count) = sp_format(r->arena, "%s", name);
        sp_names_add(&r->phase_names, out->phases.items[known], known);
    }
    r->phase = known < 0 ? r->phase : known;
    for (int i = 0; i < out->region_count; i++) {
        region_use *use = &r->uses[i];
        if (!use->started)
            continue;
        cover(&use->passed, (sp_run){r->phase, r->phase + 1});
        sp_forget_known(&r->history, &use->under_way, &(sp_view){barrier.clock, SP_ALL_LANES, 0});
        if (use->under_way)
            out->regions[i].live = use->passed;
    }
}

static int64_t alignment_for(const sp_event *event, const sp_touch *touch)
{
    if (touch->of_mbarrier)
        return SP_MBARRIER_BYTES;
    if (event->kind == SP_EVENT_MMA_READ)
        return MMA_ALIGN;
    return event->kind >= SP_EVENT_BULK_WRITE ? BULK_ALIGN : PLAIN_ALIGN;
}

static void use_region(reader *r, int index, const sp_event *event, const sp_touch *touch)
{
    sp_region *region = &r->out->regions[index];
    region_use *use = &r->uses[index];
    /* The block's barriers say nothing of when another block's accesses are over. */
    use->always_live |= event->block != touch->owner;
    if (event->block)
        return;
    if (!use->started) {
        use->started = true;
        use->passed = (sp_run){r->phase, r->phase + 1};
        region->site = &r->out->launch->sites[event->site];
        region->kind = event->kind;
    }
    region->live = use->passed;
    region->align = sp_max(region->align, alignment_for(event, touch));
    if (touch->ending != SP_ENDS_AT_ONCE)
        sp_remember(&r->history, &use->under_way, event,
                    sp_order_column(r->order, event, touch->ending), event->lanes, touch->low);
}

static void follow_touch(reader *r, const sp_event *event, const sp_touch *touch)
{
    sp_starter *out = r->out;
    bool is_operand = event->kind == SP_EVENT_MMA_READ;
    int64_t low = touch->low - r->start, high = touch->high - r->start;
    out->incomplete |= touch->most_bytes > touch->bytes && !is_operand;
    /* An operand's rows may lie in several regions, if several instructions wrote them. */
    if (is_operand)
        high = low + MAX_OPERAND_SPREAD * (int64_t)event->bytes;
    for (int i = 0; i < out->region_count && out->regions[i].offset < high; i++) {
        if (out->regions[i].offset + out->regions[i].bytes > low)
            use_region(r, i, event, touch);
    }
}

static void follow_log(reader *r, const sp_survey *survey)
{
    int64_t barriers = 0;
    sp_touches *touches = sp_touches_new(r->order->memory.arena, survey->launch);
    sp_log_reader *log = sp_log_open(r->order->memory.arena, survey->launch->clusters);
    for (const sp_event *event; (event = sp_log_next(log)) && sp_order_step(r->order, event);) {
        sp_block_barrier last = sp_last_block_barrier(r->order->barriers);
        if (last.count > barriers)
            pass_barrier(r, last);
        barriers = last.count;
        sp_touches_of(event, touches);
        for (int i = 0; i < touches->count && !touches->items[i].in_tensor_memory &&
                        !survey->sites[event->site].is_mark;
             i++)
            follow_touch(r, event, &touches->items[i]);
    }
    r->out->incomplete |= r->order->gave_up;
}

static void fill_memory(sp_starter *out)
{
    if (!out->region_count)
        out->regions[out->region_count++].align = PLAIN_ALIGN;
    out->regions->offset = 0;
    for (int i = 0; i < out->region_count; i++) {
        int64_t end = i + 1 < out->region_count ? out->regions[i + 1].offset : out->launched_bytes;
        out->regions[i].bytes = end - out->regions[i].offset;
    }
}

static void settle_regions(const reader *r)
{
    sp_starter *out = r->out;
    if (out->incomplete && out->launched_bytes)
        fill_memory(out);
    for (int i = 0; i < out->region_count; i++) {
        if (out->incomplete || !r->uses[i].started || r->uses[i].always_live)
            out->regions[i].live = (sp_run){0, out->phases.count};
    }
    join_neighbours(out, PADDING, true);
    /* A region can need no more alignment than its place has. */
    for (sp_region *region = out->regions; region < out->regions + out->region_count; region++) {
        int64_t address = r->start + region->offset;
        if (address)
            region->align = sp_min(region->align, address & -address);
    }
}

static int64_t pack_regions(sp_arena *scratch, const sp_starter *starter)
{
    sp_item *items = SP_NEW(scratch, sp_item, starter->region_count);
    for (int i = 0; i < starter->region_count; i++) {
        const sp_region *region = &starter->regions[i];
        items[i] = (sp_item){region->bytes, region->align, -1, {&region->live, 1}, 0};
    }
    sp_pack_problem problem = {items, starter->region_count, starter->phases.count};
    return sp_pack(scratch, &problem,
                   &(sp_pack_options){.effort = SP_DEFAULT_EFFORT, .capacity = -1})
        .bytes;
}

sp_starter sp_starter_of(sp_arena *arena, const sp_survey *survey)
{
    const sp_recorded_launch *launch = survey->launch;
    sp_starter out = {.launch = launch,
                      .is_static = !launch->dynamic_bytes && launch->static_bytes,
                      .incomplete = launch->clusters->cut};
    out.launched_bytes = out.is_static ? launch->static_bytes : launch->dynamic_bytes;
    for (int i = 0; i < launch->unseen_count; i++)
        out.incomplete |= sp_hides_accesses(launch->unseen[i].kind);
    *SP_PUSH(arena, out.phases.items, out.phases.count) = "start";
    sp_arena *scratch = sp_arena_child(arena);
    reader r = {.arena = arena,
                .out = &out,
                .start = out.is_static ? launch->static_start : launch->dynamic_start,
                .order = sp_order_new(scratch, launch, SP_STRICT),
                .phase_names = {.arena = scratch}};
    r.history.threads = &r.order->threads;
    find_regions(&r, scratch, survey);
    r.uses = SP_NEW(scratch, region_use, out.region_count + 1);
    follow_log(&r, survey);
    settle_regions(&r);
    out.packed_bytes = pack_regions(scratch, &out);
    sp_arena_free(scratch);
    return out;
}
