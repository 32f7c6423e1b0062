#include "lifetimes/clashes.h"

static sp_partners *partners_of(sp_arena *arena, const sp_clash_search *search)
{
    int count = search->zones->count;
    sp_partners *partners = SP_NEW(arena, sp_partners, count);
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < count; b++) {
            if (search->wanted[sp_pair_index(a, b)])
                *SP_PUSH(arena, partners[a].zones, partners[a].count) = b;
        }
    }
    return partners;
}

int sp_granule_shift(const sp_clash_search *search)
{
    if (sp_is_of_columns(&search->zones->arena))
        return 0;
    return __builtin_ctz(search->survey->granule | search->zones->granule);
}

void sp_search_cluster(sp_arena *arena, sp_clash_search *search, int cluster,
                       sp_cluster_search *common, void (*visit)(void *data, const sp_piece *piece),
                       void *data)
{
    sp_replay *replay = &common->replay;
    *common = (sp_cluster_search){
        .search = search,
        .replay = sp_replay_of(arena, search->survey, search->zones, cluster, search->leniency),
        .shift = sp_granule_shift(search),
        .partners = partners_of(arena, search)};
    common->history.threads = &replay->order->threads;
    replay->from = search->from;
    replay->visit = visit;
    replay->data = data;
    sp_run_replay(replay);
    search->doubts |= replay->order->doubts;
    search->gave_up |= replay->order->gave_up;
}

void sp_add_clash(sp_clash_search *search, sp_clash clash)
{
    int pair = sp_pair_index(clash.zones[0], clash.zones[1]);
    search->found[pair] = sp_copy(search->arena, &clash, 1, sizeof clash);
    search->wanted[pair] = false;
    search->wanted_count--;
}

bool sp_counts_as_read(sp_clash_search *search, const sp_piece *piece)
{
    bool excused = piece->reads && !piece->writes && search->leniency == SP_LENIENT &&
                   search->zones->items[piece->zone].overread;
    if (excused)
        search->doubts |= 1U << SP_DOUBT_EXTENT;
    return piece->reads && !excused;
}
