/* The C and CUDA header of a plan, and the test of whether an old one is still right. */
#ifndef SP_HEADER_HEADER_H
#define SP_HEADER_HEADER_H

#include "plan/apart.h"
#include "plan/plan.h"

/* A target as a header remembers it. The name and architecture are enough to check the header. */
typedef struct {
    const char *name;
    int arch;
    /* What -t takes for a GPU that is not built in: "native:N", or the path of a saved device from
     * the header's folder. Else NULL. */
    const char *device;
} sp_header_target;

/* What made a header, besides its layout. */
typedef struct {
    const char *prefix; /* NULL for the layout's name */
    sp_header_target *targets;
    int target_count;
    sp_plan_options plan;
    bool traced;
} sp_header_options;

/* The plans that one header holds: that of the file's own values, then one for each of a template's
 * `instances`. None may have a pinned overlap or a failed assert. */
typedef struct {
    const sp_plan **plans;
    const sp_apart **apart; /* for each plan of a traced header; else NULL */
    int count;
} sp_header_plans;

/* Those for one goal, from what sp_plan_all() gave with `all_instances`. */
sp_header_plans sp_header_plans_for(sp_arena *arena, const sp_plans *plans, int goal);
/* `command` writes the header again, from its own folder. False after an error. */
bool sp_write_header(sp_text *out, sp_findings *findings, sp_header_plans plans,
                     const sp_header_options *options, const char *command);
/* Whether two targets' plans would give the same header. */
bool sp_header_serves_both(sp_arena *arena, sp_header_plans a, sp_header_plans b);
/* Whether the plan's launch would need the opt-in with an arena of that many bytes. */
bool sp_header_needs_opt_in(const sp_plan *plan, int64_t bytes);

typedef struct sp_header_record sp_header_record;

typedef enum {
    SP_HEADER_INTACT,
    SP_HEADER_EDITED,
    SP_HEADER_FOREIGN, /* it has no record */
    SP_HEADER_UNKNOWN  /* intact, but its record has a form that this release does not know */
} sp_header_state;

/* `record` and `options` are set only for an intact header. */
sp_header_state sp_read_header(sp_arena *arena, const sp_source *source,
                               const sp_header_record **record, sp_header_options *options);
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
/* Whether the first release wrote the header, and left handovers of this plan out of its list. */
bool sp_header_lacks_barriers(const sp_header_record *record, const sp_plan *plan);

#endif
