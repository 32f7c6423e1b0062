/* The search of whole zones. It keeps each lane's last read and last write of a zone, wherever in
 * the zone they were, so it works on a warp's instruction at once. A warp that has been cleared
 * against a zone's partners stays so until one of them is touched again, which in a sound kernel
 * leaves next to nothing to do between barriers. Only the time of the last write is kept for each
 * byte, to tell whether a read wants contents that are older than a partner's write. */
#include "lifetimes/clashes.h"

enum { READS, WRITES };

/* The reads or the writes of one zone in one block. */
typedef struct {
    sp_past **by_column; /* NULL until the first */
    int *columns;        /* those that have a chain */
    int column_count;
    uint32_t first, last; /* times */
    int last_column;
} accesses;

typedef struct {
    accesses of[2];
    uint32_t *filled; /* for each granule, when it was last written, or 0; NULL until the first */
    /* How many granules have been written; and how many of those not since `overwritten`, the time
     * of the last write to any partner. While that is 0, no read needs to look at them. */
    uint32_t written, stale, overwritten;
} zone_state;

/* These lanes knew of all that they needed to before `time`. */
typedef struct {
    uint32_t time, lanes;
    int owner;
    bool in_pipeline; /* and so needed less */
} clearance;

typedef struct {
    sp_cluster_search common;
    zone_state *states;     /* for each block and zone */
    clearance **clearances; /* for each zone; then for each warp, to read and to write */
} searcher;

static zone_state *state_of(const searcher *s, int owner, int zone)
{
    return &s->states[owner * s->common.search->zones->count + zone];
}

static sp_witness witness_in(const sp_piece *piece, uint32_t lanes)
{
    int lane = sp_first_lane(piece->as_one ? piece->lanes : piece->lanes & lanes);
    return sp_witness_of(piece->event, piece->as_one ? sp_first_lane(piece->as_one) : lane,
                         piece->address[lane]);
}

/* Among the accesses from `since` on. `lanes` gets those of the piece that do not know it. */
static bool find_unordered(searcher *s, const sp_piece *piece, const accesses *past, uint32_t since,
                           sp_witness *witness, uint32_t *lanes)
{
    if (!past->last || past->last < since)
        return false;
    sp_view views[SP_WARP_LANES];
    int count =
        sp_order_views(s->common.replay.order, piece->event, sp_lanes_of_piece(piece), views);
    for (int i = 0; i < past->column_count; i++) {
        const sp_past *chain = past->by_column[past->columns[i]];
        for (int v = 0; chain->time >= since && v < count; v++) {
            *lanes = views[v].lanes;
            if (sp_find_unordered(&s->common.history, chain, &views[v], witness))
                return true;
        }
    }
    return false;
}

static void look_for_races(searcher *s, const sp_piece *piece, uint32_t since)
{
    const sp_partners *partners = &s->common.partners[piece->zone];
    for (int i = 0; i < partners->count; i++) {
        int other = partners->zones[i];
        const accesses *past = state_of(s, piece->owner, other)->of;
        sp_witness witness;
        uint32_t lanes;
        if (s->common.search->wanted[sp_pair_index(piece->zone, other)] &&
            (find_unordered(s, piece, &past[WRITES], since, &witness, &lanes) ||
             (piece->writes && find_unordered(s, piece, &past[READS], since, &witness, &lanes))))
            sp_add_clash(
                s->common.search,
                (sp_clash){SP_RACE, {other, piece->zone}, {witness, witness_in(piece, lanes)}});
    }
}

/* The lanes that read a granule which was last written before `time`. */
static uint32_t lanes_reading_older(const searcher *s, const sp_piece *piece,
                                    const uint32_t *filled, uint32_t time)
{
    uint32_t start =
        s->common.search->zones->arena.base + s->common.search->zones->items[piece->zone].begin;
    uint32_t granules = ((piece->bytes - 1) >> s->common.shift) + 1, lanes = 0;
    SP_EACH_LANE(lane, piece->lanes)
    {
        const uint32_t *times = filled + ((piece->address[lane] - start) >> s->common.shift);
        for (uint32_t g = 0; g < granules; g++) {
            if (times[g] - 1 < time - 1) /* 0, never written, wraps round */
                lanes |= 1U << lane;
        }
    }
    return lanes;
}

