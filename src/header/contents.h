/* What goes into a header: its plans, and the options that it remembers. */
#ifndef SP_HEADER_CONTENTS_H
#define SP_HEADER_CONTENTS_H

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
    /* The plan of the file's own values on each target that the header is for. */
    const sp_plan *targets;
    int target_count;
    bool no_target; /* then there is one, which was only assumed */
} sp_header_plans;

#endif
