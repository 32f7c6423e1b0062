#include "report/fit.h"

#include "report/csv/cell.h"

#include <inttypes.h>

static void write_row(sp_text *out, sp_arena *scratch, const sp_fits *fits, const sp_trial *trial)
{
    for (int i = 0; i < fits->candidates->axis_count; i++) {
        const char *value = sp_axis_text(scratch, &fits->candidates->axes[i], trial->number);
        sp_text_put(out, sp_csv_text(scratch, value));
        sp_text_put(out, ",");
    }
    if (trial->bytes >= 0)
        sp_text_printf(out, "%" PRId64, trial->bytes);
    if (fits->layout->has_tensor_buffers)
        sp_text_printf(out, trial->bytes < 0 ? "," : ",%" PRId64, trial->tensor_columns);
    sp_text_printf(out, ",%" PRId64 ",%s,%s\n", trial->blocks_per_sm,
                   trial->faults ? "false" : "true", trial->faults ? sp_first_problem(trial) : "");
}

void sp_write_fits_csv(sp_text *out, const sp_fits *fits)
{
    const sp_candidates *candidates = fits->candidates;
    sp_arena *scratch = sp_arena_child(out->arena);
    sp_text_put(out, "target,");
    for (int i = 0; i < candidates->axis_count; i++)
        sp_text_printf(out, "%s,", sp_csv_text(scratch, candidates->axes[i].name));
    sp_text_printf(out, "bytes,%sblocks_per_sm,ok,problem\n",
                   fits->layout->has_tensor_buffers ? "tensor_columns," : "");
    for (const sp_fit *fit = fits->fits; fit < fits->fits + fits->count; fit++) {
        const char *target =
            sp_format(out->arena, "%s,", sp_csv_text(scratch, fit->goal.target.name));
        for (int64_t i = 0; i < candidates->count; i++) {
            sp_arena_reset(scratch);
            sp_text_put(out, target);
            write_row(out, scratch, fits, &fit->all[sp_candidate_as_written(candidates, i)]);
        }
    }
    sp_arena_free(scratch);
}
