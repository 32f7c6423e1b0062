/* The ways into the parser, and what a function can reach. */
#include "ptx/body.h"
#include "ptx/outline.h"

/* A search from one function through all that it names. */
typedef struct {
    sp_arena *arena;
    const sp_ptx_module *module;
    sp_ptx_parser *parser; /* reads each body that is met, unless it is NULL */
    sp_ptx_reach seen;
    int variables_known; /* those added since are local to a function, and so met once */
    sp_ptx_operand *waiting;
    int waiting_count;
} reach_search;

static void meet(reach_search *search, sp_ptx_operand_kind kind, int index)
{
    bool added = kind == SP_PTX_VARIABLE && index >= search->variables_known;
    if (!added) {
        bool *seen = kind == SP_PTX_FUNCTION ? search->seen.functions : search->seen.variables;
        if (seen[index])
            return;
        seen[index] = true;
    }
    if (kind == SP_PTX_FUNCTION || search->module->variables[index].relocation_count)
        *SP_PUSH(search->arena, search->waiting, search->waiting_count) =
            (sp_ptx_operand){.kind = kind, .index = index};
}

static void follow_function(reach_search *search, int index)
{
    const sp_ptx_module *module = search->module;
    const sp_ptx_function *function = &module->functions[index];
    int first_local = module->variable_count;
    if (search->parser && function->defined && !function->body_read)
        sp_ptx_parse_body(search->parser, index);
    for (int i = 0; i < function->used_function_count; i++)
        meet(search, SP_PTX_FUNCTION, function->used_functions[i]);
    for (int i = 0; i < function->used_variable_count; i++)
        if (function->used_variables[i] < search->variables_known)
            meet(search, SP_PTX_VARIABLE, function->used_variables[i]);
    for (int i = first_local; i < module->variable_count; i++)
        meet(search, SP_PTX_VARIABLE, i);
}

static sp_ptx_reach search_from(sp_arena *arena, const sp_ptx_module *module, sp_ptx_parser *parser,
                                int function)
{
    reach_search search = {.arena = arena,
                           .module = module,
                           .parser = parser,
                           .seen = {SP_NEW(arena, bool, module->function_count),
                                    SP_NEW(arena, bool, module->variable_count)},
                           .variables_known = module->variable_count};
    meet(&search, SP_PTX_FUNCTION, function);
    for (int next = 0; next < search.waiting_count; next++) {
        sp_ptx_operand met = search.waiting[next];
        if (met.kind == SP_PTX_FUNCTION) {
            follow_function(&search, met.index);
            continue;
        }
        const sp_ptx_variable *variable = &module->variables[met.index];
        for (int i = 0; i < variable->relocation_count; i++) {
            sp_ptx_operand target = variable->relocations[i].target;
            if (target.kind == SP_PTX_FUNCTION || target.index < search.variables_known)
                meet(&search, target.kind, target.index);
        }
    }
    return search.seen;
}

sp_ptx_reach sp_ptx_reached(sp_arena *arena, const sp_ptx_module *module, int function)
{
    return search_from(arena, module, NULL, function);
}

static void read_outline(sp_ptx_parser *parser, void *with_bodies)
{
    sp_ptx_parse_outline(parser);
    for (int i = 0; *(bool *)with_bodies && i < parser->module->function_count; i++)
        if (parser->module->functions[i].defined)
            sp_ptx_parse_body(parser, i);
}

static sp_ptx_module *read_module(sp_arena *arena, const char *text, size_t size, bool with_bodies,
                                  sp_ptx_error *error)
{
    sp_ptx_parser *parser = sp_ptx_new_parser(arena, text, size);
    sp_ptx_module *module = parser->module;
    bool whole = sp_ptx_attempt(parser, read_outline, &with_bodies, error);
    if (!whole || with_bodies) {
        module->parser = NULL;
        sp_arena_free(parser->scratch);
    }
    return whole ? module : NULL;
}

sp_ptx_module *sp_ptx_parse(sp_arena *arena, const char *text, size_t size, sp_ptx_error *error)
{
    return read_module(arena, text, size, true, error);
}

sp_ptx_module *sp_ptx_outline(sp_arena *arena, const char *text, size_t size, sp_ptx_error *error)
{
    return read_module(arena, text, size, false, error);
}

static void read_reachable(sp_ptx_parser *parser, void *function)
{
    sp_arena *own = sp_arena_child(parser->scratch);
    search_from(own, parser->module, parser, *(int *)function);
    sp_arena_free(own);
}

bool sp_ptx_read_body(sp_ptx_module *module, int function, sp_ptx_error *error)
{
    return !module->parser || sp_ptx_attempt(module->parser, read_reachable, &function, error);
}
