#include "cli/cli.h"
#include "report/json/device.h"
#include "report/text/device.h"

static cli_status load_targets(cli_context *cli, sp_target **targets, int *count)
{
    sp_strings names = cli->options.targets;
    if (names.count == 0 && cli->options.list) {
        *targets = sp_target_list(cli->arena, count);
        return CLI_OK;
    }
    *count = names.count ? names.count : 1;
    *targets = SP_NEW(cli->arena, sp_target, *count);
    cli_status worst = CLI_OK;
    for (int i = 0; i < *count; i++) {
        const char *name = names.count ? names.items[i] : "native";
        cli_status status = cli_load_target(cli, SP_NOWHERE, name, NULL, &(*targets)[i]);
        worst = cli_worse(worst, status);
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

cli_status cli_device(cli_context *cli)
{
    bool as_json = cli->options.format == CLI_JSON, as_list = cli->options.list;
    if (as_json && !as_list && cli->options.targets.count > 1) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "a device file holds one target; name one, or add --list for a list of them");
        return CLI_BAD_INPUT;
    }
    sp_target *targets;
    int count;
    cli_status status = load_targets(cli, &targets, &count);
    if (status != CLI_OK)
        return status;

    sp_json_writer json = {.out = &cli->out};
    if (as_json && as_list)
        write_list_json(&json, targets, count);
    else if (as_json)
        sp_write_device_json(&json, NULL, targets);
    else if (as_list)
        sp_write_device_list_text(&cli->out, targets, count, &cli->style);
    else
        sp_write_devices_text(&cli->out, targets, count, &cli->style);
    return CLI_OK;
}
