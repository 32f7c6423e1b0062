/* The reports of `pack`. */
#ifndef SP_REPORT_PACK_H
#define SP_REPORT_PACK_H

#include "input/csv.h"

/* The file's columns in its order, and then `offset`. */
void sp_write_packing_csv(sp_text *out, const sp_csv *csv, const sp_packing *packing);

void sp_write_packing_json(sp_text *out, const sp_csv *csv, const sp_packing *packing);

#endif
