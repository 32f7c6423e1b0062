/* Occupancy, its sweeps and a kernel's ptxas figures, as parts of a JSON output. */
#ifndef SP_REPORT_JSON_OCCUPANCY_H
#define SP_REPORT_JSON_OCCUPANCY_H

#include "base/json_writer.h"
#include "kernel/kernel.h"
#include "target/occupancy.h"

/* The members "target" and "arch". */
void sp_write_target_json(sp_json_writer *json, const sp_target *target);
void sp_write_occupancy_json(sp_json_writer *json, const char *key, const sp_occupancy *occupancy);
/* A list of a target's problems, or of its remarks. */
void sp_write_problems_json(sp_json_writer *json, const char *key, const sp_finding *findings,
                            int count);
void sp_write_compiled_json(sp_json_writer *json, const char *key, const sp_kernel *compiled);
void sp_write_sweep_json(sp_json_writer *json, const char *key, const sp_sweep *sweep);

#endif
