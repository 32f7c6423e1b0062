/* `template`, the types and params that a kernel is a C++ template over, and `instances`, the
 * values that it is instantiated with. */
#include "input/layout_reader.h"

static void read_argument(sp_reader *r, const cJSON *node, sp_names *arguments)
{
    sp_layout *layout = r->layout;
    const char *name = sp_read_identifier(r, node, "an item of 'template'");
    if (!name)
        return;
    int param = sp_names_find(&layout->scope.params, name);
    int type = sp_names_find(&layout->scope.types, name);
    if (param < 0 && type < 0) {
        sp_guess guess = {.wrong = name};
        sp_guess_offer_all(&guess, &layout->scope.params);
        sp_guess_offer_all(&guess, &layout->scope.types);
        SP_BAD(r, node, "'%s' is in 'template', but not under 'params' or 'types'%s", name,
               sp_guess_hint(r->json.arena, &guess));
    } else if (param >= 0 && type >= 0) {
        SP_BAD(r, node, "'%s' in 'template' is both a param and a type; rename one", name);
    } else if (param >= 0 && layout->params[param].runtime) {
        SP_BAD(r, node,
               "'%s' is in both 'template' and 'runtime'; a template's arguments are fixed when it "
               "is compiled",
               name);
    } else if (sp_names_add(arguments, name, layout->template_arg_count) >= 0) {
        SP_BAD(r, node, "'%s' is listed twice in 'template'", name);
    } else {
        *SP_PUSH(r->json.arena, layout->template_args, layout->template_arg_count) =
            (sp_template_arg){name, param < 0, param < 0 ? type : param,
                              sp_json_loc(&r->json, node)};
    }
}

static void read_instance(const sp_reader *r, const cJSON *node, const sp_names *arguments,
                          sp_instance *instance)
{
    instance->loc = sp_json_loc(&r->json, node);
    sp_names seen = {.arena = r->scratch};
    node = sp_read_map(r, node, "an item of 'instances'", SP_MAX_TEMPLATE_ARGS);
    SP_EACH (r, member, node) {
        sp_loc key = sp_json_key_loc(&r->json, member);
        int position = sp_names_find(arguments, member->string);
        if (position < 0) {
            sp_guess guess = {.wrong = member->string};
            sp_guess_offer_all(&guess, arguments);
            sp_report(r->json.findings, SP_ERROR, key,
                      "an instance gives '%s', which 'template' does not list%s", member->string,
                      sp_guess_hint(r->json.arena, &guess));
            continue;
        }
        if (sp_names_add(&seen, member->string, 0) >= 0)
            sp_report(r->json.findings, SP_ERROR, key, "duplicate key '%s'", member->string);
        sp_template_arg arg = r->layout->template_args[position];
        if (arg.is_type)
            *SP_PUSH(r->json.arena, instance->types, instance->type_count) = (sp_type_override){
                arg.index, sp_read_type_name(r, member), sp_json_loc(&r->json, member)};
        else
            *SP_PUSH(r->json.arena, instance->params, instance->param_count) =
                (sp_override){arg.index, sp_read_expr(r, member, "a param")};
    }
}

void sp_read_template(sp_reader *r, const cJSON *list, const cJSON *instances)
{
    sp_layout *layout = r->layout;
    sp_names arguments = {.arena = r->scratch};
    int64_t errors = r->json.findings->errors;
    list = sp_read_list(r, list, "'template'", SP_MAX_TEMPLATE_ARGS);
    SP_EACH (r, item, list)
        read_argument(r, item, &arguments);
    if (r->json.findings->errors > errors)
        return;
    instances = sp_read_list(r, instances, "'instances'", SP_MAX_INSTANCES);
    if (instances && instances->child && !layout->template_arg_count) {
        sp_report(r->json.findings, SP_ERROR, sp_json_key_loc(&r->json, instances),
                  "'instances' needs 'template', the list of the types and params that they give");
        return;
    }
    SP_EACH (r, item, instances) {
        sp_instance *instance = SP_PUSH(r->json.arena, layout->instances, layout->instance_count);
        instance->index = layout->instance_count - 1;
        read_instance(r, item, &arguments, instance);
    }
}
