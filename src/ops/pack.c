/* smemplan pack: the packer alone, on a CSV file. */
#include "report/pack.h"
#include "input/source.h"
#include "ops/ops.h"
#include "pack/check.h"

enum { DEFAULT_EFFORT = 10000 };

static void show_progress(void *host, double done, int64_t best, int64_t bound)
{
    sp_show_progress(host, "packing: %s bytes, lower bound %s, %.0f%% of the effort used",
                     sp_commas(best).text, sp_commas(bound).text, 100 * done);
}

/* Says what the offsets alone do not. */
static sp_outcome judge(const sp_request *request, sp_result *result, const sp_packing *packing)
{
    int64_t capacity = request->capacity;
    sp_number bytes = sp_commas(packing->bytes), bound = sp_commas(packing->lower_bound);
    if (capacity < 0 && packing->bytes > packing->lower_bound && request->format != SP_AS_JSON)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE,
                  "%s bytes is not proved optimal; the lower bound is %s", bytes.text, bound.text);
    if (capacity < 0 || packing->bytes <= capacity)
        return SP_HOLDS;
    bool is_proved = packing->lower_bound > capacity;
    if (is_proved)
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "no packing within %s bytes exists: at least %s are needed",
                  sp_commas(capacity).text, bound.text);
    else
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "the effort ran out with no packing within %s bytes; the best found has %s, and "
                  "a higher --effort may find one [not-judged]",
                  sp_commas(capacity).text, bytes.text);
    return is_proved ? SP_FAILS : SP_UNJUDGED;
}

sp_status sp_op_pack(const sp_request *request, sp_result *result)
{
    const sp_source *source =
        sp_load_input(request, result, request->files.items[0], SP_MAX_FILE_MIB);
    const sp_csv *csv = source ? sp_read_csv(result->arena, &result->findings, source) : NULL;
    if (!csv)
        return SP_STATUS_BAD_INPUT;

    sp_host host = request->host;
    sp_pack_options options = {.effort = request->effort < 0 ? DEFAULT_EFFORT : request->effort,
                               .capacity = request->capacity,
                               .progress = {show_progress, &host}};
    sp_packing packing = sp_pack(result->arena, &csv->problem, &options);
    sp_end_progress(&host);

    const char *fault = sp_packing_fault(result->arena, &csv->problem, &packing);
    if (fault) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "the packing failed its check (%s); this is a bug in smemplan", fault);
        return SP_STATUS_BAD_INPUT;
    }
    if (request->format == SP_AS_JSON)
        sp_write_packing_json(&result->out, csv, &packing);
    else
        sp_write_packing_csv(&result->out, csv, &packing);
    return sp_status_of(judge(request, result, &packing));
}
