/* Reads a device saved by `smemplan device -f json`. */
#ifndef SP_INPUT_DEVICE_FILE_H
#define SP_INPUT_DEVICE_FILE_H

#include "target/target.h"

bool sp_read_device(sp_arena *arena, sp_findings *findings, const sp_source *source,
                    sp_target *target);

/* Whether a target's name ends in ".json". */
bool sp_names_saved_device(const char *name);
/* A relative path starts from the folder of the file `beside`, or from the working folder if that
 * is NULL. */
const char *sp_device_path(sp_arena *arena, const char *name, const char *beside);
/* A built-in target, or a saved one at that path. */
bool sp_load_target(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    const char *beside, sp_target *target);

#endif
