#include "ptx/outline.h"

#include "ptx/body.h"
#include "ptx/constants.h"
#include "ptx/limits.h"
#include "ptx/places.h"
#include "ptx/scopes.h"
#include "ptx/variables.h"

sp_ptx_parser *sp_ptx_new_parser(sp_arena *arena, const char *text, size_t size)
{
    while (size && !text[size - 1])
        size--;
    text = size ? text : "";
    sp_arena *scratch = sp_arena_child(arena);
    sp_ptx_parser *parser = SP_NEW(scratch, sp_ptx_parser, 1);
    parser->arena = parser->lexer.arena = arena;
    parser->lexer.start = text;
    parser->lexer.end = text + size;
    /* The first token follows this one: a byte-order mark, or nothing. */
    bool marked = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    parser->lexer.token = (sp_ptx_token){.line = 1, .text = text, .length = marked ? 3 : 0};
    parser->scratch = scratch;
    parser->globals = parser->forms = parser->places = parser->file_numbers =
        parser->debug_strings = (sp_ptx_table){.arena = scratch};
    parser->operand_stack = SP_NEW(scratch, sp_ptx_operand, SP_PTX_MAX_OPERANDS);
    parser->body.arena = sp_arena_child(scratch);
    parser->module = SP_NEW(arena, sp_ptx_module, 1);
    parser->module->parser = parser;
    return parser;
}

bool sp_ptx_attempt(sp_ptx_parser *parser, void (*step)(sp_ptx_parser *, void *), void *data,
                    sp_ptx_error *error)
{
    if (!parser->lexer.error.message) {
        if (!setjmp(parser->lexer.escape))
            step(parser, data);
    }
    *error = parser->lexer.error;
    int version = parser->module->version;
    if (error->message && version > SP_PTX_NEWEST_VERSION)
        error->message =
            sp_format(parser->arena, "%s (this is PTX %d.%d, and smemplan knows it up to %d.%d)",
                      error->message, version / 10, version % 10, SP_PTX_NEWEST_VERSION / 10,
                      SP_PTX_NEWEST_VERSION % 10);
    return !error->message;
}

/* Reads up to `most` digits from *at; -1 if there is none. */
static int small_number(const char **at, const char *end, int most)
{
    int value = -1;
    for (; most-- && *at < end && **at >= '0' && **at <= '9'; ++*at)
        value = (value < 0 ? 0 : value * 10) + (**at - '0');
    return value;
}

static void read_version(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (!sp_ptx_accept_text(lexer, ".version"))
        sp_ptx_expected(lexer, "the .version that PTX starts with");
    const char *at = lexer->token.text, *end = at + lexer->token.length;
    int major = small_number(&at, end, 2);
    int minor = at < end && *at++ == '.' ? small_number(&at, end, 1) : -1;
    if (major < 1 || minor < 0 || at != end)
        sp_ptx_expected(lexer, "a version such as 8.7");
    parser->module->version = major * 10 + minor;
    sp_ptx_advance(lexer);
}

/* What follows ".target": an architecture and options, in any order. */
static void read_target(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_module *module = parser->module;
    sp_ptx_token word;
    do {
        word = sp_ptx_expect_name(lexer, "a target such as sm_80");
        module->debug |= sp_ptx_spells(word, "debug");
        const char *end = word.text + word.length, *at = memchr(word.text, '_', word.length);
        if (!at)
            continue;
        at++;
        int arch = small_number(&at, end, 4);
        if (arch > module->target && end - at <= 1) {
            module->target = arch;
            module->target_suffix = (char)(at < end ? *at : 0);
        }
    } while (sp_ptx_accept(lexer, ','));
    if (!module->target)
        sp_ptx_fail(lexer, word, "expected a target such as sm_80, not %s",
                    sp_ptx_quote(lexer, word));
}

static const sp_ptx_operand *read_parameters(sp_ptx_parser *parser, sp_ptx_function *function,
                                             int *count)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_operand *items = NULL;
    if (!sp_ptx_accept(lexer, '(') || sp_ptx_accept(lexer, ')'))
        return NULL;
    do {
        sp_ptx_operand parameter = sp_ptx_read_parameter(parser, function, -1);
        *SP_PUSH(parser->arena, items, *count) = parameter;
    } while (sp_ptx_accept(lexer, ','));
    sp_ptx_expect(lexer, ')', "',' or ')'");
    return items;
}

