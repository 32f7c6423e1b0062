/* The matrix of libraries and GPUs, in the words that the text and the Markdown report share. */
#ifndef SP_REPORT_SCAN_MATRIX_H
#define SP_REPORT_SCAN_MATRIX_H

#include "scan/outcome.h"

typedef struct {
    const char *text;
    sp_outcome outcome;
    bool is_whole; /* every kernel has native code */
} sp_matrix_entry;

typedef struct {
    const char *library, *cuda, *driver; /* "" where that is not known */
    sp_matrix_entry *entries;            /* for each column */
} sp_matrix_row;

typedef struct {
    const char **headings; /* for each column */
    sp_matrix_row *rows;
    int row_count, left_out;
    const char *legend; /* explains the words that are used; "" if none needs it */
} sp_matrix_view;

/* Unless `all` is set it fits a screen, and the libraries with an error are the last to be left
 * out. */
sp_matrix_view sp_view_matrix(sp_arena *arena, const sp_scan_outcome *outcome, bool all);
/* Whether a report has the matrix in place of the counts for each target. */
bool sp_shows_matrix(const sp_scan_outcome *outcome);
/* "12.8"; NULL for 0. */
const char *sp_release_text(sp_arena *arena, int release);
/* The least driver that loads a library on some GPU, apart from what the GPU needs; 0 if unknown.
 */
int sp_least_driver_of(const sp_scan_outcome *outcome, int library);
/* "580"; "" for 0. */
const char *sp_driver_text(sp_arena *arena, int driver);

#endif
