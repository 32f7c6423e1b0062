/* cJSON keeps no positions, but keeps the order of the text, so one walk over both finds them. Each
 * node's offset (its key's, if it has one) is kept in `valueint`, which is of no other use: it
 * saturates and truncates. */
#include "input/json.h"

#include "base/names.h"
#include "input/json_syntax.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_separators(const char *at)
{
    return at + strspn(at, " \t\r\n,:");
}

static const char *skip_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

static const char *skip_key(const cJSON *node, const char *at)
{
    return node->string ? skip_separators(skip_string(at)) : at;
}

static const char *skip_scalar(const char *at)
{
    return *at == '"' ? skip_string(at) : at + strcspn(at, " \t\r\n,]}");
}

/* Gives the end of the node's text. */
static const char *place(cJSON *node, const char *text, const char *at)
{
    at = skip_separators(at);
    node->valueint = (int)(at - text);
    at = skip_key(node, at);
    if (*at != '{' && *at != '[')
        return skip_scalar(at);
    at++;
    for (cJSON *child = node->child; child; child = child->next)
        at = place(child, text, at);
    return skip_separators(at) + 1;
}

static void delete_tree(void *root)
{
    cJSON_Delete(root);
}

const cJSON *sp_json_parse(const sp_json *json, sp_arena *scratch)
{
    const sp_source *source = json->source;
    if (!sp_check_json_syntax(json->findings, source))
        return NULL;
    cJSON *root = cJSON_ParseWithLength(source->text, source->length + 1);
    /* The text is valid, so only memory can have failed. */
    if (!root)
        sp_arena_fail(scratch);
    sp_arena_defer(scratch, delete_tree, root);
    place(root, source->text, source->text);
    return root;
}

sp_loc sp_json_key_loc(const sp_json *json, const cJSON *node)
{
    return (sp_loc){json->source, (size_t)node->valueint};
}

static const char *text_of(const sp_json *json, const cJSON *node)
{
    return skip_key(node, json->source->text + node->valueint);
}

sp_loc sp_json_loc(const sp_json *json, const cJSON *node)
{
    return (sp_loc){json->source, (size_t)(text_of(json, node) - json->source->text)};
}

bool sp_json_mismatch(const sp_json *json, const cJSON *node, const char *what,
                      const char *expected)
{
    const char *found = cJSON_IsObject(node) ? "an object"
                        : node->child        ? "a list"
                                             : "an empty list";
    int length = (int)strlen(found);
    if (!cJSON_IsObject(node) && !cJSON_IsArray(node)) {
        found = text_of(json, node);
        length = (int)(skip_scalar(found) - found);
    }
    return sp_error(json->findings, sp_json_loc(json, node), "%s must be %s, not %.*s", what,
                    expected, length, found);
}

static void report_unknown(const sp_json *json, const cJSON *member, const char *what,
                           const char *const *keys)
{
    sp_guess guess = {.wrong = member->string};
    sp_text known = {.arena = json->arena};
    for (; *keys && !sp_findings_full(json->findings); keys++) {
        sp_guess_offer(&guess, *keys);
        sp_text_printf(&known, "%s%s", known.length ? ", " : "; its keys are ", *keys);
    }
    sp_guess_offer(&guess, "description");
    sp_report(json->findings, SP_ERROR, sp_json_key_loc(json, member), "unknown key '%s' in %s%s",
              member->string, what,
              guess.best ? sp_guess_hint(json->arena, &guess) : sp_text_string(&known));
}

bool sp_json_members(const sp_json *json, const cJSON *node, const char *what,
                     const char *const *keys, const cJSON **found)
{
    for (int i = 0; keys[i]; i++)
        found[i] = NULL;
    if (!cJSON_IsObject(node))
        return sp_json_mismatch(json, node, what, "an object");
    const cJSON *description = NULL;
    for (const cJSON *member = node->child; member && !sp_findings_full(json->findings);
         member = member->next) {
        int i = 0;
        while (keys[i] && strcmp(keys[i], member->string) != 0)
            i++;
        const cJSON **slot = keys[i]                                 ? &found[i]
                             : strcmp(member->string, "description") ? NULL
                                                                     : &description;
        if (!slot)
            report_unknown(json, member, what, keys);
        else if (*slot)
            sp_report(json->findings, SP_ERROR, sp_json_key_loc(json, member),
                      "duplicate key '%s' in %s", member->string, what);
        else
            *slot = member;
    }
    return true;
}

bool sp_json_read_int(const sp_json *json, const cJSON *node, const char *what, int64_t *value)
{
    const double exact = 0x1p53;
    bool quoted = cJSON_IsString(node);
    if (!quoted && !cJSON_IsNumber(node))
        return sp_json_mismatch(json, node, what, "an integer");
    const char *text = quoted ? node->valuestring : text_of(json, node);
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    bool in_range = errno != ERANGE, whole = end > text;
    size_t zeros = *end == '.' ? strspn(end + 1, "0") : 0;
    /* In "1.000" the point may separate thousands. */
    if (zeros && (!quoted || zeros != 3))
        end += 1 + zeros;
    if (quoted) {
        whole = whole && !end[strspn(end, " ")];
    } else if (end < skip_scalar(text)) {
        in_range = node->valuedouble > -exact && node->valuedouble < exact;
        *value = in_range ? (int64_t)node->valuedouble : 0;
        whole = !in_range || (double)*value == node->valuedouble;
    }
    if (!whole)
        return sp_json_mismatch(json, node, what, "an integer");
    return in_range ||
           sp_json_mismatch(json, node, what, "in plain digits that do not overflow 64 bits");
}

bool sp_json_read_bool(const sp_json *json, const cJSON *node, const char *what, bool *value)
{
    const char *text = cJSON_IsString(node) ? node->valuestring : "";
    *value = cJSON_IsTrue(node) || !sp_compare_any_case(text, "true");
    return *value || cJSON_IsFalse(node) || !sp_compare_any_case(text, "false") ||
           sp_json_mismatch(json, node, what, "true or false");
}

const char *sp_json_read_string(const sp_json *json, const cJSON *node, const char *what)
{
    if (cJSON_IsString(node))
        return sp_substring(json->arena, node->valuestring, strlen(node->valuestring));
    sp_json_mismatch(json, node, what, "a string");
    return NULL;
}
