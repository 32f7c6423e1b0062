/* The reports of `fit`. */
#ifndef SP_REPORT_FIT_H
#define SP_REPORT_FIT_H

#include "plan/fit.h"
#include "report/style.h"

void sp_write_fits_json(sp_text *out, const sp_fits *fits);
void sp_write_fits_text(sp_text *out, const sp_fits *fits, const sp_style *style);

#endif
