#include "report/csv/cell.h"

#include <string.h>

/* A spreadsheet would run such a cell, unless it starts with an apostrophe. */
static bool is_formula(const char *cell)
{
    return strchr("=+-@", cell[0]) && cell[1 + strspn(cell + 1, "0123456789")];
}

const char *sp_csv_text(sp_arena *arena, const char *text)
{
    const char *cell = sp_printable(arena, text);
    if (!*cell)
        return cell;
    /* A line that starts with "::" would be a command to a CI runner. */
    bool quoted = strpbrk(cell, ",;\"") || strchr(" :", cell[0]) || cell[strlen(cell) - 1] == ' ';
    if (!quoted && !is_formula(cell))
        return cell;
    sp_text out = {.arena = arena};
    sp_text_repeat(&out, "\"", quoted);
    sp_text_repeat(&out, "'", is_formula(cell));
    for (; *cell; cell++) {
        sp_text_repeat(&out, "\"", *cell == '"');
        sp_text_add(&out, cell, 1);
    }
    sp_text_repeat(&out, "\"", quoted);
    return out.data;
}
