/* The reports of `device`: a target's limits, and the list of the built-in targets. */
#ifndef SP_REPORT_DEVICE_H
#define SP_REPORT_DEVICE_H

#include "base/json_writer.h"
#include "report/style.h"
#include "target/target.h"

/* Every limit of each target. */
void sp_write_devices_text(sp_text *out, const sp_target *targets, int count,
                           const sp_style *style);
/* The main limits, with a row for each target. */
void sp_write_device_list_text(sp_text *out, const sp_target *targets, int count,
                               const sp_style *style);

/* A target's limits as a device file. The object is a whole device file, "version" included. */
void sp_write_device_json(sp_json_writer *json, const char *key, const sp_target *target);

#endif
