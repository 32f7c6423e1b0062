/* Which existing files an output may take the place of. */
#ifndef SP_CLI_REPLACEABLE_H
#define SP_CLI_REPLACEABLE_H

#include "findings/findings.h"

typedef enum { CLI_REPORT, CLI_HEADER, CLI_LAYOUT, CLI_RECORDING } cli_output_kind;

/* Whether `path` is a regular file that is not empty, so that writing there would lose something.
 */
bool cli_holds_work(const char *path);
/* False, after an error, if the file is not an earlier output of that kind. */
bool cli_may_replace(sp_findings *findings, const char *path, cli_output_kind kind);

#endif
