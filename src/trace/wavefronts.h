/* The bank conflicts of recorded instructions, by the model in layout/banks.h. */
#ifndef SP_TRACE_WAVEFRONTS_H
#define SP_TRACE_WAVEFRONTS_H

#include "trace/lanes.h"

typedef struct {
    int taken, ideal; /* 0, 0 for an event that the model does not cover */
} sp_wavefront_count;

/* A kernel has few patterns of addresses, so their answers are kept. */
typedef struct sp_pattern_cache sp_pattern_cache;

sp_pattern_cache *sp_pattern_cache_new(sp_arena *arena);
sp_wavefront_count sp_count_wavefronts(sp_pattern_cache *cache, const sp_event *event);

#endif
