#include "input/figures.h"

#include <stdio.h>

/* A key in quotes, as messages name it. Keys here are the readers' own, and short. */
typedef struct {
    char text[40];
} quoted_key;

static quoted_key quote(const cJSON *member)
{
    quoted_key key;
    snprintf(key.text, sizeof key.text, "'%.32s'", member->string);
    return key;
}

const cJSON *sp_json_member(const cJSON *object, const char *key)
{
    const cJSON *member =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const cJSON *sp_json_required(const sp_json *json, const cJSON *object, const char *key)
{
    const cJSON *member = sp_json_member(object, key);
    if (!member)
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, object),
                  "expected an object with '%s'", key);
    return member;
}

int64_t sp_json_figure(const sp_json *json, const cJSON *node, int64_t least, int64_t most,
                       int64_t absent)
{
    int64_t value;
    if (!node || !sp_json_read_int(json, node, quote(node).text, &value))
        return absent;
    if (value >= least && value <= most)
        return value;
    sp_json_mismatch(
        json, node, quote(node).text,
        sp_format(json->arena, "from %s to %s", sp_commas(least).text, sp_commas(most).text));
    return absent;
}

const char *sp_json_text(const sp_json *json, const cJSON *node)
{
    return node ? sp_json_read_string(json, node, quote(node).text) : NULL;
}
