#include "report/trace.h"

#include "base/arith.h"
#include "base/path.h"

#include <inttypes.h>

static const char *launches(sp_arena *arena, int count)
{
    return sp_format(arena, "%s launch%s", sp_commas(count).text, count == 1 ? "" : "es");
}

typedef struct {
    int errors, warnings, accepted; /* findings */
    int judged, alike; /* launches that were held to the layout, and that have the verdict */
} tally;

static tally count_up(const sp_trace_result *trace)
{
    tally t = {0};
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        t.judged += launch->arena != NULL;
        t.alike += launch->verdict == trace->verdict && sp_counts_for_verdict(trace, launch);
        for (const sp_trace_finding *item = launch->findings;
             item < launch->findings + launch->finding_count; item++)
            ++*(item->finding.accepted               ? &t.accepted
                : item->finding.severity == SP_ERROR ? &t.errors
                                                     : &t.warnings);
    }
    return t;
}

const char *sp_trace_verdict_phrase(sp_arena *arena, const sp_trace_result *trace)
{
    tally t = count_up(trace);
    const char *warnings = sp_counted(arena, t.warnings, "warning");
    bool fails_by_warnings = trace->verdict == SP_TRACE_FAIL && !t.errors;
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "%s: ", sp_trace_verdict_name(trace->verdict));
    if (fails_by_warnings)
        sp_text_printf(&text, "%s in %s, under --strict", warnings, launches(arena, t.alike));
    else if (trace->verdict == SP_TRACE_FAIL)
        sp_text_printf(&text, "%s in %s", sp_counted(arena, t.errors, "error"),
                       launches(arena, t.alike));
    else if (trace->verdict == SP_TRACE_INCONCLUSIVE)
        sp_text_printf(&text, "%s could not be judged in full",
                       t.alike ? launches(arena, t.alike) : "the input");
    else if (trace->layout)
        sp_text_printf(&text, "the plan of '%s' held in %s", trace->layout->name,
                       launches(arena, t.judged));
    else
        sp_text_printf(&text, "no %serror in %s", t.accepted ? "other " : "",
                       launches(arena, t.alike));
    if (t.warnings && !fails_by_warnings)
        sp_text_printf(&text, ", with %s", warnings);
    if (t.accepted)
        sp_text_printf(&text, "; %s accepted", sp_counted(arena, t.accepted, "finding"));
    if (trace->verdict == SP_TRACE_INCONCLUSIVE && trace->accepts_inconclusive)
        sp_text_put(&text, "; --allow accepts that");
    return text.data;
}

/* "256 threads", "32x8 threads". */
static const char *block_phrase(sp_arena *arena, const sp_recorded_launch *recorded)
{
    const int64_t *block = recorded->block;
    if (block[2] > 1)
        return sp_format(arena, "%" PRId64 "x%" PRId64 "x%" PRId64 " threads", block[0], block[1],
                         block[2]);
    return block[1] > 1 ? sp_format(arena, "%" PRId64 "x%" PRId64 " threads", block[0], block[1])
                        : sp_counted(arena, block[0], "thread");
}

static const char *blocks_phrase(sp_arena *arena, const sp_recorded_launch *recorded)
{
    int64_t ran = sp_judged_blocks(recorded), all = recorded->grid[0];
    if (!recorded->simulated)
        return sp_format(arena, "%s recorded on", sp_counted(arena, ran, "block"));
    if (!ran)
        return "not run for";
    if (!sp_mul(all, recorded->grid[1], &all) || !sp_mul(all, recorded->grid[2], &all))
        all = INT64_MAX;
    return sp_format(arena, "%s%s%s simulated for", ran < all ? sp_commas(ran).text : "",
                     ran < all ? " of " : "", sp_counted(arena, all, "block"));
}

const char *sp_traced_launch_phrase(sp_arena *arena, const sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    const sp_simulation_facts *facts = launch->facts;
    int64_t fixed = facts ? facts->static_bytes : recorded->static_bytes;
    int64_t dynamic = facts ? facts->dynamic_bytes : recorded->dynamic_bytes;
    sp_text text = {.arena = arena};
    if (recorded->block[0])
        sp_list_add(&text, "%s", block_phrase(arena, recorded));
    if (!recorded->simulated)
        sp_list_add(&text, "%s", sp_counted(arena, recorded->registers, "register"));
    if (fixed)
        sp_list_add(&text, "%s", sp_counted(arena, fixed, "static byte"));
    if (dynamic || !fixed)
        sp_list_add(&text, "%s%s", dynamic && facts && !facts->has_dynamic_bytes ? "needs " : "",
                    sp_counted(arena, dynamic, "dynamic byte"));
    if (recorded->cluster_blocks > 1)
        sp_list_add(&text, "clusters of %d", recorded->cluster_blocks);
    sp_text_printf(&text, "; %s %s", blocks_phrase(arena, recorded), recorded->device);
    return text.data;
}

const char *sp_who_phrase(sp_arena *arena, const sp_traced_launch *launch,
                          const sp_shown_access *access)
{
    const int64_t *block = launch->recorded->block;
    int x = access->thread % (int)block[0], rest = access->thread / (int)block[0];
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "%s by thread %d", access->operation, access->thread);
    if (block[2] > 1)
        sp_text_printf(&text, " (%d, %d, %d)", x, rest % (int)block[1], rest / (int)block[1]);
    else if (block[1] > 1)
        sp_text_printf(&text, " (%d, %d)", x, rest);
    if (launch->recorded->cluster_blocks > 1)
        sp_text_printf(&text, " of the cluster's block %d", access->rank);
    return text.data;
}

const char *sp_place_phrase(sp_arena *arena, const sp_site *site)
{
    return site->file ? sp_format(arena, "%s:%d", sp_short_path(arena, site->file), site->line)
                      : sp_site_name(arena, site);
}
