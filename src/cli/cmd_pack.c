/* smemplan pack: the packer alone, on a CSV file. */
#include "cli/cli.h"
#include "input/source.h"
#include "pack/check.h"
#include "report/csv/pack.h"
#include "report/json/pack.h"

enum { DEFAULT_EFFORT = 10000 };

static void show_progress(void *line, double done, int64_t best, int64_t bound)
{
    cli_progress_show(line, "packing: %s bytes, lower bound %s, %.0f%% of the effort used",
                      sp_commas(best).text, sp_commas(bound).text, 100 * done);
}

/* Says what the offsets alone do not. */
static cli_status judge(cli_context *cli, const sp_packing *packing)
{
    int64_t capacity = cli->options.capacity;
    sp_number bytes = sp_commas(packing->bytes), bound = sp_commas(packing->lower_bound);
    if (capacity < 0 && packing->bytes > packing->lower_bound && cli->options.format != CLI_JSON)
        sp_report(&cli->findings, SP_NOTE, SP_NOWHERE,
                  "%s bytes is not proved optimal; the lower bound is %s", bytes.text, bound.text);
    if (capacity < 0 || packing->bytes <= capacity)
        return CLI_OK;
    if (packing->lower_bound > capacity)
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "no packing within %s bytes exists: at least %s are needed",
                  sp_commas(capacity).text, bound.text);
    else
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "the effort ran out with no packing within %s bytes; the best found has %s, and "
                  "a higher --effort may find one",
                  sp_commas(capacity).text, bytes.text);
    return CLI_NO;
}

cli_status cli_pack(cli_context *cli)
{
    const cli_options *flags = &cli->options;
    const sp_source *source = sp_source_load(cli->arena, &cli->findings, SP_NOWHERE,
                                             flags->files.items[0], SP_MAX_FILE_MIB);
    const sp_csv *csv = source ? sp_read_csv(cli->arena, &cli->findings, source) : NULL;
    if (!csv)
        return CLI_BAD_INPUT;

    cli_progress line = {0};
    sp_pack_options options = {.effort = flags->effort < 0 ? DEFAULT_EFFORT : flags->effort,
                               .capacity = flags->capacity,
                               .progress = {show_progress, &line}};
    sp_packing packing = sp_pack(cli->arena, &csv->problem, &options);
    cli_progress_end(&line);

    const char *fault = sp_packing_fault(cli->arena, &csv->problem, &packing);
    if (fault) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "the packing failed its check (%s); this is a bug in smemplan", fault);
        return CLI_BAD_INPUT;
    }
    if (flags->format == CLI_JSON)
        sp_write_packing_json(&cli->out, csv, &packing);
    else
        sp_write_packing_csv(&cli->out, csv, &packing);
    return judge(cli, &packing);
}
