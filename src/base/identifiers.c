#include "base/identifiers.h"

#include "base/text.h"

const char *sp_add_identifier(sp_names *taken, const char *name, int index)
{
    char *plain =
        sp_format(taken->arena, "%s%s", !*name || (*name >= '0' && *name <= '9') ? "_" : "", name);
    for (char *at = plain; *(at += sp_word_length(at));)
        *at = '_';
    name = plain;
    for (int repeat = 2; sp_names_add(taken, name, index) >= 0; repeat++)
        name = sp_format(taken->arena, "%s_%d", plain, repeat);
    return name;
}
