/* Findings as GitHub Actions workflow commands: ::error file=F,line=L,col=C,title=T::MESSAGE */
#ifndef SP_REPORT_CI_GITHUB_H
#define SP_REPORT_CI_GITHUB_H

#include "findings/findings.h"

/* They have been located. */
void sp_write_annotations(sp_text *out, const sp_findings *findings);

#endif
