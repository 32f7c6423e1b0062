#include "input/argument_place.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 6 };

static const char *read_number(const char *text, int64_t *number)
{
    const size_t digits = strspn(text, "0123456789");
    if (!digits || digits > MAX_DIGITS)
        return NULL;
    *number = strtol(text, NULL, 10);
    return text + digits;
}

const char *sp_read_argument_place(const char *text, int *index, int64_t *offset)
{
    int64_t number = 0;
    const char *end = read_number(text, &number);
    *index = (int)number;
    *offset = 0;
    return end && *end == '+' ? read_number(end + 1, offset) : end;
}

void sp_read_argument_key(const sp_json *json, const cJSON *member, sp_names *seen, int *index,
                          int64_t *offset)
{
    const char *end = sp_read_argument_place(member->string, index, offset);
    const sp_loc key = sp_json_key_loc(json, member);
    if (!end || *end)
        sp_report(json->findings, SP_ERROR, key,
                  "a key of 'args' is an argument's place, from \"0\", not '%s'", member->string);
    else if (sp_names_add(seen, member->string, 0) >= 0)
        sp_report(json->findings, SP_ERROR, key, "duplicate key '%s'", member->string);
}

const char *sp_json_fraction(const sp_json *json, const cJSON *node)
{
    const char *text = json->source->text + sp_json_loc(json, node).offset;
    const size_t length = cJSON_IsNumber(node) ? strspn(text, "0123456789+-.eE") : 0;
    return strcspn(text, ".eE") < length ? sp_substring(json->arena, text, length) : NULL;
}
