/* What the terminal can show, and the progress line. */
#ifndef SP_CLI_TERMINAL_H
#define SP_CLI_TERMINAL_H

#include "report/style.h"

#include <stdint.h>

sp_style cli_style(bool to_stdout);

/* A line on standard error that rewrites itself. It shows only on a terminal, and only once the
 * work has run for a moment. Start with {0}. */
typedef struct {
    int64_t next_ms;
    bool shown;
} cli_progress;

/* `data` is a cli_progress. A NULL line takes the last one away. */
void cli_show_progress(void *data, const char *line);

#endif
