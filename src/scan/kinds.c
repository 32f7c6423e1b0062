#include "scan/kinds.h"

#include <string.h>

static int64_t key_of(sp_image_kind kind)
{
    return ((int64_t)kind.form << 48) + ((int64_t)kind.arch.arch << 8) + kind.arch.suffix;
}

bool sp_add_kind(sp_arena *arena, sp_image_kinds *kinds, sp_image_kind kind)
{
    int at = 0;
    while (at < kinds->count && key_of(kinds->items[at]) < key_of(kind))
        at++;
    if (!kind.arch.arch || (at < kinds->count && key_of(kinds->items[at]) == key_of(kind)))
        return false;
    *SP_PUSH(arena, kinds->items, kinds->count) = kind;
    memmove(&kinds->items[at + 1], &kinds->items[at],
            (size_t)(kinds->count - 1 - at) * sizeof kind);
    kinds->items[at] = kind;
    return true;
}

const char *sp_kinds_phrase(sp_arena *arena, sp_image_kinds kinds)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < kinds.count; i++) {
        bool starts_ptx =
            kinds.items[i].form == SP_PTX && (i == 0 || kinds.items[i - 1].form != SP_PTX);
        if (i > 0)
            sp_text_put(&text, starts_ptx ? " and " : ", ");
        sp_text_printf(&text, "%s%s", starts_ptx ? "PTX for " : "",
                       sp_arch_text(arena, kinds.items[i].arch));
    }
    return sp_text_string(&text);
}
