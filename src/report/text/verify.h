/* The report of `verify`, for people. */
#ifndef SP_REPORT_TEXT_VERIFY_H
#define SP_REPORT_TEXT_VERIFY_H

#include "report/text/style.h"
#include "verify/verify.h"

void sp_write_verification_text(sp_text *out, const sp_verification *verification,
                                const sp_style *style);

#endif
