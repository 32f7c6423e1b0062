/* The difference between two builds of a program. */
#ifndef SP_SCAN_CHANGES_H
#define SP_SCAN_CHANGES_H

#include "scan/pair.h"

/* What --fail-on can make a regression. */
typedef enum {
    SP_WORSE_OCCUPANCY,
    SP_WORSE_STACK,
    SP_WORSE_REGISTERS,
    SP_WORSE_SHARED,
    SP_WORSE_COUNT
} sp_worsening;

extern const char *const sp_worsening_names[SP_WORSE_COUNT];

typedef struct {
    const char *key, *label; /* "static_bytes" and "static bytes" */
    int64_t before, after;   /* SP_UNKNOWN for no launch bounds, and for a stack without bound */
    const sp_target *target; /* for occupancy and the architecture; else NULL */
    bool is_regression;
} sp_changed_figure;

typedef struct {
    sp_build_pair builds;
    sp_changed_figure *figures; /* none for a kernel that came or went */
    int figure_count;
    bool is_regression;
} sp_change;

typedef struct {
    sp_change *items; /* regressions, then other changes, then what came, then what went */
    int count;
    const sp_scan *before;
    int regressions, changed, added, removed, unchanged; /* `changed` counts regressions too */
    /* Pairs in which a figure that --fail-on lists is not known on one side, or is not final. */
    int doubtful;
    const sp_kernel *first_doubtful;
    /* From scan/baseline.h: code that a GPU has lost, and then what was not compared. */
    sp_findings findings;
    int losses;
} sp_changes;

/* `fail_on` has 1 << sp_worsening. Both scans have the same targets. */
sp_changes *sp_compare_scans(sp_arena *arena, const sp_scan *before, const sp_scan *after,
                             unsigned fail_on);
/* The later build, if there is one. */
const sp_kernel *sp_changed_kernel(const sp_change *change);
const sp_scanned_build *sp_changed_build(const sp_change *change);
/* "registers 32 to 40, blocks per SM 6 to 2", or "new" or "gone". */
const char *sp_change_phrase(sp_arena *arena, const sp_change *change, const char *arrow);

#endif
