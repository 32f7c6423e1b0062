/* Every change to the search's state goes on a trail, with its cause.
 *
 * A failure is a list of facts, "this item is at least so high", that no packing satisfies. As the
 * trail is undone, a fact that stops being true is replaced by the facts that caused it, each as
 * weak as will do, so the list is a true failure of the state at every moment. A placing that
 * lifted none of the blamed items had no part in it, and is undone without trying its alternative.
 * At the first that did, the list says that the placed item cannot be beneath all the blamed items
 * that it lifted. Those become the supports of its deferral, and the list its reason. */
#include "pack/trail.h"

/* The caller has made room. */
static void note(sp_search *search, sp_change_kind kind, int item, int cause)
{
    search->trail.items[search->trail.count++] =
        (sp_trail_step){search->lows[item], cause, (unsigned)item & 0xfffffff, kind & 0xf};
}

static void lift(sp_search *search, int item, int64_t low, sp_change_kind kind, int cause)
{
    note(search, kind, item, cause);
    search->lows[item] = low + sp_gap(low, search->graph->items[item].align);
}

static void set_placed(sp_search *search, int item, bool placed)
{
    int sign = placed ? -1 : 1;
    const sp_item *shape = &search->graph->items[item];
    int64_t size = sign * shape->size, padding = sign * sp_most_padding(shape);
    sp_list sets = search->graph->sets[item];
    for (int s = 0; s < sets.count; s++) {
        search->sets[sets.items[s]].load += size;
        search->sets[sets.items[s]].padding += padding;
    }
    search->placed[item] = placed;
    search->unplaced += sign;
    search->work->spent += 10 + sets.count;
}

static sp_list supports_of(const sp_search *search, int deferral)
{
    const sp_deferral *found = &search->deferrals.items[deferral];
    return (sp_list){search->supports.items + found->first_support, found->support_count};
}

static bool has(sp_list list, int value)
{
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == value)
            return true;
    return false;
}

void sp_trail_place(sp_search *search, int item)
{
    sp_list around = search->graph->neighbours[item];
    SP_RESERVE(search->arena, search->trail, 1 + 2 * around.count);
    note(search, SP_PLACED, item, 0);
    set_placed(search, item, true);
    int64_t end = search->lows[item] + search->graph->items[item].size;
    for (int n = 0; n < around.count; n++) {
        int other = around.items[n], deferral = search->deferred[other];
        if (search->placed[other])
            continue;
        if (search->lows[other] < end)
            lift(search, other, end, SP_LIFTED_BY_ITEM, item);
        if (deferral >= 0 && has(supports_of(search, deferral), item)) {
            note(search, SP_RESUMED, other, deferral);
            search->deferred[other] = -1;
        }
    }
    search->work->spent += 3 * (int64_t)around.count;
}

void sp_trail_lift_deferred(sp_search *search)
{
    SP_RESERVE(search->arena, search->trail, search->deferrals.count);
    int64_t ticks = search->deferrals.count;
    for (int d = 0; d < search->deferrals.count; d++) {
        int item = search->deferrals.items[d].item;
        if (search->deferred[item] != d)
            continue;
        sp_list supports = supports_of(search, d);
        int64_t end = INT64_MAX;
        for (int s = 0; s < supports.count && end > search->lows[item]; s++, ticks += 3)
            end = sp_min(end, search->lows[supports.items[s]] +
                                  search->graph->items[supports.items[s]].size);
        if (end > search->lows[item])
            lift(search, item, end, SP_LIFTED_BY_DEFERRAL, d);
    }
    search->work->spent += ticks;
}

void sp_trail_defer(sp_search *search, int item)
{
    SP_RESERVE(search->arena, search->trail, 1);
    SP_RESERVE(search->arena, search->deferrals, 1);
    SP_RESERVE(search->arena, search->supports, search->scratch.count);
    SP_RESERVE(search->arena, search->facts, search->suspects.count);
    note(search, SP_DEFERRED, item, 0);
    search->deferred[item] = search->deferrals.count;
    search->deferrals.items[search->deferrals.count++] = (sp_deferral){
        item, search->supports.count, search->scratch.count, search->facts.count, false};
    for (int s = 0; s < search->scratch.count; s++)
        search->supports.items[search->supports.count++] = search->scratch.items[s];
    search->work->spent += 4 * (int64_t)search->suspects.count;
    while (search->suspects.count) {
        int suspect = search->suspects.items[--search->suspects.count];
        if (search->blames[suspect])
            search->facts.items[search->facts.count++] =
                (sp_lower_bound){search->blames[suspect], suspect};
        search->blames[suspect] = 0;
        search->listed[suspect] = false;
    }
}

