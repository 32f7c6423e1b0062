#include "report/fit.h"

#include "report/occupancy.h"

/* Leaves the object open. */
static void write_figures(sp_json_writer *json, const char *key, const sp_fits *fits,
                          const sp_trial *trial)
{
    sp_json_open_line(json, key, "{");
    sp_json_open(json, "params", "{");
    for (int i = 0; i < fits->candidates->axis_count; i++) {
        const sp_axis *axis = &fits->candidates->axes[i];
        int64_t value = sp_axis_value(axis, trial->number);
        if (!sp_axis_is_given(axis, trial->number))
            continue;
        if (axis->param < 0)
            sp_json_string(json, axis->name, axis->type_names.items[value]);
        else
            sp_json_int(json, axis->name, value);
    }
    sp_json_close(json, "}");
    sp_json_int_or_null(json, "bytes", trial->bytes);
    if (fits->layout->has_tensor_buffers)
        sp_json_int_or_null(json, "tensor_columns", trial->bytes < 0 ? -1 : trial->tensor_columns);
    sp_json_int(json, "blocks_per_sm", trial->blocks_per_sm);
}

static void write_choice(sp_json_writer *json, const char *key, const sp_fits *fits,
                         const sp_trial *trial)
{
    if (!trial->exists) {
        sp_json_string(json, key, NULL);
        return;
    }
    write_figures(json, key, fits, trial);
    if (trial->spare_bytes < 0)
        sp_json_int(json, "over_bytes", -trial->spare_bytes);
    sp_json_close(json, "}");
}

static void write_all(sp_json_writer *json, const sp_fits *fits, const sp_fit *fit)
{
    sp_json_open(json, "all", "[");
    for (int64_t i = 0; i < fits->candidates->count; i++) {
        const sp_trial *trial = &fit->all[sp_candidate_as_written(fits->candidates, i)];
        write_figures(json, NULL, fits, trial);
        sp_json_bool(json, "ok", sp_is_yes(sp_outcome_of_codes(trial->faults)));
        sp_json_string(json, "problem", sp_first_problem(trial));
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

void sp_write_fits_json(sp_text *out, const sp_fits *fits)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", fits->layout->name);
    sp_write_outcome_json(&json, fits->outcome);
    sp_json_int(&json, "candidates", fits->candidates->count);
    sp_json_open(&json, "targets", "[");
    for (const sp_fit *fit = fits->fits; fit < fits->fits + fits->count; fit++) {
        sp_json_open(&json, NULL, "{");
        sp_write_target_json(&json, &fit->goal.target);
        write_choice(&json, "best", fits, &fit->best);
        sp_write_conditions_json(&json, &fit->conditions);
        sp_json_open(&json, "frontier", "[");
        for (int i = 0; i < fit->frontier_count; i++)
            write_choice(&json, NULL, fits, &fit->frontier[i]);
        sp_json_close(&json, "]");
        write_choice(&json, "near_miss", fits, &fit->near_miss);
        write_choice(&json, "undecided", fits, &fit->undecided);
        sp_json_int(&json, "skipped", fit->skipped);
        sp_json_bool(&json, "registers_known", fit->registers_known);
        if (fit->all)
            write_all(&json, fits, fit);
        sp_json_close(&json, "}");
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
