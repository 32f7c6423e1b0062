/* Files with no name, which a child reaches through /proc. Nothing is left of them, however a run
 * ends. */
#ifndef SP_PROCESS_NAMELESS_H
#define SP_PROCESS_NAMELESS_H

#include "findings/findings.h"

const char *sp_temporary_folder(void);
/* It is closed when the arena is freed. A large one goes on disk, where that can be nameless. -1
 * after an error. */
int sp_nameless_file(sp_arena *arena, sp_findings *findings, bool is_large, const void *bytes,
                     size_t size);
/* The same, with the bytes of a file. */
int sp_nameless_copy(sp_arena *arena, sp_findings *findings, const char *path);
const char *sp_path_of_open_file(sp_arena *arena, int file);

#endif
