/* The sections of a scan's report that are tables of kernels. An empty one is left out. */
#ifndef SP_REPORT_TEXT_SCAN_KERNELS_H
#define SP_REPORT_TEXT_SCAN_KERNELS_H

#include "report/scan.h"
#include "report/text/page.h"

typedef struct {
    sp_page page;
    const sp_scan_outcome *outcome;
    sp_scan_listing listing;
    bool names_files; /* the kernels come from several */
} sp_scan_page;

/* How many rows of a section are shown. */
int sp_scan_rows_shown(const sp_scan_page *page, int count, int usual);
void sp_scan_more(sp_scan_page *page, int left_out, const char *flags);

void sp_write_failing_kernels(sp_scan_page *page);
void sp_write_changed_kernels(sp_scan_page *page);
void sp_write_local_memory_kernels(sp_scan_page *page);
void sp_write_cliff_kernels(sp_scan_page *page);
void sp_write_kernel_list(sp_scan_page *page);

#endif
