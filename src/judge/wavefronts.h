/* The bank conflicts of an instruction, by the model in layout/banks.h. */
#ifndef SP_JUDGE_WAVEFRONTS_H
#define SP_JUDGE_WAVEFRONTS_H

#include "judge/shapes.h"

/* Moving all addresses by a multiple of the width only renames the banks, so the answer is kept in
 * the shape of the event's addresses. That may be NULL. */
sp_wavefront_count sp_count_wavefronts(sp_shape *shape, const sp_event *event);

#endif
