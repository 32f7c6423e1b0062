#include "report/json/fit.h"

#include "report/json/occupancy.h"

static void write_candidate(sp_json_writer *json, const char *key, const sp_fits *fits,
                            const sp_candidate *candidate)
{
    if (!candidate->exists) {
        sp_json_string(json, key, NULL);
        return;
    }
    sp_json_open_line(json, key, "{");
    sp_json_open(json, "params", "{");
    for (int i = 0; i < fits->space.axis_count; i++) {
        const sp_axis *axis = &fits->space.axes[i];
        sp_json_int(json, fits->layout->params[axis->param].name,
                    sp_axis_value(axis, candidate->number));
    }
    sp_json_close(json, "}");
    sp_json_int(json, "bytes", candidate->bytes);
    sp_json_int(json, "blocks_per_sm", candidate->blocks_per_sm);
    if (candidate->spare_bytes < 0)
        sp_json_int(json, "over_bytes", -candidate->spare_bytes);
    sp_json_close(json, "}");
}

void sp_write_fits_json(sp_text *out, const sp_fits *fits)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", fits->layout->name);
    sp_json_bool(&json, "ok", fits->ok);
    sp_json_int(&json, "candidates", fits->space.count);
    sp_json_open(&json, "targets", "[");
    for (const sp_fit *fit = fits->fits; fit < fits->fits + fits->count; fit++) {
        sp_json_open(&json, NULL, "{");
        sp_write_target_json(&json, &fit->goal.target);
        write_candidate(&json, "best", fits, &fit->best);
        sp_json_open(&json, "frontier", "[");
        for (int i = 0; i < fit->frontier_count; i++)
            write_candidate(&json, NULL, fits, &fit->frontier[i]);
        sp_json_close(&json, "]");
        write_candidate(&json, "near_miss", fits, &fit->near_miss);
        write_candidate(&json, "undecided", fits, &fit->undecided);
        sp_json_int(&json, "skipped", fit->skipped);
        sp_json_close(&json, "}");
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
