/* Which buffer rests on which: the order that a header keeps when sizes differ from the plan's. */
#ifndef SP_HEADER_STACK_H
#define SP_HEADER_STACK_H

#include "plan/apart.h"

typedef struct {
    int *beneath; /* the conflicting buffers right below it; for an alias, other aliases */
    int beneath_count;
    /* Whether these can differ from the plan. The floor is the highest end beneath. */
    bool size_varies, floor_varies, offset_varies;
    bool empty_pin; /* pinned or an alias, and empty as planned */
    bool covered;   /* another buffer always ends at or above its end */
} sp_slot;

typedef struct {
    const sp_placement *placement;
    sp_slot *slots; /* for each buffer */
    int *order;     /* the buffers that can hold bytes, each after those beneath it; aliases last */
    int count;
    bool bytes_vary;
    bool all_vary; /* so do alignments and pins, as for a template's other arguments */
} sp_stack;

/* Without runtime params nothing varies and the order is empty. */
sp_stack sp_stack_of(sp_arena *arena, const sp_placement *placement);
/* For a placement from sp_place_worst_case(). */
sp_stack sp_stack_of_worst_case(sp_arena *arena, const sp_placement *placement);
/* The offsets and bytes of a traced header, and which of them vary. It has no order. */
sp_stack sp_traced_stack(sp_arena *arena, const sp_apart *apart);
/* Where a pin or an alias must start, an alias within its host; -1 for a free buffer. */
int64_t sp_fixed_start(const sp_buffer *buffer);
bool sp_end_varies(const sp_stack *stack, int buffer);
/* As planned, and for an alias within its host. */
int64_t sp_planned_end(const sp_stack *stack, int buffer);

#endif
