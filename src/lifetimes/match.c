#include "lifetimes/match.h"

#include "base/arith.h"

/* The compiler pads static variables to at least this. */
enum { STATIC_PADDING = 16 };

static bool has_its_size(const sp_recorded_launch *launch, const sp_apart *apart)
{
    const sp_resolved *resolved = apart->real->resolved;
    if (!resolved->layout->static_storage)
        return launch->dynamic_bytes == apart->bytes;
    int64_t others = launch->static_bytes - apart->bytes;
    return others >= 0 &&
           others <= resolved->static_bytes + sp_max(STATIC_PADDING, resolved->alignment);
}

static sp_match match_mark(const sp_recorded_launch *launch, sp_found_mark found,
                           const sp_apart *const *candidates, int count)
{
    sp_match match = {SP_OTHER_SIZES, -1, found.base};
    for (int i = 0; i < count; i++) {
        sp_mark wanted = sp_mark_of(candidates[i]);
        if (found.mark.layout != wanted.layout)
            return (sp_match){.kind = SP_OTHER_LAYOUT};
        if (found.mark.offsets ? found.mark.offsets != wanted.offsets
                               : !has_its_size(launch, candidates[i]))
            continue;
        if (match.kind != SP_MATCHED)
            match = (sp_match){SP_MATCHED, i, found.base};
        else if (sp_mark_of(candidates[match.instance]).offsets != wanted.offsets)
            return (sp_match){SP_SEVERAL_INSTANCES, -1, found.base};
    }
    return match;
}

/* Only a size that the real header does not have can stand for a mark. */
static sp_match match_size(const sp_recorded_launch *launch, const sp_apart *const *candidates,
                           int count)
{
    for (int i = 0; i < count; i++) {
        if (candidates[i]->real->resolved->layout->static_storage ||
            candidates[i]->real->bytes == launch->dynamic_bytes)
            return (sp_match){.kind = SP_NO_MARK};
    }
    sp_found_mark supposed = {{sp_mark_of(candidates[0]).layout, 0},
                              (uint32_t)sp_min(launch->dynamic_start, SP_MAX_WINDOW)};
    sp_match match = match_mark(launch, supposed, candidates, count);
    return match.kind == SP_OTHER_SIZES ? (sp_match){.kind = SP_NO_MARK} : match;
}

/* For two marks of one kernel. One that could be several instances may be the other's. */
static bool are_two_arenas(sp_match a, sp_match b)
{
    if (a.kind < SP_OTHER_SIZES || b.kind < SP_OTHER_SIZES)
        return false;
    return a.base != b.base || (a.kind != SP_SEVERAL_INSTANCES && b.kind != SP_SEVERAL_INSTANCES &&
                                a.instance != b.instance);
}

sp_match sp_match_launch(const sp_survey *survey, const sp_apart *const *candidates, int count,
                         bool by_size)
{
    if (by_size && !survey->mark_count)
        return match_size(survey->launch, candidates, count);
    sp_match best = {.kind = SP_NO_MARK};
    for (int i = 0; i < survey->mark_count; i++) {
        sp_match match = match_mark(survey->launch, survey->marks[i], candidates, count);
        if (are_two_arenas(best, match))
            return (sp_match){.kind = SP_SEVERAL_ARENAS};
        if (match.kind > best.kind)
            best = match;
    }
    return best;
}

const char *sp_why_not_matched(sp_match_kind kind)
{
    static const char *const reasons[] = {
        [SP_NO_MARK] =
            "where its buffers lie: no SMEM_DECLARE of a traced header ran; simulate the "
            ".cu file, or build against smemplan header --trace",
        [SP_OTHER_LAYOUT] = "where its buffers lie: it was built against the traced header of "
                            "another layout, or of this one with other buffers",
        [SP_OTHER_SIZES] = "where its buffers lie: it ran with other sizes or offsets; give the "
                           "header's -t and this launch's -D, or leave it out with --kernel",
        [SP_SEVERAL_INSTANCES] =
            "where its buffers lie: it could be several instances; declare its "
            "arena with SMEM_DECLARE_FOR",
        [SP_SEVERAL_ARENAS] = "where its buffers lie: it declares several arenas of this layout, "
                              "and only a kernel with one can be judged",
        [SP_MATCHED] = NULL};
    return reasons[kind];
}
