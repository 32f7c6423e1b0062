#include "input/layout_reader.h"

static const cJSON *within(const sp_reader *r, const cJSON *node, const char *what, int limit)
{
    int count = cJSON_GetArraySize(node);
    if (count <= limit)
        return node;
    sp_report(r->json.findings, SP_ERROR, sp_json_key_loc(&r->json, node),
              "%s has %s entries, more than the limit of %s", what, sp_commas(count).text,
              sp_commas(limit).text);
    return NULL;
}

const cJSON *sp_read_list(const sp_reader *r, const cJSON *node, const char *what, int limit)
{
    bool ok = node && (cJSON_IsArray(node) || sp_json_mismatch(&r->json, node, what, "a list"));
    return ok ? within(r, node, what, limit) : NULL;
}

const cJSON *sp_read_map(const sp_reader *r, const cJSON *node, const char *what, int limit)
{
    bool ok = node && (cJSON_IsObject(node) || sp_json_mismatch(&r->json, node, what, "an object"));
    return ok ? within(r, node, what, limit) : NULL;
}

static const sp_expr *read_expr(const sp_reader *r, const cJSON *node, const char *what,
                                sp_expr_place place)
{
    const sp_json *json = &r->json;
    sp_loc loc = sp_json_loc(json, node);
    if (cJSON_IsString(node)) {
        loc.offset++;
        return sp_expr_parse(json->arena, json->findings, &r->layout->scope, place,
                             node->valuestring, loc);
    }
    int64_t value = cJSON_IsTrue(node);
    bool ok = cJSON_IsNumber(node)
                  ? sp_json_read_int(json, node, what, &value)
                  : cJSON_IsBool(node) ||
                        sp_json_mismatch(json, node, what, "an integer or an expression");
    return ok ? sp_expr_number(json->arena, value, loc) : NULL;
}

const sp_expr *sp_read_expr(const sp_reader *r, const cJSON *node, const char *what)
{
    return node ? read_expr(r, node, what, SP_IN_LAYOUT) : NULL;
}

sp_exprs sp_read_exprs(const sp_reader *r, const cJSON *node, const char *what, sp_expr_place place)
{
    sp_exprs list = {0};
    if (!node)
        return list;
    list.loc = sp_json_loc(&r->json, node);
    if (!cJSON_IsArray(node)) {
        *SP_PUSH(r->json.arena, list.items, list.count) = read_expr(r, node, what, place);
        return list;
    }
    SP_EACH (r, item, node)
        *SP_PUSH(r->json.arena, list.items, list.count) = read_expr(r, item, what, place);
    return list;
}

const char *sp_read_identifier(const sp_reader *r, const cJSON *node, const char *what)
{
    const char *name = node ? sp_json_read_string(&r->json, node, what) : NULL;
    if (!name || sp_is_identifier(name))
        return name;
    sp_json_mismatch(&r->json, node, what, "a C identifier (letters, digits and _)");
    return NULL;
}

const char *sp_read_description(const sp_reader *r, const cJSON *node)
{
    return cJSON_IsString(node) ? sp_json_read_string(&r->json, node, "'description'") : NULL;
}

int sp_read_type_name(const sp_reader *r, const cJSON *node)
{
    int id = -1;
    if (cJSON_IsString(node))
        sp_type_find(r->json.findings, &r->layout->scope.types, node->valuestring,
                     sp_json_loc(&r->json, node), &id);
    else
        sp_json_mismatch(&r->json, node, "'type'", "a type's name");
    return id;
}

int sp_find_name(const sp_reader *r, const sp_names *names, const char *noun, const char *name,
                 sp_loc loc)
{
    int index = sp_names_find(names, name);
    if (index < 0) {
        sp_guess guess = {.wrong = name};
        sp_guess_offer_all(&guess, names);
        sp_report(r->json.findings, SP_ERROR, loc, "unknown %s '%s'%s", noun, name,
                  names->root ? sp_guess_hint(r->json.arena, &guess)
                              : sp_format(r->json.arena, "; the file has no '%ss'", noun));
    }
    return index;
}

int sp_read_reference(const sp_reader *r, const sp_names *names, const char *noun,
                      const cJSON *node)
{
    if (cJSON_IsString(node))
        return sp_find_name(r, names, noun, node->valuestring, sp_json_loc(&r->json, node));
    sp_json_mismatch(&r->json, node, sp_format(r->json.arena, "a %s", noun), "given by its name");
    return -1;
}

bool sp_require_key(const sp_reader *r, const cJSON *object, const char *what, const cJSON *member,
                    const char *key)
{
    if (!member)
        SP_BAD(r, object, "%s needs the key '%s'", what, key);
    return member != NULL;
}

sp_exprs sp_read_dims(const sp_reader *r, const cJSON *node, const char *what)
{
    int count = cJSON_IsArray(node) ? cJSON_GetArraySize(node) : 1;
    if (count >= 1 && count <= 3)
        return sp_read_exprs(r, node, what, SP_IN_LAYOUT);
    SP_BAD(r, node, "%s must have 1 to 3 dimensions, not %d", what, count);
    return (sp_exprs){0};
}
