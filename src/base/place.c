#include "base/place.h"

#include "base/skyline.h"

#include <string.h>

sp_loc sp_flag_loc(sp_arena *arena, const char *flag, const char *value)
{
    sp_source source = {sp_format(arena, "%s", flag), sp_format(arena, "%s", value), strlen(value)};
    return (sp_loc){sp_copy(arena, &source, 1, sizeof source), 0};
}

static size_t end_of_line(const sp_source *source, size_t start)
{
    return start + strcspn(source->text + start, "\r\n");
}

/* Moves a position from byte `from` on to byte `to`. A line ends in LF, CRLF or a lone CR. */
static void advance(const sp_source *source, sp_position *position, size_t from, size_t to)
{
    const char *text = source->text;
    for (size_t i = from; i < to && i < source->length; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            *position = (sp_position){position->line + 1, 1, i + 1, end_of_line(source, i + 1)};
        } else if (!sp_utf8_continues(text[i])) {
            position->column++;
        }
    }
}

sp_position sp_locate(sp_loc loc)
{
    sp_position position = {1, 1, 0, end_of_line(loc.source, 0)};
    advance(loc.source, &position, 0, loc.offset);
    return position;
}

sp_position *sp_locate_all(sp_arena *arena, const sp_source *source, const size_t *offsets,
                           int count)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, count);
    for (int i = 0; i < count; i++)
        order[i] = (sp_keyed){(int64_t)offsets[i], i};
    sp_sort_keyed(order, count);
    sp_position *positions = SP_NEW(arena, sp_position, count);
    sp_position position = sp_locate((sp_loc){source, 0});
    for (int i = 0; i < count; i++) {
        advance(source, &position, i ? (size_t)order[i - 1].key : 0, (size_t)order[i].key);
        positions[order[i].index] = position;
    }
    return positions;
}
