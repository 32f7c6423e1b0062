/* Splits a command line as a shell would, with its quotes and backslashes. Nothing is expanded. */
#ifndef SP_INPUT_SHELL_WORDS_H
#define SP_INPUT_SHELL_WORDS_H

#include "base/text.h"

/* Adds to `words`. False if a quote is not closed. */
bool sp_split_words(sp_arena *arena, const char *line, sp_strings *words);

#endif
