#include "base/runs.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

static int by_begin(const void *a, const void *b)
{
    return sp_compare(((const sp_run *)a)->begin, ((const sp_run *)b)->begin);
}

void sp_runs_sort(sp_run *items, int count)
{
    for (int i = 1; i < count; i++) {
        if (items[i].begin < items[i - 1].begin) {
            qsort(items, (size_t)count, sizeof *items, by_begin);
            break;
        }
    }
}

sp_runs sp_runs_from(sp_run *items, int count)
{
    sp_runs_sort(items, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!kept || items[i].begin > items[kept - 1].end)
            items[kept++] = items[i];
        else if (items[i].end > items[kept - 1].end)
            items[kept - 1].end = items[i].end;
    }
    return (sp_runs){items, kept};
}

sp_runs sp_runs_union(sp_arena *arena, sp_runs a, sp_runs b)
{
    if (!a.count || !b.count)
        return a.count ? a : b;
    sp_run *items = SP_NEW(arena, sp_run, a.count + b.count);
    for (int i = 0, j = 0; i + j < a.count + b.count;) {
        sp_run *next = &items[i + j];
        bool from_a = j == b.count || (i < a.count && a.items[i].begin < b.items[j].begin);
        *next = from_a ? a.items[i++] : b.items[j++];
    }
    return sp_runs_from(items, a.count + b.count);
}

int sp_runs_search(sp_runs runs, int value)
{
    int low = 0, high = runs.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (runs.items[middle].end > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool sp_runs_has(sp_runs runs, int value)
{
    int i = sp_runs_search(runs, value);
    return i < runs.count && runs.items[i].begin <= value;
}

int sp_runs_meet(sp_runs a, sp_runs b)
{
    if (a.count > b.count)
        return sp_runs_meet(b, a);
    for (int i = 0; i < a.count; i++) {
        int j = sp_runs_search(b, a.items[i].begin);
        if (j < b.count && b.items[j].begin < a.items[i].end)
            return (int)sp_max(a.items[i].begin, b.items[j].begin);
    }
    return -1;
}

bool sp_runs_equal(sp_runs a, sp_runs b)
{
    return a.count == b.count &&
           (!a.count || !memcmp(a.items, b.items, (size_t)a.count * sizeof *a.items));
}
