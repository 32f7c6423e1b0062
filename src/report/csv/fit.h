/* The output of `fit -f csv`: a row for each target and candidate. */
#ifndef SP_REPORT_CSV_FIT_H
#define SP_REPORT_CSV_FIT_H

#include "fit/fit.h"

/* The search must have kept `all`. */
void sp_write_fits_csv(sp_text *out, const sp_fits *fits);

#endif
