/* Members of the JSON objects that `scan` reads, most of which another program wrote. */
#ifndef SP_INPUT_FIGURES_H
#define SP_INPUT_FIGURES_H

#include "input/json.h"

/* NULL if it is absent or null, or if `object` is no object. */
const cJSON *sp_json_member(const cJSON *object, const char *key);
/* The same, after an error. */
const cJSON *sp_json_required(const sp_json *json, const cJSON *object, const char *key);
/* A member from `least` to `most`. It is `absent` if `node` is NULL, or after an error. */
int64_t sp_json_figure(const sp_json *json, const cJSON *node, int64_t least, int64_t most,
                       int64_t absent);
/* A string member; NULL if `node` is, or after an error. */
const char *sp_json_text(const sp_json *json, const cJSON *node);

#endif
