/* Open files that an arena closes. */
#ifndef SP_BASE_FILES_H
#define SP_BASE_FILES_H

#include "base/arena.h"

#include <stdio.h>

/* For sp_arena_defer(): closes the int that it points to, unless that is -1. */
void sp_close_descriptor(void *descriptor);
/* Standard input for "-". NULL, with errno set, if it cannot be opened. */
FILE *sp_open_input(sp_arena *arena, const char *path);
/* What messages call that input. */
const char *sp_input_name(const char *path);

#endif
