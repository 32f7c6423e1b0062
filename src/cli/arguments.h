/* Reads the command line. */
#ifndef SP_CLI_ARGUMENTS_H
#define SP_CLI_ARGUMENTS_H

#include "ops/request.h"

/* *command is NULL if only help or the version is asked for. False after an error. */
bool cli_parse(sp_findings *findings, int argc, char **argv, sp_request *request,
               const sp_command **command);

#endif
