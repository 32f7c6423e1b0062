/* A target's limits as a device file. */
#ifndef SP_REPORT_JSON_DEVICE_H
#define SP_REPORT_JSON_DEVICE_H

#include "base/json_writer.h"
#include "target/target.h"

/* The object is a whole device file, "version" included. */
void sp_write_device_json(sp_json_writer *json, const char *key, const sp_target *target);

#endif
