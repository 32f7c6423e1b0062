#include "judge/result.h"

const char *sp_trace_verdict_name(sp_trace_verdict verdict)
{
    static const char *const names[] = {"pass", "inconclusive", "fail"};
    return names[verdict];
}
