/* The counts and words of a scan that the text and the Markdown report share. */
#ifndef SP_REPORT_SCAN_SUMMARY_H
#define SP_REPORT_SCAN_SUMMARY_H

#include "scan/outcome.h"

/* One target; or without targets, one architecture that was built. */
typedef struct {
    const char *name;
    const sp_coverage *coverage; /* NULL for an architecture */
    sp_arch_name arch;
    int kernels, cannot_launch, with_local_memory;
    const char *code; /* what a target runs: "sm_80, sm_86" */
} sp_scan_row;

sp_scan_row *sp_scan_rows(sp_arena *arena, const sp_scan_outcome *outcome, int *count);
/* The answer in one line: "2 of 31 kernels cannot launch on RTX 4090". */
const char *sp_scan_verdict_phrase(sp_arena *arena, const sp_scan_outcome *outcome);
/* "2 changed, 1 new, 40 the same". */
const char *sp_change_counts_phrase(sp_arena *arena, const sp_changes *changes);
/* What the reader should know before trusting the figures. */
sp_strings sp_scan_caveats(sp_arena *arena, const sp_scan_outcome *outcome);
/* The blocks of PTX are known only if they are none. */
bool sp_knows_occupancy(const sp_scanned_build *build, const sp_scan_verdict *verdict);
/* For a table: "1,024", or "no bound" if it recurses, or "?". */
const char *sp_stack_cell(sp_arena *arena, const sp_kernel *kernel);
/* For a table: "128", or "256?" if that is assumed. */
const char *sp_threads_cell(sp_arena *arena, const sp_scanned_build *build);
/* "sm_90a", or "" where a log does not say. */
const char *sp_built_for(sp_arena *arena, const sp_kernel *kernel);
/* The same for a table, with "PTX" or "stub" after it. */
const char *sp_code_cell(sp_arena *arena, const sp_kernel *kernel);
/* Enough of its file's name to tell it from the others. */
const char *sp_short_file(sp_arena *arena, const sp_scan *scan, const sp_scanned_build *build);

#endif
