#include "report/shared_findings.h"

#include "report/phrases.h"

#include <string.h>

static bool are_alike(const sp_finding *a, const sp_finding *b)
{
    return a->loc.offset == b->loc.offset && !strcmp(a->message, b->message);
}

void sp_share_finding(sp_arena *arena, sp_shared_findings *list, const sp_finding *finding,
                      const char *target)
{
    int same = 0;
    while (same < list->count && !are_alike(list->items[same].finding, finding))
        same++;
    if (same == SP_MAX_SHARED_FINDINGS) {
        list->left_out++;
        return;
    }
    if (same == list->count)
        list->items[list->count++].finding = finding;
    sp_strings *targets = &list->items[same].targets;
    *SP_PUSH(arena, targets->items, targets->count) = target;
}

const char *sp_targets_prefix(sp_arena *arena, const sp_shared_finding *shared, int target_count)
{
    if (shared->targets.count < target_count)
        return sp_format(arena,
                         "%s: ", sp_name_list(arena, shared->targets.items, shared->targets.count));
    return target_count > 1 && shared->finding->severity == SP_ERROR ? "all targets: " : "";
}
