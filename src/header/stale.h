/* Whether a header that was written earlier is still right. */
#ifndef SP_HEADER_STALE_H
#define SP_HEADER_STALE_H

#include "header/record.h"

/* Why a header is not right for the plans made under its options, with the place in the layout;
 * NULL if it is right. */
const char *sp_header_staleness(sp_arena *arena, const sp_header_record *record,
                                sp_header_plans plans, sp_loc *loc);
/* The plan's placement with the header's own offsets and bytes. NULL, with the reason, if the
 * header has none that suit the plan. */
const sp_placement *sp_header_placement(sp_arena *arena, const sp_header_record *record,
                                        const sp_plan *plan, const char **why);
/* Whether the header says that no opt-in is needed, though with this plan's static bytes one is. */
bool sp_header_lacks_opt_in(const sp_header_record *record, const sp_plan *plan);

#endif
