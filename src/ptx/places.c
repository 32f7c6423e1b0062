/* A .loc names only the call that it was inlined into, and that call's own chain is the one of the
 * last .loc at its file, line and column:
 *
 *     .loc 1 9 68                                                 the kernel
 *     .loc 1 8 36, function_name $L__info_string0, inlined_at 1 9 68
 *     .loc 2 7 36, function_name $L__info_string1, inlined_at 1 8 36      so 7 in 8 in 9
 *
 * A chain is written out only once. When the code comes back to it, other instances of a template
 * may have been at the call's position, and only the function's name tells them apart. */
#include "ptx/places.h"

#include "ptx/constants.h"
#include "ptx/limits.h"

static int read_int(sp_ptx_lexer *lexer, const char *what)
{
    /* Compilers write these as unsigned, and use the largest for "none". */
    int64_t value = sp_ptx_read_count(lexer, what, 0, UINT32_MAX);
    return value > INT32_MAX ? 0 : (int)value;
}

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* Compilers escape quotes and backslashes, and write bytes past ASCII in octal. */
static const char *read_string(sp_ptx_parser *parser)
{
    sp_ptx_token token = sp_ptx_expect(&parser->lexer, SP_TOKEN_STRING, "a path in quotes");
    char *text = SP_NEW(parser->arena, char, token.length), *to = text;
    for (const char *at = token.text + 1, *end = token.text + token.length - 1; at < end; at++) {
        if (*at == '\\' && end - at > 3 && is_octal(at[1]) && is_octal(at[2]) && is_octal(at[3])) {
            *to++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            at += *at == '\\' && (at[1] == '\\' || at[1] == '"');
            *to++ = *at;
        }
    }
    return text;
}

typedef struct {
    int number, index;
} numbered_file;

void sp_ptx_read_file(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_module *module = parser->module;
    numbered_file file = {read_int(lexer, "a file's number"), module->file_count};
    const char *path = read_string(parser);
    if (lexer->token.kind == SP_TOKEN_STRING) { /* LLVM may write the folder apart */
        const char *name = read_string(parser);
        path = *name == '/' || !*path ? name : sp_format(parser->arena, "%s/%s", path, name);
    }
    while (sp_ptx_accept(lexer, ',')) /* its time and size */
        sp_ptx_read_number(lexer);
    if (sp_ptx_find(&parser->file_numbers, &file.number, sizeof file.number))
        return;
    numbered_file *kept = sp_copy(parser->scratch, &file, 1, sizeof file);
    sp_ptx_insert(&parser->file_numbers, &kept->number, sizeof kept->number, kept);
    *SP_PUSH(parser->arena, module->files, module->file_count) = path;
}

/* A label, and then the string's bytes as ".b8 95,90,0" on one line or many. */
static void read_debug_strings(sp_ptx_parser *parser, const char *close)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_text string = {.arena = parser->scratch};
    sp_ptx_token label = {0};
    while (lexer->token.text < close) {
        if (lexer->token.kind != SP_TOKEN_NUMBER) {
            sp_ptx_token token = sp_ptx_take(lexer);
            if (token.kind == SP_TOKEN_WORD && lexer->token.kind == ':') {
                label = token;
                string.length = 0;
            }
            continue;
        }
        char bytes[256];
        size_t count = sp_ptx_take_bytes(lexer, bytes, sizeof bytes);
        if (!count)
            bytes[count++] = (char)sp_ptx_read_number(lexer).value;
        sp_text_add(&string, bytes, count);
        if (memchr(bytes, 0, count) && label.text &&
            !sp_ptx_find(&parser->debug_strings, label.text, label.length))
            sp_ptx_insert(&parser->debug_strings, label.text, label.length,
                          sp_copy(parser->arena, string.data, string.length, 1));
    }
}

void sp_ptx_read_section(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    bool has_strings = sp_ptx_spells(lexer->token, ".debug_str") && !parser->is_survey;
    if (!sp_ptx_accept(lexer, SP_TOKEN_WORD))
        sp_ptx_expect(lexer, SP_TOKEN_DIRECTIVE, "a section's name");
    while (lexer->token.kind == SP_TOKEN_DIRECTIVE)
        sp_ptx_advance(lexer);
    sp_ptx_token open = lexer->token;
    const char *close = sp_ptx_skip_braces(lexer);
    if (has_strings) {
        sp_ptx_token after = lexer->token;
        lexer->token = open;
        read_debug_strings(parser, close);
        lexer->token = after;
    }
}

