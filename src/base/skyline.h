/* A height for each of a row of columns, raised and read a run at a time in logarithmic time.
 * With the columns as sets of buffers that are live together, and buffers laid down from the
 * lowest offset up, it tells what lies beneath each one without comparing all pairs. */
#ifndef SP_BASE_SKYLINE_H
#define SP_BASE_SKYLINE_H

#include "base/runs.h"

#include <stdint.h>

typedef struct {
    int64_t height;
    int owner; /* who raised it; means nothing at height 0 */
} sp_roof;

typedef struct sp_skyline sp_skyline;

sp_skyline *sp_skyline_new(sp_arena *arena, int columns);
sp_roof sp_skyline_highest(const sp_skyline *skyline, sp_runs columns);
/* Lifts those of the columns that are lower. */
void sp_skyline_raise(sp_skyline *skyline, sp_runs columns, sp_roof roof);

/* An index with the key that it is sorted by. */
typedef struct {
    int64_t key;
    int index;
} sp_keyed;

/* By key, then by index. */
void sp_sort_keyed(sp_keyed *items, int count);

#endif
