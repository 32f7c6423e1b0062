/* Each access is held against the earlier ones in its cells, and is then added to them. Two race if
 * one writes and the later does not know that the earlier is over. That is a property of the order
 * and not of the run's timing, so one run stands for every schedule in which the threads take the
 * same branches.
 *
 * A cell's chains are searched from the newest, and only as far back as a write that follows all
 * before it and that the access knows. In a sound kernel that is the first. Most reads do not even
 * come to their cells: they know the summary of their page's writes, and are postponed. */
#include "judge/races.h"

#include "judge/postponed.h"

enum { WORD = 4, STEPS_PER_PAIR = 16 };

struct sp_races {
    sp_pairs *pairs;
    sp_order *const *orders;
    sp_order *order; /* the strict one */
    sp_settling settling;
    sp_shadow shadow;
    sp_postponed postponed;
    uint64_t barriers; /* 1 + how many all threads have passed together */
    bool *has_fenced;  /* for each warp: since its last write */
    bool any_block_scoped, any_remote_strong;
};

/* An access on its way through the cells. */
typedef struct {
    const sp_event *event;
    const sp_touch *touch;
    sp_kept_access access;
    const sp_view *views; /* of its lanes, each of which must know the earlier accesses */
    int view_count;
    sp_view view; /* the one that is being checked */
    bool checks, adds;
    uint32_t address; /* of the cell */
} visit;

sp_races *sp_races_new(sp_pairs *pairs, sp_order *const orders[SP_LENIENCIES])
{
    sp_order *order = orders[SP_STRICT];
    sp_races *races = SP_SPEND(&order->memory, sp_races, 1);
    *races = (sp_races){.pairs = pairs,
                        .orders = orders,
                        .order = order,
                        .settling = {.threads = &order->threads, .place_of = pairs->place_of},
                        .postponed = {.shadow = &races->shadow, .round = 1},
                        .barriers = 1,
                        .has_fenced = SP_SPEND(&order->memory, bool, order->threads.warp_count)};
    sp_shadow_start(&races->shadow, &order->threads.clocks, &races->settling, pairs->launch);
    return races;
}

static uint32_t unknown_lanes(const sp_races *races, const visit *v, const sp_kept_access *earlier)
{
    if (v->view.clock->all[earlier->column] >= earlier->time)
        return 0;
    return sp_unordered_lanes(&races->order->threads, &v->view, earlier,
                              sp_is_in_pipeline(v->access.kind));
}

/* A thread that has acted on what it read from a flag comes after the write that it saw. */
static bool was_polled(const sp_races *races, const visit *v, const sp_shadow_cell *cell,
                       const sp_kept_access *write)
{
    for (const sp_link *link = cell->strong; link && link->access.time >= write->time;
         link = link->next) {
        const sp_kept_access *poll = &link->access;
        if (poll->flags & SP_POLLS && poll->flags & (SP_STRONG | SP_VOLATILE) &&
            (unknown_lanes(races, v, poll) != poll->lanes ||
             (poll->warp == v->access.warp && poll->lanes & v->view.lanes)))
            return true;
    }
    return false;
}

/* Whether two accesses may be made in any order. */
static bool commute(const sp_races *races, const visit *v, const sp_shadow_cell *cell,
                    const sp_link *link)
{
    const sp_kept_access *a = &link->access, *b = &v->access;
    unsigned either = a->traits | b->traits, both = a->traits & b->traits;
    int per_block = races->order->threads.warps_per_block;
    if (both & SP_IS_STRONG)
        return !(either & SP_IS_BLOCK_SCOPED) || a->warp / per_block == b->warp / per_block;
    if (either & SP_IS_OF_MBARRIER)
        return a->kind == b->kind;
    if (either & SP_IS_STRONG && (a->traits & SP_IS_STRONG ? b : a)->flags & SP_VOLATILE)
        return true;
    if (a->traits & SP_IS_WRITE && a->flags & (SP_STRONG | SP_VOLATILE) &&
        was_polled(races, v, cell, a))
        return true;
    bool one_value =
        both & SP_IS_WRITE && !(either & SP_IS_STRONG) && link->version == cell->version;
    races->pairs->any_of_one_value |= one_value;
    return one_value;
}

