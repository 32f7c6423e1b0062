/* Lists the barriers that a placement needs.
 *
 * Two buffers that share bytes take turns. A point is a path through the phases from one's turn to
 * the other's, with no turn of either between. If a has phases 0 and 2, and b has phase 1, and
 * phases 1 to 2 loop, the points are a to b after 0, b to a after 1, and a to b after 2.
 *
 * A buffer's turn is the phases that it holds. A host holds its aliases' phases too, so between
 * those two it is the live phases. Where both are live the alias is a view of the host's data, and
 * nothing changes hands unless one of them arrives to be written anew.
 *
 * A refill is a path from a buffer's live phase to a fresh one, along which some of its bytes are
 * in nobody else's hands. */
#include "plan/handovers.h"

#include "base/arith.h"
#include "layout/flow.h"
#include "plan/other_values.h"
#include "plan/paths.h"

#include <stdlib.h>

enum {
    /* Pins that collide share bytes but hand nothing over, and their pairs can be very many. */
    MAX_COLLIDING_PAIRS = 2000000,
    MAX_STEPS = 10000000
};

typedef struct {
    sp_arena *arena; /* for the result */
    sp_arena *work, *scratch;
    sp_placement *placement;
    const sp_resolved *resolved;
    const sp_buffer *buffers;
    sp_path_finder *finder;
    int64_t steps_left;
    int points_left; /* refills count too */
} lister;

typedef struct {
    int *items;
    int count;
} buffer_list;

const char *sp_need_name(sp_need need)
{
    static const char *const names[SP_NEED_KINDS] = {"barrier", "mbarrier-inval", "proxy-fence",
                                                     "cluster-barrier", "tcgen05-fence"};
    return names[need];
}

const sp_further_need sp_further_needs[SP_FURTHER_NEEDS] = {
    {"copy-wait", "cp.async or a TMA load may still write the old contents",
     "cp.async.wait_group or a wait on its mbarrier, before the barrier"},
    {"bulk-read-wait", "a bulk or TMA store reads the old contents",
     "cp.async.bulk.wait_group.read by the thread that issued it, before the barrier"},
    {"mma-wait", "wgmma or tcgen05.mma reads the old contents",
     "a wait for it to complete, before the barrier"},
    {"proxy-fence", "ordinary stores write what TMA or such an MMA then reads or replaces",
     "fence.proxy.async after those stores, and then a barrier"},
};

bool sp_may_need_more(const sp_placement *placement)
{
    return placement->resolved->space == SP_SHARED &&
           (placement->handover_count || placement->refill_count);
}

const char *sp_describe_further_needs(sp_arena *arena)
{
    sp_text text = {.arena = arena};
    sp_text_put(&text, "A barrier alone orders no asynchronous access.");
    for (int i = 0; i < SP_FURTHER_NEEDS; i++)
        sp_text_printf(&text, " If %s: %s.", sp_further_needs[i].condition,
                       sp_further_needs[i].cure);
    return text.data;
}

const char *sp_describe_needs(sp_arena *arena, unsigned needs)
{
    sp_text list = {.arena = arena};
    sp_list_add(&list, "%s",
                needs & 1U << SP_NEEDS_CLUSTER_BARRIER ? "cluster barrier" : "barrier");
    if (needs & 1U << SP_NEEDS_MBARRIER_INVAL)
        sp_list_add(&list, "mbarrier.inval");
    if (needs & 1U << SP_NEEDS_PROXY_FENCE)
        sp_list_add(&list, "fence.proxy.async");
    if (needs & 1U << SP_NEEDS_TENSOR_FENCE)
        sp_text_put(&list, " with tcgen05.fence");
    return list.data;
}

/* Gives `holds`, and marks the lists as cut short if it does not. */
static bool within_limit(lister *l, bool holds)
{
    l->placement->handovers_truncated |= !holds;
    return holds;
}

static bool spend(lister *l, int64_t steps)
{
    l->steps_left -= steps;
    return within_limit(l, l->steps_left >= 0 && l->points_left >= 0);
}

/* Takes room for `count` points or refills; false if there is not that much. */
static bool take_room(lister *l, int count)
{
    l->points_left -= count;
    return spend(l, count);
}

