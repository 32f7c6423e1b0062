/* How `header` plans when it has no target, which `check --header` must repeat. */
#ifndef SP_CLI_CMD_HEADER_H
#define SP_CLI_CMD_HEADER_H

#include "cli/cli.h"

sp_target cli_stand_in_target(cli_context *cli);
cli_status cli_stand_in_goal(cli_context *cli, const sp_layout *layout, sp_strings defines,
                             sp_goals *goals);
/* Such a problem says nothing if the target only stands in. */
bool cli_is_hardware_limit(sp_code kind);

#endif
