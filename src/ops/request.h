/* Builds a request from options given as text, and runs it. */
#ifndef SP_OPS_REQUEST_H
#define SP_OPS_REQUEST_H

#include "ops/commands.h"

/* A request with no options. */
sp_request sp_new_request(void);
/* The option that is spelled so, such as "--target"; else NULL, after an error. */
const sp_option *sp_find_option(sp_findings *findings, const char *spelling);
/* `value` is NULL for a switch, and must outlive the request. False after an error. */
bool sp_set_option(sp_request *request, sp_findings *findings, const sp_command *command,
                   const sp_option *option, const char *value);
/* Checks that the options go together, and runs the command. */
sp_status sp_run_command(const sp_command *command, const sp_request *request, sp_result *result);

#endif
