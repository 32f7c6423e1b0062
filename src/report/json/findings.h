/* The member "findings" of a JSON output. */
#ifndef SP_REPORT_JSON_FINDINGS_H
#define SP_REPORT_JSON_FINDINGS_H

#include "base/json_writer.h"
#include "findings/findings.h"

/* They have been located. */
void sp_write_findings_json(sp_json_writer *json, const sp_findings *findings);

#endif
