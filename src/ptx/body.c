#include "ptx/body.h"

#include "ptx/constants.h"
#include "ptx/forms.h"
#include "ptx/limits.h"
#include "ptx/operands.h"
#include "ptx/places.h"
#include "ptx/scopes.h"
#include "ptx/variables.h"

#include <stdlib.h>

uint16_t sp_ptx_read_pragma(sp_ptx_lexer *lexer)
{
    static const char start[] = "\"used_bytes_mask ";
    unsigned long mask = 0;
    do {
        sp_ptx_token text = sp_ptx_expect(lexer, SP_TOKEN_STRING, "a string");
        if (text.length > strlen(start) && !memcmp(text.text, start, strlen(start)))
            mask = strtoul(sp_substring(lexer->arena, text.text, text.length) + strlen(start), NULL,
                           0);
    } while (sp_ptx_accept(lexer, ','));
    sp_ptx_expect(lexer, ';', "';'");
    return mask > UINT16_MAX ? 0 : (uint16_t)mask;
}

/* A few bytes can stand for a long list, so that a short text could ask for any amount of work. */
static void count_targets(sp_ptx_parser *parser, int count)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    parser->targets += count;
    if (parser->targets > SP_PTX_SPARE_TARGETS + (lexer->end - lexer->start))
        sp_ptx_fail(lexer, parser->spans[parser->body.function].open,
                    "the lists of branch targets, counted at each use, pass the limit of %s more "
                    "than the module has bytes",
                    sp_commas(SP_PTX_SPARE_TARGETS).text);
}

static sp_ptx_operand read_targets(sp_ptx_parser *parser, bool of_branch)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_arena *arena = parser->body.arena;
    sp_ptx_token *names = NULL;
    int count = 0;
    do {
        sp_ptx_token name = sp_ptx_expect_name(lexer, of_branch ? "a label" : "a function");
        if (!of_branch || !sp_ptx_accept(lexer, '<')) {
            *SP_PUSH(arena, names, count) = name;
            continue;
        }
        /* "L<3>" is L0, L1 and L2. Each must be defined, so the body's size bounds their number. */
        const sp_ptx_span *span = &parser->spans[parser->body.function];
        int64_t most = (span->close - span->open.text) / (int64_t)name.length - count;
        int64_t numbered = sp_ptx_read_count(lexer, "the number of labels", 1, most > 1 ? most : 1);
        sp_ptx_expect(lexer, '>', "'>'");
        for (int i = 0; i < numbered; i++) {
            const char *text = sp_format(arena, "%.*s%d", (int)name.length, name.text, i);
            *SP_PUSH(arena, names, count) =
                (sp_ptx_token){name.kind, name.line, text, strlen(text)};
        }
    } while (sp_ptx_accept(lexer, ','));
    sp_ptx_expect(lexer, ';', "',' or ';'");
    count_targets(parser, count);

    sp_ptx_operand *items = SP_NEW(parser->arena, sp_ptx_operand, count);
    for (int i = 0; i < count; i++) {
        if (of_branch) {
            items[i].kind = SP_PTX_LABEL;
            sp_ptx_look_up_later(parser, names[i], &items[i]);
        } else if ((items[i] = sp_ptx_look_up(parser, names[i])).kind != SP_PTX_FUNCTION) {
            sp_ptx_fail(lexer, names[i], "%s is not a function", sp_ptx_quote(lexer, names[i]));
        }
    }
    return (sp_ptx_operand){.kind = SP_PTX_TARGETS, .index = -1, .count = count, .items = items};
}

/* A call's own operands say all that a prototype does. */
static sp_ptx_operand read_prototype(sp_ptx_lexer *lexer)
{
    while (!sp_ptx_accept(lexer, ';')) {
        int kind = lexer->token.kind;
        if (kind == SP_TOKEN_END || kind == '{' || kind == '}' || kind == ':')
            sp_ptx_expected(lexer, "the ';' that ends the prototype");
        sp_ptx_advance(lexer);
    }
    return (sp_ptx_operand){.kind = SP_PTX_PROTOTYPE, .index = -1};
}

