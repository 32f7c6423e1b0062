#include "judge/summary.h"

#include "judge/proxy.h"

#include <string.h>

/* Warps tend to come in the same order every time, so the search goes on from the last one. */
void sp_summary_seek(sp_allowance *memory, sp_summary *summary, int column)
{
    for (int tries = 0, at = summary->last; tries < summary->count; tries++) {
        at = at + 1 < summary->count ? at + 1 : 0;
        if (summary->items[at].column == column) {
            summary->last = at;
            return;
        }
    }
    if (summary->count == summary->capacity) {
        const sp_latest *old = summary->items;
        summary->capacity = 2 * summary->capacity + 4;
        summary->items = SP_SPEND(memory, sp_latest, summary->capacity);
        if (old)
            memcpy(summary->items, old, (size_t)summary->count * sizeof *old);
    }
    summary->last = summary->count++;
    summary->items[summary->last] = (sp_latest){.column = column};
}

static bool knows_all(const sp_summary *summary, const sp_clock *clock)
{
    for (const sp_latest *item = summary->items; item < summary->items + summary->count; item++) {
        if (sp_clock_unknown(clock, item->column, item->lanes, item->time))
            return false;
    }
    return true;
}

bool sp_summary_look(sp_summary *summary, const sp_clock *clock, const sp_clock *known_to_all)
{
    if (known_to_all && knows_all(summary, known_to_all))
        summary->known_by = SP_ANY_CLOCK;
    else if (knows_all(summary, clock))
        summary->known_by = clock->number;
    else
        return false;
    return true;
}

bool sp_summary_is_fenced(const sp_summary *summary, const sp_threads *threads,
                          const sp_clock *clock)
{
    for (const sp_latest *item = summary->items; item < summary->items + summary->count; item++) {
        if (!sp_is_fenced(threads, clock, item->column, item->lanes, item->time))
            return false;
    }
    return true;
}
