/* Five ways of improving a part take turns, each with its share of the work.
 *
 * Two are the exact search. One searches right at the goal: a tight capacity prunes best, and the
 * bound is most often the answer. The other searches somewhat under the best packing, by a stride
 * that grows while that succeeds. A search that finds that no packing exists raises the bound past
 * its capacity.
 *
 * With alignment, one way raises the bound by the padding of each set alone, and one anneals. The
 * last is the wheel of greedy.c, which is all that a part too large to search has. */
#include "pack/improve.h"

#include "pack/anneal.h"
#include "pack/greedy.h"
#include "pack/search.h"

typedef enum { EACH_SET, AT_GOAL, UNDER_BEST, WHEEL, ANNEAL, WAYS } way;

enum {
    HOPEFUL_TICKS = 300 * SP_TICKS_PER_EFFORT,
    FIRST_QUESTION_TICKS = SP_TICKS_PER_EFFORT,
    ANNEAL_DELAY = SP_TICKS_PER_EFFORT, /* most problems are proved sooner without it */
    MAX_ANNEALED = 128                  /* items; a round's work grows with the cube */
};

#define CLOSED INT64_MAX

struct sp_improver {
    sp_arena *arena;
    sp_subproblem *part;
    sp_aim *aim;
    sp_work *work;
    const sp_graph *graph;
    sp_padding *padding;
    sp_search *at_goal, *under_best;
    sp_wheel *wheel;
    sp_anneal *anneal;
    int64_t stride, leap; /* in units */
    int64_t paid[WAYS];   /* ticks times their price, or CLOSED; the lowest goes next */
};

sp_improver *sp_improver_new(sp_arena *arena, sp_subproblem *part, sp_aim *aim, sp_work *work)
{
    sp_improver *self = SP_NEW(arena, sp_improver, 1);
    *self = (sp_improver){
        .arena = arena, .part = part, .aim = aim, .work = work, .stride = SP_MAX_BYTES};
    if (!sp_pins_collide(arena, &part->problem))
        self->graph = sp_graph_new(arena, &part->problem, work);
    if (self->graph)
        self->padding = sp_padding_new(arena, self->graph, work);

    int count = part->problem.item_count;
    self->paid[EACH_SET] = self->padding ? 0 : CLOSED;
    self->paid[AT_GOAL] = self->graph ? 0 : CLOSED;
    self->paid[UNDER_BEST] = self->graph && aim->capacity < 0 ? 0 : CLOSED;
    self->paid[WHEEL] = !self->graph || count > SP_FEW_ITEMS ? 0 : CLOSED;
    self->paid[ANNEAL] = self->padding && count <= MAX_ANNEALED ? ANNEAL_DELAY : CLOSED;
    return self;
}

/* Each way takes one step, and says whether another could help. */

static bool ask_each_set(sp_improver *self)
{
    return sp_padding_raise(self->padding, &self->aim->bound, self->part->bytes, self->aim->unit,
                            FIRST_QUESTION_TICKS + self->paid[EACH_SET] / 2);
}

static sp_outcome attempt(sp_improver *self, sp_search **search, int64_t capacity)
{
    if (!*search)
        *search = sp_search_new(self->arena, self->graph, self->padding, self->work);
    sp_outcome outcome = sp_search_attempt(*search, capacity, self->part);
    if (outcome == SP_NONE_EXISTS)
        self->aim->bound = capacity + self->aim->unit;
    return outcome;
}

/* Where the bound is refuted time after time, it climbs by ever longer leaps. */
static bool leap_up(sp_improver *self)
{
    const sp_aim *aim = self->aim;
    int64_t half = (self->part->bytes - aim->bound) / aim->unit / 2;
    int64_t leap = aim->capacity < 0 ? sp_min(self->leap, half) : 0;
    sp_outcome outcome = attempt(self, &self->at_goal, sp_goal_of(aim) + leap * aim->unit);
    if (outcome != SP_UNDECIDED)
        self->leap = outcome == SP_FOUND ? 0 : 2 * leap + 1;
    return true;
}

static bool stride_down(sp_improver *self)
{
    int64_t best = self->part->bytes, unit = self->aim->unit;
    int64_t half = ((best - self->aim->bound) / unit + 1) / 2;
    int64_t stride = sp_min(self->stride, half);
    bool decided = attempt(self, &self->under_best, best - stride * unit) != SP_UNDECIDED;
    self->stride = decided ? 2 * stride : (stride + 1) / 2;
    return true;
}

static bool turn_wheel(sp_improver *self)
{
    if (!self->wheel)
        self->wheel = sp_wheel_new(self->arena, self->part);
    return sp_wheel_turn(self->wheel, sp_goal_of(self->aim), self->work);
}

static bool anneal(sp_improver *self)
{
    if (!self->anneal)
        self->anneal = sp_anneal_new(self->arena, self->graph, self->part);
    sp_anneal_round(self->anneal, sp_goal_of(self->aim), self->work);
    return true;
}

/* A way's share of the work is inverse to its price. */
static const struct {
    bool (*step)(sp_improver *self);
    int price;
} TABLE[WAYS] = {[EACH_SET] = {ask_each_set, 2},
                 [AT_GOAL] = {leap_up, 32},
                 [UNDER_BEST] = {stride_down, 3},
                 [WHEEL] = {turn_wheel, 8},
                 [ANNEAL] = {anneal, 6}};

/* Searching at the goal has the most, until that has been refuted or has long been in vain. */
static int price_of(const sp_improver *self, way which)
{
    bool hopeful = self->aim->capacity >= 0 || (!self->leap && self->paid[AT_GOAL] < HOPEFUL_TICKS);
    return which == AT_GOAL && hopeful ? 1 : TABLE[which].price;
}

bool sp_improver_step(sp_improver *self)
{
    way next = EACH_SET;
    for (way other = EACH_SET; other < WAYS; other++)
        next = self->paid[other] < self->paid[next] ? other : next;
    if (self->paid[next] == CLOSED)
        return false;

    int64_t before = self->work->spent, price = price_of(self, next);
    bool open = TABLE[next].step(self);
    self->paid[next] = open ? self->paid[next] + price * (self->work->spent - before) : CLOSED;
    return true;
}
