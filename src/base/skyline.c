/* A segment tree in an array, with the columns as its leaves. Heights only rise, so nothing needs
 * pushing down: a node keeps the highest roof laid over all of its columns, and the highest laid
 * over any of them. A run is tiled by a few nodes, and every other node that it touches lies above
 * its first or its last leaf. */
#include "base/skyline.h"

#include "base/arith.h"

#include <stdlib.h>

typedef struct {
    sp_roof all, any;
} node;

struct sp_skyline {
    int leaves; /* a power of two */
    node *nodes;
};

sp_skyline *sp_skyline_new(sp_arena *arena, int columns)
{
    sp_skyline *skyline = SP_NEW(arena, sp_skyline, 1);
    for (skyline->leaves = 1; skyline->leaves < columns;)
        skyline->leaves *= 2;
    skyline->nodes = SP_NEW(arena, node, (size_t)skyline->leaves * 2);
    return skyline;
}

static void lift(sp_roof *roof, sp_roof other)
{
    if (other.height > roof->height)
        *roof = other;
}

sp_roof sp_skyline_highest(const sp_skyline *skyline, sp_runs columns)
{
    const node *nodes = skyline->nodes;
    sp_roof roof = {0, -1};
    for (int i = 0; i < columns.count; i++) {
        int begin = skyline->leaves + columns.items[i].begin;
        int end = skyline->leaves + columns.items[i].end;
        for (int first = begin, last = end - 1; first; first /= 2, last /= 2) {
            lift(&roof, nodes[first].all);
            lift(&roof, nodes[last].all);
        }
        for (; begin < end; begin /= 2, end /= 2) {
            if (begin & 1)
                lift(&roof, nodes[begin++].any);
            if (end & 1)
                lift(&roof, nodes[--end].any);
        }
    }
    return roof;
}

static void cover(node *whole, sp_roof roof)
{
    lift(&whole->all, roof);
    lift(&whole->any, roof);
}

void sp_skyline_raise(sp_skyline *skyline, sp_runs columns, sp_roof roof)
{
    node *nodes = skyline->nodes;
    for (int i = 0; i < columns.count; i++) {
        int begin = skyline->leaves + columns.items[i].begin;
        int end = skyline->leaves + columns.items[i].end;
        for (int first = begin, last = end - 1; first; first /= 2, last /= 2) {
            lift(&nodes[first].any, roof);
            lift(&nodes[last].any, roof);
        }
        for (; begin < end; begin /= 2, end /= 2) {
            if (begin & 1)
                cover(&nodes[begin++], roof);
            if (end & 1)
                cover(&nodes[--end], roof);
        }
    }
}

static int by_key(const void *left, const void *right)
{
    const sp_keyed *a = left, *b = right;
    return a->key != b->key ? sp_compare(a->key, b->key) : sp_compare(a->index, b->index);
}

void sp_sort_keyed(sp_keyed *items, int count)
{
    if (count > 1)
        qsort(items, (size_t)count, sizeof *items, by_key);
}