static int64_t read_limit(sp_ptx_lexer *lexer, int64_t least)
{
    return sp_ptx_read_count(lexer, "a count", least, INT32_MAX);
}

static void read_dimensions(sp_ptx_lexer *lexer, int64_t dimensions[3])
{
    for (int i = 0; i < 3; i++)
        dimensions[i] = !i || sp_ptx_accept(lexer, ',') ? read_limit(lexer, 1) : 1;
}

static void read_languages(sp_ptx_lexer *lexer)
{
    do {
        if (!sp_ptx_accept(lexer, SP_TOKEN_STRING))
            sp_ptx_expect(lexer, SP_TOKEN_NUMBER, "a language");
    } while (sp_ptx_accept(lexer, ','));
}

/* Passes over a directive and its arguments, if it may be of a later PTX and that is no matter. */
static bool skip_later_directive(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (!sp_ptx_excuses_syntax(parser) || lexer->token.kind != SP_TOKEN_DIRECTIVE)
        return false;
    do
        sp_ptx_advance(lexer);
    while (lexer->token.kind != SP_TOKEN_DIRECTIVE && lexer->token.kind != SP_TOKEN_END &&
           lexer->token.kind != '{' && lexer->token.kind != ';');
    return true;
}

/* Reads one directive between a function's parameters and its body, if one is next. */
static bool read_function_directive(sp_ptx_lexer *lexer, sp_ptx_function *function)
{
    if (sp_ptx_accept_text(lexer, ".maxntid"))
        read_dimensions(lexer, function->maxntid);
    else if (sp_ptx_accept_text(lexer, ".reqntid"))
        read_dimensions(lexer, function->reqntid);
    else if (sp_ptx_accept_text(lexer, ".reqnctapercluster"))
        read_dimensions(lexer, function->reqnctapercluster);
    else if (sp_ptx_accept_text(lexer, ".minnctapersm") ||
             sp_ptx_accept_text(lexer, ".maxnctapersm"))
        function->minnctapersm = read_limit(lexer, 0);
    else if (sp_ptx_accept_text(lexer, ".maxnreg"))
        function->maxnreg = read_limit(lexer, 0);
    else if (sp_ptx_accept_text(lexer, ".maxclusterrank"))
        function->maxclusterrank = read_limit(lexer, 0);
    else if (sp_ptx_accept_text(lexer, ".explicitcluster"))
        function->explicitcluster = true;
    else if (sp_ptx_accept_text(lexer, ".blocksareclusters"))
        function->blocksareclusters = true;
    else if (sp_ptx_accept_text(lexer, ".noreturn"))
        function->no_return = true;
    else if (sp_ptx_accept_text(lexer, ".abi_preserve") ||
             sp_ptx_accept_text(lexer, ".abi_preserve_control") ||
             sp_ptx_accept_text(lexer, ".local_maxnreg") ||
             sp_ptx_accept_text(lexer, ".minperctamemory"))
        sp_ptx_read_count(lexer, "a count", 0, UINT32_MAX);
    else if (sp_ptx_accept_text(lexer, ".language"))
        read_languages(lexer);
    else if (sp_ptx_accept_text(lexer, ".pragma"))
        sp_ptx_read_pragma(lexer);
    else
        return false;
    return true;
}

/* The index of the function of this name, which is new unless it was declared before. */
static int function_named(sp_ptx_parser *parser, sp_ptx_token name)
{
    sp_ptx_module *module = parser->module;
    sp_ptx_operand earlier = sp_ptx_look_up(parser, name);
    if (earlier.kind == SP_PTX_FUNCTION)
        return earlier.index;
    int index = module->function_count;
    sp_ptx_declare(parser, name, (sp_ptx_operand){.kind = SP_PTX_FUNCTION, .index = index});
    parser->spans = sp_grow(parser->scratch, parser->spans, (size_t)index, sizeof *parser->spans);
    SP_PUSH(parser->arena, module->functions, module->function_count)->name =
        sp_ptx_text_of(parser, name);
    return index;
}

