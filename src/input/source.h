/* Loads the text that the readers parse. */
#ifndef SP_INPUT_SOURCE_H
#define SP_INPUT_SOURCE_H

#include "findings/findings.h"

enum { SP_MAX_FILE_MIB = 16 };

/* Reads a file, or standard input for "-". A UTF-8 byte-order mark is dropped; UTF-16, NUL bytes
 * and more than `max_mib` are refused. `named_at` is where the path was given. NULL after an
 * error. */
const sp_source *sp_source_load(sp_arena *arena, sp_findings *findings, sp_loc named_at,
                                const char *path, int max_mib);
/* The same for bytes in memory, which are copied. */
const sp_source *sp_source_from(sp_arena *arena, sp_findings *findings, const char *name,
                                const char *bytes, size_t length, int max_mib);

#endif
