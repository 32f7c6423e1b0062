/* The traced arena cut into zones, each of which belongs to the same buffers throughout. Where the
 * buffers all fit apart, a zone is a buffer or the gap between two. */
#ifndef SP_LIFETIMES_ZONES_H
#define SP_LIFETIMES_ZONES_H

#include "plan/apart.h"
#include "recording/launch.h"

/* A launch's arena: the offsets that it ran with, and those that it is judged by. */
typedef struct sp_traced_arena {
    const sp_apart *apart;
    const sp_placement *real;
    uint32_t base; /* where it starts in the window */
    /* It is a simulated kernel's own arrays. What lies between them is other arrays, not red zones,
     * and the simulator has found the overruns. */
    bool is_of_arrays;
} sp_traced_arena;

static inline bool sp_is_of_columns(const sp_traced_arena *arena)
{
    return arena->real->resolved->space == SP_TENSOR;
}

/* How many memories of a cluster hold the arena. In tensor memory each band of lanes is one. */
static inline int sp_arena_copies(const sp_traced_arena *arena, const sp_recorded_launch *launch)
{
    return launch->cluster_blocks * (sp_is_of_columns(arena) ? SP_TENSOR_BANDS : 1);
}

typedef struct {
    uint32_t begin, end; /* offsets in the traced arena */
    int *owners;         /* buffers, never aliases; none for a red zone */
    int owner_count;
    int64_t shift; /* added to a traced offset, it gives the real one */
    bool unplaced; /* the owners' shifts differ, so the real offset cannot be told */
    bool overread; /* a read here may be a declared over-read */
} sp_zone;

typedef enum {
    SP_NEVER_SHARE,
    SP_MAY_SHARE, /* the layout allows it, but the real plan keeps them apart */
    SP_DO_SHARE
} sp_sharing;

typedef struct {
    sp_traced_arena arena;
    sp_zone *items; /* from offset 0 to the arena's end */
    int count;
    unsigned char *sharing; /* an sp_sharing for each pair: see sp_pair_index() */
    uint32_t granule;       /* a power of two up to 16 that divides every boundary and shift */
} sp_zones;

/* The arena must lie within SP_MAX_WINDOW. */
const sp_zones *sp_zones_of(sp_arena *arena, sp_traced_arena traced);
/* The zone that holds an offset below the arena's end. */
int sp_zone_at(const sp_zones *zones, uint32_t offset);

/* Whether each of two zones has one buffer, and some plan could put those on the same bytes. */
bool sp_may_be_latent(const sp_zones *zones, int a, int b);

/* Where a pair of zones, or of buffers, is in a table of pairs, whichever comes first. */
static inline int sp_pair_index(int a, int b)
{
    return a > b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
}

static inline int sp_pair_count(int zone_count)
{
    return sp_pair_index(zone_count, 0);
}

/* Whether two buffers that are no aliases have a byte in common at these offsets. */
bool sp_buffers_overlap(const sp_resolved *resolved, const int64_t *offsets, int a, int b);

#endif