static void read_function(sp_ptx_parser *parser, bool is_kernel, bool is_extern)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_module *module = parser->module;
    sp_ptx_function function = {.is_kernel = is_kernel};
    int first_variable = module->variable_count;
    sp_ptx_read_attributes(lexer);
    if (!is_kernel)
        function.results = read_parameters(parser, &function, &function.result_count);
    sp_ptx_token name = sp_ptx_expect_name(lexer, "the function's name");
    int index = function_named(parser, name);
    function.name = module->functions[index].name;
    function.line = name.line;
    function.parameters = read_parameters(parser, &function, &function.parameter_count);
    for (int i = first_variable; i < module->variable_count; i++)
        module->variables[i].function = index;
    while (read_function_directive(lexer, &function) ||
           (!is_extern && skip_later_directive(parser)))
        continue;

    function.defined = lexer->token.kind == '{';
    if (function.defined && module->functions[index].defined)
        sp_ptx_fail(lexer, name, "%s is defined twice", sp_ptx_quote(lexer, name));
    if (function.defined) {
        parser->spans[index].open = lexer->token;
        parser->spans[index].close = sp_ptx_skip_braces(lexer);
    } else if (!sp_ptx_accept(lexer, ';') && (!is_extern || lexer->token.kind == SP_TOKEN_END)) {
        sp_ptx_expected(lexer, "the function's body or ';'");
    }
    if (!module->functions[index].defined)
        module->functions[index] = function;
}

/* From here on, the first name means the second function. */
static void read_alias(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_operand *functions[2];
    for (int i = 0; i < 2; i++) {
        sp_ptx_token name = sp_ptx_expect_name(lexer, "a function");
        functions[i] = sp_ptx_find(&parser->globals, name.text, name.length);
        if (!functions[i] || functions[i]->kind != SP_PTX_FUNCTION)
            sp_ptx_fail(lexer, name, "%s is not a function", sp_ptx_quote(lexer, name));
        sp_ptx_expect(lexer, i ? ';' : ',', i ? "';'" : "','");
    }
    *functions[0] = *functions[1];
}

static void read_definition(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    bool is_extern = sp_ptx_accept_text(lexer, ".extern");
    if (!is_extern && !sp_ptx_accept_text(lexer, ".visible") && !sp_ptx_accept_text(lexer, ".weak"))
        sp_ptx_accept_text(lexer, ".common");
    if (sp_ptx_accept_text(lexer, ".entry"))
        read_function(parser, true, is_extern);
    else if (sp_ptx_accept_text(lexer, ".func"))
        read_function(parser, false, is_extern);
    else if (sp_ptx_at_declaration(lexer))
        sp_ptx_read_declaration(parser, is_extern);
    else if (!skip_later_directive(parser))
        sp_ptx_expected(lexer, "a kernel, a function or a variable");
    else if (lexer->token.kind == '{')
        sp_ptx_skip_braces(lexer);
}

static void read_address_size(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (sp_ptx_accept_text(lexer, "64"))
        parser->module->address_bits = 64;
    else if (!sp_ptx_accept_text(lexer, "32"))
        sp_ptx_expected(lexer, "32 or 64");
}

void sp_ptx_parse_outline(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    if (lexer->end - lexer->start > (int64_t)SP_PTX_MAX_MIB << 20)
        sp_ptx_fail(lexer, lexer->token, "the PTX is larger than the limit of %s MiB",
                    sp_commas(SP_PTX_MAX_MIB).text);
    sp_ptx_advance(lexer);
    read_version(parser);
    if (!sp_ptx_spells(lexer->token, ".target"))
        sp_ptx_expected(lexer, "the .target that follows .version");
    parser->module->address_bits = 32;
    while (lexer->token.kind != SP_TOKEN_END) {
        if (sp_ptx_accept_text(lexer, ".target"))
            read_target(parser);
        else if (sp_ptx_accept_text(lexer, ".address_size"))
            read_address_size(parser);
        else if (sp_ptx_accept_text(lexer, ".file"))
            sp_ptx_read_file(parser);
        else if (sp_ptx_accept_text(lexer, ".section"))
            sp_ptx_read_section(parser);
        else if (sp_ptx_accept_text(lexer, ".nv_intermediate_source_section"))
            sp_ptx_skip_intermediate_source(lexer);
        else if (sp_ptx_accept_text(lexer, ".pragma"))
            sp_ptx_read_pragma(lexer);
        else if (sp_ptx_accept_text(lexer, ".alias"))
            read_alias(parser);
        else if (sp_ptx_spells(lexer->token, ".version"))
            sp_ptx_fail(lexer, lexer->token, "a second module starts here; give each its own file");
        else if (!sp_ptx_accept(lexer, ';'))
            read_definition(parser);
    }
    sp_ptx_settle_names(parser);
}
