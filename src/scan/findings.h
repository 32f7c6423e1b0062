/* A scan's problems as findings, for the formats that list those. */
#ifndef SP_SCAN_FINDINGS_H
#define SP_SCAN_FINDINGS_H

#include "scan/outcome.h"

/* Those of the libraries, each with all of its targets, of the launches file and of the baseline as
 * a whole. */
void sp_add_general_findings(sp_findings *findings, const sp_scan_outcome *outcome);
/* The problems and regressions of builds, and the uses of local memory. With a baseline, the last
 * are only those of new kernels: a gate should not repeat what is old. A summary has one error for
 * each library and code. */
void sp_add_kernel_findings(sp_findings *findings, const sp_scan_outcome *outcome,
                            bool whole_names);

#endif
