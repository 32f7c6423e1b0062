/* Compilers declare a kernel's own variables before its first instruction, so only the opening of
 * a body is parsed. The rest is searched for the names of shared variables, since one that nothing
 * names takes no room. */
#include "ptx/survey.h"

#include "base/arith.h"
#include "ptx/body.h"
#include "ptx/outline.h"

typedef struct {
    int64_t bytes;
    int counted_for; /* the last function that named it, or -1 */
} shared_variable;

typedef struct {
    sp_ptx_table names; /* to shared_variable */
    bool starts_name[256];
} shared_variables;

static void add_shared(shared_variables *to, const sp_ptx_module *module, int first)
{
    for (int i = first; i < module->variable_count; i++) {
        const sp_ptx_variable *variable = &module->variables[i];
        if (variable->space != SP_PTX_SHARED || !variable->bytes || variable->is_extern ||
            sp_ptx_find(&to->names, variable->name, strlen(variable->name)))
            continue;
        shared_variable added = {variable->bytes, -1};
        sp_ptx_insert(&to->names, variable->name, strlen(variable->name),
                      sp_copy(to->names.arena, &added, 1, sizeof added));
        to->starts_name[(unsigned char)variable->name[0]] = true;
    }
}

/* The bytes of the shared variables that are named from `at` to the end of the body. */
static int64_t bytes_named(sp_ptx_parser *parser, const shared_variables *top, int first_own,
                           const char *at)
{
    int function = parser->body.function, line = parser->lexer.token.line;
    shared_variables own = *top;
    own.names = (sp_ptx_table){.arena = parser->body.arena};
    add_shared(&own, parser->module, first_own);
    own.starts_name['/'] = true;

    int64_t bytes = 0;
    size_t left = own.names.count + top->names.count;
    for (const char *end = parser->spans[function].close; left && at < end;) {
        while (at < end && !own.starts_name[(unsigned char)*at])
            at++;
        if (*at == '/') {
            at = sp_ptx_skip_comment(&parser->lexer, at, &line);
            continue;
        }
        const char *name = at++;
        while (at < end && sp_ptx_is_name_byte(*at))
            at++;
        if (sp_ptx_is_name_byte(name[-1]) || name[-1] == '.' || name[-1] == '%' || *at == '.')
            continue;
        shared_variable *named = sp_ptx_find(&own.names, name, (size_t)(at - name));
        if (!named)
            named = sp_ptx_find(&top->names, name, (size_t)(at - name));
        if (named && named->counted_for != function) {
            named->counted_for = function;
            bytes = sp_min(bytes + named->bytes, SP_MAX_BYTES);
            left--;
        }
    }
    return bytes;
}

/* The start of a line of the body. */
static const char *line_start(const sp_ptx_parser *parser, int wanted)
{
    const sp_ptx_span *span = &parser->spans[parser->body.function];
    const char *at = span->open.text + 1;
    for (int line = span->open.line; line < wanted && at < span->close; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return at;
}

static bool only_leaves(const sp_ptx_body *body)
{
    for (int i = 0; i < body->instruction_count; i++) {
        const char *opcode = body->instructions[i].form->opcode;
        if (strcmp(opcode, "ret") != 0 && strcmp(opcode, "exit") != 0 &&
            strcmp(opcode, "trap") != 0)
            return false;
    }
    return true;
}

static void survey(sp_ptx_parser *parser, void *result)
{
    enum { LONGEST_STUB = 2 };
    sp_ptx_parse_outline(parser);
    const sp_ptx_module *module = parser->module;
    sp_ptx_kernel_facts *facts = SP_NEW(parser->arena, sp_ptx_kernel_facts, module->function_count);
    shared_variables top = {.names.arena = parser->scratch};
    add_shared(&top, module, 0);
    for (int i = 0; i < module->function_count; i++) {
        if (!module->functions[i].is_kernel || !module->functions[i].defined)
            continue;
        int first_own = module->variable_count;
        facts[i].is_stub =
            sp_ptx_parse_opening(parser, i, LONGEST_STUB) && only_leaves(&parser->body);
        if (!facts[i].is_stub && (top.names.count || module->variable_count > first_own))
            facts[i].least_shared_bytes = bytes_named(
                parser, &top, first_own, line_start(parser, parser->body.instructions[0].line));
    }
    *(const sp_ptx_kernel_facts **)result = facts;
}

const sp_ptx_module *sp_ptx_survey(sp_arena *arena, const char *text, size_t size,
                                   const sp_ptx_kernel_facts **facts, sp_ptx_error *error)
{
    sp_ptx_parser *parser = sp_ptx_new_parser(arena, text, size);
    sp_ptx_module *module = parser->module;
    parser->skips_initializers = true;
    bool whole = sp_ptx_attempt(parser, survey, facts, error);
    module->parser = NULL;
    sp_arena_free(parser->scratch);
    return whole ? module : NULL;
}
