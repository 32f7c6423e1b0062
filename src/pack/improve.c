/* Seven methods take turns to improve a part, each with its share of the work.
 *
 * Two are the exact search. One searches right at the goal: a tight capacity prunes best, and the
 * bound is most often the answer. The other searches somewhat under the best packing, by a stride
 * that grows while its attempts reach a verdict. A search that finds that no packing exists raises
 * the bound past its capacity. A third search keeps bytes in reserve, and only finds packings.
 *
 * Where there can be padding, one method raises the bound by the padding of each set alone, one
 * searches the fullest sets alone, and one anneals. The last retries greedy orders, and is all that
 * a part too large to search has. */
#include "pack/improve.h"

#include "pack/anneal.h"
#include "pack/fullest.h"
#include "pack/greedy.h"
#include "pack/search.h"

typedef enum {
    EACH_SET,
    AT_GOAL,
    UNDER_BEST,
    WITH_RESERVE,
    REORDER,
    ANNEAL,
    FULLEST,
    METHODS
} method;

enum {
    HOPEFUL_TICKS = 100 * SP_TICKS_PER_EFFORT,
    FIRST_QUESTION_TICKS = SP_TICKS_PER_EFFORT,
    /* Most problems are proved sooner without these methods. */
    ANNEAL_DELAY = SP_TICKS_PER_EFFORT,
    RESERVE_DELAY = 30 * SP_TICKS_PER_EFFORT,
    FULLEST_DELAY = 100 * SP_TICKS_PER_EFFORT,
    CROWDED_SET = 28,  /* members; with more, annealing does better than the search */
    MAX_ANNEALED = 128 /* items; a round's work grows with the cube */
};

#define CLOSED INT64_MAX

struct sp_improver {
    sp_arena *arena;
    sp_subproblem *part;
    sp_aim *aim;
    sp_work *work;
    const sp_graph *graph;
    sp_padding *padding;
    sp_search *searches[METHODS];
    sp_wheel *wheel;
    sp_anneal *anneal;
    sp_fullest *fullest;
    int64_t fullest_fit_in; /* the last capacity at which they were no obstacle */
    int64_t stride;         /* in units */
    int64_t reserve_attempts;
    bool crowded;          /* some set is */
    bool refuted;          /* a search has raised the bound */
    int64_t paid[METHODS]; /* ticks times their price, or CLOSED; the lowest goes next */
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
    for (int s = 0; self->graph && s < self->graph->set_count; s++)
        self->crowded |= self->graph->members[s].count > CROWDED_SET;

    int count = part->problem.item_count;
    self->paid[EACH_SET] = self->padding ? 0 : CLOSED;
    self->paid[AT_GOAL] = self->graph ? 0 : CLOSED;
    self->paid[UNDER_BEST] = self->graph && aim->capacity < 0 ? 0 : CLOSED;
    self->paid[WITH_RESERVE] = self->graph ? RESERVE_DELAY : CLOSED;
    self->paid[REORDER] = !self->graph || count > SP_FEW_ITEMS ? 0 : CLOSED;
    self->paid[ANNEAL] = self->padding && count <= MAX_ANNEALED ? ANNEAL_DELAY : CLOSED;
    self->fullest =
        self->padding && !self->crowded ? sp_fullest_new(arena, self->graph, work) : NULL;
    self->paid[FULLEST] = self->fullest ? FULLEST_DELAY : CLOSED;
    return self;
}

static sp_search *search_for(sp_improver *self, method which)
{
    if (!self->searches[which])
        self->searches[which] = sp_search_new(self->arena, self->graph, self->padding, self->work);
    return self->searches[which];
}

/* Whether one attempt of the exact search reached a verdict. */
static bool decide(sp_improver *self, method which, int64_t capacity)
{
    sp_attempt_result outcome = sp_search_attempt(search_for(self, which), capacity, self->part);
    if (outcome == SP_NONE_EXISTS) {
        self->aim->bound = capacity + self->aim->unit;
        self->refuted = true;
    }
    return outcome != SP_UNDECIDED;
}

static void ask_fullest(sp_improver *self, int64_t capacity)
{
    if (capacity == self->fullest_fit_in) { /* wait for a smaller packing */
        self->paid[FULLEST] += FULLEST_DELAY;
        return;
    }
    sp_attempt_result outcome = sp_fullest_attempt(self->fullest, capacity);
    if (outcome == SP_NONE_EXISTS)
        self->aim->bound = capacity + self->aim->unit;
    else if (outcome == SP_FOUND)
        self->fullest_fit_in = capacity;
}

/* Takes one step of a method, and says whether another could help. */
static bool take_step(sp_improver *self, method which)
{
    int64_t best = self->part->bytes, goal = sp_goal_of(self->aim), unit = self->aim->unit;
    int64_t gap = (best - goal) / unit, stride = 0;
    switch (which) {
    case EACH_SET:
        return sp_padding_raise(self->padding, &self->aim->bound, best, unit,
                                FIRST_QUESTION_TICKS + self->paid[EACH_SET] / 2);
    case AT_GOAL:
        decide(self, which, goal);
        return true;
    case UNDER_BEST:
        stride = sp_min(self->stride, (gap + 1) / 2);
        self->stride = decide(self, which, best - stride * unit) ? 2 * stride : (stride + 1) / 2;
        return true;
    case WITH_RESERVE: /* from a quarter of the way to the goal, down to a 32nd */
        stride = self->aim->capacity < 0 ? (gap >> (2 + self->reserve_attempts++ % 4)) + 1 : gap;
        sp_search_with_reserve(search_for(self, which), best - stride * unit, self->part);
        return true;
    case FULLEST:
        ask_fullest(self, self->aim->capacity < 0 ? best - unit : goal);
        return true;
    case REORDER:
        if (!self->wheel)
            self->wheel = sp_wheel_new(self->arena, self->part);
        return sp_wheel_turn(self->wheel, goal, self->work);
    default:
        if (!self->anneal)
            self->anneal = sp_anneal_new(self->arena, self->graph, self->part);
        sp_anneal_step(self->anneal, goal, self->work);
        return true;
    }
}

/* A method's share of the work is inverse to its price. Searching at the goal has the most, until
 * that has been refuted or has long been in vain. Then the work goes to proofs if there is reason
 * to think that the bound is too low, and otherwise to finding packings. */
static int price_of(const sp_improver *self, method which)
{
    static const struct {
        int finding, proving;
    } PRICES[METHODS] = {
        [EACH_SET] = {2, 2}, [AT_GOAL] = {32, 32}, [UNDER_BEST] = {16, 2}, [WITH_RESERVE] = {2, 48},
        [REORDER] = {16, 8}, [ANNEAL] = {12, 12},  [FULLEST] = {2, 2}};
    bool hopeful = !self->refuted && self->paid[AT_GOAL] < HOPEFUL_TICKS;
    if (which == AT_GOAL && (hopeful || self->aim->capacity >= 0))
        return 1;
    if (which == ANNEAL && self->crowded)
        return 1;
    return self->padding || self->refuted ? PRICES[which].proving : PRICES[which].finding;
}

bool sp_improver_step(sp_improver *self)
{
    method next = EACH_SET;
    for (method other = EACH_SET; other < METHODS; other++)
        next = self->paid[other] < self->paid[next] ? other : next;
    if (self->paid[next] == CLOSED)
        return false;

    int64_t before = self->work->spent, price = price_of(self, next);
    bool open = take_step(self, next);
    self->paid[next] = open ? self->paid[next] + price * (self->work->spent - before) : CLOSED;
    return true;
}
