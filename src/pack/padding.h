/* Whether some members of one set can be stacked in a given room, with their padding and
 * over-reads. */
#ifndef SP_PACK_PADDING_H
#define SP_PACK_PADDING_H

#include "pack/graph.h"

typedef struct sp_padding sp_padding;

/* No fewer than the bytes that an item can leave unused in a set: beneath it, or as its over-read.
 */
static inline int64_t sp_most_padding(const sp_item *item)
{
    return (item->pin < 0 ? item->align - 1 : item->pin) + item->overread;
}

/* NULL if no item can cause padding. */
sp_padding *sp_padding_new(sp_arena *arena, const sp_graph *graph, sp_work *work);

/* False only if the set's members that are not `placed` cannot all lie between `floor` and
 * `capacity`. Then *floor is lowered as far as that is known to stay so. */
bool sp_padding_allows(sp_padding *padding, int set, const bool *placed, int64_t *floor,
                       int64_t capacity);

/* Raises *bound towards `known`, in steps of `unit`, while some set alone rules it out. True if a
 * question took more than `ticks`, so that more might raise it further. */
bool sp_padding_raise(sp_padding *padding, int64_t *bound, int64_t known, int64_t unit,
                      int64_t ticks);

#endif