static void report(sp_races *races, const visit *v, sp_pair_kind kind, sp_kept_access earlier,
                   uint32_t lanes)
{
    sp_kept_access later = v->access;
    earlier.lanes = lanes;
    later.lanes = v->view.lanes;
    races->order->memory.steps += STEPS_PER_PAIR;
    sp_weigh_pair(races->pairs, races->orders, v->event,
                  (sp_pair){.kind = kind,
                            .accesses = {earlier, later},
                            .memory = sp_memory_of(v->touch),
                            .address = v->address});
}

/* True if the visitor knows the earlier access. */
static bool hold_against(sp_races *races, const visit *v, const sp_shadow_cell *cell,
                         const sp_link *link)
{
    const sp_kept_access *earlier = &link->access;
    uint32_t unknown = unknown_lanes(races, v, earlier);
    races->order->memory.steps++;
    if (unknown && !commute(races, v, cell, link))
        report(races, v, SP_UNORDERED, *earlier, unknown);
    if (!unknown && v->access.traits & SP_IS_ASYNC_PROXY &&
        !(earlier->traits & SP_IS_OF_MBARRIER) &&
        !sp_is_fenced(&races->order->threads, v->view.clock, earlier->column, earlier->lanes,
                      earlier->time))
        report(races, v, SP_UNFENCED, *earlier, earlier->lanes);
    return !unknown;
}

/* True if the visitor knows all that it was held against. */
static bool check_cell(sp_races *races, const visit *v, const sp_shadow_cell *cell)
{
    bool knows_all = true, writes = v->access.traits & SP_IS_WRITE;
    uint32_t horizon = 0;
    for (const sp_link *link = &cell->writes; link && link->access.time > horizon;
         link = link->next) {
        bool knows = hold_against(races, v, cell, link);
        knows_all &= knows;
        if (knows && link->access.traits & SP_FOLLOWS_ALL)
            horizon = link->access.time;
    }
    for (const sp_link *link = cell->reads; writes && link && link->access.time > horizon;
         link = link->next)
        knows_all &= hold_against(races, v, cell, link);
    if (v->access.traits & SP_IS_STRONG && !(races->any_block_scoped && races->any_remote_strong))
        return knows_all;
    for (const sp_link *link = cell->strong; link && link->access.time > horizon;
         link = link->next) {
        if (writes || link->access.traits & SP_IS_WRITE)
            knows_all &= hold_against(races, v, cell, link);
    }
    return knows_all;
}

static void visit_cell(sp_races *races, visit *v, sp_shadow_cell *cell)
{
    bool knows_all = v->checks;
    for (int i = 0; v->checks && i < v->view_count; i++) {
        v->view = v->views[i];
        knows_all &= check_cell(races, v, cell);
    }
    if (!v->adds)
        return;
    sp_kept_access added = v->access;
    if (knows_all && (added.traits & (SP_IS_WRITE | SP_IS_STRONG | SP_IS_UNSURE)) == SP_IS_WRITE)
        added.traits |= SP_FOLLOWS_ALL;
    sp_shadow_add(&races->shadow, cell, &added);
}

/* Whether a lane's write changes the bytes from `begin` to `end` of its own. */
static bool changes(const visit *v, uint32_t lane, uint32_t begin, uint32_t end)
{
    if (!(v->access.traits & SP_IS_WRITE))
        return false;
    if (v->touch->reads || v->touch->of_mbarrier)
        return true;
    if (v->event->bytes > SP_MAX_LANE_WORDS * WORD)
        return !(v->event->unchanged[0] >> lane & 1);
    uint32_t unchanged = SP_ALL_LANES;
    for (uint32_t word = begin / WORD; word * WORD < end && word < SP_MAX_LANE_WORDS; word++)
        unchanged &= v->event->unchanged[word];
    return !(unchanged >> lane & 1);
}

static void visit_lane(sp_races *races, visit *v, uint32_t lane)
{
    int memory = sp_memory_of(v->touch);
    sp_shadow *shadow = &races->shadow;
    uint32_t begin = v->touch->address[lane], lane_end = begin + v->touch->bytes;
    lane_end = lane_end < sp_shadow_end(shadow, memory) ? lane_end : sp_shadow_end(shadow, memory);
    for (v->address = begin; v->address < lane_end;) {
        sp_shadow_page *page = &shadow->pages[memory][v->address >> SP_PAGE_SHIFT];
        uint32_t end = sp_end_in_page(v->address, lane_end);
        sp_shadow_cell *cell = sp_cells_for(shadow, page, v->address, end);
        for (uint32_t size = 1U << page->shift; v->address < end; v->address += size, cell++) {
            cell->version +=
                v->adds && changes(v, lane, v->address - begin, v->address - begin + size);
            visit_cell(races, v, cell);
        }
    }
}

