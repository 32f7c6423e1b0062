/* The output of `pack -f json`. */
#ifndef SP_REPORT_JSON_PACK_H
#define SP_REPORT_JSON_PACK_H

#include "input/csv.h"

void sp_write_packing_json(sp_text *out, const sp_csv *csv, const sp_packing *packing);

#endif
