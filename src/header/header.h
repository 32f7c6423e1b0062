/* The C and CUDA header of a plan, and the test of whether an old one is still right. */
#ifndef SP_HEADER_HEADER_H
#define SP_HEADER_HEADER_H

#include "plan/plan.h"

/* A target as a header remembers it: never by a path, nor by anything that needs the GPU. */
typedef struct {
    const char *name;
    int arch;
} sp_header_target;

/* What made a header, besides its layout. */
typedef struct {
    const char *prefix; /* NULL for the layout's name */
    sp_header_target *targets;
    int target_count;
    sp_plan_options plan;
} sp_header_options;

/* The shell command that writes a header, to `output` unless that is NULL. Holds users' text. */
const char *sp_header_command(sp_arena *arena, const char *layout, const sp_header_options *options,
                              const char *output);

/* The plan must have no pinned overlap and no failed assert. False after an error. */
bool sp_write_header(sp_text *out, sp_findings *findings, const sp_plan *plan,
                     const sp_header_options *options);
/* Whether one header serves both plans. */
bool sp_header_serves_both(sp_arena *arena, const sp_plan *a, const sp_plan *b);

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
/* Why a header is not right for a plan made under its options, with the place in the layout; NULL
 * if it is right. */
const char *sp_header_staleness(sp_arena *arena, const sp_header_record *record,
                                const sp_plan *plan, sp_loc *loc);
/* Whether the header says that no opt-in is needed, though with this plan's static bytes one is. */
bool sp_header_lacks_opt_in(const sp_header_record *record, const sp_plan *plan);

#endif
