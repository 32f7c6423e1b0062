/* The state of the exact search, shared by its files. search.c tells the idea. */
#ifndef SP_PACK_TRAIL_H
#define SP_PACK_TRAIL_H

#include "pack/padding.h"
#include "pack/stack.h"

/* The fact that an item's offset is at least `low`. */
typedef struct {
    int64_t low;
    int item;
} sp_lower_bound;

/* `item` lies above at least one of some others, its supports, given some facts. Both lists are
 * ranges of stacks, that end where the next deferral's begin. */
typedef struct {
    int item;
    int first_support, support_count;
    int first_fact;
    bool blamed; /* the failure in hand rests on it */
} sp_deferral;

typedef enum {
    SP_PLACED,
    SP_LIFTED_BY_ITEM,     /* `cause` was placed beneath it */
    SP_LIFTED_BY_DEFERRAL, /* `cause` is its deferral */
    SP_DEFERRED,
    SP_RESUMED /* from the deferral `cause` */
} sp_change_kind;

typedef struct {
    int64_t old_low;
    int cause;
    unsigned item : 28, kind : 4;
} sp_trail_step;

typedef struct {
    int64_t load;    /* of the members that are not placed */
    int64_t padding; /* the most that they could need, with their over-reads */
    int64_t weight;  /* how often it has overflowed, lately */
    int64_t reserve; /* bytes to keep free, for each 2^RESERVE_BITS of the load */
    int witness;     /* the member that was lowest when it was last checked */
} sp_set_state;

typedef struct sp_nogoods sp_nogoods;

typedef struct sp_search {
    sp_arena *arena;
    const sp_graph *graph;
    sp_padding *padding;
    sp_nogoods *nogoods;
    sp_work *work;
    int64_t capacity;
    int unplaced;

    /* For each item. */
    int64_t *lows; /* the lowest offset that it can still have; its offset once it is placed */
    bool *placed;
    int *deferred; /* its deferral, or -1 */
    int64_t *ranks;
    int64_t *blames; /* the `low` of its fact in the failure in hand, or 0 */
    bool *listed;    /* whether it is among the suspects */

    sp_set_state *sets;
    int focus;    /* the set that the last item was chosen for */
    bool patient; /* this attempt chooses as suits padding */
    int64_t weight_step;
    uint64_t attempts, draws;

    SP_STACK(sp_trail_step) trail;
    int checked; /* how much of the trail has had its consequences drawn */
    SP_STACK(sp_deferral) deferrals;
    SP_STACK(int) supports;
    SP_STACK(sp_lower_bound) facts;
    sp_list suspects; /* every item with a blame, and perhaps others */
    sp_list scratch;
} sp_search;

/* trail.c: changes to the state, and their undoing. */
void sp_trail_place(sp_search *search, int item);
/* Lifts each deferred item to the lowest end of its supports. */
void sp_trail_lift_deferred(sp_search *search);
/* Defers an item to the items in `scratch`, given the blamed facts, which it clears. */
void sp_trail_defer(sp_search *search, int item);
/* Undoes the failure in hand, and defers the last item whose placing it rests on. False if it rests
 * on none. */
bool sp_trail_back_up(sp_search *search);
/* Undoes all but the first `count` changes. */
void sp_trail_rewind(sp_search *search, int count);

/* Adds a fact to the failure in hand. */
static inline void sp_blame(sp_search *search, int item, int64_t low)
{
    if (low <= search->blames[item])
        return;
    search->blames[item] = low;
    if (!search->listed[item])
        search->suspects.items[search->suspects.count++] = item;
    search->listed[item] = true;
}

/* nogoods.c: failures that are remembered. */
sp_nogoods *sp_nogoods_new(sp_arena *arena, int item_count);
/* Remembers facts that cannot all hold. The one about `watched` must be about to become false. */
void sp_nogoods_add(sp_search *search, int watched);
/* False, with its facts blamed, if a remembered failure is found to hold: one that an item's new
 * low completes, or one that came from a state like this. */
bool sp_nogoods_allow_item(sp_search *search, int item);
bool sp_nogoods_allow_state(sp_search *search);
void sp_nogoods_forget(sp_search *search);

/* choose.c: which item to place next. */
void sp_choose_afresh(sp_search *search);
void sp_choose_note_overflow(sp_search *search, int set);
int sp_choose(sp_search *search);

#endif
