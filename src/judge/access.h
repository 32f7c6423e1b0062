/* An access as the search for races remembers it. */
#ifndef SP_JUDGE_ACCESS_H
#define SP_JUDGE_ACCESS_H

#include "judge/touch.h"

typedef enum {
    SP_IS_WRITE = 1 << 0,
    /* An atomic, a flag's access or an operation on an mbarrier: these do not race with each other.
     */
    SP_IS_STRONG = 1 << 1,
    SP_IS_BLOCK_SCOPED = 1 << 2, /* but only within its block */
    SP_IS_OF_MBARRIER = 1 << 3,
    SP_IS_ASYNC_PROXY = 1 << 4,
    SP_IS_UNSURE = 1 << 5, /* these bytes may not have been touched */
    /* A write that comes after all earlier accesses to its bytes. Whoever knows it knows them. */
    SP_FOLLOWS_ALL = 1 << 6
} sp_trait;

typedef struct {
    uint32_t time, lanes;
    int site;
    uint32_t flags; /* the event's */
    uint16_t column, warp;
    uint8_t kind;   /* an sp_event_kind */
    uint8_t traits; /* sp_trait */
} sp_kept_access;

/* The shared and the tensor memory of each block. */
enum { SP_MEMORIES = 2 * SP_MAX_CLUSTER_BLOCKS };

static inline int sp_memory_of(const sp_touch *touch)
{
    return touch->owner + (touch->in_tensor_memory ? SP_MAX_CLUSTER_BLOCKS : 0);
}

#endif
