/* The output of `verify -f json`. */
#ifndef SP_REPORT_JSON_VERIFY_H
#define SP_REPORT_JSON_VERIFY_H

#include "verify/verify.h"

void sp_write_verification_json(sp_text *out, const sp_verification *verification);

#endif
