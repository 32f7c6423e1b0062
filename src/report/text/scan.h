/* A scan for a person: the answer, a summary, and the few kernels that matter. */
#ifndef SP_REPORT_TEXT_SCAN_H
#define SP_REPORT_TEXT_SCAN_H

#include "report/text/style.h"
#include "scan/outcome.h"

typedef enum {
    SP_LIST_IF_FEW,
    SP_LIST_FIRST, /* the first kernels, since the user has sorted them */
    SP_LIST_NAMED, /* the same with whole names, since the user has asked for some */
    SP_LIST_ALL
} sp_scan_listing;

void sp_write_scan_text(sp_text *out, const sp_style *style, const sp_scan_outcome *outcome,
                        sp_scan_listing listing);

#endif
