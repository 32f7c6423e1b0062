/* Text for a terminal: colour, paragraphs and aligned tables, all kept within sp_style.width.
 *
 * Whatever is given by a printf format passes through sp_printable(), so hand over users' text as
 * it is. No line ends in a space. */
#ifndef SP_REPORT_TEXT_TABLE_H
#define SP_REPORT_TEXT_TABLE_H

#include "base/text.h"
#include "findings/outcome.h"
#include "report/style.h"

typedef enum {
    SP_TONE_PLAIN,
    SP_TONE_BOLD,
    SP_TONE_DIM,
    SP_TONE_GOOD,
    SP_TONE_WARN,
    SP_TONE_BAD,
    SP_TONE_ACCENT
} sp_tone;

static inline sp_tone sp_tone_of(sp_outcome outcome)
{
    return outcome == SP_HOLDS ? SP_TONE_GOOD : outcome == SP_FAILS ? SP_TONE_BAD : SP_TONE_WARN;
}

/* The columns that printable text takes up. */
int sp_columns(const char *printable);
/* Users' text made printable, and cut with an ellipsis if it is wider than `columns`. */
const char *sp_clip(sp_arena *arena, const sp_style *style, const char *string, int columns);
/* Adds printable text as it is, in colour if the style has any. */
void sp_paint(sp_text *out, const sp_style *style, sp_tone tone, const char *printable);

/* Whole lines, broken at spaces: `lead` (such as "  " or "note: ") in `tone`, then the text, whose
 * later lines hang under its first. */
SP_PRINTF(5, 6)
void sp_paragraph(sp_text *out, const sp_style *style, sp_tone tone, const char *lead,
                  const char *format, ...);
/* The same with all of the text in `tone`, after `indent` spaces. */
SP_PRINTF(5, 6)
void sp_line(sp_text *out, const sp_style *style, sp_tone tone, int indent, const char *format,
             ...);

typedef enum {
    SP_COLUMN_LEFT,
    SP_COLUMN_RIGHT,
    SP_COLUMN_PROSE, /* left, and the first to wrap when the table is too wide */
    SP_COLUMN_LIST   /* prose of short words, which may get narrower still */
} sp_column_kind;

typedef struct {
    const char *heading; /* if all are "", the table has no line of headings */
    sp_column_kind kind;
} sp_column;

typedef struct {
    const char *text;
    int width;
    sp_tone tone;
} sp_cell;

/* Start with {.arena = arena, .columns = columns, .column_count = SP_COUNT(columns)}. */
typedef struct {
    sp_arena *arena;
    const sp_column *columns;
    int column_count;
    sp_cell *cells;
    int cell_count;
} sp_table;

/* Cells fill the table row by row. */
SP_PRINTF(3, 4) void sp_table_cell(sp_table *table, sp_tone tone, const char *format, ...);
/* With thousands separators. */
void sp_table_number(sp_table *table, sp_tone tone, int64_t value);
void sp_table_blank(sp_table *table);
/* A column of nothing but blanks is left out. Nothing else is lost in a narrow terminal: prose
 * wraps, and columns that still have no room follow below, with the first one repeated. */
void sp_table_write(sp_text *out, const sp_style *style, const sp_table *table, int indent);

#endif
