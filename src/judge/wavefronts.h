/* The bank conflicts of recorded instructions, by the model in layout/banks.h. */
#ifndef SP_JUDGE_WAVEFRONTS_H
#define SP_JUDGE_WAVEFRONTS_H

#include "recording/recording.h"

typedef struct {
    int taken, ideal; /* 0, 0 for an event that the model does not cover */
} sp_wavefront_count;

typedef struct {
    uint64_t pattern;
    uint32_t lanes;
    uint32_t form; /* the kind, the width and the first address within that width */
    sp_wavefront_count count;
} sp_kept_wavefronts;

/* Moving all addresses by a multiple of the width only renames the banks, so the answer for a
 * pattern of addresses can be kept. Start with {0} for each log. */
typedef struct {
    sp_kept_wavefronts items[256];
} sp_wavefront_cache;

sp_wavefront_count sp_count_wavefronts(sp_wavefront_cache *cache, const sp_event *event);

#endif
