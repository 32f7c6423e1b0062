/* Source lines by code offset, from the .debug_line that -lineinfo or -G puts in a cubin. */
#ifndef SP_RECORDER_LINES_H
#define SP_RECORDER_LINES_H

#include "recorder/functions.h"
#include "recording/recording.h"

typedef struct sp_line_table sp_line_table;

/* What is missing or cannot be understood gives no lines. */
const sp_line_table *sp_read_lines(sp_arena *arena, const sp_functions *functions);
/* Sets the `file`, `line` and `inlined` of a site in that function, if they are known. The names
 * of files are the table's. */
void sp_find_line(sp_arena *arena, const sp_line_table *table, const sp_function *function,
                  sp_site *site);

#endif
