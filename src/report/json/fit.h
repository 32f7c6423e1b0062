/* The output of `fit -f json`. */
#ifndef SP_REPORT_JSON_FIT_H
#define SP_REPORT_JSON_FIT_H

#include "fit/fit.h"

void sp_write_fits_json(sp_text *out, const sp_fits *fits);

#endif
