/* The search byte by byte, or rather granule by granule. Each granule of the traced arena has a
 * cell with its last reads and writes, and an access is held against the cells of the other zones
 * that the real plan puts on the same bytes.
 *
 * A read is stale if another zone has written the granule since its own zone first did, unless the
 * reader knows of a later write by its own zone: a refill. */
#include "lifetimes/clashes.h"

enum { PAGE_CELLS = 256 };

typedef struct {
    sp_past *reads, *writes, *refills;
    uint32_t first_write; /* a time, or 0 */
} cell;

typedef struct {
    sp_cluster_search common;
    cell **pages; /* for each block, `page_count` of them; NULL until needed */
    int page_count;
} searcher;

/* One lane's access to one granule. */
typedef struct {
    const sp_piece *piece;
    bool reads;
    sp_view view;
    int lane;
    uint32_t offset; /* in the traced arena */
} step;

static cell *cell_at(searcher *s, int owner, uint32_t offset)
{
    uint32_t index = offset >> s->common.shift;
    cell **page = &s->pages[owner * s->page_count + (int)(index / PAGE_CELLS)];
    if (!*page)
        *page = SP_SPEND(&s->common.replay.order->memory, cell, PAGE_CELLS);
    return &(*page)[index % PAGE_CELLS];
}

/* The other zone's cell on the same real bytes; NULL if it has none, or is no longer wanted. */
static const cell *cell_beneath(searcher *s, const step *at, int other)
{
    const sp_zone *zones = s->common.search->zones->items;
    int64_t offset = at->offset + zones[at->piece->zone].shift - zones[other].shift;
    if (offset < zones[other].begin || offset >= zones[other].end ||
        !s->common.search->wanted[sp_pair_index(at->piece->zone, other)])
        return NULL;
    return cell_at(s, at->piece->owner, (uint32_t)offset);
}

static sp_clash_kind clash_with(const searcher *s, const step *at, const cell *own,
                                const cell *other, sp_witness *witness)
{
    const sp_history *history = &s->common.history;
    bool writes = at->piece->writes;
    if (((at->reads || writes) && sp_find_unordered(history, other->writes, &at->view, witness)) ||
        (writes && sp_find_unordered(history, other->reads, &at->view, witness)))
        return SP_RACE;
    if (!at->reads || s->common.search->races_only || !own->first_write || !other->writes ||
        other->writes->time <= own->first_write ||
        sp_knows_one_after(history, own->refills, &at->view, other->writes->time))
        return SP_NO_CLASH;
    *witness = sp_past_witness(history, other->writes);
    return SP_STALE_READ;
}

static void remember(searcher *s, const step *at, sp_past **chain)
{
    sp_forget_known(&s->common.history, chain, &at->view);
    sp_remember(&s->common.history, chain, at->piece->event, at->piece->column, at->view.lanes,
                s->common.search->zones->arena.base + at->offset);
}

static void take_step(searcher *s, const step *at)
{
    const sp_piece *piece = at->piece;
    const sp_partners *partners = &s->common.partners[piece->zone];
    cell *own = NULL;
    uint32_t overwritten = 0;
    for (int i = 0; i < partners->count; i++) {
        const cell *other = cell_beneath(s, at, partners->zones[i]);
        if (!other)
            continue;
        own = own ? own : cell_at(s, piece->owner, at->offset);
        sp_witness witness;
        sp_clash_kind kind = clash_with(s, at, own, other, &witness);
        if (kind != SP_NO_CLASH) {
            uint32_t address = s->common.search->zones->arena.base + at->offset;
            sp_add_clash(s->common.search,
                         (sp_clash){kind,
                                    {partners->zones[i], piece->zone},
                                    {witness, sp_witness_of(piece->event, at->lane, address)}});
        }
        if (other->writes && other->writes->time > overwritten)
            overwritten = other->writes->time;
    }
    if (!own)
        return;
    if (at->reads)
        remember(s, at, &own->reads);
    if (piece->refills && own->first_write && overwritten > own->first_write &&
        !sp_knows_one_after(&s->common.history, own->refills, &at->view, overwritten))
        remember(s, at, &own->refills);
    if (piece->writes) {
        remember(s, at, &own->writes);
        own->first_write = own->first_write ? own->first_write : s->common.history.threads->now;
    }
}

static void visit(void *data, const sp_piece *piece)
{
    searcher *s = data;
    s->common.replay.stop = !s->common.search->wanted_count;
    if (!s->common.partners[piece->zone].count)
        return;
    s->common.history.in_pipeline = sp_is_in_pipeline(piece->event->kind);
    step at = {.piece = piece, .reads = sp_counts_as_read(s->common.search, piece)};
    uint32_t granule = 1U << s->common.shift;
    SP_EACH_LANE(lane, piece->lanes)
    {
        sp_view views[SP_WARP_LANES];
        int count = sp_order_views(s->common.replay.order, piece->event,
                                   piece->as_one ? piece->as_one : 1U << lane, views);
        at.lane = piece->as_one ? sp_first_lane(piece->as_one) : (int)lane;
        uint32_t begin = piece->address[lane] - s->common.search->zones->arena.base;
        for (at.offset = begin & -granule; at.offset < begin + piece->bytes; at.offset += granule) {
            for (int i = 0; i < count; i++) {
                at.view = views[i];
                take_step(s, &at);
            }
        }
    }
}

void sp_search_bytes(sp_clash_search *search)
{
    const sp_recorded_launch *launch = search->survey->launch;
    int shift = sp_granule_shift(search);
    int page_count = (int)(search->zones->arena.apart->bytes >> shift) / PAGE_CELLS + 1;
    for (int i = 0; i < launch->cluster_count && search->wanted_count; i++) {
        sp_arena *scratch = sp_arena_child(search->arena);
        searcher s = {.pages = SP_NEW(scratch, cell *,
                                      sp_arena_copies(&search->zones->arena, launch) * page_count),
                      .page_count = page_count};
        sp_search_cluster(scratch, search, i, &s.common, visit, &s);
        sp_arena_free(scratch);
    }
}
