/* `params`, `types` and `runtime`. All names are declared before any value is read, since one may
 * use another in any order. */
#include "input/layout_reader.h"

#include <string.h>

/* Declares a map's key, and gives a copy of it. */
static const char *declare(sp_reader *r, sp_names *names, const char *noun, const cJSON *member,
                           int index)
{
    const char *name = sp_format(r->json.arena, "%s", member->string);
    sp_loc loc = sp_json_key_loc(&r->json, member);
    bool is_param = names == &r->layout->scope.params;
    if (sp_names_add(names, name, index) >= 0)
        sp_report(r->json.findings, SP_ERROR, loc, "duplicate %s '%s'", noun, name);
    else if (is_param ? !sp_is_identifier(name) : !*name)
        sp_report(r->json.findings, SP_ERROR, loc,
                  "the name of %s '%s' must be a C identifier (letters, digits and _)", noun, name);
    else if (is_param && sp_expr_reserves(name))
        sp_report(r->json.findings, SP_ERROR, loc,
                  "'%s' is built into expressions, so a param needs another name", name);
    return name;
}

/* It goes into a header as it is, so it must not be able to hold anything but a type. */
static bool is_type_spelling(const char *text)
{
    int depth = 0;
    for (const char *at = text; *(at += sp_word_length(at)); at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth < 0 || !strchr(depth ? " :<>*,-" : " :>*", *at))
            return false;
    }
    return !depth && (*text == ':' || sp_word_length(text));
}

static void read_fields(sp_reader *r, const cJSON *fields, sp_type_desc *type)
{
    enum { TYPE, COUNT, KEYS };
    static const char *const keys[] = {"type", "count", NULL};
    fields = sp_read_list(r, fields, "'fields'", INT_MAX);
    if (fields && !fields->child)
        sp_json_mismatch(&r->json, fields, "'fields'", "a list of at least one field");
    SP_EACH (r, item, fields) {
        const cJSON *found[KEYS];
        if (sp_json_members(&r->json, item, "a field", keys, found) &&
            sp_require_key(r, item, "a field", found[TYPE], "type"))
            *SP_PUSH(r->json.arena, type->fields, type->field_count) =
                (sp_field){sp_read_type_name(r, found[TYPE]),
                           sp_read_expr(r, found[COUNT], "'count'"), sp_json_loc(&r->json, item)};
    }
}

static void read_type(sp_reader *r, const cJSON *node, sp_type_desc *type)
{
    enum { SIZE, ALIGN, FIELDS, CTYPE, KEYS };
    static const char *const keys[] = {"size", "align", "fields", "ctype", NULL};
    const cJSON *found[KEYS];
    if (!cJSON_IsObject(node)) {
        type->kind = SP_TYPE_RENAMED;
        type->renames = sp_read_type_name(r, node);
        return;
    }
    sp_json_members(&r->json, node, "a type", keys, found);
    type->kind = found[FIELDS] ? SP_TYPE_STRUCT : SP_TYPE_OPAQUE;
    if (found[FIELDS] ? found[SIZE] || found[ALIGN] : !found[SIZE] || !found[ALIGN])
        SP_BAD(r, node, "type '%s' needs either both 'size' and 'align', or 'fields' alone",
               type->name);
    type->size = sp_read_expr(r, found[SIZE], "'size'");
    type->align = sp_read_expr(r, found[ALIGN], "'align'");
    read_fields(r, found[FIELDS], type);
    type->ctype = found[CTYPE] ? sp_json_read_string(&r->json, found[CTYPE], "'ctype'") : NULL;
    if (type->ctype && !is_type_spelling(type->ctype))
        sp_json_mismatch(&r->json, found[CTYPE], "'ctype'",
                         "a C++ type made of names, ::, < > and *");
}

static void read_runtime(sp_reader *r, const cJSON *runtime)
{
    sp_layout *layout = r->layout;
    runtime = sp_read_list(r, runtime, "'runtime'", SP_MAX_PARAMS);
    SP_EACH (r, item, runtime) {
        int param = sp_read_reference(r, &layout->scope.params, "param", item);
        if (param < 0)
            continue;
        if (layout->params[param].runtime)
            SP_BAD(r, item, "'%s' is listed twice in 'runtime'", item->valuestring);
        layout->params[param].runtime = true;
        *SP_PUSH(r->json.arena, layout->runtime, layout->runtime_count) = param;
    }
    if (layout->runtime_count && layout->static_storage)
        SP_BAD(r, runtime,
               "'runtime' params need dynamic storage: a static array's size is fixed when it is "
               "compiled");
}

void sp_read_definitions(sp_reader *r, const cJSON *params, const cJSON *types,
                         const cJSON *runtime)
{
    sp_layout *layout = r->layout;
    params = sp_read_map(r, params, "'params'", SP_MAX_PARAMS);
    types = sp_read_map(r, types, "'types'", SP_MAX_TYPES);
    layout->params = SP_NEW(r->json.arena, sp_param, cJSON_GetArraySize(params));
    layout->types = SP_NEW(r->json.arena, sp_type_desc, cJSON_GetArraySize(types));
    SP_EACH (r, member, params) {
        int index = layout->param_count++;
        layout->params[index].name = declare(r, &layout->scope.params, "param", member, index);
        layout->params[index].loc = sp_json_key_loc(&r->json, member);
    }
    SP_EACH (r, member, types) {
        int index = layout->type_count++;
        layout->types[index].name = declare(r, &layout->scope.types, "type", member, index);
        layout->types[index].loc = sp_json_key_loc(&r->json, member);
    }
    sp_param *param = layout->params;
    SP_EACH (r, member, params)
        (param++)->value = sp_read_expr(r, member, "a param");
    sp_type_desc *type = layout->types;
    SP_EACH (r, member, types)
        read_type(r, member, type++);
    read_runtime(r, runtime);
}
