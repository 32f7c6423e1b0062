#include "judge/clock.h"

#include <string.h>

static uint32_t later(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static void give_columns(sp_clocks *clocks, sp_clock *clock)
{
    clock->all = SP_SPEND(clocks->memory, uint32_t, clocks->capacity);
    clock->lanes = SP_SPEND(clocks->memory, sp_lane_times *, clocks->capacity);
}

int sp_clocks_widen(sp_clocks *clocks, int count)
{
    int first = clocks->columns;
    clocks->columns += count;
    if (clocks->columns <= clocks->capacity)
        return first;
    clocks->capacity = clocks->columns + (count == 1 ? clocks->columns / 4 : 0);
    for (sp_clock *clock = clocks->made_clocks; clock; clock = clock->next_made) {
        sp_clock old = *clock;
        give_columns(clocks, clock);
        memcpy(clock->all, old.all, (size_t)first * sizeof *old.all);
        memcpy(clock->lanes, old.lanes, (size_t)first * sizeof *old.lanes);
    }
    return first;
}

static sp_clock *take_clock(sp_clocks *clocks)
{
    sp_clock *clock = clocks->free_clocks;
    if (clock) {
        clocks->free_clocks = clock->next_free;
    } else {
        clock = SP_SPEND(clocks->memory, sp_clock, 1);
        give_columns(clocks, clock);
        clock->next_made = clocks->made_clocks;
        clocks->made_clocks = clock;
    }
    clock->number = ++clocks->last_number;
    clock->users = 1;
    return clock;
}

sp_clock *sp_clock_new(sp_clocks *clocks)
{
    sp_clock *clock = take_clock(clocks);
    memset(clock->all, 0, (size_t)clocks->columns * sizeof *clock->all);
    return clock;
}

/* The column's times lane by lane. */
static uint32_t *split(sp_clocks *clocks, sp_clock *clock, int column)
{
    if (!clock->lanes[column]) {
        sp_lane_times *times = clocks->free_lanes;
        if (times)
            clocks->free_lanes = times->next_free;
        else
            times = SP_SPEND(clocks->memory, sp_lane_times, 1);
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            times->of[lane] = clock->all[column];
        clock->lanes[column] = times;
        clock->split_count++;
    }
    return clock->lanes[column]->of;
}

static void unsplit(sp_clocks *clocks, sp_clock *clock, int column)
{
    clock->lanes[column]->next_free = clocks->free_lanes;
    clocks->free_lanes = clock->lanes[column];
    clock->lanes[column] = NULL;
    clock->split_count--;
}

/* Brings a split column's two forms into step, and drops its lanes if they now agree. */
static void settle(sp_clocks *clocks, sp_clock *clock, int column)
{
    uint32_t *times = clock->lanes[column]->of, all = clock->all[column];
    uint32_t least = UINT32_MAX, most = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        times[lane] = later(times[lane], all);
        least = times[lane] < least ? times[lane] : least;
        most = later(most, times[lane]);
    }
    clock->all[column] = least;
    if (least == most)
        unsplit(clocks, clock, column);
}

void sp_clock_share(sp_clocks *clocks, sp_clock **holder, sp_clock *clock)
{
    sp_clock *old = *holder;
    if (clock)
        clock->users++;
    *holder = clock;
    if (!old || --old->users)
        return;
    for (int column = 0; old->split_count; column++) {
        if (old->lanes[column])
            unsplit(clocks, old, column);
    }
    old->next_free = clocks->free_clocks;
    clocks->free_clocks = old;
}

/* Gives the holder a copy of its own, if the clock has other users. */
static sp_clock *own(sp_clocks *clocks, sp_clock **holder)
{
    sp_clock *shared = *holder;
    if (shared->users == 1)
        return shared;
    sp_clock *copy = take_clock(clocks);
    memcpy(copy->all, shared->all, (size_t)clocks->columns * sizeof *copy->all);
    for (int column = 0; copy->split_count < shared->split_count; column++) {
        if (shared->lanes[column])
            memcpy(split(clocks, copy, column), shared->lanes[column], sizeof(sp_lane_times));
    }
    shared->users--;
    return *holder = copy;
}

