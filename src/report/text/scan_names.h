/* Cuts kernels' names to a table's column, so that different names stay different. */
#ifndef SP_REPORT_TEXT_SCAN_NAMES_H
#define SP_REPORT_TEXT_SCAN_NAMES_H

#include "report/text/table.h"

/* The names are the table's last column. It compares all with all, so the rows must be few. */
void sp_cut_names(sp_table *table, const sp_style *style, int room);

#endif
