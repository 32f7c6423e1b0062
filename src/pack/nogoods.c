/* Remembered failures. Many orders of placing lead to the same lows, or to higher ones, and facts
 * that no packing satisfies stay so however they were reached, in later attempts too, and at any
 * lower capacity.
 *
 * Each failure is watched through one of its facts that is false, and is looked at only when that
 * becomes true. Undoing only makes facts false, so it needs no work here. */
#include "pack/trail.h"

enum { KEPT_FACTS = 1 << 16, MAX_FACTS = 1 << 19 };

typedef struct {
    int64_t low;
    int first, count; /* of the failure's facts */
} watch;

typedef SP_STACK(watch) watch_list;

struct sp_nogoods {
    SP_STACK(sp_fact) facts;
    watch_list *watches; /* for each item */
};

sp_nogoods *sp_nogoods_new(sp_arena *arena, int item_count)
{
    sp_nogoods *nogoods = SP_NEW(arena, sp_nogoods, 1);
    nogoods->watches = SP_NEW(arena, watch_list, item_count);
    return nogoods;
}

static void add_watch(sp_search *search, sp_fact fact, int first, int count)
{
    watch_list *list = &search->nogoods->watches[fact.item];
    SP_RESERVE(search->arena, *list, 1);
    list->items[list->count++] = (watch){fact.low, first, count};
}

void sp_nogoods_add(sp_search *search, int watched)
{
    sp_nogoods *nogoods = search->nogoods;
    int first = nogoods->facts.count;
    if (first + search->suspects.count > MAX_FACTS / 2)
        return;
    SP_RESERVE(search->arena, nogoods->facts, search->suspects.count);
    for (int s = 0; s < search->suspects.count; s++) {
        int item = search->suspects.items[s];
        if (search->blames[item])
            nogoods->facts.items[nogoods->facts.count++] = (sp_fact){search->blames[item], item};
    }
    add_watch(search, (sp_fact){search->blames[watched], watched}, first,
              nogoods->facts.count - first);
    search->work->spent += 3 * (int64_t)search->suspects.count;
}

bool sp_nogoods_allow(sp_search *search, int item)
{
    watch_list *list = &search->nogoods->watches[item];
    search->work->spent += list->count;
    for (int w = list->count - 1; w >= 0; w--) {
        watch seen = list->items[w];
        if (seen.low > search->lows[item])
            continue;
        const sp_fact *facts = search->nogoods->facts.items + seen.first;
        int f = 0;
        while (f < seen.count && facts[f].low <= search->lows[facts[f].item])
            f++;
        search->work->spent += 20 + f;
        if (f == seen.count) {
            while (f--)
                sp_blame(search, facts[f].item, facts[f].low);
            return false;
        }
        list->items[w] = list->items[--list->count];
        add_watch(search, facts[f], seen.first, seen.count);
    }
    return true;
}

void sp_nogoods_tidy(sp_search *search, bool stale)
{
    if (!stale && search->nogoods->facts.count < KEPT_FACTS)
        return;
    search->nogoods->facts.count = 0;
    for (int i = 0; i < search->graph->item_count; i++)
        search->nogoods->watches[i].count = 0;
}
