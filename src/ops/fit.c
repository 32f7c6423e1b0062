#include "report/fit.h"
#include "input/candidates.h"
#include "input/source.h"
#include "kernel/choose.h"
#include "ops/goals.h"

static void show_progress(void *host, double done)
{
    sp_show_progress(host, "fitting: %.0f%% of the candidates tried", 100 * done);
}

static bool has_one_source(const sp_request *request, sp_findings *findings)
{
    if (request->vary.count && request->candidates)
        return sp_error(findings, SP_NOWHERE,
                        "--candidates replaces --vary, so give only one of them; -D sets a value "
                        "for every candidate");
    return request->vary.count || request->candidates ||
           sp_error(
               findings, SP_NOWHERE,
               "fit needs --vary NAME=VALUES, such as --vary STAGES=1..8, or --candidates FILE");
}

static bool load_candidates(const sp_request *request, sp_result *result, const sp_layout *layout,
                            sp_candidates *candidates)
{
    if (!request->candidates)
        return sp_read_varied(result->arena, &result->findings, layout, request->vary, candidates);
    const sp_source *source = sp_load_input(request, result, request->candidates, SP_MAX_FILE_MIB);
    return source &&
           sp_read_candidates(result->arena, &result->findings, layout, source, candidates);
}

static void write_report(const sp_request *request, sp_result *result, const sp_fits *fits)
{
    if (request->format == SP_AS_TEXT) {
        sp_write_fits_text(&result->out, fits, &request->style);
        return;
    }
    (request->format == SP_AS_CSV ? sp_write_fits_csv : sp_write_fits_json)(&result->out, fits);
    const char *caveat = sp_fit_caveat(fits);
    if (caveat)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE, "%s", caveat);
}

sp_status sp_op_fit(const sp_request *request, sp_result *result)
{
    if (!has_one_source(request, &result->findings))
        return SP_STATUS_BAD_INPUT;
    const sp_layout *layout = sp_load_layout(request, result, request->files.items[0]);
    sp_candidates candidates;
    if (!layout || !load_candidates(request, result, layout, &candidates))
        return SP_STATUS_BAD_INPUT;
    sp_goals goals;
    sp_status status = sp_choose_goals(request, result, layout, &goals);
    if (status != SP_STATUS_OK)
        return status;
    if (!sp_is_one_kernel(result->arena, &result->findings, goals.items->instance_builds))
        return SP_STATUS_BAD_INPUT;
    sp_host host = request->host;
    const sp_fit_options options = {.plan = sp_plan_options_of(request),
                                    .maximize = request->maximize,
                                    .min_blocks = request->min_blocks,
                                    .max_bytes = request->max_bytes,
                                    .all = request->all || request->format == SP_AS_CSV,
                                    .progress = show_progress,
                                    .progress_data = &host};
    const sp_fits *fits =
        sp_fit_all(result->arena, &result->findings, layout, &candidates, goals, &options);
    sp_end_progress(&host);
    if (!fits)
        return SP_STATUS_BAD_INPUT;
    write_report(request, result, fits);
    return sp_status_of(fits->outcome);
}
