#include "report/device.h"
#include "ops/goals.h"

static sp_status load_targets(const sp_request *request, sp_result *result, sp_target **targets,
                              int *count)
{
    sp_strings names = request->targets;
    if (names.count == 0 && request->list) {
        *targets = sp_target_list(result->arena, count);
        return SP_STATUS_OK;
    }
    *count = names.count ? names.count : 1;
    *targets = SP_NEW(result->arena, sp_target, *count);
    sp_status worst = SP_STATUS_OK;
    for (int i = 0; i < *count; i++) {
        const char *name = names.count ? names.items[i] : "native";
        sp_status status =
            sp_find_target(&request->host, result, SP_NOWHERE, name, NULL, &(*targets)[i]);
        if (status == SP_STATUS_OK && !(request->list && request->format == SP_AS_TEXT))
            sp_ask_local_clusters(&request->host, &result->findings, &(*targets)[i]);
        worst = sp_worse(worst, status);
    }
    return worst;
}

static void write_list_json(sp_json_writer *json, const sp_target *targets, int count)
{
    sp_json_open_versioned(json, NULL);
    sp_json_open(json, "targets", "[");
    for (int i = 0; i < count; i++)
        sp_write_device_json(json, NULL, &targets[i]);
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

sp_status sp_op_device(const sp_request *request, sp_result *result)
{
    bool as_json = request->format == SP_AS_JSON, as_list = request->list;
    if (as_json && !as_list && request->targets.count > 1) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "a device file holds one target; name one, or add --list for a list of them");
        return SP_STATUS_BAD_INPUT;
    }
    sp_target *targets;
    int count;
    sp_status status = load_targets(request, result, &targets, &count);
    if (status != SP_STATUS_OK)
        return status;

    sp_json_writer json = {.out = &result->out};
    if (as_json && as_list)
        write_list_json(&json, targets, count);
    else if (as_json)
        sp_write_device_json(&json, NULL, targets);
    else if (as_list)
        sp_write_device_list_text(&result->out, targets, count, &request->style);
    else
        sp_write_devices_text(&result->out, targets, count, &request->style);
    return SP_STATUS_OK;
}
