/* What the packer is given, and what it gives back. */
#ifndef SP_PACK_PROBLEM_H
#define SP_PACK_PROBLEM_H

#include "base/runs.h"

#include <stdint.h>

typedef struct {
    int64_t size;  /* 0 to SP_MAX_BYTES; an empty item gets offset 0, pinned or not */
    int64_t align; /* at least 1; need not be a power of two */
    int64_t pin;   /* its fixed offset, or -1 */
    sp_runs sets;  /* the sets that it is in, at least one; items of one set share no byte */
    /* Bytes past its end that are read and discarded. They may lie on other items, but the packing
     * must reach that far, even for an empty item. 0 to SP_MAX_BYTES. */
    int64_t overread;
} sp_item;

/* Pinned items may collide with one another. They stay where they are, and the rest avoid them. */
typedef struct {
    const sp_item *items;
    int item_count;
    int set_count;
} sp_pack_problem;

/* Told now and then how a long search is doing; it cannot change the result. */
typedef struct {
    void (*report)(void *data, double done, int64_t best, int64_t bound); /* may be NULL */
    void *data;
} sp_pack_progress;

typedef struct {
    int64_t effort;   /* units of counted work, each about a millisecond; 0 is greedy alone */
    int64_t capacity; /* stop at the first packing within it, or on proof of none; -1 to minimise */
    sp_pack_progress progress;
} sp_pack_options;

/* Always a valid packing, even if it is over the capacity. */
typedef struct {
    int64_t *offsets;
    int64_t bytes;       /* the furthest end of an item plus its over-read */
    int64_t lower_bound; /* proved; the packing is optimal exactly when this equals `bytes` */
} sp_packing;

#endif
