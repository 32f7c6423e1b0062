/* Remembered failures. Many orders of placing lead to the same lows, or to higher ones, and facts
 * that no packing satisfies stay so however they were reached, in later attempts too, and at any
 * lower capacity. Forgetting one, or failing to find it, costs only time.
 *
 * They are found in two ways. The recent ones are each watched through a fact that is false, and
 * looked at when that becomes true; undoing only makes facts false, so it needs no work here. That
 * misses nothing but slows as they grow in number. So all are also filed under the set that the
 * search was working on and the load left in it, which is where they mostly come up again. */
#include "pack/trail.h"

enum { WATCHED_PER_ITEM = 4, FIRST_BINS = 64, MAX_TRIED = 64, MAX_BYTES = 24 << 20 };

typedef struct nogood {
    struct nogood *next; /* in its bin */
    uint32_t hash;
    int count;
    sp_lower_bound facts[];
} nogood;

typedef struct {
    int64_t low;
    nogood *failure;
} watch;

typedef SP_STACK(watch) watch_list;

struct sp_nogoods {
    sp_arena *arena; /* of the failures and their bins */
    nogood **bins;
    size_t bin_count, count, bytes;
    watch_list *watches; /* for each item */
    int watched;
};

sp_nogoods *sp_nogoods_new(sp_arena *arena, int item_count)
{
    sp_nogoods *nogoods = SP_NEW(arena, sp_nogoods, 1);
    nogoods->arena = sp_arena_child(arena);
    nogoods->watches = SP_NEW(arena, watch_list, item_count);
    return nogoods;
}

static void drop_watches(sp_search *search)
{
    for (int i = 0; i < search->graph->item_count; i++)
        search->nogoods->watches[i].count = 0;
    search->nogoods->watched = 0;
}

void sp_nogoods_forget(sp_search *search)
{
    sp_nogoods *nogoods = search->nogoods;
    drop_watches(search);
    sp_arena_reset(nogoods->arena);
    nogoods->bin_count = nogoods->count = nogoods->bytes = 0;
}

static void add_watch(sp_search *search, sp_lower_bound fact, nogood *failure)
{
    watch_list *list = &search->nogoods->watches[fact.item];
    SP_RESERVE(search->arena, *list, 1);
    list->items[list->count++] = (watch){fact.low, failure};
}

static uint32_t hash_of_state(const sp_search *search)
{
    uint64_t load = (uint64_t)search->sets[search->focus].load;
    return (uint32_t)sp_scatter((load << 20) + (uint64_t)search->focus);
}

static void file(sp_nogoods *nogoods, nogood *failure)
{
    nogood **bin = &nogoods->bins[failure->hash & (nogoods->bin_count - 1)];
    failure->next = *bin;
    *bin = failure;
}

static void add_bins(sp_nogoods *nogoods)
{
    nogood **old = nogoods->bins;
    size_t old_count = nogoods->bin_count;
    nogoods->bin_count = old_count ? 4 * old_count : FIRST_BINS;
    nogoods->bins = SP_NEW(nogoods->arena, nogood *, nogoods->bin_count);
    for (size_t b = 0; b < old_count; b++) {
        for (nogood *failure = old[b], *next = NULL; failure; failure = next) {
            next = failure->next;
            file(nogoods, failure);
        }
    }
}

void sp_nogoods_add(sp_search *search, int watched)
{
    sp_nogoods *nogoods = search->nogoods;
    if (nogoods->bytes > (size_t)MAX_BYTES)
        sp_nogoods_forget(search);
    if (nogoods->watched++ > WATCHED_PER_ITEM * search->graph->item_count)
        drop_watches(search);
    if (nogoods->count++ == nogoods->bin_count)
        add_bins(nogoods);

    size_t bytes = sizeof(nogood);
    for (int s = 0; s < search->suspects.count; s++)
        bytes += search->blames[search->suspects.items[s]] ? sizeof(sp_lower_bound) : 0;
    nogood *failure = sp_alloc(nogoods->arena, 1, bytes);
    for (int s = 0; s < search->suspects.count; s++) {
        int item = search->suspects.items[s];
        if (search->blames[item])
            failure->facts[failure->count++] = (sp_lower_bound){search->blames[item], item};
    }
    failure->hash = hash_of_state(search);
    file(nogoods, failure);
    add_watch(search, (sp_lower_bound){search->blames[watched], watched}, failure);
    nogoods->bytes += bytes;
    search->work->spent += 100 + 8 * (int64_t)search->suspects.count;
}

/* Whether a failure has a false fact, which then comes first. If not, its facts are blamed. */
static bool is_avoided(sp_search *search, nogood *failure)
{
    sp_lower_bound *facts = failure->facts;
    int f = 0;
    while (f < failure->count && facts[f].low <= search->lows[facts[f].item])
        f++;
    search->work->spent += 30 + 2 * f;
    if (f == failure->count) {
        while (f--)
            sp_blame(search, facts[f].item, facts[f].low);
        return false;
    }
    sp_lower_bound first = facts[0];
    facts[0] = facts[f];
    facts[f] = first;
    return true;
}

bool sp_nogoods_allow_item(sp_search *search, int item)
{
    watch_list *list = &search->nogoods->watches[item];
    search->work->spent += list->count;
    for (int w = list->count - 1; w >= 0; w--) {
        watch seen = list->items[w];
        if (seen.low > search->lows[item])
            continue;
        if (!is_avoided(search, seen.failure))
            return false;
        list->items[w] = list->items[--list->count];
        add_watch(search, seen.failure->facts[0], seen.failure);
    }
    return true;
}

bool sp_nogoods_allow_state(sp_search *search)
{
    const sp_nogoods *nogoods = search->nogoods;
    if (!nogoods->count)
        return true;
    nogood *failure = nogoods->bins[hash_of_state(search) & (nogoods->bin_count - 1)];
    for (int tried = 0; failure && tried < MAX_TRIED; failure = failure->next, tried++)
        if (!is_avoided(search, failure))
            return false;
    return true;
}