static inline bool holds_only_what_all_know(sp_races *races, sp_shadow_cell *cell)
{
    const sp_clock *known = races->settling.known_to_all;
    const sp_kept_access *last = &cell->writes.access;
    return (!last->time || (known && known->all[last->column] >= last->time)) &&
           (!cell->links || sp_drop_links_if_all_know(&races->shadow, cell));
}

static bool overwrite_several(sp_races *races, const visit *v, sp_shadow_page *page,
                              sp_kept_access access, uint32_t lane)
{
    uint32_t begin = v->touch->address[lane], end = begin + v->touch->bytes;
    if (sp_end_in_page(begin, end) != end)
        return false;
    sp_shadow_cell *cells = sp_cells_for(&races->shadow, page, begin, end);
    uint32_t size = 1U << page->shift, count = (end - begin) >> page->shift;
    for (uint32_t i = 0; i < count; i++) {
        if (!holds_only_what_all_know(races, &cells[i]))
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        cells[i].writes.access = access;
        cells[i].writes.version = cells[i].version += changes(v, lane, i * size, (i + 1) * size);
    }
    return true;
}

/* The commonest write needs no check, since all know what its cells hold. Gives the lanes for which
 * that is not so. */
static uint32_t overwrite_settled(sp_races *races, const visit *v)
{
    const sp_touch *touch = v->touch;
    sp_shadow_page *pages = races->shadow.pages[sp_memory_of(touch)];
    sp_kept_access access = v->access;
    access.traits |= SP_FOLLOWS_ALL;
    uint32_t unchanged = SP_ALL_LANES, left = touch->lanes, bytes = touch->bytes;
    for (uint32_t word = 0; word * WORD < bytes; word++)
        unchanged &= v->event->unchanged[word];
    SP_EACH_LANE(lane, touch->lanes)
    {
        uint32_t address = touch->address[lane];
        sp_shadow_page *page = &pages[address >> SP_PAGE_SHIFT];
        access.lanes = touch->as_one ? touch->as_one : 1U << lane;
        if (1U << page->shift == bytes && !(address & (bytes - 1)) && page->cells) {
            sp_shadow_cell *cell = &page->cells[address % SP_PAGE_BYTES >> page->shift];
            if (!holds_only_what_all_know(races, cell))
                break;
            cell->writes.access = access;
            cell->writes.version = cell->version += !(unchanged >> lane & 1);
        } else if (!overwrite_several(races, v, page, access, lane)) {
            break;
        }
        left &= left - 1;
    }
    return left;
}

static void visit_cells(sp_races *races, visit *v)
{
    const sp_touch *touch = v->touch;
    uint32_t lanes = touch->lanes;
    bool is_weak_write = (v->access.traits & (SP_IS_WRITE | SP_IS_STRONG)) == SP_IS_WRITE;
    if (v->access.traits == SP_IS_WRITE && v->event->kind <= SP_EVENT_COPY &&
        touch->high <= sp_shadow_end(&races->shadow, sp_memory_of(touch)))
        lanes = overwrite_settled(races, v);
    if (!touch->as_one && touch->high - touch->low == touch->bytes && !is_weak_write) {
        visit_lane(races, v, (uint32_t)sp_first_lane(lanes));
        return;
    }
    visit one = *v;
    sp_view view;
    SP_EACH_LANE(lane, lanes)
    {
        if (!touch->as_one) {
            view = sp_view_of_lane(&races->order->threads, v->access.warp, lane);
            one.access.lanes = view.lanes;
            one.views = &view;
            one.view_count = 1;
        }
        visit_lane(races, &one, lane);
    }
}

static bool knows_summary(sp_races *races, const visit *v, sp_summary *summary)
{
    if (!summary || !sp_summary_meets(summary, v->touch->low, v->touch->high))
        return true;
    for (int i = 0; i < v->view_count; i++) {
        if (!sp_knows_summary(summary, v->views[i].clock, races->settling.known_to_all) ||
            (v->access.traits & SP_IS_ASYNC_PROXY &&
             !sp_summary_is_fenced(summary, &races->order->threads, v->views[i].clock)))
            return false;
    }
    return true;
}