static void read_label(sp_ptx_parser *parser, sp_ptx_token name)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_operand meaning = {.kind = SP_PTX_LABEL, .index = parser->body.instruction_count};
    if (sp_ptx_accept_text(lexer, ".branchtargets"))
        meaning = read_targets(parser, true);
    else if (sp_ptx_accept_text(lexer, ".calltargets"))
        meaning = read_targets(parser, false);
    else if (sp_ptx_accept_text(lexer, ".callprototype"))
        meaning = read_prototype(lexer);
    sp_ptx_declare(parser, name, meaning);
}

static void read_guard(sp_ptx_parser *parser, sp_ptx_instruction *instruction)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    instruction->guard_negated = sp_ptx_accept(lexer, '!');
    sp_ptx_token name = sp_ptx_expect_name(lexer, "a predicate");
    sp_ptx_operand guard = sp_ptx_look_up(parser, name);
    if (!guard.kind)
        sp_ptx_undeclared(parser, name);
    if (guard.kind != SP_PTX_REGISTER || parser->body.registers[guard.index].type != SP_PTX_PRED)
        sp_ptx_fail(lexer, name, "%s is not a predicate", sp_ptx_quote(lexer, name));
    instruction->guard = guard.index;
}

static void read_instruction_or_label(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_body *body = &parser->body;
    sp_ptx_instruction instruction = {.guard = -1, .place = body->place};
    if (!body->code)
        body->code = lexer->token.text;
    if (sp_ptx_accept(lexer, '@'))
        read_guard(parser, &instruction);
    sp_ptx_token word = sp_ptx_expect(lexer, SP_TOKEN_WORD, "an instruction");
    if (instruction.guard < 0 && sp_ptx_accept(lexer, ':')) {
        read_label(parser, word);
        return;
    }
    if (body->instruction_count == SP_PTX_MAX_INSTRUCTIONS)
        sp_ptx_fail(lexer, word, "this function has more instructions than the limit of %s",
                    sp_commas(SP_PTX_MAX_INSTRUCTIONS).text);
    instruction.line = word.line;
    instruction.used_bytes = body->used_bytes;
    body->used_bytes = 0;
    instruction.form = sp_ptx_read_form(parser, word);
    sp_ptx_read_operands(parser, &instruction);
    *SP_PUSH(body->arena, body->instructions, body->instruction_count) = instruction;
}

static void read_directive(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (sp_ptx_accept_text(lexer, ".loc")) {
        sp_ptx_read_loc(parser);
    } else if (sp_ptx_accept_text(lexer, ".loc_intermediate")) {
        sp_ptx_skip_intermediate_loc(parser);
    } else if (sp_ptx_accept_text(lexer, ".pragma")) {
        parser->body.used_bytes |= sp_ptx_read_pragma(lexer);
    } else if (sp_ptx_accept_text(lexer, ".file")) {
        sp_ptx_read_file(parser);
    } else {
        bool is_extern = sp_ptx_accept_text(lexer, ".extern");
        if (!sp_ptx_at_declaration(lexer))
            sp_ptx_expected(lexer, "an instruction or a declaration");
        sp_ptx_read_declaration(parser, is_extern);
    }
}

/* Reads from a '{' to its '}', and stays on that. False if it stopped at an instruction. */
static bool read_block(sp_ptx_parser *parser, sp_ptx_stop_test *stops)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    int mark = sp_ptx_open_scope(parser);
    sp_ptx_advance(lexer);
    while (lexer->token.kind != '}') {
        if (lexer->token.kind == SP_TOKEN_DIRECTIVE) {
            read_directive(parser);
        } else if (lexer->token.kind == '{') {
            if (!read_block(parser, stops))
                return false;
            sp_ptx_advance(lexer);
        } else if (!sp_ptx_accept(lexer, ';')) {
            int next = parser->body.instruction_count;
            read_instruction_or_label(parser);
            if (stops && parser->body.instruction_count > next &&
                stops(parser->module, &parser->body.instructions[next]))
                return false;
        }
    }
    sp_ptx_close_scope(parser, mark);
    return true;
}