static bool find_paths(lister *l, sp_runs starts, sp_runs ends, sp_runs stops,
                       sp_phase_paths *paths)
{
    return spend(l, stops.count) && spend(l, sp_find_paths(l->finder, starts, ends, stops,
                                                           l->steps_left, l->scratch, paths));
}

static int compare_places(sp_phase_path a, sp_phase_path b)
{
    return a.after != b.after ? sp_compare(a.after, b.after) : sp_compare(a.before, b.before);
}

static int by_way(const void *left, const void *right)
{
    return compare_places(*(const sp_phase_path *)left, *(const sp_phase_path *)right);
}

static void sort_paths(sp_phase_paths *paths)
{
    if (paths->count > 1)
        qsort(paths->items, (size_t)paths->count, sizeof *paths->items, by_way);
}

static bool is_nested(const lister *l, int a, int b)
{
    return l->buffers[a].host == b || l->buffers[b].host == a;
}

/* The phases in which `buffer` has the bytes that it shares with `other`. */
static sp_runs turn_of(const lister *l, int buffer, int other)
{
    return is_nested(l, buffer, other) ? l->buffers[buffer].live : l->buffers[buffer].held;
}

static bool find_paths_between(lister *l, int from, int to, sp_phase_paths *paths)
{
    sp_runs giver = turn_of(l, from, to), taker = turn_of(l, to, from);
    sp_runs taken = sp_runs_union(l->scratch, sp_phases_without(l->scratch, taker, giver),
                                  l->buffers[to].fresh);
    return find_paths(l, sp_phases_without(l->scratch, giver, taker), taken,
                      sp_runs_union(l->scratch, giver, taker), paths);
}

/* Fills in a handover from the points between `a` and `b`, if they have any. False at a limit. */
static bool find_points(lister *l, int a, int b, sp_handover *handover)
{
    sp_arena_reset(l->scratch);
    sp_phase_paths paths = {0};
    if (!spend(l, 1) || !find_paths_between(l, a, b, &paths) ||
        !find_paths_between(l, b, a, &paths) || !take_room(l, paths.count))
        return false;
    sort_paths(&paths);
    handover->points = SP_NEW(l->arena, sp_handover_point, paths.count);
    handover->point_count = paths.count;
    for (int i = 0; i < paths.count; i++) {
        sp_phase_path path = paths.items[i];
        bool from_a = sp_runs_has(turn_of(l, a, b), path.after);
        handover->points[i] =
            (sp_handover_point){from_a ? a : b, from_a ? b : a, path.after, path.before};
        handover->repeats |= handover->points[i].from != handover->points[0].from;
    }
    return true;
}

/* The first point of two buffers that hold no phase in common, which takes no search. */
static sp_handover first_turn(const lister *l, int a, int b)
{
    bool a_first = l->buffers[a].held.items[0].begin < l->buffers[b].held.items[0].begin;
    sp_handover handover = {.from = a_first ? a : b, .to = a_first ? b : a};
    sp_runs held = l->buffers[handover.from].held;
    handover.before = l->buffers[handover.to].held.items[0].begin;
    handover.after = held.items[sp_runs_search(held, handover.before) - 1].end - 1;
    handover.repeats =
        held.items[held.count - 1].end > l->resolved->layout->flow.earliest[handover.before];
    return handover;
}

static bool add_handover(lister *l, sp_handover handover)
{
    sp_placement *placement = l->placement;
    if (!within_limit(l, placement->handover_count < SP_MAX_HANDOVERS))
        return false;
    *SP_PUSH(l->arena, placement->handovers, placement->handover_count) = handover;
    return true;
}

/* Among buffers sorted by where they begin, the pairs that share bytes and do not conflict. */
static void list_overlaps(lister *l, const sp_keyed *order, int count)
{
    int colliding = 0;
    for (int k = 0; k < count; k++) {
        const sp_buffer *lower = &l->buffers[order[k].index];
        for (int u = k + 1; u < count && order[u].key < order[k].key + lower->bytes; u++) {
            bool collides = sp_runs_meet(lower->sets, l->buffers[order[u].index].sets) >= 0;
            if (collides ? !within_limit(l, ++colliding <= MAX_COLLIDING_PAIRS)
                         : !add_handover(l, first_turn(l, order[k].index, order[u].index)))
                return;
        }
    }
}

