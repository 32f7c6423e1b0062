/* The verdict of `verify`. */
#ifndef SP_REPORT_VERIFY_H
#define SP_REPORT_VERIFY_H

#include "report/style.h"
#include "verify/verify.h"

void sp_write_verdict_json(sp_text *out, const sp_verdict *verdict);
void sp_write_verdict_text(sp_text *out, const sp_verdict *verdict, const sp_style *style);

#endif
