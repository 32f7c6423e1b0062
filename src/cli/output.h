/* Delivers a command's result. Each gives false after an error. */
#ifndef SP_CLI_OUTPUT_H
#define SP_CLI_OUTPUT_H

#include "cli/cli.h"

/* Refuses an output that is this input (may be NULL), and then forgets the -o. */
bool cli_spare_input(cli_context *cli, const char *input);
/* The same for the files that the command line names. */
bool cli_check_output(cli_context *cli);
/* To the file of -o, or standard output. A regular file is replaced whole or not at all, and is
 * left untouched if it has these contents already. */
bool cli_deliver(cli_context *cli);

#endif