/* A read that is not ordered after its own zone's writes may get what was there before them. Which
 * bytes that concerns is left to the other search. */
static void note_unsettled(searcher *s, const sp_piece *piece, uint32_t since)
{
    const accesses *own = &state_of(s, piece->owner, piece->zone)->of[WRITES];
    const sp_partners *partners = &s->common.partners[piece->zone];
    for (int i = 0; i < partners->count; i++) {
        int pair = sp_pair_index(piece->zone, partners->zones[i]);
        if (s->common.search->unsettled[pair] ||
            s->common.search->zones->sharing[pair] != SP_DO_SHARE ||
            state_of(s, piece->owner, partners->zones[i])->of[WRITES].last <= own->first)
            continue;
        sp_witness witness;
        uint32_t lanes;
        if (!find_unordered(s, piece, own, since, &witness, &lanes))
            return;
        s->common.search->unsettled[pair] = true;
    }
}

static void look_for_stale_reads(searcher *s, const sp_piece *piece, uint32_t since)
{
    const zone_state *own = state_of(s, piece->owner, piece->zone);
    const sp_partners *partners = &s->common.partners[piece->zone];
    if (!own->of[WRITES].first || own->overwritten <= own->of[WRITES].first ||
        s->common.search->races_only)
        return;
    uint32_t fresh_after = own->of[WRITES].first; /* all that it reads is known to be no older */
    for (int i = 0; i < partners->count; i++) {
        int other = partners->zones[i];
        const accesses *writes = &state_of(s, piece->owner, other)->of[WRITES];
        if (writes->last <= fresh_after ||
            !s->common.search->wanted[sp_pair_index(piece->zone, other)])
            continue;
        uint32_t lanes = own->stale ? lanes_reading_older(s, piece, own->filled, writes->last) : 0;
        if (!lanes) {
            fresh_after = writes->last;
            continue;
        }
        sp_witness write =
            sp_past_witness(&s->common.history, writes->by_column[writes->last_column]);
        sp_add_clash(
            s->common.search,
            (sp_clash){SP_STALE_READ, {other, piece->zone}, {write, witness_in(piece, lanes)}});
    }
    if (s->common.search->unsettled && own->of[WRITES].last >= since)
        note_unsettled(s, piece, since);
}

static void remember(searcher *s, const sp_piece *piece, accesses *past)
{
    sp_order *order = s->common.replay.order;
    if (!past->by_column) {
        int most = sp_most_columns(&order->threads, s->common.search->survey->mbarrier_count);
        past->by_column = SP_SPEND(&order->memory, sp_past *, most);
        past->columns = SP_SPEND(&order->memory, int, most);
        past->first = order->threads.now;
    }
    if (!past->by_column[piece->column])
        past->columns[past->column_count++] = piece->column;
    past->last = order->threads.now;
    past->last_column = piece->column;
    sp_remember(&s->common.history, &past->by_column[piece->column], piece->event, piece->column,
                sp_lanes_of_piece(piece), piece->low);
}

static void note_fill(searcher *s, const sp_piece *piece, zone_state *state)
{
    const sp_zone *zone = &s->common.search->zones->items[piece->zone];
    sp_order *order = s->common.replay.order;
    int shift = s->common.shift;
    uint32_t total = (zone->end - zone->begin) >> shift;
    /* All times are after the partners' writes so far and before those to come, as new ones are. */
    if (state->written == total && !state->stale)
        return;
    if (!state->filled)
        state->filled = SP_SPEND(&order->memory, uint32_t, total);
    uint32_t start = s->common.search->zones->arena.base + zone->begin, now = order->threads.now;
    uint32_t granules = ((piece->bytes - 1) >> shift) + 1, *filled = state->filled;
    uint32_t overwritten = state->overwritten, first_writes = 0, refills = 0;
    bool fills = piece->refills;
    SP_EACH_LANE(lane, piece->lanes)
    {
        uint32_t *times = filled + ((piece->address[lane] - start) >> shift);
        for (uint32_t g = 0; g < granules; g++) {
            if (times[g] && !fills)
                continue;
            first_writes += !times[g];
            refills += times[g] && times[g] < overwritten && overwritten < now;
            times[g] = now;
        }
    }
    state->written += first_writes;
    state->stale -= refills;
}

