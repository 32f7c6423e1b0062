/* The parser's state, which its files share.
 *
 * A module is read in two passes. The first (outline.c) reads the top level and only notes where
 * each body is. The second (body.c) reads bodies, when every function, variable and source file
 * already has its index. So a body can be read alone, and in any order. */
#ifndef SP_PTX_PARSER_H
#define SP_PTX_PARSER_H

#include "ptx/lexer.h"
#include "ptx/limits.h"
#include "ptx/table.h"

/* A use of a name that may be defined further on. */
typedef struct {
    sp_ptx_token name;
    sp_ptx_operand *operand;
} sp_ptx_forward;

/* Where a function's body is in the text. */
typedef struct {
    sp_ptx_token open;
    const char *close;
} sp_ptx_span;

/* What is known while one body is read. All of it is in `arena`, which is then reset. */
typedef struct {
    sp_arena *arena;
    int function;
    int depth; /* of scopes; 0 at the top level, between bodies */
    sp_ptx_table symbols;
    struct sp_ptx_binding *newest; /* declaration */
    sp_ptx_forward *forwards;
    int forward_count, most_forwards;
    sp_ptx_register *registers;
    int register_count;
    const char *code; /* the text of the first instruction or label */
    sp_ptx_instruction *instructions;
    int instruction_count;
    uint16_t used_bytes;         /* for the next instruction */
    int place;                   /* of the last .loc */
    sp_ptx_table latest_places;  /* for each file, line and column, the last place that had them */
    sp_ptx_table latest_callers; /* for each inlined function and position of its call */
} sp_ptx_body;

typedef struct sp_ptx_parser {
    sp_ptx_lexer lexer;
    sp_arena *arena;   /* the module's */
    sp_arena *scratch; /* lives as long as bodies may be read */
    sp_ptx_module *module;
    bool is_survey;        /* see survey.h */
    int64_t initial_bytes; /* of all variables so far */
    int64_t targets;       /* in lists, counted where each list is declared and where it is used */

    sp_ptx_table globals; /* top-level names, to operands */
    sp_ptx_table forms, places, file_numbers, debug_strings;
    sp_ptx_span *spans; /* for each function */
    sp_ptx_operand *operand_stack;
    int operands_stacked, operands_read;
    sp_ptx_body body;
} sp_ptx_parser;

static inline char *sp_ptx_text_of(const sp_ptx_parser *parser, sp_ptx_token token)
{
    return sp_substring(parser->arena, token.text, token.length);
}

/* A library of a later CUDA is still surveyed, as far as its syntax is known. */
static inline bool sp_ptx_excuses_syntax(const sp_ptx_parser *parser)
{
    return parser->is_survey && parser->module->version > SP_PTX_NEWEST_VERSION;
}

#endif
