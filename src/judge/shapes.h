/* A shape is where the lanes of an access lie from its first lane. A kernel uses a few shapes over
 * and over at different places, so each is kept once, with what follows from it. */
#ifndef SP_JUDGE_SHAPES_H
#define SP_JUDGE_SHAPES_H

#include "base/arena.h"
#include "recording/event.h"

typedef struct {
    int taken, ideal; /* 0, 0 for an event that the model of banks does not cover */
} sp_wavefront_count;

typedef struct {
    uint32_t from_first[SP_WARP_LANES]; /* modulo 2^32; 0 for lanes that take no part */
    uint32_t takes_part[SP_WARP_LANES]; /* all bits, or none */
    uint32_t lanes;
    uint32_t below, above; /* how far the addresses reach from the first lane's */
    uint32_t number;       /* from 1, and below 2^16; 0 for a shape that is not kept */
    uint32_t wavefront_form;
    sp_wavefront_count wavefronts; /* for accesses of that form: see wavefronts.c */
} sp_shape;

typedef struct sp_shapes sp_shapes;

sp_shapes *sp_shapes_new(sp_arena *arena, int site_count);
/* Of an event that has addresses. One that is not kept holds only until the next call: that is so
 * for an instruction whose addresses follow its data, and so have a new shape every time. */
sp_shape *sp_shape_of(sp_shapes *shapes, const sp_event *event);

#endif
