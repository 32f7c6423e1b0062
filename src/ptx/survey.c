/* Compilers declare a kernel's own variables before its first instruction, so only the opening of
 * a body is parsed. The rest is searched for the names of shared variables, since one that nothing
 * names takes no room. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem() */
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
    own.starts_name['/'] = own.starts_name['"'] = true;

    int64_t bytes = 0;
    size_t left = own.names.count + top->names.count;
    for (const char *end = parser->spans[function].close; left && at < end;) {
        while (at < end && !own.starts_name[(unsigned char)*at])
            at++;
        if (at == end)
            break;
        if (*at == '/' || *at == '"') {
            at = *at == '/' ? sp_ptx_skip_comment(&parser->lexer, at, &line)
                            : sp_ptx_skip_string(&parser->lexer, at, line);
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

static bool names(const sp_ptx_module *module, const sp_ptx_instruction *call, const char *function)
{
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].kind == SP_PTX_FUNCTION &&
            strcmp(module->functions[call->operands[i].index].name, function) == 0)
            return true;
    return false;
}

static bool is(const sp_ptx_instruction *instruction, const char *opcode)
{
    return strcmp(instruction->form->opcode, opcode) == 0;
}

/* More than leaving, or setting up a complaint and making it. */
static bool has_effect(const sp_ptx_module *module, const sp_ptx_instruction *instruction)
{
    static const char *const idle[] = {"mov", "cvta", "add", "ret", "exit", "trap", "brkpt", "bra"};
    for (int i = 0; i < SP_COUNT(idle); i++)
        if (is(instruction, idle[i]))
            return false;
    sp_ptx_space space = instruction->form->spaces[0];
    if (is(instruction, "ld") || is(instruction, "st"))
        return space != SP_PTX_PARAM && (space != SP_PTX_LOCAL || is(instruction, "ld"));
    return !is(instruction, "call") ||
           !(names(module, instruction, "vprintf") || names(module, instruction, "__assertfail"));
}

/* A body with no other effect still works, if it prints its arguments. */
static bool prints_arguments(const sp_ptx_parser *parser, int first_own)
{
    bool calls = false, reads = false;
    for (int i = 0; i < parser->body.instruction_count; i++) {
        const sp_ptx_instruction *instruction = &parser->body.instructions[i];
        calls |= is(instruction, "call");
        if (instruction->operand_count < 2)
            continue;
        const sp_ptx_operand *source = &instruction->operands[1];
        source = source->kind == SP_PTX_ADDRESS ? source->items : source;
        reads |= source->kind == SP_PTX_VARIABLE && source->index < first_own &&
                 parser->module->variables[source->index].space == SP_PTX_PARAM;
    }
    return calls && reads;
}

typedef struct {
    shared_variables top;
    sp_ptx_kernel_facts *facts;
    int function;
} surveyor;

static void survey_outline(sp_ptx_parser *parser, void *data)
{
    surveyor *survey = data;
    sp_ptx_parse_outline(parser);
    survey->facts = SP_NEW(parser->arena, sp_ptx_kernel_facts, parser->module->function_count);
    add_shared(&survey->top, parser->module, 0);
}

static void survey_function(sp_ptx_parser *parser, void *data)
{
    const surveyor *survey = data;
    sp_ptx_kernel_facts *facts = &survey->facts[survey->function];
    int first_own = parser->module->variable_count;
    facts->is_stub = sp_ptx_parse_opening(parser, survey->function, has_effect) &&
                     !prints_arguments(parser, first_own);
    if (parser->body.instruction_count &&
        (survey->top.names.count || parser->module->variable_count > first_own))
        facts->least_shared_bytes = bytes_named(parser, &survey->top, first_own, parser->body.code);
}

static bool survey_module(sp_ptx_parser *parser, surveyor *survey, sp_ptx_error *error)
{
    const sp_ptx_module *module = parser->module;
    if (!sp_ptx_attempt(parser, survey_outline, survey, error))
        return false;
    bool functions_share = false;
    for (int i = 0; i < module->function_count; i++) {
        survey->function = i;
        if (module->functions[i].defined &&
            !sp_ptx_attempt(parser, survey_function, survey, error)) {
            if (!sp_ptx_excuses_syntax(parser))
                return false;
            parser->lexer.error = (sp_ptx_error){0};
            survey->facts[i].may_have_more = true;
        }
        functions_share |= !module->functions[i].is_kernel && survey->facts[i].least_shared_bytes;
    }
    for (int i = 0; functions_share && i < module->function_count; i++) {
        const sp_ptx_span *span = &parser->spans[i];
        if (module->functions[i].defined &&
            memmem(span->open.text, (size_t)(span->close - span->open.text), "call", 4))
            survey->facts[i].may_have_more = true;
    }
    return true;
}

const sp_ptx_module *sp_ptx_survey(sp_arena *arena, const char *text, size_t size,
                                   const sp_ptx_kernel_facts **facts, sp_ptx_error *error)
{
    sp_ptx_parser *parser = sp_ptx_new_parser(arena, text, size);
    sp_ptx_module *module = parser->module;
    surveyor survey = {.top.names.arena = parser->scratch};
    parser->is_survey = true;
    bool whole = survey_module(parser, &survey, error);
    *facts = survey.facts;
    module->parser = NULL;
    sp_arena_free(parser->scratch);
    return whole ? module : NULL;
}

static void read_first_token(sp_ptx_parser *parser, void *unused)
{
    (void)unused;
    sp_ptx_advance(&parser->lexer);
}

bool sp_ptx_starts(sp_arena *arena, const char *text, size_t size)
{
    sp_arena *own = sp_arena_child(arena);
    sp_ptx_parser *parser = sp_ptx_new_parser(own, text, size);
    sp_ptx_error error;
    bool starts = sp_ptx_attempt(parser, read_first_token, NULL, &error) &&
                  sp_ptx_spells(parser->lexer.token, ".version");
    sp_arena_free(own);
    return starts;
}
