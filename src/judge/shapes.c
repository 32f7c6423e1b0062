#include "judge/shapes.h"

#include "base/keys.h"

enum { MOST_SHAPES = 1 << 14, MOST_OF_A_SITE = 128 };

typedef struct {
    sp_shape *last;
    int added;
} site_shapes;

struct sp_shapes {
    sp_keys hashes;
    sp_shape **kept; /* in step with the hashes */
    int count;
    site_shapes *sites;
    sp_shape passing;
};

sp_shapes *sp_shapes_new(sp_arena *arena, int site_count)
{
    sp_shapes *shapes = SP_NEW(arena, sp_shapes, 1);
    shapes->hashes.arena = arena;
    shapes->sites = SP_NEW(arena, site_shapes, site_count);
    return shapes;
}

static inline bool has_shape(const sp_event *event, uint32_t first, const sp_shape *shape)
{
    uint32_t differing = shape->lanes ^ event->lanes;
#pragma GCC unroll 8
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        differing |=
            ((event->address[lane] - first) & shape->takes_part[lane]) ^ shape->from_first[lane];
    return !differing;
}

/* Gives a hash of it. */
static uint64_t measure(const sp_event *event, uint32_t first, sp_shape *shape)
{
    uint64_t hash = event->lanes;
    int32_t least = 0, most = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        shape->takes_part[lane] = 0 - (event->lanes >> lane & 1);
        shape->from_first[lane] = (event->address[lane] - first) & shape->takes_part[lane];
        int32_t step = (int32_t)shape->from_first[lane];
        least = step < least ? step : least;
        most = step > most ? step : most;
        hash = hash * 1000003 + shape->from_first[lane];
    }
    shape->lanes = event->lanes;
    shape->below = (uint32_t)-least;
    shape->above = (uint32_t)most;
    return hash;
}

sp_shape *sp_shape_of(sp_shapes *shapes, const sp_event *event)
{
    site_shapes *site = &shapes->sites[event->site];
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    if (site->last && has_shape(event, first, site->last))
        return site->last;
    uint64_t hash = measure(event, first, &shapes->passing);
    int index = sp_keys_find(&shapes->hashes, hash);
    if (index >= 0)
        return has_shape(event, first, shapes->kept[index]) ? site->last = shapes->kept[index]
                                                            : &shapes->passing;
    if (shapes->count == MOST_SHAPES || site->added == MOST_OF_A_SITE)
        return &shapes->passing;
    sp_arena *arena = shapes->hashes.arena;
    site->added++;
    site->last = sp_copy(arena, &shapes->passing, 1, sizeof shapes->passing);
    site->last->number = (uint32_t)sp_keys_add(&shapes->hashes, hash) + 1;
    return *SP_PUSH(arena, shapes->kept, shapes->count) = site->last;
}
