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

#endif
