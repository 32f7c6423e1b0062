#ifndef SP_REPORT_TEXT_INSTANCES_H
#define SP_REPORT_TEXT_INSTANCES_H

#include "report/text/page.h"

/* The section of a plan's report that has a row for each of a template's instances. */
void sp_write_instances(sp_page *page);

#endif
