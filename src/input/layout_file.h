/* Reads a layout file. */
#ifndef SP_INPUT_LAYOUT_FILE_H
#define SP_INPUT_LAYOUT_FILE_H

#include "layout/layout.h"

/* Reports as many errors as it can find, and then gives NULL. */
const sp_layout *sp_read_layout(sp_arena *arena, sp_findings *findings, const sp_source *source);

#endif
