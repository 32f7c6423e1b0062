#include "report/pack.h"

#include "base/json_writer.h"

void sp_write_packing_json(sp_text *out, const sp_csv *csv, const sp_packing *packing)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_int(&json, "bytes", packing->bytes);
    sp_json_int(&json, "lower_bound", packing->lower_bound);
    sp_json_bool(&json, "optimal", packing->bytes == packing->lower_bound);
    sp_json_open(&json, "buffers", "[");
    for (int i = 0; i < csv->problem.item_count; i++) {
        sp_json_open_line(&json, NULL, "{");
        sp_json_string(&json, "name", csv->buffers[i].id);
        sp_json_int(&json, "offset", packing->offsets[i]);
        sp_json_close(&json, "}");
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
