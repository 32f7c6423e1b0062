#include "recording/launch.h"

#include <string.h>

bool sp_has_unseen(const sp_recorded_launch *launch, sp_unseen_kind kind)
{
    for (int i = 0; i < launch->unseen_count; i++) {
        if (launch->unseen[i].kind == kind || launch->unseen[i].kind == SP_UNSEEN_CODE)
            return true;
    }
    return false;
}

bool sp_hides_accesses(sp_unseen_kind kind)
{
    return kind >= SP_UNSEEN_TENSOR_LOAD;
}

const sp_array *sp_array_at(const sp_array *arrays, int count, int64_t address)
{
    for (int i = 0; i < count; i++) {
        if (address >= arrays[i].start && address - arrays[i].start < arrays[i].bytes)
            return &arrays[i];
    }
    return NULL;
}

bool sp_is_same_line(const sp_site *a, const sp_site *b)
{
    return a == b || (a->file && b->file && a->line == b->line && !strcmp(a->file, b->file));
}

const char *sp_site_name(sp_arena *arena, const sp_site *site)
{
    if (!site->file)
        return sp_format(arena, "%s+0x%x", site->function ? site->function : "", site->offset);
    /* "a.whl(lib/k.so)(PTX)" keeps the folders in its brackets. */
    const size_t length = strlen(site->file);
    const char *end = length && site->file[length - 1] == ')' ? strchr(site->file, '(') : NULL;
    const char *slash = NULL;
    for (const char *at = site->file; *at && at != end; at++)
        slash = *at == '/' ? at : slash;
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
        [SP_EVENT_BARRIER_ARRIVE] = "barrier",
        [SP_EVENT_MBARRIER_INIT] = "mbarrier.init",
        [SP_EVENT_MBARRIER_ARRIVE] = "mbarrier.arrive",
        [SP_EVENT_MBARRIER_DROP] = "mbarrier.arrive_drop",
        [SP_EVENT_COPY_ARRIVE] = "cp.async.mbarrier.arrive",
        [SP_EVENT_MBARRIER_WAIT] = "mbarrier wait",
        [SP_EVENT_MBARRIER_INVALIDATE] = "mbarrier.inval",
        [SP_EVENT_EXIT] = "exit",
        [SP_EVENT_MBARRIER_EXPECT] = "mbarrier.expect_tx",
        [SP_EVENT_MBARRIER_COMPLETE] = "mbarrier.complete_tx",
        [SP_EVENT_TENSOR_LOAD] = "tcgen05.ld",
        [SP_EVENT_TENSOR_STORE] = "tcgen05.st",
        [SP_EVENT_TENSOR_MMA_READ] = "tcgen05.mma",
        [SP_EVENT_TENSOR_MMA_WRITE] = "tcgen05.mma",
        [SP_EVENT_TENSOR_COMMIT] = "tcgen05.commit",
    };
    return names[kind] ? names[kind] : "barrier";
}
