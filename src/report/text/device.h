/* A target's limits, and the list of the built-in targets. */
#ifndef SP_REPORT_TEXT_DEVICE_H
#define SP_REPORT_TEXT_DEVICE_H

#include "report/text/style.h"
#include "target/target.h"

/* Every limit of each target. */
void sp_write_devices_text(sp_text *out, const sp_target *targets, int count,
                           const sp_style *style);
/* The main limits, with a row for each target. */
void sp_write_device_list_text(sp_text *out, const sp_target *targets, int count,
                               const sp_style *style);

#endif
