/* The reports of `verify`. */
#ifndef SP_REPORT_VERIFY_H
#define SP_REPORT_VERIFY_H

#include "report/style.h"
#include "verify/verify.h"

void sp_write_verification_text(sp_text *out, const sp_verification *verification,
                                const sp_style *style);

void sp_write_verification_json(sp_text *out, const sp_verification *verification);

#endif
