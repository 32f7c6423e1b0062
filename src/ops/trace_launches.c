#include "ops/trace_launches.h"

#include "kernel/names.h"
#include "lifetimes/lifetimes.h"
#include "lifetimes/match.h"
#include "ops/subject.h"
#include "simulate/arrays.h"

bool sp_choose_launches(const sp_request *request, sp_result *result, const sp_recording *recording,
                        sp_trace_result *trace)
{
    sp_guess guess = {.wrong = request->kernel ? request->kernel : ""};
    for (int i = 0; i < recording->launch_count; i++) {
        const sp_recorded_launch *recorded = &recording->launches[i];
        sp_kernel kernel = {.mangled = recorded->kernel,
                            .name = sp_demangle(result->arena, recorded->kernel)};
        sp_guess_offer(&guess, kernel.name);
        if (!request->load || sp_match_kernel(&kernel, request->kernel) != SP_NO_MATCH)
            *SP_PUSH(result->arena, trace->launches, trace->launch_count) =
                (sp_traced_launch){.recorded = recorded, .name = kernel.name};
    }
    if (trace->launch_count)
        return true;
    if (!request->kernel)
        return sp_error(&result->findings, SP_NOWHERE, "the recording has no launch");
    return sp_error(&result->findings, SP_NOWHERE, "no kernel of the recording matches '%s'%s",
                    request->kernel, sp_guess_hint(result->arena, &guess));
}

/* The launch that came nearest to matching the layout. */
typedef struct {
    sp_match_kind kind;
    const sp_traced_launch *launch;
} nearest;

/* A simulated kernel that does not use the header has arrays named after the buffers. */
static bool match_arrays(const sp_request *request, sp_result *result, const sp_subject *s,
                         const sp_recorded_launch *recorded, sp_traced_arena *traced)
{
    for (int i = 0; recorded->array_count && i < s->count; i++) {
        sp_trace_findings mismatches = {0};
        const sp_placement *real = sp_real_placement(request, result, s, i);
        if (real)
            *traced = sp_arena_of_arrays(result->arena, recorded, real, &mismatches);
        if (real && !mismatches.count)
            return true;
    }
    *traced = (sp_traced_arena){0};
    return false;
}

static bool judge_launch(const sp_request *request, sp_result *result, sp_subject *s, bool by_size,
                         sp_traced_launch *launch, nearest *best)
{
    const char *name = launch->name;
    sp_show_progress(&request->host, "judging %s", name);
    sp_arena *scratch = sp_arena_child(result->arena);
    sp_judge *judge = sp_judge_logs(scratch, launch->recorded);
    const sp_survey *survey = sp_judge_survey(judge);
    sp_match match = s->layout ? sp_match_launch(survey, s->aparts, s->count, by_size)
                               : (sp_match){.kind = SP_NO_MARK};
    sp_traced_arena traced = {0};
    if (!survey->mark_count && match_arrays(request, result, s, launch->recorded, &traced))
        match.kind = SP_MATCHED;
    if (!best->launch || match.kind > best->kind)
        *best = (nearest){match.kind, launch};
    if (match.kind == SP_MATCHED && !traced.real) {
        traced = (sp_traced_arena){s->aparts[match.instance],
                                   sp_real_placement(request, result, s, match.instance),
                                   match.base, false};
        if (!traced.real)
            return false;
    }
    *launch = traced.real ? sp_judge_with_layout(result->arena, judge, &traced)
                          : sp_judge_result(result->arena, judge, NULL);
    launch->name = name;
    launch->has_header = match.kind >= SP_OTHER_SIZES;
    if (launch->has_header && !launch->arena)
        sp_add_unseen(result->arena, launch, sp_why_not_matched(match.kind));
    sp_arena_free(scratch);
    return true;
}

static void report_mismatch(sp_result *result, const sp_subject *s, nearest best)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is at least one launch */
    const char *kernel = best.launch->name, *file = s->layout->source->name;
    sp_findings *findings = &result->findings;
    if (best.kind == SP_NO_MARK)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "no kernel that ran was built against a traced header; write one with "
                  "'smemplan header %s --trace', and build the program against it",
                  file);
    else if (best.kind == SP_OTHER_LAYOUT)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' was built against the traced header of another layout than '%s', or of "
                  "this one with other buffers; write the header again, and rebuild",
                  kernel, file);
    else if (best.kind == SP_OTHER_SIZES)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' ran with other sizes or offsets than the traced header of '%s' has now%s; "
                  "give trace the same -t and -D as the header, and with -D the values of runtime "
                  "params; if the layout has changed, write the header again, and rebuild",
                  kernel, file,
                  s->layout->static_storage
                      ? ""
                      : sp_format(result->arena, " (%s dynamic bytes, against %s)",
                                  sp_commas(best.launch->recorded->dynamic_bytes).text,
                                  sp_commas(s->aparts[0]->bytes).text));
    else
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' could be several instances of '%s'; declare its arena with "
                  "SMEM_DECLARE_FOR",
                  kernel, file);
}

bool sp_judge_launches(const sp_request *request, sp_result *result, sp_subject *s,
                       sp_trace_result *trace)
{
    nearest best = {0};
    bool any_unrecorded = false;
    if (trace->is_simulation)
        sp_add_simulated_arenas(result, s);
    /* Only if no launch has any mark is a launch matched by its size. */
    for (int by_size = 0; by_size < 2 && (!by_size || (s->layout && best.kind == SP_NO_MARK));
         by_size++) {
        for (int i = 0; i < trace->launch_count; i++) {
            any_unrecorded |= !trace->launches[i].recorded->cluster_count;
            if (!judge_launch(request, result, s, by_size, &trace->launches[i], &best))
                return false;
        }
    }
    if (s->layout && best.kind < SP_SEVERAL_ARENAS &&
        !(best.kind == SP_NO_MARK && any_unrecorded)) {
        report_mismatch(result, s, best);
        return false;
    }
    return true;
}
