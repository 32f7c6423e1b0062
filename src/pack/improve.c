/* Three ways of improving a part take turns, each with its share of the work.
 *
 * One searches right at the goal: a tight capacity prunes best, and the bound is most often the
 * answer. One searches somewhat under the best packing, by a stride that grows while that succeeds.
 * A search that finds that no packing exists raises the bound past its capacity. The third is the
 * wheel of greedy.c, which is all that a part too large to search has. */
#include "pack/improve.h"
#include "pack/greedy.h"
#include "pack/search.h"

typedef enum { AT_GOAL, UNDER_BEST, WHEEL, WAYS } way;

enum { HOPEFUL_TICKS = 300 * SP_TICKS_PER_EFFORT };

struct sp_improver {
    sp_arena *arena;
    sp_part *part;
    sp_aim *aim;
    sp_work *work;
    const sp_graph *graph;
    sp_padding *padding;
    sp_search *searches[2];
    sp_wheel *wheel;
    int64_t stride, leap; /* in units */
    int64_t spent[WAYS];  /* weighted by share; INT64_MAX for a way that is closed */
};

sp_improver *sp_improver_new(sp_arena *arena, sp_part *part, sp_aim *aim, sp_work *work)
{
    sp_improver *improver = SP_NEW(arena, sp_improver, 1);
    *improver = (sp_improver){
        .arena = arena, .part = part, .aim = aim, .work = work, .stride = SP_MAX_BYTES};
    if (!sp_pins_collide(arena, &part->problem))
        improver->graph = sp_graph_new(arena, &part->problem, work);
    if (improver->graph)
        improver->padding = sp_padding_new(arena, improver->graph, work);
    if (improver->padding)
        aim->bound = sp_padding_bound(improver->padding, aim->bound, part->bytes, aim->unit);

    if (!improver->graph)
        improver->spent[AT_GOAL] = INT64_MAX;
    if (!improver->graph || aim->capacity >= 0)
        improver->spent[UNDER_BEST] = INT64_MAX;
    if (improver->graph && part->problem.item_count <= SP_FEW_ITEMS)
        improver->spent[WHEEL] = INT64_MAX;
    return improver;
}

static sp_outcome attempt(sp_improver *improver, way which, int64_t capacity)
{
    sp_search **search = &improver->searches[which];
    if (!*search)
        *search =
            sp_search_new(improver->arena, improver->graph, improver->padding, improver->work);
    sp_outcome outcome = sp_search_attempt(*search, capacity, improver->part);
    if (outcome == SP_NONE_EXISTS)
        improver->aim->bound = capacity + improver->aim->unit;
    return outcome;
}

static void stride_down(sp_improver *improver)
{
    int64_t best = improver->part->bytes, unit = improver->aim->unit;
    int64_t half = ((best - improver->aim->bound) / unit + 1) / 2;
    int64_t stride = sp_min(improver->stride, half);
    bool decided = attempt(improver, UNDER_BEST, best - stride * unit) != SP_UNDECIDED;
    improver->stride = decided ? 2 * stride : (stride + 1) / 2;
}

/* Where the bound is refuted time after time, it climbs by ever longer leaps. */
static void leap_up(sp_improver *improver)
{
    const sp_aim *aim = improver->aim;
    int64_t half = (improver->part->bytes - aim->bound) / aim->unit / 2;
    int64_t leap = aim->capacity < 0 ? sp_min(improver->leap, half) : 0;
    sp_outcome outcome = attempt(improver, AT_GOAL, sp_goal_of(aim) + leap * aim->unit);
    if (outcome != SP_UNDECIDED)
        improver->leap = outcome == SP_FOUND ? 0 : 2 * leap + 1;
}

static bool turn_wheel(sp_improver *improver)
{
    if (!improver->wheel)
        improver->wheel = sp_wheel_new(improver->arena, improver->part);
    return sp_wheel_turn(improver->wheel, sp_goal_of(improver->aim), improver->work);
}

/* A way's share of the work is inverse to this. Searching at the goal has the most, until that has
 * been refuted or has long been in vain. */
static int64_t price_of(const sp_improver *improver, way which)
{
    if (which == AT_GOAL) {
        bool hopeful = !improver->leap && improver->spent[AT_GOAL] < HOPEFUL_TICKS;
        return hopeful || improver->aim->capacity >= 0 ? 1 : 32;
    }
    return which == UNDER_BEST ? 3 : 8;
}

bool sp_improver_step(sp_improver *improver)
{
    way next = AT_GOAL;
    for (way other = AT_GOAL; other < WAYS; other++)
        next = improver->spent[other] < improver->spent[next] ? other : next;
    if (improver->spent[next] == INT64_MAX)
        return false;

    int64_t before = improver->work->spent, price = price_of(improver, next);
    if (next == AT_GOAL) {
        leap_up(improver);
    } else if (next == UNDER_BEST) {
        stride_down(improver);
    } else if (!turn_wheel(improver)) {
        improver->spent[WHEEL] = INT64_MAX;
        return true;
    }
    improver->spent[next] += price * (improver->work->spent - before);
    return true;
}
