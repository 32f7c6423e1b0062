#include "report/json/fit.h"
#include "ops/goals.h"
#include "report/text/fit.h"

static void show_progress(void *host, double done)
{
    sp_show_progress(host, "fitting: %.0f%% of the candidates tried", 100 * done);
}

sp_status sp_op_fit(const sp_request *request, sp_result *result)
{
    if (!request->vary.count) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "fit needs --vary NAME=VALUES, such as --vary STAGES=1..8");
        return SP_STATUS_BAD_INPUT;
    }
    const sp_layout *layout = sp_load_layout(request, result, request->files.items[0]);
    if (!layout)
        return SP_STATUS_BAD_INPUT;
    sp_goals goals;
    sp_status status = sp_choose_goals(request, result, layout, &goals);
    if (status != SP_STATUS_OK)
        return status;
    sp_host host = request->host;
    const sp_fit_options options = {.plan = sp_plan_options_of(request),
                                    .vary = request->vary,
                                    .maximize = request->maximize,
                                    .min_blocks = request->min_blocks,
                                    .max_bytes = request->max_bytes,
                                    .progress = show_progress,
                                    .progress_data = &host};
    const sp_fits *fits = sp_fit_all(result->arena, &result->findings, layout, goals, &options);
    sp_end_progress(&host);
    if (!fits)
        return SP_STATUS_BAD_INPUT;
    if (request->format == SP_AS_JSON)
        sp_write_fits_json(&result->out, fits);
    else
        sp_write_fits_text(&result->out, fits, &request->style);
    return fits->ok ? SP_STATUS_OK : SP_STATUS_NO;
}
