/* Names: a table from name to index, and suggestions for a mistyped one. */
#ifndef SP_BASE_NAMES_H
#define SP_BASE_NAMES_H

#include "base/arena.h"

/* Start with {.arena = arena}, and set `any_case` first if wanted. It keeps the callers' strings.
 */
typedef struct {
    sp_arena *arena;
    bool any_case;
    struct sp_name_node *root;
} sp_names;

/* Adds a name and gives -1, or gives the index that the name already has. */
int sp_names_add(sp_names *names, const char *name, int index);
/* -1 if absent. */
int sp_names_find(const sp_names *names, const char *name);

/* Like strcasecmp(), whatever the locale. */
int sp_compare_any_case(const char *a, const char *b);
/* How many ASCII letters, digits and underscores the text starts with. */
size_t sp_word_length(const char *text);
bool sp_is_identifier(const char *name);

/* Finds the candidate nearest to a wrong name. Start with {.wrong = name}. */
typedef struct {
    const char *wrong;
    const char *best;
    int distance;
} sp_guess;

void sp_guess_offer(sp_guess *guess, const char *candidate);
void sp_guess_offer_all(sp_guess *guess, const sp_names *names);
/* "; did you mean 'x'?" to end a message with, or "" when nothing is near. */
const char *sp_guess_hint(sp_arena *arena, const sp_guess *guess);

#endif