static bool knows_blurred(const sp_races *races, const visit *v, const sp_clock *blurred)
{
    for (int i = 0; i < v->view_count; i++) {
        if (!sp_clock_within(races->shadow.clocks, blurred, v->views[i].clock))
            return false;
    }
    return !(v->access.traits & SP_IS_ASYNC_PROXY);
}

static void take_write(sp_races *races, visit *v, uint32_t high)
{
    const sp_touch *touch = v->touch;
    int memory = sp_memory_of(touch);
    sp_shadow_page *pages = races->shadow.pages[memory];
    if (v->access.traits & SP_IS_ASYNC_PROXY &&
        !knows_summary(races, v, &races->postponed.of_unfenced))
        sp_place_unfenced_reads(&races->postponed);
    for (uint32_t at = touch->low; at < high; at = sp_end_in_page(at, high)) {
        sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
        if (!knows_summary(races, v, sp_postponed_in(&races->postponed, page))) {
            sp_place_reads_of_page(&races->postponed, memory, at);
            page->eager_in = races->barriers;
        }
        if (page->blurred && !knows_blurred(races, v, page->blurred))
            sp_spend_the_rest(races->shadow.memory);
        sp_summarise(races->shadow.memory, &page->written, &v->access, at,
                     sp_end_in_page(at, high));
    }
    v->checks = v->adds = true;
    visit_cells(races, v);
}

static void take_read(sp_races *races, visit *v, uint32_t high)
{
    const sp_touch *touch = v->touch;
    sp_shadow_page *pages = races->shadow.pages[sp_memory_of(touch)];
    v->adds = v->access.traits & SP_IS_STRONG || !touch->shape || high < touch->high;
    for (uint32_t at = touch->low; at < high; at = sp_end_in_page(at, high)) {
        sp_shadow_page *page = &pages[at >> SP_PAGE_SHIFT];
        v->checks = v->checks || !knows_summary(races, v, &page->written);
        v->adds |= page->eager_in == races->barriers;
    }
    if (!v->adds)
        sp_postpone(&races->postponed, &v->access, touch);
    else if (!(v->access.traits & SP_IS_STRONG))
        v->adds =
            !sp_blur_if_need_be(&races->shadow, &v->access, sp_memory_of(touch), touch->low, high);
    if (v->checks || v->adds)
        visit_cells(races, v);
}

static void take_touch(sp_races *races, const sp_event *event, const sp_touch *touch,
                       sp_kept_access access)
{
    sp_view views[SP_WARP_LANES];
    visit v = {event, touch, access, views,
               .view_count = sp_order_views(races->order, event, access.lanes, views)};
    uint32_t end = sp_shadow_end(&races->shadow, sp_memory_of(touch));
    sp_shadow_pages(&races->shadow, sp_memory_of(touch));
    (touch->writes ? take_write : take_read)(races, &v, touch->high < end ? touch->high : end);
}

/* The commonest read: it is plain, its warp has one view, and that knows its pages' writes. */
static bool postpone_at_once(sp_races *races, const sp_event *event, const sp_touch *touch,
                             int warp)
{
    const sp_threads *threads = &races->order->threads;
    sp_shadow_page *pages = races->shadow.pages[touch->owner];
    if (threads->warps[warp].view_count > 1 || !pages || !touch->shape ||
        touch->high > races->shadow.end[0])
        return false;
    const sp_clock *clock = threads->warps[warp].views->clock;
    for (uint32_t at = touch->low >> SP_PAGE_SHIFT; at <= (touch->high - 1) >> SP_PAGE_SHIFT;
         at++) {
        sp_summary *written = &pages[at].written;
        if (pages[at].eager_in == races->barriers ||
            !sp_knows_summary(written, clock, races->settling.known_to_all))
            return false;
    }
    sp_kept_access access = {
        threads->now,   sp_acting_lanes(touch), event->site,          event->flags,
        (uint16_t)warp, (uint16_t)warp,         (uint8_t)event->kind, .traits = 0};
    sp_postpone(&races->postponed, &access, touch);
    return true;
}

