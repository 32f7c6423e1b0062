/* Memory with a limit. Allocation still succeeds past the limit, so that an event can be finished;
 * whoever goes through a log stops once the allowance is spent. */
#ifndef SP_JUDGE_ALLOWANCE_H
#define SP_JUDGE_ALLOWANCE_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { SP_MAX_REPLAY_MIB = 160 };

typedef struct {
    sp_arena *arena;
    int64_t spent;
    int64_t steps; /* of work that may take long; a few nanoseconds each */
} sp_allowance;

/* What an event may cost in the long run. A launch may pass that by a fixed allowance. */
enum { SP_STEPS_PER_EVENT = 64 };

/* Takes the steps of the last event from `left`. False once that is used up. */
static inline bool sp_pay_for_event(sp_allowance *allowance, int64_t *left)
{
    *left += SP_STEPS_PER_EVENT - allowance->steps;
    allowance->steps = 0;
    return *left >= 0;
}

static inline void *sp_spend(sp_allowance *allowance, size_t count, size_t size)
{
    allowance->spent += (int64_t)(count * size);
    return sp_alloc(allowance->arena, count, size);
}

static inline bool sp_is_spent(const sp_allowance *allowance)
{
    return allowance->spent > (int64_t)SP_MAX_REPLAY_MIB << 20;
}

static inline bool sp_is_nearly_spent(const sp_allowance *allowance)
{
    return allowance->spent > ((int64_t)SP_MAX_REPLAY_MIB << 20) / 8 * 7;
}

/* For when something is needed that was dropped to stay within it. */
static inline void sp_spend_the_rest(sp_allowance *allowance)
{
    allowance->spent += (int64_t)SP_MAX_REPLAY_MIB << 20;
}

#define SP_SPEND(allowance, type, count)                                                           \
    ((type *)sp_spend(allowance, (size_t)(count), sizeof(type)))

#endif
