#include "ops/numbers.h"

#include "base/arith.h"
#include "layout/expr.h"

#include <string.h>

/* 1 for a spelling of KiB, 2 for one of MiB, and otherwise 0. */
static int power_of_unit(const char *word)
{
    static const char *const units[] = {"K", "KB", "KiB", "M", "MB", "MiB"};
    for (int i = 0; i < SP_COUNT(units); i++) {
        if (!sp_compare_any_case(word, units[i]))
            return 1 + i / 3;
    }
    return 0;
}

const char *sp_with_units(sp_arena *arena, const char *text)
{
    sp_text out = {.arena = arena};
    while (*text) {
        int digits = (int)strspn(text, "0123456789");
        const char *unit = text + digits + strspn(text + digits, " ");
        size_t length = sp_word_length(unit);
        int power = digits ? power_of_unit(sp_substring(arena, unit, length)) : 0;
        if (power) {
            sp_text_printf(&out, power == 1 ? "%.*sKB" : "(%.*sKB*1024)", digits, text);
            text = unit + length;
        } else {
            length = sp_word_length(text) ? sp_word_length(text) : 1;
            sp_text_add(&out, text, length);
            text += length;
        }
    }
    return sp_text_string(&out);
}

bool sp_flag_number(sp_arena *arena, const char *text, int64_t *value)
{
    sp_findings muted = {.arena = arena, .muted = true};
    return sp_expr_constant(arena, &muted, sp_with_units(arena, text), SP_NOWHERE, value);
}

bool sp_flag_shape(sp_arena *arena, const char *text, int64_t dims[3], int64_t *product)
{
    *product = dims[0] = dims[1] = dims[2] = 1;
    for (int d = 0; d < 3; d++) {
        size_t length = strcspn(text, "xX");
        if (!sp_flag_number(arena, sp_substring(arena, text, length), &dims[d]) || dims[d] < 1 ||
            !sp_mul(*product, dims[d], product))
            return false;
        if (!text[length])
            return true;
        text += length + 1;
    }
    return false;
}
