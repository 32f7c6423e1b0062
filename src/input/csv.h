/* Reads a packing problem in MiniMalloc's CSV format. */
#ifndef SP_INPUT_CSV_H
#define SP_INPUT_CSV_H

#include "findings/findings.h"
#include "pack/pack.h"

enum { SP_CSV_MAX_BUFFERS = 200000, SP_CSV_MAX_ID_BYTES = 1024 };

typedef enum {
    SP_CSV_ID,
    SP_CSV_LOWER,
    SP_CSV_UPPER,
    SP_CSV_SIZE,
    SP_CSV_ALIGNMENT,
    SP_CSV_COLUMNS
} sp_csv_column;

extern const char *const SP_CSV_NAMES[SP_CSV_COLUMNS];

typedef struct {
    const char *id;
    int64_t numbers[SP_CSV_COLUMNS]; /* by column; nothing for the id */
} sp_csv_buffer;

typedef struct {
    sp_csv_column columns[SP_CSV_COLUMNS]; /* in the file's order */
    int column_count;
    sp_csv_buffer *buffers;
    sp_pack_problem problem; /* an item for each buffer */
} sp_csv;

/* NULL after an error. */
const sp_csv *sp_read_csv(sp_arena *arena, sp_findings *findings, const sp_source *source);

#endif