static void list_overlaps_at_other_values(lister *l)
{
    if (!l->resolved->layout->runtime_count || l->resolved->space != SP_SHARED ||
        !within_limit(l, l->resolved->buffer_count <= SP_MAX_PAIRED_BUFFERS))
        return;
    int count;
    const sp_buffer_pair *pairs =
        sp_pairs_at_other_values(l->work, l->placement, SP_MAX_HANDOVERS + 1, &count);
    for (int i = 0; i < count; i++) {
        sp_handover handover = first_turn(l, pairs[i].lower, pairs[i].upper);
        handover.at_other_values = true;
        if (!add_handover(l, handover))
            return;
    }
}

/* Past the limits, a handover has only its first point. */
static void add_points(lister *l, sp_handover *handover)
{
    if (find_points(l, handover->from, handover->to, handover))
        return;
    sp_handover_point first = {handover->from, handover->to, handover->after, handover->before};
    handover->points = sp_copy(l->arena, &first, 1, sizeof first);
    handover->point_count = 1;
}

static void list_hosts_with_aliases(lister *l)
{
    for (int i = 0; i < l->resolved->buffer_count; i++) {
        const sp_buffer *alias = &l->buffers[i];
        sp_handover handover = {.at_other_values = !alias->bytes};
        if (alias->host < 0 || !sp_can_have_bytes(l->resolved, alias))
            continue;
        if (!find_points(l, alias->host, i, &handover))
            return;
        if (!handover.point_count)
            continue;
        handover.from = handover.points->from;
        handover.to = handover.points->to;
        handover.after = handover.points->after;
        handover.before = handover.points->before;
        if (!add_handover(l, handover))
            return;
    }
}

unsigned sp_common_needs(const sp_resolved *resolved)
{
    return 1U << SP_NEEDS_BARRIER |
           (resolved->cluster_size > 1 ? 1U << SP_NEEDS_CLUSTER_BARRIER : 0) |
           (resolved->space == SP_TENSOR ? 1U << SP_NEEDS_TENSOR_FENCE : 0);
}

static unsigned needs_on_leaving(const sp_resolved *resolved, const sp_buffer *buffer)
{
    return sp_common_needs(resolved) |
           (buffer->type->has_mbarrier ? 1U << SP_NEEDS_MBARRIER_INVAL : 0) |
           (buffer->swizzle ? 1U << SP_NEEDS_PROXY_FENCE : 0);
}

/* Toward a buffer outside it, a host needs whatever its aliases need. */
static void add_needs(lister *l)
{
    const sp_resolved *resolved = l->resolved;
    unsigned *with_aliases = SP_NEW(l->work, unsigned, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (sp_can_have_bytes(resolved, &l->buffers[i]))
            with_aliases[sp_outermost(resolved, i)] |= needs_on_leaving(resolved, &l->buffers[i]);
    }
    for (int i = 0; i < l->placement->handover_count; i++) {
        sp_handover *handover = &l->placement->handovers[i];
        const sp_buffer *from = &l->buffers[handover->from], *to = &l->buffers[handover->to];
        bool inside = from->host >= 0 || to->host >= 0;
        unsigned giver = inside ? needs_on_leaving(resolved, from) : with_aliases[handover->from];
        unsigned taker = inside ? needs_on_leaving(resolved, to) : with_aliases[handover->to];
        /* The taker's mbarriers need invalidating only if it gives the bytes back. */
        handover->needs =
            giver | (handover->repeats ? taker : taker & ~(1U << SP_NEEDS_MBARRIER_INVAL));
    }
}

/* The paths on which the buffer's byte at `offset` stays its own. */
static bool find_refills_at(lister *l, int index, buffer_list others, int64_t offset,
                            sp_phase_paths *paths)
{
    const sp_buffer *buffer = &l->buffers[index];
    const int64_t *offsets = l->placement->offsets;
    if (!buffer->bytes)
        return offset != offsets[index] ||
               find_paths(l, buffer->live, buffer->fresh, buffer->live, paths);
    if (offset < offsets[index] || offset >= offsets[index] + buffer->bytes)
        return true;
    sp_runs stops = buffer->live;
    for (int k = 0; k < others.count; k++) {
        int other = others.items[k];
        bool covers = offsets[other] <= offset && offset < offsets[other] + l->buffers[other].bytes;
        if (covers)
            stops = sp_runs_union(l->scratch, stops, turn_of(l, other, index));
        if (!spend(l, covers ? stops.count : 1))
            return false;
    }
    return find_paths(l, buffer->live, buffer->fresh, stops, paths) && spend(l, paths->count);
}

