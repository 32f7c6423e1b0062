/* Which accesses can be forgotten, so that memory does not grow with the length of a run: those
 * that every thread knows to be over, and those that a later one can speak for. */
#ifndef SP_JUDGE_SETTLED_H
#define SP_JUDGE_SETTLED_H

#include "base/keys.h"
#include "judge/access.h"
#include "judge/proxy.h"

typedef struct {
    const sp_threads *threads;
    const int *place_of;          /* for each site, the first one of its source line */
    const sp_clock *known_to_all; /* NULL before the first barrier */
    /* A bulk copy may come to write over what was read, so a read matters until it is fenced. */
    bool reads_need_fences;
} sp_settling;

static inline bool sp_all_know(const sp_settling *settling, const sp_kept_access *access)
{
    return settling->known_to_all &&
           !sp_clock_unknown(settling->known_to_all, access->column, access->lanes, access->time);
}

/* Whether nothing to come can race with it, or lack a fence after it. */
static inline bool sp_is_settled(const sp_settling *settling, const sp_kept_access *access)
{
    if (!sp_all_know(settling, access))
        return false;
    bool needs_fence = access->traits & SP_IS_WRITE || settling->reads_need_fences;
    return !needs_fence || access->traits & SP_IS_OF_MBARRIER ||
           sp_is_fenced(settling->threads, settling->known_to_all, access->column, access->lanes,
                        access->time);
}

/* Of two accesses with one key, whoever races with the earlier races with the later, in the lanes
 * that both have, and the finding is the same. */
static inline uint64_t sp_access_key(const sp_settling *settling, const sp_kept_access *access)
{
    uint64_t what = (uint64_t)access->flags << 16 | (uint64_t)access->kind << 8 |
                    (access->traits & ~(unsigned)SP_FOLLOWS_ALL);
    return sp_mix(what) ^ ((uint64_t)settling->place_of[access->site] << 16 | access->column);
}

#endif
