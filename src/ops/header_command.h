/* The command that writes a header again, and the paths in it. A header keeps its paths from its
 * own folder, so that its text does not depend on where the command ran or the checkout lies. */
#ifndef SP_OPS_HEADER_COMMAND_H
#define SP_OPS_HEADER_COMMAND_H

#include "header/header.h"

/* `path` as seen from the folder of `header`, or from the working folder if that is NULL. */
const char *sp_path_from_header(sp_arena *arena, const char *path, const char *header);
/* The way back: a path from that folder, as seen from the working folder. */
const char *sp_path_beside_header(sp_arena *arena, const char *path, const char *header);
/* These give a shell command, which holds users' text, from paths as the working folder sees them.
 * The first is to be run in the header's folder, and `header` may be NULL for a stream. The second
 * is to be run in the working folder. */
const char *sp_command_in_header(sp_arena *arena, const char *layout,
                                 const sp_header_options *options, const char *header);
const char *sp_command_for_header(sp_arena *arena, const char *layout,
                                  const sp_header_options *options, const char *header);

#endif