/* Clears an item's blame, and blames what lies beneath it for ending as high as that took. */
static void pass_blame(sp_search *search, int item, sp_list beneath)
{
    const sp_item *items = search->graph->items;
    int64_t end = search->blames[item] - sp_residue(search->blames[item] - 1, items[item].align);
    search->blames[item] = 0;
    for (int b = 0; b < beneath.count; b++)
        sp_blame(search, beneath.items[b], end - items[beneath.items[b]].size);
    search->work->spent += 3 * (int64_t)beneath.count;
}

/* Replaces the blame on each deferral from `first` on by its facts. That waits as long as it can,
 * so that it is done once for a failure, and no fact is cleared by what was drawn from it. */
static void blame_reasons(sp_search *search, int first)
{
    int end = search->facts.count;
    for (int d = search->deferrals.count - 1; d >= first; d--, search->work->spent++) {
        sp_deferral *deferral = &search->deferrals.items[d];
        if (deferral->blamed) {
            for (int f = deferral->first_fact; f < end; f++)
                sp_blame(search, search->facts.items[f].item, search->facts.items[f].low);
            search->work->spent += 2 * (int64_t)(end - deferral->first_fact);
        }
        deferral->blamed = false;
        end = deferral->first_fact;
    }
}

static void drop_deferral(sp_search *search)
{
    blame_reasons(search, search->deferrals.count - 1);
    sp_deferral last = search->deferrals.items[--search->deferrals.count];
    search->facts.count = last.first_fact;
    search->supports.count = last.first_support;
    search->deferred[last.item] = -1;
}

static void undo(sp_search *search, sp_trail_step change)
{
    search->lows[change.item] = change.old_low;
    if (change.kind == SP_PLACED)
        set_placed(search, change.item, false);
    else if (change.kind == SP_DEFERRED)
        drop_deferral(search);
    else if (change.kind == SP_RESUMED)
        search->deferred[change.item] = change.cause;
}

/* Gives the last placed item that the failure rests on, with the blamed items that it lifted in
 * `scratch`; or -1. */
static int undo_to_culprit(sp_search *search)
{
    int deferrals = search->deferrals.count;
    search->scratch.count = 0;
    while (search->trail.count) {
        sp_trail_step change = search->trail.items[--search->trail.count];
        int item = change.item;
        bool matters = search->blames[item] > change.old_low;
        if (matters && change.kind == SP_LIFTED_BY_ITEM) {
            if (!search->scratch.count) {
                blame_reasons(search, 0);
                if (search->deferrals.count < deferrals) /* else it is as quickly found again */
                    sp_nogoods_add(search, item);
            }
            search->scratch.items[search->scratch.count++] = item;
            pass_blame(search, item, (sp_list){&change.cause, 1});
        } else if (matters && change.kind == SP_LIFTED_BY_DEFERRAL) {
            search->deferrals.items[change.cause].blamed = true;
            pass_blame(search, item, supports_of(search, change.cause));
        }
        undo(search, change);
        if (change.kind == SP_PLACED && search->scratch.count)
            return item;
    }
    return -1;
}

/* Whether a deferred item's supports, and theirs, are all deferred. The lowest of them would have
 * nothing beneath it, so that is a failure, which rests on their deferrals alone. */
static bool is_stuck(sp_search *search, int item)
{
    sp_list *reached = &search->scratch;
    bool stuck = true;
    reached->items[0] = item;
    reached->count = 1;
    search->listed[item] = true;
    for (int r = 0; stuck && r < reached->count; r++) {
        sp_list supports = supports_of(search, search->deferred[reached->items[r]]);
        for (int s = 0; stuck && s < supports.count; s++) {
            int support = supports.items[s];
            stuck = search->deferred[support] >= 0;
            if (!search->listed[support])
                reached->items[reached->count++] = support;
            search->listed[support] = true;
            search->work->spent += 2;
        }
    }
    for (int r = 0; r < reached->count; r++) {
        search->listed[reached->items[r]] = false;
        if (stuck)
            search->deferrals.items[search->deferred[reached->items[r]]].blamed = true;
    }
    return stuck;
}

bool sp_trail_back_up(sp_search *search)
{
    int culprit = 0;
    do {
        culprit = undo_to_culprit(search);
        if (culprit < 0)
            return false;
        search->checked = search->trail.count;
        sp_trail_defer(search, culprit);
    } while (is_stuck(search, culprit));
    return true;
}

void sp_trail_rewind(sp_search *search, int count)
{
    while (search->trail.count > count)
        undo(search, search->trail.items[--search->trail.count]);
    search->checked = count;
    while (search->suspects.count) {
        int suspect = search->suspects.items[--search->suspects.count];
        search->blames[suspect] = 0;
        search->listed[suspect] = false;
    }
}
