/* Splits comma-separated text into rows of cells, as tools and spreadsheets save it. */
#ifndef SP_INPUT_CSV_ROWS_H
#define SP_INPUT_CSV_ROWS_H

#include "findings/findings.h"

enum { SP_CSV_MAX_CELLS = 64 };

typedef struct {
    const char *text; /* without its quotes, or the spaces around them */
    sp_loc loc;
} sp_csv_cell;

/* Start with {.arena = arena, .findings = findings, .source = source}. */
typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_source *source;
    size_t at;
    char separator; /* a comma, semicolon or tab: whichever the text has first */
    sp_csv_cell cells[SP_CSV_MAX_CELLS];
    int count; /* up to the last cell that is not empty */
} sp_csv_rows;

/* An error if the present row is a comment or a code fence that was copied with the table. */
bool sp_csv_check_row(const sp_csv_rows *rows);
/* Reads and checks the first row, and passes over Excel's "sep=;" before it. False if there is
 * none, or after an error. */
bool sp_csv_first_row(sp_csv_rows *rows);
/* Reads the next row that is not blank. False at the end, or after an error. */
bool sp_csv_next_row(sp_csv_rows *rows);

/* What the cells of a column hold, from the next row on. */
typedef struct {
    int64_t values, others; /* cells that are not empty */
} sp_csv_tally;

/* A cell is a value if it looks like a number, or if `is_word` (may be NULL) knows it. Leaves the
 * rows where they are, and reports nothing. Gives SP_CSV_MAX_CELLS tallies. */
const sp_csv_tally *sp_csv_tally_columns(const sp_csv_rows *rows,
                                         bool (*is_word)(const void *data, const char *text),
                                         const void *data);
/* Whether a column with an unknown heading holds remarks, and so may be passed over, with a note.
 * One of values may be misspelt, and so may one with any value under a `near_miss` of a name. */
bool sp_csv_pass_over_remarks(const sp_csv_rows *rows, sp_csv_cell heading, sp_csv_tally tally,
                              bool near_miss);

#endif
