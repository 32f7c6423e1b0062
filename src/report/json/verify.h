/* The output of `verify -f json`. */
#ifndef SP_REPORT_JSON_VERIFY_H
#define SP_REPORT_JSON_VERIFY_H

#include "verify/verify.h"

void sp_write_verdict_json(sp_text *out, const sp_verdict *verdict);

#endif
