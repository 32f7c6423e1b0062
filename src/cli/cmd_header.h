/* The part of `header` that `check --header` uses. */
#ifndef SP_CLI_CMD_HEADER_H
#define SP_CLI_CMD_HEADER_H

#include "cli/cli.h"

/* Judges the header at `path` against a layout, under the options that the header records.
 * CLI_NO means that it is stale, and `problem` says why. Any other failure is in the diagnostics.
 */
cli_status cli_check_header(cli_context *cli, const sp_layout *layout, const char *path,
                            sp_problem *problem);

#endif
