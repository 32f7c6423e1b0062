#include "lifetimes/stretches.h"

#include "base/arith.h"
#include "base/keys.h"
#include "judge/history.h"
#include "judge/order.h"
#include "recording/log.h"

enum {
    MAX_OPERAND_SPREAD = 4, /* wgmma reads 32 bytes of each row, and a swizzled row has 128 */
    MOST_STEPS = 1 << 29,
    BYTES_PER_STEP = 16,
    PLAIN_ALIGN = 16,
    BULK_ALIGN = 128,
    MMA_ALIGN = 1024 /* of the widest swizzle */
};

/* A block's runs of stretches are counted from 1. */
typedef struct {
    bool used, reads_older; /* in the present run */
    int64_t written;        /* bytes, in the present run */
    int64_t touched;        /* bytes, in the whole launch */
    uint32_t rewritten_in;  /* the last run that wrote all of those */
    sp_past *under_way;     /* asynchronous accesses that no barrier has come after yet */
} region_state;

typedef struct {
    sp_arena *arena;
    const sp_survey *survey;
    const sp_code_map *map;
    sp_regions *regions;
    sp_stretches out;
    sp_keys keys;      /* of the stretches */
    sp_names barriers; /* of a recording, by their places */
    int barrier_count;
    int64_t steps_left;
    bool *of_place; /* for each place of the map and each region: it has touched that */
    /* For the block that is being followed. */
    sp_order *order;
    sp_history history;
    region_state *states;
    uint32_t *written_in; /* for each byte of the window, a run */
    uint32_t run, last_run[SP_MAX_STRETCHES];
    int from, previous; /* the last barrier, and the stretch that ended at it */
    const sp_site *site;
} follower;

/* NULL past the limit. */
static sp_stretch *stretch_between(follower *f, int from, int to, const sp_site *site)
{
    uint64_t key = (uint64_t)from << 32 | (uint64_t)to;
    if (sp_keys_find(&f->keys, key) < 0 && f->out.count == SP_MAX_STRETCHES) {
        f->out.incomplete = true;
        return NULL;
    }
    int index = sp_keys_add(&f->keys, key);
    if (index == f->out.count)
        *SP_PUSH(f->arena, f->out.items, f->out.count) =
            (sp_stretch){from, to, site, .earliest_next = -1,
                         .uses = SP_NEW(f->arena, sp_stretch_use, f->regions->count)};
    return &f->out.items[index];
}

static void end_run(follower *f, int to)
{
    sp_stretch *stretch = stretch_between(f, f->from, to, f->site);
    if (!stretch)
        return;
    int index = (int)(stretch - f->out.items);
    int *earliest = f->previous < 0 ? NULL : &f->out.items[f->previous].earliest_next;
    if (earliest && (*earliest < 0 || index < *earliest))
        *earliest = index;
    stretch->times++;
    f->previous = index;
    f->last_run[index] = f->run;
    for (int i = 0; i < f->regions->count; i++) {
        region_state *state = &f->states[i];
        for (int other = 0; state->reads_older && other < f->out.count; other++)
            f->out.items[other].uses[i].carried |= f->last_run[other] > state->rewritten_in;
        stretch->uses[i].used |= state->used;
        if (state->used && state->written >= state->touched) {
            stretch->uses[i].written = true;
            state->rewritten_in = f->run;
        }
        state->used = state->reads_older = false;
        state->written = 0;
    }
    f->run++;
}

/* 0 if the map does not take it for a barrier of the whole block. */
static int number_of(follower *f, const sp_site *site)
{
    if (f->map) {
        SP_EACH_MAPPED(item, f->map, site)
        {
            if (item->barrier)
                return item->barrier;
        }
        return 0;
    }
    const char *name = sp_site_name(f->order->memory.arena, site);
    if (sp_names_find(&f->barriers, name) < 0)
        sp_names_add(&f->barriers, sp_format(f->arena, "%s", name), ++f->barrier_count);
    return sp_names_find(&f->barriers, name);
}