void sp_clock_raise(sp_clocks *clocks, sp_clock **clock, int column, uint32_t lanes, uint32_t time)
{
    if (!sp_clock_unknown(*clock, column, lanes, time))
        return;
    sp_clock *mine = own(clocks, clock);
    if (lanes == SP_ALL_LANES) {
        mine->all[column] = time;
    } else {
        uint32_t *times = split(clocks, mine, column);
        SP_EACH_LANE(lane, lanes)
        {
            times[lane] = later(times[lane], time);
        }
    }
    if (mine->lanes[column])
        settle(clocks, mine, column);
}

static void count_steps(const sp_clocks *clocks, const sp_clock *a, const sp_clock *b)
{
    clocks->memory->steps += clocks->columns / 4 + 8 * (a->split_count + b->split_count);
}

static void join_times(uint32_t *restrict mine, const uint32_t *restrict other, int count)
{
    enum { VECTOR = 8 }; /* compilers make vector code only of loops whose length they know */
    for (; count >= VECTOR; count -= VECTOR, mine += VECTOR, other += VECTOR) {
        for (int i = 0; i < VECTOR; i++)
            mine[i] = later(mine[i], other[i]);
    }
    for (int i = 0; i < count; i++)
        mine[i] = later(mine[i], other[i]);
}

/* For a column that either has split. Most often one of them knows all that the other does. */
static void join_lanes(sp_clocks *clocks, sp_clock *mine, const sp_clock *other, int column)
{
    const sp_lane_times *own_times = mine->lanes[column], *times = other->lanes[column];
    if (!times ? other->all[column] <= mine->all[column]
               : own_times && !memcmp(own_times->of, times->of, sizeof times->of))
        return;
    const bool only_copies = !own_times && mine->all[column] <= other->all[column];
    mine->all[column] = later(mine->all[column], other->all[column]);
    if (times && only_copies) {
        memcpy(split(clocks, mine, column), times->of, sizeof times->of);
        return;
    }
    if (times)
        join_times(split(clocks, mine, column), times->of, SP_WARP_LANES);
    settle(clocks, mine, column);
}

void sp_clock_join(sp_clocks *clocks, sp_clock **clock, const sp_clock *other)
{
    if (*clock == other)
        return;
    sp_clock *mine = own(clocks, clock);
    count_steps(clocks, mine, other);
    for (int column = 0, left = mine->split_count + other->split_count; left; column++) {
        if (!mine->lanes[column] && !other->lanes[column])
            continue;
        left -= !!mine->lanes[column] + !!other->lanes[column];
        join_lanes(clocks, mine, other, column);
    }
    join_times(mine->all, other->all, clocks->columns);
}

void sp_clock_gather(sp_clocks *clocks, sp_clock **clock, sp_clock *other)
{
    if (other && *clock)
        sp_clock_join(clocks, clock, other);
    else if (other)
        sp_clock_share(clocks, clock, other);
}

static bool lanes_are_within(const sp_lane_times *times, const sp_clock *other, int column)
{
    const sp_lane_times *known = other->lanes[column];
    uint32_t any_later = 0;
    for (int lane = 0; known && lane < SP_WARP_LANES; lane++)
        any_later |= times->of[lane] > known->of[lane];
    for (int lane = 0; !known && lane < SP_WARP_LANES; lane++)
        any_later |= times->of[lane] > other->all[column];
    return !any_later;
}

bool sp_clock_within(const sp_clocks *clocks, const sp_clock *clock, const sp_clock *other)
{
    count_steps(clocks, clock, other);
    for (int column = 0; column < clocks->columns; column++) {
        if (clock->all[column] > other->all[column] ||
            (clock->lanes[column] && !lanes_are_within(clock->lanes[column], other, column)))
            return false;
    }
    return true;
}
