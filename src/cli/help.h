/* What --help prints. */
#ifndef SP_CLI_HELP_H
#define SP_CLI_HELP_H

#include "ops/commands.h"

/* The whole program's, if `command` is NULL. */
void cli_write_help(sp_text *out, const sp_style *style, const sp_command *command);

#endif
