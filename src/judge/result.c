#include "judge/result.h"

#include <string.h>

const char *sp_trace_verdict_name(sp_trace_verdict verdict)
{
    static const char *const names[] = {"pass", "inconclusive", "fail"};
    return names[verdict];
}

const char *sp_site_name(sp_arena *arena, const sp_site *site)
{
    if (!site->file)
        return sp_format(arena, "%s+0x%x", site->function ? site->function : "", site->offset);
    const char *slash = strrchr(site->file, '/');
    return sp_format(arena, "%s:%d", slash ? slash + 1 : site->file, site->line);
}

const char *sp_operation_name(sp_event_kind kind)
{
    static const char *const names[SP_EVENT_KIND_COUNT] = {
        [SP_EVENT_LOAD] = "load",
        [SP_EVENT_STORE] = "store",
        [SP_EVENT_ATOMIC] = "atomic",
        [SP_EVENT_MATRIX_LOAD] = "ldmatrix",
        [SP_EVENT_MATRIX_STORE] = "stmatrix",
        [SP_EVENT_COPY] = "cp.async",
        [SP_EVENT_ASYNC_STORE] = "st.async",
        [SP_EVENT_BULK_WRITE] = "bulk load",
        [SP_EVENT_BULK_READ] = "bulk store",
        [SP_EVENT_MMA_READ] = "wgmma",
        [SP_EVENT_MBARRIER_INIT] = "mbarrier.init",
        [SP_EVENT_MBARRIER_ARRIVE] = "mbarrier.arrive",
        [SP_EVENT_MBARRIER_DROP] = "mbarrier.arrive_drop",
        [SP_EVENT_COPY_ARRIVE] = "cp.async.mbarrier.arrive",
        [SP_EVENT_MBARRIER_WAIT] = "mbarrier wait",
        [SP_EVENT_MBARRIER_INVALIDATE] = "mbarrier.inval",
    };
    return names[kind] ? names[kind] : "barrier";
}
