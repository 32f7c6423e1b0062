/* How users name a kernel's argument: "2", or "0+16" for the member at byte 16 of a struct. */
#ifndef SP_INPUT_ARGUMENT_PLACE_H
#define SP_INPUT_ARGUMENT_PLACE_H

#include "input/json.h"

/* Where it ends in `text`; NULL if that does not start with one. */
const char *sp_read_argument_place(const char *text, int *index, int64_t *offset);
/* The same for a key of an object "args", whose earlier keys are in `seen`. Errors are reported. */
void sp_read_argument_key(const sp_json *json, const cJSON *member, sp_names *seen, int *index,
                          int64_t *offset);
/* The text of a JSON number that has a point or an exponent; else NULL. */
const char *sp_json_fraction(const sp_json *json, const cJSON *node);

#endif
