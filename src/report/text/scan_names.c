#include "report/text/scan_names.h"

#include "base/arith.h"
#include "kernel/names.h"

#include <string.h>

static size_t common_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* The name's start, and then the word in which it first differs from its nearest neighbour. */
static const char *around(sp_arena *arena, const sp_style *style, const char *name, size_t at,
                          int room)
{
    for (int back = 0; at > 0 && back < room / 4 && !strchr("<:, (", name[at - 1]); back++)
        at--;
    while (at > 0 && sp_utf8_continues(name[at]))
        at--;
    const char *head = sp_clip(arena, style, sp_unqualified(name), room / 2);
    return sp_format(arena, "%s%s", head,
                     sp_clip(arena, style, name + at, room - sp_columns(head)));
}

/* How many different names before this row were cut to the same text. */
static int twins_before(const char **whole, const char **cut, int row)
{
    int count = 0;
    for (int i = 0; i < row && strcmp(whole[i], whole[row]) != 0; i++)
        count += !strcmp(cut[i], cut[row]);
    return count;
}

void sp_cut_names(sp_table *table, const sp_style *style, int room)
{
    enum { NUMBER_COLUMNS = 5 };
    sp_arena *arena = table->arena;
    int rows = table->cell_count / table->column_count, step = table->column_count;
    const char **whole = SP_NEW(arena, const char *, rows);
    const char **plain = SP_NEW(arena, const char *, rows),
               **cut = SP_NEW(arena, const char *, rows);
    for (int i = 0; i < rows; i++) {
        const sp_cell *cell = &table->cells[(i + 1) * step - 1];
        whole[i] = cell->text;
        plain[i] =
            cell->width > room ? sp_clip(arena, style, sp_unqualified(whole[i]), room) : whole[i];
    }
    for (int i = 0; i < rows; i++) {
        int64_t differs_at = -1;
        for (int j = 0; plain[i] != whole[i] && j < rows; j++)
            if (!strcmp(plain[i], plain[j]) && strcmp(whole[i], whole[j]) != 0)
                differs_at = sp_max(differs_at, (int64_t)common_start(whole[i], whole[j]));
        cut[i] =
            differs_at < 0 ? plain[i] : around(arena, style, whole[i], (size_t)differs_at, room);
    }
    for (int i = 0; i < rows; i++) {
        sp_cell *cell = &table->cells[(i + 1) * step - 1];
        int twins = twins_before(whole, cut, i);
        cell->text =
            !twins ? cut[i]
                   : sp_format(arena, "%s #%d",
                               sp_clip(arena, style, cut[i], room - NUMBER_COLUMNS), twins + 1);
        cell->width = sp_columns(cell->text);
    }
}
