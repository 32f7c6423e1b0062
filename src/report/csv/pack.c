#include "report/csv/pack.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet would run such a cell, unless it starts with an apostrophe. */
static bool is_formula(const char *id)
{
    return strchr("=+-@", id[0]) && id[1 + strspn(id + 1, "0123456789")];
}

static void write_id(sp_text *out, const char *raw)
{
    const char *id = sp_printable(out->arena, raw);
    bool quoted = strpbrk(id, ",;\"") || id[0] == ' ' || id[strlen(id) - 1] == ' ';
    sp_text_repeat(out, "\"", quoted);
    sp_text_repeat(out, "'", is_formula(id));
    for (const char *quote = strchr(id, '"'); quote; quote = strchr(id, '"')) {
        sp_text_add(out, id, (size_t)(quote - id));
        sp_text_put(out, "\"\"");
        id = quote + 1;
    }
    sp_text_put(out, id);
    sp_text_put(out, quoted ? "\"," : ",");
}

void sp_write_packing_csv(sp_text *out, const sp_csv *csv, const sp_packing *packing)
{
    for (int c = 0; c < csv->column_count; c++)
        sp_text_printf(out, "%s,", SP_CSV_NAMES[csv->columns[c]]);
    sp_text_put(out, "offset\n");
    for (int i = 0; i < csv->problem.item_count; i++) {
        for (int c = 0; c < csv->column_count; c++) {
            if (csv->columns[c] == SP_CSV_ID)
                write_id(out, csv->buffers[i].id);
            else
                sp_text_printf(out, "%" PRId64 ",", csv->buffers[i].numbers[csv->columns[c]]);
        }
        sp_text_printf(out, "%" PRId64 "\n", packing->offsets[i]);
    }
}
