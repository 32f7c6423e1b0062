#include "ptx/variables.h"

#include "base/arith.h"
#include "ptx/constants.h"
#include "ptx/forms.h"
#include "ptx/initializers.h"
#include "ptx/scopes.h"

/* All that stands before the name. */
typedef struct {
    bool is_register;
    int vector;
    sp_ptx_variable variable;
} specifiers;

static sp_ptx_space space_at(const sp_ptx_lexer *lexer)
{
    sp_ptx_token token = lexer->token;
    return token.kind == SP_TOKEN_DIRECTIVE ? sp_ptx_space_named(token.text + 1, token.length - 1)
                                            : SP_PTX_GENERIC;
}

bool sp_ptx_at_declaration(const sp_ptx_lexer *lexer)
{
    return sp_ptx_spells(lexer->token, ".reg") || space_at(lexer);
}

bool sp_ptx_read_attributes(sp_ptx_lexer *lexer)
{
    bool managed = false;
    if (!sp_ptx_accept_text(lexer, ".attribute"))
        return false;
    sp_ptx_expect(lexer, '(', "'('");
    do {
        managed |=
            sp_ptx_spells(sp_ptx_expect(lexer, SP_TOKEN_DIRECTIVE, "an attribute"), ".managed");
        if (sp_ptx_accept(lexer, '(')) {
            do
                sp_ptx_read_integer(lexer);
            while (sp_ptx_accept(lexer, ','));
            sp_ptx_expect(lexer, ')', "')'");
        }
    } while (sp_ptx_accept(lexer, ','));
    sp_ptx_expect(lexer, ')', "')'");
    return managed;
}

static int64_t read_alignment(sp_ptx_lexer *lexer)
{
    sp_ptx_token token = lexer->token;
    int64_t alignment = sp_ptx_read_count(lexer, "an alignment", 1, INT64_C(1) << 31);
    if (!sp_is_pow2(alignment))
        sp_ptx_fail(lexer, token, "an alignment must be a power of two, not %s",
                    sp_ptx_quote(lexer, token));
    return alignment;
}

static specifiers read_specifiers(sp_ptx_lexer *lexer)
{
    specifiers given = {.is_register = sp_ptx_spells(lexer->token, ".reg"), .vector = 1};
    sp_ptx_variable *variable = &given.variable;
    variable->space = space_at(lexer);
    sp_ptx_advance(lexer);
    while (lexer->token.kind == SP_TOKEN_DIRECTIVE) {
        const char *name = lexer->token.text + 1;
        size_t length = lexer->token.length - 1;
        sp_ptx_type type = variable->type ? SP_PTX_NO_TYPE : sp_ptx_type_named(name, length);
        if (type) {
            variable->type = type;
        } else if (sp_ptx_accept_text(lexer, ".align")) {
            /* After .ptr it is the alignment of what is pointed to. */
            int64_t alignment = read_alignment(lexer);
            if (!variable->is_pointer)
                variable->alignment = alignment;
            continue;
        } else if (sp_ptx_spells(lexer->token, ".attribute")) {
            variable->managed |= sp_ptx_read_attributes(lexer);
            continue;
        } else if (sp_ptx_spells(lexer->token, ".ptr")) {
            variable->is_pointer = true;
        } else if (variable->is_pointer && space_at(lexer)) {
            variable->pointee_space = space_at(lexer);
        } else if (sp_ptx_vector_named(name, length) > 1) {
            given.vector = sp_ptx_vector_named(name, length);
        } else if (!variable->is_pointer || sp_ptx_type_named(name, length) != SP_PTX_OPAQUE) {
            break;
        }
        sp_ptx_advance(lexer);
    }
    if (!variable->type)
        sp_ptx_expected(lexer, "a type such as .b32");
    return given;
}

/* Reads the dimensions after a name, and sets the variable's size and alignment. */
static void read_shape(sp_ptx_lexer *lexer, sp_ptx_token name, int vector,
                       sp_ptx_variable *variable, sp_ptx_shape *shape)
{
    shape->count = 0;
    while (lexer->token.kind == '[') {
        sp_ptx_check_depth(lexer, shape->count + 1);
        sp_ptx_advance(lexer);
        sp_ptx_token first = lexer->token;
        int64_t length = first.kind == ']' ? 0 : sp_ptx_read_integer(lexer);
        if (length < 0 || (length == 0 && shape->count))
            sp_ptx_fail(lexer, first, "this length must be at least 1");
        sp_ptx_expect(lexer, ']', "']'");
        shape->bytes[shape->count++] = length;
        variable->is_array = true;
    }
    if (vector > 1)
        shape->bytes[shape->count++] = vector;
    int64_t element = sp_ceil_div(sp_ptx_type_bits(variable->type), 8);
    shape->bytes[shape->count] = element;
    for (int i = shape->count - 1; i >= 0; i--)
        if (!sp_mul(shape->bytes[i], shape->bytes[i + 1], &shape->bytes[i]) ||
            shape->bytes[i] > SP_MAX_BYTES)
            sp_ptx_fail(lexer, name, "%s is larger than the limit of %s bytes",
                        sp_ptx_quote(lexer, name), sp_commas(SP_MAX_BYTES).text);
    variable->bytes = shape->bytes[0];
    variable->unsized = !variable->bytes;
    if (!variable->alignment)
        variable->alignment = element * vector;
}

