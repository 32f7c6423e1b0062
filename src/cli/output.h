/* Delivers a command's result: its answer, to -o or standard output, and the recording of --save.
 */
#ifndef SP_CLI_OUTPUT_H
#define SP_CLI_OUTPUT_H

#include "ops/commands.h"

/* Whether the request may write where it wants to, as far as can be told before the work is done.
 * False after an error. */
bool cli_check_outputs(const sp_command *command, const sp_request *request, sp_result *result);
/* Regular files are replaced whole, all of them or none, and none if the status is that of bad
 * input. One that has these contents already is left untouched. False after an error. */
bool cli_deliver(const sp_request *request, sp_result *result, sp_status status);

#endif