/* `others` share bytes with it. Fewer of them cover a byte only where one has just ended, so only
 * those bytes and its first need a look. */
static bool list_refills_of(lister *l, int index, buffer_list others)
{
    const int64_t *offsets = l->placement->offsets;
    sp_phase_paths paths = {0};
    bool ok = find_refills_at(l, index, others, offsets[index], &paths);
    for (int k = 0; ok && k < others.count; k++) {
        int other = others.items[k];
        ok = find_refills_at(l, index, others, offsets[other] + l->buffers[other].bytes, &paths);
    }
    sort_paths(&paths);
    for (int i = 0; ok && i < paths.count; i++) {
        if (i && !compare_places(paths.items[i - 1], paths.items[i]))
            continue;
        if ((ok = take_room(l, 1)))
            *SP_PUSH(l->arena, l->placement->refills, l->placement->refill_count) =
                (sp_refill){index, paths.items[i].after, paths.items[i].before};
    }
    return ok;
}

static void list_refills(lister *l)
{
    const sp_placement *placement = l->placement;
    buffer_list *partners = SP_NEW(l->work, buffer_list, l->resolved->buffer_count);
    for (int i = 0; i < placement->handover_count; i++) {
        int from = placement->handovers[i].from, to = placement->handovers[i].to;
        *SP_PUSH(l->work, partners[from].items, partners[from].count) = to;
        *SP_PUSH(l->work, partners[to].items, partners[to].count) = from;
    }
    for (int i = 0; i < l->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &l->buffers[i];
        if (!buffer->fresh.count || !sp_can_have_bytes(l->resolved, buffer))
            continue;
        sp_arena_reset(l->scratch);
        /* An alias also loses its bytes to whatever takes its host's. */
        buffer_list others = {0}, hosts = buffer->host < 0 ? others : partners[buffer->host];
        for (int k = 0; k < partners[i].count; k++)
            *SP_PUSH(l->scratch, others.items, others.count) = partners[i].items[k];
        for (int k = 0; k < hosts.count; k++) {
            if (l->buffers[hosts.items[k]].host < 0)
                *SP_PUSH(l->scratch, others.items, others.count) = hosts.items[k];
        }
        if (!spend(l, hosts.count) || !list_refills_of(l, i, others))
            return;
    }
}

static int by_handover_order(const void *left, const void *right)
{
    const sp_handover *a = left, *b = right;
    if (a->before != b->before)
        return sp_compare(a->before, b->before);
    if (a->after != b->after)
        return sp_compare(a->after, b->after);
    return a->from != b->from ? sp_compare(a->from, b->from) : sp_compare(a->to, b->to);
}

static int by_refill_order(const void *left, const void *right)
{
    const sp_refill *a = left, *b = right;
    int order =
        compare_places((sp_phase_path){a->after, a->before}, (sp_phase_path){b->after, b->before});
    return order ? order : sp_compare(a->buffer, b->buffer);
}

void sp_find_handovers(sp_arena *arena, sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    sp_arena *work = sp_arena_child(arena);
    lister l = {.arena = arena,
                .work = work,
                .scratch = sp_arena_child(work),
                .placement = placement,
                .resolved = resolved,
                .buffers = resolved->buffers,
                .finder = sp_path_finder_new(work, &resolved->layout->flow),
                .steps_left = MAX_STEPS,
                .points_left = SP_MAX_BARRIER_POINTS};
    int count;
    const sp_keyed *order = sp_solid_by_offset(work, resolved, placement->offsets, &count);
    if (!placement->no_overlap)
        list_overlaps(&l, order, count);
    order = sp_aliases_by_offset(work, resolved, &count);
    list_overlaps(&l, order, count);
    list_overlaps_at_other_values(&l);
    for (int i = 0; i < placement->handover_count; i++)
        add_points(&l, &placement->handovers[i]);
    list_hosts_with_aliases(&l);
    add_needs(&l);
    list_refills(&l);
    sp_arena_free(work);
    if (placement->handover_count)
        qsort(placement->handovers, (size_t)placement->handover_count, sizeof(sp_handover),
              by_handover_order);
    if (placement->refill_count)
        qsort(placement->refills, (size_t)placement->refill_count, sizeof(sp_refill),
              by_refill_order);
}