static sp_ptx_operand add_variable(sp_ptx_parser *parser, sp_ptx_variable variable)
{
    sp_ptx_module *module = parser->module;
    *SP_PUSH(parser->arena, module->variables, module->variable_count) = variable;
    return (sp_ptx_operand){.kind = SP_PTX_VARIABLE, .index = module->variable_count - 1};
}

/* At the top level a variable may be declared .extern before or after it is defined. */
static void declare_variable(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_variable variable)
{
    variable.name = sp_ptx_text_of(parser, name);
    variable.line = name.line;
    variable.function = parser->body.depth ? parser->body.function : -1;
    sp_ptx_operand earlier =
        parser->body.depth ? (sp_ptx_operand){0} : sp_ptx_look_up(parser, name);
    sp_ptx_variable *same =
        earlier.kind == SP_PTX_VARIABLE ? &parser->module->variables[earlier.index] : NULL;
    if (!same || same->space != variable.space || (!same->is_extern && !variable.is_extern))
        sp_ptx_declare(parser, name, add_variable(parser, variable));
    else if (!variable.is_extern)
        *same = variable;
}

/* "name<3>" is name0, name1 and name2. */
static void declare_numbered(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_variable variable,
                             int64_t count)
{
    for (int i = 0; i < count; i++) {
        sp_ptx_token numbered = name;
        numbered.text = sp_format(parser->scratch, "%.*s%d", (int)name.length, name.text, i);
        numbered.length = strlen(numbered.text);
        declare_variable(parser, numbered, variable);
    }
}

static void read_variable(sp_ptx_parser *parser, sp_ptx_token name, const specifiers *given)
{
    enum { MOST_NUMBERED = 256, LONGEST_NUMBERED = 256 };
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_variable variable = given->variable;
    sp_ptx_shape shape;
    read_shape(lexer, name, given->vector, &variable, &shape);
    if (!variable.is_array && name.length <= LONGEST_NUMBERED && sp_ptx_accept(lexer, '<')) {
        declare_numbered(parser, name, variable,
                         sp_ptx_read_count(lexer, "the number of variables", 0, MOST_NUMBERED));
        sp_ptx_expect(lexer, '>', "'>'");
        return;
    }
    if (lexer->token.kind == '=') {
        if (variable.space != SP_PTX_GLOBAL && variable.space != SP_PTX_CONST)
            sp_ptx_fail(lexer, lexer->token,
                        "only .global and .const variables take initial values");
        sp_ptx_advance(lexer);
        sp_ptx_read_initializer(parser, &variable, &shape);
    }
    declare_variable(parser, name, variable);
}

void sp_ptx_read_declaration(sp_ptx_parser *parser, bool is_extern)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_token first = lexer->token;
    specifiers given = read_specifiers(lexer);
    given.variable.is_extern = is_extern;
    if (given.is_register && !parser->body.depth)
        sp_ptx_fail(lexer, first, "registers must be declared inside a function");
    do {
        sp_ptx_token name = sp_ptx_expect_name(lexer, "a name");
        if (!given.is_register) {
            read_variable(parser, name, &given);
            continue;
        }
        int64_t count = -1;
        if (sp_ptx_accept(lexer, '<')) {
            count = sp_ptx_read_count(lexer, "the number of registers", 0, INT32_MAX);
            sp_ptx_expect(lexer, '>', "'>'");
        }
        sp_ptx_declare_registers(parser, name, given.variable.type, given.vector, count);
    } while (sp_ptx_accept(lexer, ','));
    sp_ptx_expect(lexer, ';', "',' or ';'");
}

/* The parts of a vector "v" are the registers "v.x" and so on. */
static sp_ptx_operand add_registers(sp_ptx_parser *parser, sp_ptx_function *function,
                                    const char *name, const specifiers *given)
{
    sp_ptx_operand *parts = SP_NEW(parser->arena, sp_ptx_operand, given->vector);
    for (int i = 0; i < given->vector; i++) {
        parts[i] = (sp_ptx_operand){.kind = SP_PTX_REGISTER, .index = function->register_count};
        *SP_PUSH(parser->arena, function->registers, function->register_count) = (sp_ptx_register){
            given->vector > 1 ? sp_format(parser->arena, "%s.%c", name, "xyzw4567"[i]) : name,
            given->variable.type};
    }
    if (given->vector == 1)
        return *parts;
    return (sp_ptx_operand){
        .kind = SP_PTX_VECTOR, .index = -1, .count = given->vector, .items = parts};
}

sp_ptx_operand sp_ptx_read_parameter(sp_ptx_parser *parser, sp_ptx_function *function, int index)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (space_at(lexer) != SP_PTX_PARAM &&
        (function->is_kernel || !sp_ptx_spells(lexer->token, ".reg")))
        sp_ptx_expected(lexer, "a .param");
    specifiers given = read_specifiers(lexer);
    sp_ptx_token name = sp_ptx_expect_name(lexer, "the parameter's name");
    if (given.is_register)
        return add_registers(parser, function, sp_ptx_text_of(parser, name), &given);
    sp_ptx_shape shape;
    read_shape(lexer, name, given.vector, &given.variable, &shape);
    given.variable.name = sp_ptx_text_of(parser, name);
    given.variable.line = name.line;
    given.variable.function = index;
    return add_variable(parser, given.variable);
}
