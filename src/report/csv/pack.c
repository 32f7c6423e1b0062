#include "report/pack.h"

#include "report/csv/cell.h"

#include <inttypes.h>

void sp_write_packing_csv(sp_text *out, const sp_csv *csv, const sp_packing *packing)
{
    for (int c = 0; c < csv->column_count; c++)
        sp_text_printf(out, "%s,", SP_CSV_NAMES[csv->columns[c]]);
    sp_text_put(out, "offset\n");
    for (int i = 0; i < csv->problem.item_count; i++) {
        for (int c = 0; c < csv->column_count; c++) {
            if (csv->columns[c] == SP_CSV_ID)
                sp_text_printf(out, "%s,", sp_csv_text(out->arena, csv->buffers[i].id));
            else
                sp_text_printf(out, "%" PRId64 ",", csv->buffers[i].numbers[csv->columns[c]]);
        }
        sp_text_printf(out, "%" PRId64 "\n", packing->offsets[i]);
    }
}
