/* A temporary folder to run a compiler in, so that nothing is written into the user's tree. */
#ifndef SP_COMPILE_WORKSHOP_H
#define SP_COMPILE_WORKSHOP_H

#include "findings/findings.h"

typedef struct sp_workshop sp_workshop;

/* It is removed, with all that it holds, when `arena` is freed. Until then this thread holds back
 * the signals that would end the process. NULL after an error. */
sp_workshop *sp_open_workshop(sp_arena *arena, sp_findings *findings);
/* From the root. */
const char *sp_workshop_folder(const sp_workshop *shop);

/* Both make the folders on the way to `path`, and leave a file that is there already. False after
 * an error. */
bool sp_workshop_write(const sp_workshop *shop, const char *path, const char *text, size_t length);
bool sp_workshop_link(const sp_workshop *shop, const char *path, const char *to);

/* Runs a command in `folder`, with no input, and adds all that it prints to `printed`. `waiting`
 * (may be NULL) is called ten times a second. True if it succeeded; no error is reported for a
 * command that ran and failed. */
bool sp_workshop_run(sp_workshop *shop, const char *folder, sp_strings command, sp_text *printed,
                     void (*waiting)(void *data), void *data);

#endif
