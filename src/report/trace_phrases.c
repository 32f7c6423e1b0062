#include "report/trace.h"

static const char *launches(sp_arena *arena, int count)
{
    return sp_format(arena, "%s launch%s", sp_commas(count).text, count == 1 ? "" : "es");
}

const char *sp_trace_verdict_phrase(sp_arena *arena, const sp_trace_result *trace)
{
    int errors = 0, warnings = 0, judged = 0, alike = 0;
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        judged += launch->arena != NULL;
        alike += launch->verdict == trace->verdict;
        for (int i = 0; i < launch->finding_count; i++)
            ++*(launch->findings[i].finding.severity == SP_ERROR ? &errors : &warnings);
    }
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "%s: ", sp_trace_verdict_name(trace->verdict));
    if (trace->verdict == SP_TRACE_FAIL)
        sp_text_printf(&text, "%s in %s", sp_counted(arena, errors, "error"),
                       launches(arena, alike));
    else if (trace->verdict == SP_TRACE_INCONCLUSIVE)
        sp_text_printf(&text, "no fault was found, but %s could not be judged in full",
                       launches(arena, alike));
    else if (trace->layout)
        sp_text_printf(&text, "the plan of '%s' held in %s", trace->layout->name,
                       launches(arena, judged));
    else
        sp_text_printf(&text, "%s stayed within %s bytes", launches(arena, alike),
                       alike == 1 ? "its" : "their");
    if (warnings)
        sp_text_printf(&text, ", with %s", sp_counted(arena, warnings, "warning"));
    return text.data;
}

const char *sp_traced_launch_phrase(sp_arena *arena, const sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "%s, %s", sp_counted(arena, recorded->threads, "thread"),
                   sp_counted(arena, recorded->registers, "register"));
    if (recorded->static_bytes)
        sp_list_add(&text, "%s", sp_counted(arena, recorded->static_bytes, "static byte"));
    if (recorded->dynamic_bytes || !recorded->static_bytes)
        sp_list_add(&text, "%s", sp_counted(arena, recorded->dynamic_bytes, "dynamic byte"));
    if (recorded->cluster_blocks > 1)
        sp_list_add(&text, "clusters of %d", recorded->cluster_blocks);
    sp_text_printf(
        &text, "; %s recorded on %s",
        sp_counted(arena, (int64_t)recorded->cluster_count * recorded->cluster_blocks, "block"),
        recorded->device);
    return text.data;
}