static void note_write(searcher *s, const sp_piece *piece, zone_state *state)
{
    const sp_partners *partners = &s->common.partners[piece->zone];
    remember(s, piece, &state->of[WRITES]);
    for (int i = 0; i < partners->count; i++) {
        zone_state *other = state_of(s, piece->owner, partners->zones[i]);
        other->stale = other->written;
        other->overwritten = s->common.replay.order->threads.now;
    }
}

/* Renews the clearance of the piece's lanes, and gives the time from which they need checking. */
static uint32_t renew_clearance(searcher *s, const sp_piece *piece, int side)
{
    sp_order *order = s->common.replay.order;
    clearance **row = &s->clearances[piece->zone];
    if (!*row)
        *row = SP_SPEND(&order->memory, clearance, 2 * order->threads.warp_count);
    clearance *last = &(*row)[2 * sp_warp_of(&order->threads, piece->event) + side];
    uint32_t lanes = sp_lanes_of_piece(piece);
    uint32_t since = last->owner == piece->owner &&
                             last->in_pipeline <= s->common.history.in_pipeline &&
                             !(lanes & ~last->lanes)
                         ? last->time
                         : 0;
    *last = (clearance){order->threads.now, lanes, piece->owner, s->common.history.in_pipeline};
    return since;
}

static void note_stray(sp_stray *stray, const sp_piece *piece)
{
    if (stray->high && stray->zone != piece->zone)
        return;
    bool made_up = piece->event->made_up_arguments ||
                   piece->event->flags & (SP_MADE_UP_ADDRESS | SP_MADE_UP_PATH);
    if (stray->high && made_up && !stray->made_up)
        return;
    if (!stray->high || made_up != stray->made_up)
        *stray = (sp_stray){.low = piece->low, .zone = piece->zone, .made_up = made_up};
    stray->low = piece->low < stray->low ? piece->low : stray->low;
    if (piece->high > stray->high) {
        stray->high = piece->high;
        stray->witness = witness_in(
            piece, sp_lanes_with(piece->address, piece->lanes, piece->high - piece->bytes));
    }
}

static void look_for_strays(const sp_clash_search *search, const sp_piece *piece)
{
    const sp_zone *zone = &search->zones->items[piece->zone];
    if (!zone->owner_count && (piece->writes || !zone->overread))
        note_stray(&search->strays[piece->event->site], piece);
    if (search->cut_off && zone->owner_count && !zone->unplaced &&
        piece->high - search->zones->arena.base + zone->shift > search->real_limit)
        note_stray(&search->cut_off[piece->event->site], piece);
}

static void visit(void *data, const sp_piece *piece)
{
    searcher *s = data;
    if (s->common.search->strays && piece->sure)
        look_for_strays(s->common.search, piece);
    s->common.replay.stop = !s->common.search->strays && !s->common.search->wanted_count;
    if (!s->common.partners[piece->zone].count)
        return;
    zone_state *state = state_of(s, piece->owner, piece->zone);
    s->common.history.in_pipeline = sp_is_in_pipeline(piece->event->kind);
    if (piece->writes)
        look_for_races(s, piece, renew_clearance(s, piece, WRITES));
    if (sp_counts_as_read(s->common.search, piece)) {
        uint32_t since = renew_clearance(s, piece, READS);
        if (!piece->writes)
            look_for_races(s, piece, since);
        look_for_stale_reads(s, piece, since);
        remember(s, piece, &state->of[READS]);
    }
    if (piece->writes || piece->refills)
        note_fill(s, piece, state);
    if (piece->writes)
        note_write(s, piece, state);
}

void sp_search_whole_zones(sp_clash_search *search)
{
    const sp_recorded_launch *launch = search->survey->launch;
    int zone_count = search->zones->count;
    for (int i = 0; i < launch->cluster_count && (search->strays || search->wanted_count); i++) {
        sp_arena *scratch = sp_arena_child(search->arena);
        searcher s = {.states = SP_NEW(scratch, zone_state,
                                       sp_arena_copies(&search->zones->arena, launch) * zone_count),
                      .clearances = SP_NEW(scratch, clearance *, zone_count)};
        sp_search_cluster(scratch, search, i, &s.common, visit, &s);
        sp_arena_free(scratch);
    }
}
