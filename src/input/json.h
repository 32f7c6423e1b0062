/* cJSON, with what a reader of typed files needs on top: the place of every value, exact integers,
 * no duplicate or unknown keys, and syntax errors that name their cause. */
#ifndef SP_INPUT_JSON_H
#define SP_INPUT_JSON_H

#include "findings/findings.h"

#include <cjson/cJSON.h>

typedef struct {
    sp_arena *arena; /* for what the reader keeps */
    sp_findings *findings;
    const sp_source *source;
} sp_json;

/* The tree lives until `scratch` is freed. NULL after an error. */
const cJSON *sp_json_parse(const sp_json *json, sp_arena *scratch);

/* Where a value starts, and where its key does (or it, if it has none). */
sp_loc sp_json_loc(const sp_json *json, const cJSON *node);
sp_loc sp_json_key_loc(const sp_json *json, const cJSON *node);

/* Reports "WHAT must be EXPECTED, not ..." and is false. `what` names the value: "'shape'". */
bool sp_json_mismatch(const sp_json *json, const cJSON *node, const char *what,
                      const char *expected);

/* Sorts an object's members into `found`, in the order of the NULL-terminated `keys`, with NULL for
 * the absent. Unknown and repeated keys are reported, and "description" is always accepted. False
 * only if the node is no object. */
bool sp_json_members(const sp_json *json, const cJSON *node, const char *what,
                     const char *const *keys, const cJSON **found);

/* These report a value of the wrong kind. An integer may be written 16, 16.0, 1e3 or "16". */
bool sp_json_read_int(const sp_json *json, const cJSON *node, const char *what, int64_t *value);
bool sp_json_read_bool(const sp_json *json, const cJSON *node, const char *what, bool *value);
/* A copy in the reader's arena; NULL after an error. */
const char *sp_json_read_string(const sp_json *json, const cJSON *node, const char *what);

#endif
