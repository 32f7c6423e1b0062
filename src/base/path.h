/* Paths of files. */
#ifndef SP_BASE_PATH_H
#define SP_BASE_PATH_H

#include "base/text.h"

/* What follows the last slash. */
const char *sp_last_part(const char *path);
/* What comes before it: "." if there is none. */
const char *sp_folder_of(sp_arena *arena, const char *path);
bool sp_has_ending(const char *path, const char *ending);
/* `path` from the root, where a relative one starts in `folder`, or for NULL in the working folder.
 * Links and ".." are left as they are. */
const char *sp_absolute_path(sp_arena *arena, const char *folder, const char *path);
/* From the root and with no links; NULL if there is no such file. */
const char *sp_real_path(sp_arena *arena, const char *path);
/* From the working folder, if the file is in or below it; else as it is. */
const char *sp_short_path(sp_arena *arena, const char *path);
bool sp_is_regular_file(const char *path);

#endif
