/* The order in which a template's buffers are stacked for arguments that have no plan. */
#ifndef SP_HEADER_WORST_CASE_H
#define SP_HEADER_WORST_CASE_H

#include "header/contents.h"
#include "header/depend.h"

/* A placement of every buffer that can exist, in which two buffers conflict if they can under any
 * arguments; its `tensor` is the same for tensor memory. Each buffer's `desc`, `type`, `host` and
 * `sets` are true. Its sizes and offsets only give the order. NULL after an error. */
const sp_placement *sp_place_worst_case(sp_arena *arena, sp_findings *findings,
                                        const sp_dependence *on, sp_header_plans plans,
                                        const sp_plan_options *options);

#endif
