/* Delivers a command's result. */
#ifndef SP_CLI_OUTPUT_H
#define SP_CLI_OUTPUT_H

#include "ops/ops.h"

/* To the file `path`, or standard output if that is NULL. A regular file is replaced whole or not
 * at all, and is left untouched if it has these contents already or is one of `inputs`. False after
 * an error. */
bool cli_deliver(sp_findings *findings, const char *path, const sp_text *text, sp_strings inputs);

#endif
