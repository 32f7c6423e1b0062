/* The reports of `scan`. */
#ifndef SP_REPORT_SCAN_H
#define SP_REPORT_SCAN_H

#include "kernel/triton_ir.h"
#include "report/style.h"
#include "scan/build.h"
#include "scan/outcome.h"

typedef enum {
    SP_LIST_IF_FEW,
    SP_LIST_FIRST, /* the first kernels, since the user has sorted them */
    SP_LIST_NAMED, /* the same with whole names, since the user has asked for some */
    SP_LIST_ALL
} sp_scan_listing;

/* A scan for a person: the answer, a summary, and the few kernels that matter. */
void sp_write_scan_text(sp_text *out, const sp_style *style, const sp_scan_outcome *outcome,
                        sp_scan_listing listing);

/* A scan as JSON. input/saved_scan.c reads its kernels back. */
void sp_write_scan_json(sp_text *out, const sp_scan_outcome *outcome);

/* A scan as a table: a row for each build and target, or with a baseline for each changed figure,
 * or in a summary for each library and target. */
void sp_write_scan_csv(sp_text *out, const sp_scan_outcome *outcome);

/* A scan as a pull request's comment, in GitHub's Markdown. Unless `all` is set, it stays within
 * the 65,536 characters of a comment. */
void sp_write_scan_markdown(sp_text *out, const sp_scan_outcome *outcome, bool all);

/* A starter layout with a compiled kernel's figures, for `scan --emit-layout`. It plans to exactly
 * the bytes of the launch. `buffers` are those that the IR of a Triton kernel shows, and `targets`
 * are names. */
void sp_write_starter_layout(sp_text *out, const sp_scanned_build *build,
                             const sp_triton_buffer *buffers, int buffer_count, sp_strings targets);

#endif
