/* Arrays that grow in an arena. Room is made once for many pushes, which then need no test. */
#ifndef SP_PACK_STACK_H
#define SP_PACK_STACK_H

#include <string.h>

#include "base/arena.h"

#define SP_STACK(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        int count, room;                                                                           \
    }
/* Makes room for `more` items. */
#define SP_RESERVE(arena, stack, more)                                                             \
    do {                                                                                           \
        if ((stack).count + (more) > (stack).room) {                                               \
            (stack).room = 2 * ((stack).count + (more));                                           \
            (stack).items = sp_enlarged(arena, (stack).items, (stack).count, (stack).room,         \
                                        sizeof *(stack).items);                                    \
        }                                                                                          \
    } while (0)

static inline void *sp_enlarged(sp_arena *arena, const void *items, int count, int room,
                                size_t size)
{
    void *larger = sp_alloc(arena, (size_t)room, size);
    return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

#endif
