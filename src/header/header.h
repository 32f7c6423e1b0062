/* The C and CUDA header of a plan. */
#ifndef SP_HEADER_HEADER_H
#define SP_HEADER_HEADER_H

#include "header/contents.h"

/* Those for one goal, from what sp_plan_all() gave with `all_instances`. */
sp_header_plans sp_header_plans_for(sp_arena *arena, const sp_plans *plans, int goal);
/* `command` writes the header again, from its own folder. False after an error. */
bool sp_write_header(sp_text *out, sp_findings *findings, sp_header_plans plans,
                     const sp_header_options *options, const char *command);
/* Whether two targets' plans would give the same header. */
bool sp_header_serves_both(sp_arena *arena, sp_header_plans a, sp_header_plans b);
/* Whether the plan's launch would need the opt-in with an arena of that many bytes. */
bool sp_header_needs_opt_in(const sp_plan *plan, int64_t bytes);

#endif
