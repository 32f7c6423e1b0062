/* PTX text to tokens, one at a time, and the way out when the text is damaged. */
#ifndef SP_PTX_LEXER_H
#define SP_PTX_LEXER_H

#include "base/text.h"
#include "ptx/module.h"

#include <setjmp.h>
#include <string.h>

/* Any other kind of token is a punctuation mark, and is that character. */
enum {
    SP_TOKEN_END = 256,
    SP_TOKEN_WORD,      /* with all its dotted parts: "ld.shared::cta.u32", "%tid.x", "tile" */
    SP_TOKEN_DIRECTIVE, /* one dotted part: ".reg.b32" is two */
    SP_TOKEN_NUMBER,
    SP_TOKEN_STRING, /* with its quotes */
};

typedef struct {
    int kind, line;
    const char *text;
    size_t length;
} sp_ptx_token;

typedef struct {
    sp_arena *arena;
    const char *start, *end;
    sp_ptx_token token; /* the next one, not yet taken */
    sp_ptx_error error;
    jmp_buf escape; /* where sp_ptx_fail() goes */
} sp_ptx_lexer;

SP_PRINTF(3, 4)
_Noreturn void sp_ptx_fail(sp_ptx_lexer *lexer, sp_ptx_token at, const char *format, ...);
/* Fails with "expected WHAT, not" the next token. */
_Noreturn void sp_ptx_expected(sp_ptx_lexer *lexer, const char *what);
/* A token for a message: printable, in quotes, and cut if it is long. */
const char *sp_ptx_quote(sp_ptx_lexer *lexer, sp_ptx_token token);

/* Moves on to the token that follows `lexer->token`. Setting that goes back to an earlier place. */
void sp_ptx_advance(sp_ptx_lexer *lexer);
/* At a '{', moves past its '}' much faster than token by token. Gives where that '}' is. */
const char *sp_ptx_skip_braces(sp_ptx_lexer *lexer);
/* Takes up to `most` small decimal numbers, each with its comma, much faster than token by token:
 * compilers write large tables so. Gives their count. */
size_t sp_ptx_take_bytes(sp_ptx_lexer *lexer, char *bytes, size_t most);
/* Moves past the next `word`, over text that need not be PTX. */
void sp_ptx_skip_text(sp_ptx_lexer *lexer, const char *word);
/* The byte after the comment that starts at `at`; at + 1 if that '/' starts none. */
const char *sp_ptx_skip_comment(sp_ptx_lexer *lexer, const char *at, int *line);
/* The byte after the string that starts at `at`. */
const char *sp_ptx_skip_string(sp_ptx_lexer *lexer, const char *at, int line);

static inline bool sp_ptx_is_name_byte(char c)
{
    return (unsigned)((c | 32) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '$';
}

static inline bool sp_ptx_spells(sp_ptx_token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

static inline sp_ptx_token sp_ptx_take(sp_ptx_lexer *lexer)
{
    sp_ptx_token token = lexer->token;
    sp_ptx_advance(lexer);
    return token;
}

static inline bool sp_ptx_accept(sp_ptx_lexer *lexer, int kind)
{
    if (lexer->token.kind != kind)
        return false;
    sp_ptx_advance(lexer);
    return true;
}

static inline bool sp_ptx_accept_text(sp_ptx_lexer *lexer, const char *text)
{
    if (!sp_ptx_spells(lexer->token, text))
        return false;
    sp_ptx_advance(lexer);
    return true;
}

static inline sp_ptx_token sp_ptx_expect(sp_ptx_lexer *lexer, int kind, const char *what)
{
    if (lexer->token.kind != kind)
        sp_ptx_expected(lexer, what);
    return sp_ptx_take(lexer);
}

/* Takes a word with no dots, as a declaration needs. */
sp_ptx_token sp_ptx_expect_name(sp_ptx_lexer *lexer, const char *what);
/* Fails at the next token if brackets are `depth` deep, and that is past the limit. */
void sp_ptx_check_depth(sp_ptx_lexer *lexer, int depth);

#endif