static bool is_strong(const sp_races *races, const sp_event *event, const sp_touch *touch, int warp)
{
    if (touch->of_mbarrier)
        return touch->reads;
    if (event->flags & (SP_STRONG | SP_POLLS) || (touch->reads && touch->writes))
        return true;
    /* Before there were release and acquire, this is how a flag was set. */
    return event->flags & SP_VOLATILE && touch->writes && races->has_fenced[warp] &&
           touch->high - touch->low == touch->bytes;
}

static unsigned traits_of(sp_races *races, const sp_event *event, const sp_touch *touch, int warp)
{
    unsigned traits = touch->writes ? SP_IS_WRITE : 0;
    if (touch->of_mbarrier)
        traits |= SP_IS_OF_MBARRIER;
    else if (event->kind >= SP_EVENT_BULK_WRITE && !touch->in_tensor_memory)
        traits |= SP_IS_ASYNC_PROXY;
    if (!is_strong(races, event, touch, warp))
        return traits;
    if (!touch->of_mbarrier) {
        bool block_scoped = event->scope == SP_SCOPE_BLOCK && !(event->flags & SP_VOLATILE);
        traits |= block_scoped ? SP_IS_BLOCK_SCOPED : 0;
        races->any_block_scoped |= block_scoped;
        races->any_remote_strong |= touch->owner != event->block;
    }
    return traits | SP_IS_STRONG;
}

/* The bytes that a recorder cannot be sure of come after those that it can. */
static void take_unsure_part(sp_races *races, const sp_event *event, const sp_touch *sure,
                             sp_kept_access access)
{
    uint32_t addresses[SP_WARP_LANES], sure_bytes = sure->bytes;
    sp_touch rest = *sure;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        addresses[lane] = rest.address[lane] + sure_bytes;
    rest.address = addresses;
    rest.bytes = event->bytes - sure_bytes;
    rest.low += sure_bytes;
    rest.high += rest.bytes;
    access.traits |= SP_IS_UNSURE;
    take_touch(races, event, &rest, access);
}

static void follow_synchronisation(sp_races *races, const sp_event *event, int warp)
{
    races->has_fenced[warp] |= event->kind == SP_EVENT_FENCE;
    /* Only a copy that has an mbarrier can write over what was read. */
    races->settling.reads_need_fences |= event->kind == SP_EVENT_MBARRIER_INIT &&
                                         races->pairs->launch->tells & SP_TELLS_PROXY_FENCES;
    const sp_clock *known = sp_known_to_all(races->order->barriers);
    if (known == races->settling.known_to_all)
        return;
    races->settling.known_to_all = known;
    races->barriers++;
    sp_drop_settled_reads(&races->postponed);
}

__attribute__((noinline)) static void take_event(sp_races *races, const sp_event *event,
                                                 const sp_touches *touches)
{
    sp_threads *threads = &races->order->threads;
    int warp = sp_warp_of(threads, event);
    if (!sp_event_has_addresses(event->kind))
        follow_synchronisation(races, event, warp);
    for (const sp_touch *touch = touches->items; touch < touches->items + touches->count; touch++) {
        int column = touch->ending == SP_ENDS_AT_ONCE
                         ? warp
                         : sp_order_column(races->order, event, touch->ending);
        sp_kept_access access = {.time = threads->now,
                                 .lanes = sp_acting_lanes(touch),
                                 .site = event->site,
                                 .flags = event->flags,
                                 .column = (uint16_t)column,
                                 .warp = (uint16_t)warp,
                                 .kind = (uint8_t)event->kind,
                                 .traits = (uint8_t)traits_of(races, event, touch, warp)};
        take_touch(races, event, touch, access);
        if (touch->bytes < event->bytes && !touch->of_mbarrier)
            take_unsure_part(races, event, touch, access);
        races->has_fenced[warp] &= !touch->writes;
    }
}

void sp_races_step(sp_races *races, const sp_event *event, const sp_touches *touches)
{
    races->pairs->made_up_arguments[event->site] |= event->made_up_arguments;
    bool is_plain_read = (event->kind == SP_EVENT_LOAD || event->kind == SP_EVENT_MATRIX_LOAD) &&
                         !(event->flags & (SP_STRONG | SP_POLLS)) && touches->count;
    if (!is_plain_read ||
        !postpone_at_once(races, event, touches->items, sp_warp_of(&races->order->threads, event)))
        take_event(races, event, touches);
}