static void pass_barrier(follower *f, sp_block_barrier barrier)
{
    const sp_site *site = &f->survey->launch->sites[barrier.site];
    int number = number_of(f, site);
    if (!number)
        return;
    end_run(f, number);
    f->from = number;
    f->site = site;
    for (int i = 0; i < f->regions->count; i++) {
        region_state *state = &f->states[i];
        sp_forget_known(&f->history, &state->under_way, &(sp_view){barrier.clock, SP_ALL_LANES, 0});
        state->used = state->reads_older = state->under_way != NULL;
    }
}

static int64_t alignment_for(const sp_region *region, const sp_event *event, const sp_touch *touch)
{
    if (touch->of_mbarrier)
        return SP_MBARRIER_BYTES;
    if (event->kind >= SP_EVENT_MMA_READ)
        return MMA_ALIGN;
    return event->kind >= SP_EVENT_BULK_WRITE ? BULK_ALIGN
           : region->is_whole_array           ? 1
                                              : PLAIN_ALIGN;
}

/* A write that may go elsewhere on other inputs does not count toward writing all of a region. */
static void follow_bytes(follower *f, int index, const sp_event *event, const sp_touch *touch)
{
    const sp_region *region = &f->regions->items[index];
    region_state *state = &f->states[index];
    bool is_sure = !(event->flags & (SP_MADE_UP_ADDRESS | SP_MADE_UP_PATH | SP_UNKNOWN_SIZE));
    state->reads_older |= touch->reads && !is_sure && state->written < state->touched;
    if (state->reads_older && !touch->writes)
        return;
    f->order->memory.steps += sp_lane_count(touch->lanes) * (int64_t)touch->bytes / BYTES_PER_STEP;
    /* A damaged recording may have an array that leaves the window. */
    const int64_t region_end = sp_min(region->start + region->bytes, f->survey->end);
    SP_EACH_LANE(lane, touch->lanes)
    {
        int64_t end = sp_min((int64_t)touch->address[lane] + touch->bytes, region_end);
        for (int64_t at = sp_max(touch->address[lane], region->start); at < end; at++) {
            bool is_older = f->written_in[at] != f->run;
            state->reads_older |= touch->reads && is_older;
            if (touch->writes && is_sure) {
                state->written += is_older;
                f->written_in[at] = f->run;
            }
        }
    }
}

static void use_region(follower *f, int index, const sp_event *event, const sp_touch *touch)
{
    sp_region *region = &f->regions->items[index];
    const sp_site *site = &f->survey->launch->sites[event->site];
    if (event->block != touch->owner && !region->kept_because)
        region->kept_because = "other blocks reach it, and this block's barriers do not stop them";
    if (!region->site) {
        region->site = site;
        region->kind = event->kind;
    }
    region->align = sp_max(region->align, alignment_for(region, event, touch));
    f->states[index].used = true;
    if (touch->ending != SP_ENDS_AT_ONCE)
        sp_remember(&f->history, &f->states[index].under_way, event,
                    sp_order_column(f->order, event, touch->ending), sp_acting_lanes(touch),
                    touch->low);
    follow_bytes(f, index, event, touch);
    if (!f->map)
        return;
    SP_EACH_MAPPED(item, f->map, site)
    {
        f->of_place[(size_t)item->place * (size_t)f->regions->count + (size_t)index] = true;
    }
}

static void follow_touch(follower *f, const sp_event *event, const sp_touch *touch)
{
    /* A recorded operand's rows may lie in several regions, if several instructions wrote them. */
    int64_t high = event->flags & SP_WIDE_RANGE
                       ? touch->low + MAX_OPERAND_SPREAD * (int64_t)event->bytes
                       : touch->high;
    for (int i = 0; i < f->regions->count && f->regions->items[i].start < high; i++) {
        if (f->regions->items[i].start + f->regions->items[i].bytes > touch->low)
            use_region(f, i, event, touch);
    }
}

