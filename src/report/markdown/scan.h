/* A scan as a pull request's comment, in GitHub's Markdown. */
#ifndef SP_REPORT_MARKDOWN_SCAN_H
#define SP_REPORT_MARKDOWN_SCAN_H

#include "scan/outcome.h"

/* Unless `all` is set, it stays within the 65,536 characters of a comment. */
void sp_write_scan_markdown(sp_text *out, const sp_scan_outcome *outcome, bool all);

#endif
