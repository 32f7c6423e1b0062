#include "input/shell_words.h"

#include <string.h>

/* The length of the space at `at`, or 0. Flags that are pasted from a page have no-break ones. */
static size_t space_at(const char *at)
{
    return !strncmp(at, "\xc2\xa0", 2) ? 2 : *at && strchr(" \t\r\n", *at);
}

/* Gives the end of the word, or NULL inside a quote. */
static const char *read_word(const char *at, sp_text *word)
{
    char quote = 0;
    for (; *at && (quote || !space_at(at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            sp_text_add(word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            sp_text_add(word, at, 1);
    }
    return quote ? NULL : at;
}

bool sp_split_words(sp_arena *arena, const char *line, sp_strings *words)
{
    while (*line) {
        if (space_at(line)) {
            line += space_at(line);
            continue;
        }
        if (line[0] == '\\' && (line[1] == '\n' || line[1] == '\r')) { /* the line goes on */
            line++;
            continue;
        }
        sp_text word = {.arena = arena};
        if (!(line = read_word(line, &word)))
            return false;
        *SP_PUSH(arena, words->items, words->count) = sp_text_string(&word);
    }
    return true;
}
