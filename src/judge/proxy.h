/* Proxy fences. Bulk copies and MMAs reach shared memory by another path, the async proxy, and see
 * an ordinary access only if some thread between the two has run fence.proxy.async. So each column
 * of ordinary accesses has a twin, which says up to when they are fenced. A fence copies the
 * columns into their twins, and the twins spread from thread to thread as all columns do. */
#ifndef SP_JUDGE_PROXY_H
#define SP_JUDGE_PROXY_H

#include "judge/threads.h"

void sp_proxy_fence(sp_threads *threads, int warp, uint32_t lanes);
/* Whether a clock knows of a fence after an access in `column`, or the access needs none. */
bool sp_is_fenced(const sp_threads *threads, const sp_clock *clock, int column, uint32_t lanes,
                  uint32_t time);

#endif
