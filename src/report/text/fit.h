/* The report of `fit`, for people. */
#ifndef SP_REPORT_TEXT_FIT_H
#define SP_REPORT_TEXT_FIT_H

#include "fit/fit.h"
#include "report/text/style.h"

void sp_write_fits_text(sp_text *out, const sp_fits *fits, const sp_style *style);
/* What the blocks per SM assume about registers, or NULL. The text report includes it. */
const char *sp_fit_caveat(const sp_fits *fits);

#endif
