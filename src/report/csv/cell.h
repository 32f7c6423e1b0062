/* Users' text in a CSV file. */
#ifndef SP_REPORT_CSV_CELL_H
#define SP_REPORT_CSV_CELL_H

#include "base/text.h"

/* Printable, quoted if need be, and never a formula. */
const char *sp_csv_text(sp_arena *arena, const char *text);

#endif