static void declare_parameters(sp_ptx_parser *parser, const sp_ptx_function *outline,
                               const sp_ptx_operand *items, int count)
{
    for (int i = 0; i < count; i++) {
        const sp_ptx_operand *first = items[i].count ? items[i].items : &items[i];
        const char *name = first->kind == SP_PTX_REGISTER
                               ? outline->registers[first->index].name
                               : parser->module->variables[first->index].name;
        if (strcmp(name, "_") != 0)
            sp_ptx_declare(parser, (sp_ptx_token){SP_TOKEN_WORD, 0, name, strcspn(name, ".")},
                           items[i]);
    }
}

bool sp_ptx_parse_opening(sp_ptx_parser *parser, int function, sp_ptx_stop_test *stops)
{
    const sp_ptx_function *outline = &parser->module->functions[function];
    sp_ptx_body *body = &parser->body;
    sp_arena *arena = body->arena;
    sp_arena_reset(arena);
    *body = (sp_ptx_body){.arena = arena,
                          .function = function,
                          .depth = 1, /* the parameters' scope */
                          .symbols.arena = arena,
                          .place = -1,
                          .latest_places.arena = arena,
                          .latest_callers.arena = arena};
    parser->lexer.token = parser->spans[function].open;
    for (int i = 0; i < outline->register_count; i++)
        *SP_PUSH(arena, body->registers, body->register_count) = outline->registers[i];
    declare_parameters(parser, outline, outline->results, outline->result_count);
    declare_parameters(parser, outline, outline->parameters, outline->parameter_count);
    return read_block(parser, stops);
}

typedef struct {
    int *items;
    int count;
} index_list;

static void note_uses(sp_arena *arena, const sp_ptx_operand *operands, int count,
                      index_list *variables, index_list *functions)
{
    for (const sp_ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == SP_PTX_VARIABLE)
            *SP_PUSH(arena, variables->items, variables->count) = operand->index;
        else if (operand->kind == SP_PTX_FUNCTION)
            *SP_PUSH(arena, functions->items, functions->count) = operand->index;
        else if (operand->count && operand->items[0].kind != SP_PTX_LABEL)
            note_uses(arena, operand->items, operand->count, variables, functions);
    }
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static const int *each_once(sp_arena *arena, index_list list, int *count)
{
    *count = 0;
    if (list.count)
        qsort(list.items, (size_t)list.count, sizeof *list.items, by_value);
    for (int i = 0; i < list.count; i++)
        if (!i || list.items[i] != list.items[*count - 1])
            list.items[(*count)++] = list.items[i];
    return sp_copy(arena, list.items, (size_t)*count, sizeof *list.items);
}

void sp_ptx_parse_body(sp_ptx_parser *parser, int function)
{
    sp_ptx_parse_opening(parser, function, NULL);
    sp_ptx_settle_names(parser);

    const sp_ptx_body *body = &parser->body;
    sp_ptx_function *read = &parser->module->functions[function];
    read->body_read = true;
    read->instruction_count = body->instruction_count;
    read->instructions = sp_copy(parser->arena, body->instructions, (size_t)body->instruction_count,
                                 sizeof *body->instructions);
    read->register_count = body->register_count;
    read->registers = sp_copy(parser->arena, body->registers, (size_t)body->register_count,
                              sizeof *body->registers);
    index_list variables = {0}, functions = {0};
    for (int i = 0; i < read->instruction_count; i++) {
        const sp_ptx_instruction *instruction = &read->instructions[i];
        for (int k = 0; k < instruction->operand_count; k++)
            if (instruction->operands[k].kind == SP_PTX_TARGETS)
                count_targets(parser, instruction->operands[k].count);
        note_uses(body->arena, instruction->operands, instruction->operand_count, &variables,
                  &functions);
    }
    read->used_variables = each_once(parser->arena, variables, &read->used_variable_count);
    read->used_functions = each_once(parser->arena, functions, &read->used_function_count);
}
