#include "ops/ops.h"

sp_status sp_op_trace(const sp_request *request, sp_result *result)
{
    (void)request;
    sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "trace is not built yet");
    return SP_STATUS_BAD_INPUT;
}
