/* The reports of `fit`. */
#ifndef SP_REPORT_FIT_H
#define SP_REPORT_FIT_H

#include "fit/fit.h"
#include "report/style.h"

void sp_write_fits_text(sp_text *out, const sp_fits *fits, const sp_style *style);
/* What the blocks per SM assume about registers, or NULL. The text report includes it. */
const char *sp_fit_caveat(const sp_fits *fits);

void sp_write_fits_json(sp_text *out, const sp_fits *fits);

/* The output of `fit -f csv`: a row for each target and candidate. The search must have kept `all`.
 */
void sp_write_fits_csv(sp_text *out, const sp_fits *fits);

#endif
