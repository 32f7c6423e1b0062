#ifndef SP_CLI_TERMINAL_H
#define SP_CLI_TERMINAL_H

#include "report/text/style.h"

/* For text that goes to standard output, or else to a file. */
sp_style cli_style(bool to_stdout);

#endif