void sp_ptx_skip_intermediate_source(sp_ptx_lexer *lexer)
{
    sp_ptx_expect(lexer, '{', "'{'");
    for (int depth = 1; depth;) {
        if (lexer->token.kind == SP_TOKEN_END)
            sp_ptx_expected(lexer, "'}'");
        depth += (lexer->token.kind == '{') - (lexer->token.kind == '}');
        if (sp_ptx_spells(lexer->token, ".source_begin"))
            sp_ptx_skip_text(lexer, ".source_end");
        else
            sp_ptx_advance(lexer);
    }
}

typedef struct {
    int file, line, column;
} position;

typedef struct {
    sp_ptx_place place; /* its bytes are the key: it has no padding */
    int index, depth;
} known_place;

typedef struct {
    position at;
    const known_place *place;
} latest_place;

static position read_position(sp_ptx_parser *parser)
{
    int number = read_int(&parser->lexer, "a file's number");
    const numbered_file *file = sp_ptx_find(&parser->file_numbers, &number, sizeof number);
    int line = read_int(&parser->lexer, "a line");
    return (position){file ? file->index : -1, line, read_int(&parser->lexer, "a column")};
}

void sp_ptx_skip_intermediate_loc(sp_ptx_parser *parser)
{
    read_position(parser);
}

static const known_place *place_for(sp_ptx_parser *parser, position at, const known_place *caller,
                                    const char *function)
{
    sp_ptx_module *module = parser->module;
    known_place wanted = {{at.file, at.line, at.column, -1, function}, module->place_count, 0};
    if (caller) {
        bool too_deep = caller->depth == SP_PTX_MAX_INLINING;
        wanted.place.inlined_at = too_deep ? caller->place.inlined_at : caller->index;
        wanted.depth = caller->depth + !too_deep;
    }
    known_place *known = sp_ptx_find(&parser->places, &wanted.place, sizeof wanted.place);
    if (!known) {
        known = sp_copy(parser->scratch, &wanted, 1, sizeof wanted);
        sp_ptx_insert(&parser->places, &known->place, sizeof known->place, known);
        *SP_PUSH(parser->arena, module->places, module->place_count) = wanted.place;
    }
    return known;
}

typedef struct {
    sp_ptx_place call; /* with the name of the function that is called */
    const known_place *caller;
} latest_caller;

static bool was_just_at(const sp_ptx_parser *parser, position at)
{
    if (parser->body.place < 0)
        return false;
    const sp_ptx_place *last = &parser->module->places[parser->body.place];
    return last->file == at.file && last->line == at.line && last->column == at.column;
}

static const known_place *caller_of(sp_ptx_parser *parser, const char *function, position at)
{
    sp_ptx_body *body = &parser->body;
    const sp_ptx_place call = {at.file, at.line, at.column, -1, function};
    latest_caller *known = sp_ptx_find(&body->latest_callers, &call, sizeof call);
    if (known && function && !was_just_at(parser, at))
        return known->caller;
    if (!known) {
        known = sp_copy(body->arena, &(latest_caller){call, NULL}, 1, sizeof *known);
        sp_ptx_insert(&body->latest_callers, &known->call, sizeof call, known);
    }
    const latest_place *latest = sp_ptx_find(&body->latest_places, &at, sizeof at);
    known->caller = latest ? latest->place : place_for(parser, at, NULL, NULL);
    return known->caller;
}

void sp_ptx_read_loc(sp_ptx_parser *parser)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_body *body = &parser->body;
    position at = read_position(parser), call = {0};
    bool is_inlined = false;
    const char *function = NULL;
    while (sp_ptx_accept(lexer, ',')) {
        if (sp_ptx_accept_text(lexer, "inlined_at")) {
            call = read_position(parser);
            is_inlined = true;
            continue;
        }
        if (!sp_ptx_accept_text(lexer, "function_name"))
            sp_ptx_expected(lexer, "function_name or inlined_at");
        sp_ptx_token label = lexer->token;
        if (!sp_ptx_accept(lexer, SP_TOKEN_DIRECTIVE))
            sp_ptx_expect(lexer, SP_TOKEN_WORD, "a label");
        function = sp_ptx_find(&parser->debug_strings, label.text, label.length);
        if (sp_ptx_accept(lexer, '+')) {
            size_t skipped = (size_t)read_int(lexer, "an offset");
            function =
                function && strnlen(function, skipped) == skipped ? function + skipped : NULL;
        }
    }
    const known_place *caller = is_inlined ? caller_of(parser, function, call) : NULL;
    latest_place *latest = sp_ptx_find(&body->latest_places, &at, sizeof at);
    if (!latest) {
        latest = sp_copy(body->arena, &(latest_place){at, NULL}, 1, sizeof *latest);
        sp_ptx_insert(&body->latest_places, &latest->at, sizeof at, latest);
    }
    latest->place = place_for(parser, at, caller, function);
    body->place = latest->place->index;
}
