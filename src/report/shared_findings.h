/* The problems or remarks of several targets, with those in the same words said only once. */
#ifndef SP_REPORT_SHARED_FINDINGS_H
#define SP_REPORT_SHARED_FINDINGS_H

#include "findings/findings.h"

enum { SP_MAX_SHARED_FINDINGS = 16 };

typedef struct {
    const sp_finding *finding;
    sp_strings targets; /* that have it */
} sp_shared_finding;

/* Start with {0}. */
typedef struct {
    sp_shared_finding items[SP_MAX_SHARED_FINDINGS];
    int count;
    int left_out;
} sp_shared_findings;

void sp_share_finding(sp_arena *arena, sp_shared_findings *list, const sp_finding *finding,
                      const char *target);
/* What goes before its message: "sm_80, sm_86: ", "all targets: " or nothing. */
const char *sp_targets_prefix(sp_arena *arena, const sp_shared_finding *shared, int target_count);

#endif
