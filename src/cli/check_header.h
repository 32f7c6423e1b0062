/* `check --header`. */
#ifndef SP_CLI_CHECK_HEADER_H
#define SP_CLI_CHECK_HEADER_H

#include "cli/cli.h"
#include "report/check.h"

/* Judges the header of --header against a layout, under the options that the header records. With
 * CLI_NO the file has header problems. Any other failure is in the diagnostics. */
cli_status cli_check_header(cli_context *cli, const sp_layout *layout, sp_checked_file *file);

#endif
