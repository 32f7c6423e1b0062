/* What the packer's files share: a problem in its plainest form, and the count of work done. */
#ifndef SP_PACK_SUBPROBLEM_H
#define SP_PACK_SUBPROBLEM_H

#include "base/arith.h"
#include "base/skyline.h"
#include "pack/problem.h"

/* Work is counted in ticks, each about a nanosecond, so that no result depends on the clock. */
enum { SP_TICKS_PER_EFFORT = 1000000 };

typedef struct {
    int64_t spent, limit;
} sp_work;

static inline bool sp_work_left(const sp_work *work)
{
    return work->spent < work->limit;
}

/* The bytes that a packing needs for an item at `offset`. */
static inline int64_t sp_item_end(const sp_item *item, int64_t offset)
{
    return offset + item->size + item->overread;
}

/* Items that meet no others. None is empty, and its best packing so far is kept with it. */
typedef struct {
    sp_pack_problem problem;
    const int *origins; /* each item's index in the whole problem */
    int64_t *offsets;
    int64_t bytes;
} sp_subproblem;

typedef struct {
    sp_subproblem *items;
    int count;
    int64_t base; /* the parts lie side by side from here up */
    int64_t unit; /* some best packing has only offsets and reaches that are multiples of this */
} sp_subproblems;

/* Also writes the `offsets` of the items that lie under the base. */
sp_subproblems sp_split(sp_arena *arena, const sp_pack_problem *problem, int64_t *offsets);

/* Takes a packing of the part if it is lower than the one that it has. Gives that packing's end. */
int64_t sp_subproblem_offer(sp_subproblem *part, const int64_t *offsets);

/* The bytes that are live in each set at most, counting the padding that must be there. */
int64_t sp_rounded_load(sp_arena *arena, const sp_pack_problem *problem);
int sp_fullest_set(sp_arena *arena, const sp_pack_problem *problem);
/* The pinned items that are not empty, from the lowest up. */
const sp_keyed *sp_sorted_pins(sp_arena *arena, const sp_pack_problem *problem, int *count);
bool sp_pins_collide(sp_arena *arena, const sp_pack_problem *problem);

/* The least common multiple of two alignments; 0 if either is 0 or it is past every size. */
int64_t sp_period(int64_t a, int64_t b);

/* value % unit, without the division that a power of two does not need. */
static inline int64_t sp_residue(int64_t value, int64_t unit)
{
    return unit & (unit - 1) ? value % unit : value & (unit - 1);
}

/* The bytes from `value` up to a multiple of `unit`. */
static inline int64_t sp_gap(int64_t value, int64_t unit)
{
    return unit - 1 - sp_residue(value + unit - 1, unit);
}

/* What a size gains when rounded to `unit`: up if the item must start at a multiple of that, and
 * otherwise down. load.c tells why. */
static inline int64_t sp_rounding(int64_t size, int64_t align, int64_t unit)
{
    return sp_residue(align, unit) ? -sp_residue(size, unit) : sp_gap(size, unit);
}

/* About SP_DOUBLING * log2(value), in integers so that every machine agrees. For value > 0. */
enum { SP_DOUBLING = 1 << 16 };
static inline int64_t sp_log(int64_t value)
{
    int zeros = __builtin_clzll((uint64_t)value);
    return (int64_t)(62 - zeros) * SP_DOUBLING + (int64_t)((uint64_t)value << zeros >> 47);
}

/* 1 1 2 1 1 2 4 1 1 2 1 1 2 4 8 ..., from n = 1: each length gets about the same work in all. */
static inline int64_t sp_luby(uint64_t n)
{
    while (n & (n + 1))
        n -= (UINT64_C(1) << (63 - __builtin_clzll(n))) - 1;
    return (int64_t)(n / 2 + 1);
}

/* Scatters the bits of a value: a hash, or with a counter a random number. */
static inline uint64_t sp_scatter(uint64_t bits)
{
    bits = (bits ^ (bits >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
    return bits ^ (bits >> 32);
}

#endif
