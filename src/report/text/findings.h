/* One line for each finding, in the form that editors and compilers use. */
#ifndef SP_REPORT_TEXT_FINDINGS_H
#define SP_REPORT_TEXT_FINDINGS_H

#include "findings/findings.h"
#include "report/text/style.h"

/* They have been located. Those about bad input are left out: they belong on standard error. */
void sp_write_finding_lines(sp_text *out, const sp_findings *findings);

/* What the codes (1 << sp_code for each) mean, and how to fix them. */
void sp_write_code_help(sp_text *out, sp_code_set codes, const sp_style *style);
void sp_write_code_help_markdown(sp_text *out, sp_code_set codes);
/* The command that gives that, such as "smemplan explain too-large assert". NULL if there is no
 * code but bad-input, whose message says it all. */
const char *sp_explain_command(sp_arena *arena, sp_code_set codes);
sp_code_set sp_codes_of(const sp_findings *findings);

#endif