static void follow_block(follower *f, const sp_cluster_log *kept, int block)
{
    const sp_survey *survey = f->survey;
    sp_arena *scratch = sp_arena_child(f->arena);
    sp_touches *touches = sp_touches_new(scratch, survey->launch);
    sp_log_reader *log = sp_log_open(scratch, kept);
    f->order = sp_order_new(scratch, survey->launch, SP_STRICT);
    f->history = (sp_history){.threads = &f->order->threads};
    f->states = SP_NEW(scratch, region_state, f->regions->count);
    f->written_in = SP_NEW(scratch, uint32_t, survey->end);
    f->from = 0;
    f->previous = -1;
    f->site = NULL;
    for (int i = 0; i < f->regions->count; i++) {
        const sp_region *region = &f->regions->items[i];
        f->states[i].touched =
            sp_touched_between(survey, region->start, region->start + region->bytes);
        f->states[i].rewritten_in = f->run - 1;
    }
    int64_t passed = 0;
    for (const sp_event *event; (event = sp_log_next(log)) &&
                                sp_pay_for_event(&f->order->memory, &f->steps_left) &&
                                sp_order_step(f->order, event);) {
        sp_block_barrier last = sp_last_block_barrier(f->order->barriers, block);
        if (last.count > passed)
            pass_barrier(f, last);
        passed = last.count;
        if (event->block != block || survey->sites[event->site].is_mark)
            continue;
        sp_touches_of(event, touches);
        for (int i = 0; i < touches->count && !touches->items[i].in_tensor_memory; i++)
            follow_touch(f, event, &touches->items[i]);
    }
    end_run(f, 0);
    f->out.incomplete |= f->order->gave_up || f->steps_left < 0;
    sp_arena_free(scratch);
}

/* Adds the stretches that the code has, and to each all that its instructions touched anywhere. */
static void add_the_codes_stretches(follower *f)
{
    const sp_code_map *map = f->map;
    const sp_recorded_launch *launch = f->survey->launch;
    const sp_site *sites[SP_MAX_MAPPED_BARRIERS] = {0};
    uint64_t before[SP_MAX_MAPPED_BARRIERS] = {map->before_end};
    for (int i = 0; i < launch->site_count; i++) {
        SP_EACH_MAPPED(item, map, &launch->sites[i])
        {
            if (item->barrier) {
                sites[item->barrier] = &launch->sites[i];
                before[item->barrier] |= item->after;
            }
        }
    }
    for (int from = 0; from < SP_MAX_MAPPED_BARRIERS; from++) {
        for (int to = 0; to < SP_MAX_MAPPED_BARRIERS; to++) {
            sp_stretch *stretch =
                before[to] >> from & 1 ? stretch_between(f, from, to, sites[from]) : NULL;
            for (const sp_mapped_instruction *item = map->items;
                 stretch && item < map->items + map->count; item++) {
                const bool *touched = &f->of_place[(size_t)item->place * (size_t)f->regions->count];
                bool is_inside = item->after >> from & item->before >> to & 1 &&
                                 (item->arrays || item->is_shared);
                for (int i = 0; is_inside && i < f->regions->count; i++)
                    stretch->uses[i].used |= touched[i];
            }
        }
    }
}

sp_stretches sp_find_stretches(sp_arena *arena, const sp_survey *survey, const sp_code_map *map,
                               sp_regions *regions)
{
    const sp_recorded_launch *launch = survey->launch;
    follower f = {arena,
                  survey,
                  map,
                  regions,
                  .keys = {.arena = arena},
                  .barriers = {.arena = arena},
                  .steps_left = MOST_STEPS,
                  .run = 1};
    if (map)
        f.of_place = sp_alloc(arena, (size_t)map->place_count, (size_t)regions->count + 1);
    for (int i = 0; i < launch->cluster_count * launch->cluster_blocks && !f.out.incomplete; i++)
        follow_block(&f, &launch->clusters[i / launch->cluster_blocks], i % launch->cluster_blocks);
    if (map)
        add_the_codes_stretches(&f);
    f.out.incomplete |= map && map->has_too_many_barriers;
    return f.out;
}
