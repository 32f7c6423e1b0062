/* One line for each finding, in the form that editors and compilers use. */
#ifndef SP_REPORT_TEXT_FINDINGS_H
#define SP_REPORT_TEXT_FINDINGS_H

#include "findings/findings.h"

/* They have been located. Those about bad input are left out: they belong on standard error. */
void sp_write_finding_lines(sp_text *out, const sp_findings *findings);

#endif
