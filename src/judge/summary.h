/* A summary of many accesses to a page: the bytes that they span, and the last time in each column.
 * Whoever knows that much knows them all, and need not look at them one by one. */
#ifndef SP_JUDGE_SUMMARY_H
#define SP_JUDGE_SUMMARY_H

#include "judge/access.h"
#include "judge/threads.h"

typedef struct {
    uint32_t time, lanes;
    int column;
} sp_latest;

typedef struct {
    uint32_t low, high;
    sp_latest *items;
    int count, capacity, last;
    uint64_t known_by; /* the number of a clock that knows it, SP_ANY_CLOCK, or 0 */
} sp_summary;

#define SP_ANY_CLOCK UINT64_MAX

/* Finds or adds the column's item, and makes it the `last`. */
void sp_summary_seek(sp_allowance *memory, sp_summary *summary, int column);

static inline void sp_summarise(sp_allowance *memory, sp_summary *summary,
                                const sp_kept_access *access, uint32_t low, uint32_t high)
{
    summary->low = summary->count && summary->low < low ? summary->low : low;
    summary->high = summary->count && summary->high > high ? summary->high : high;
    summary->known_by = 0;
    if (!summary->count || summary->items[summary->last].column != access->column)
        sp_summary_seek(memory, summary, access->column);
    summary->items[summary->last].time = access->time;
    summary->items[summary->last].lanes |= access->lanes;
}

static inline bool sp_summary_meets(const sp_summary *summary, uint32_t low, uint32_t high)
{
    return summary->count && low < summary->high && summary->low < high;
}

bool sp_summary_look(sp_summary *summary, const sp_clock *clock, const sp_clock *known_to_all);

static inline bool sp_knows_summary(sp_summary *summary, const sp_clock *clock,
                                    const sp_clock *known_to_all)
{
    return summary->known_by == SP_ANY_CLOCK || summary->known_by == clock->number ||
           sp_summary_look(summary, clock, known_to_all);
}

/* Whether the clock knows of a proxy fence after all of them. */
bool sp_summary_is_fenced(const sp_summary *summary, const sp_threads *threads,
                          const sp_clock *clock);

#endif
