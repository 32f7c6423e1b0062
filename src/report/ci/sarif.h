/* Findings as a SARIF 2.1.0 log with one run. */
#ifndef SP_REPORT_CI_SARIF_H
#define SP_REPORT_CI_SARIF_H

#include "base/json_writer.h"
#include "findings/findings.h"

void sp_sarif_begin(sp_json_writer *json);
/* Any number of times. They have been located. */
void sp_sarif_add(sp_json_writer *json, const sp_findings *findings);
void sp_sarif_end(sp_json_writer *json, int exit_status);

#endif
