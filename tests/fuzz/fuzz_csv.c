/* A CSV file, and the packer on it. */
#include "fuzz.h"
#include "pack/check.h"
#include "pack/pack.h"
#include "report/pack.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    const sp_csv *csv = sp_read_csv(arena, findings, source);
    CHECK(!csv == !!findings->errors, "a failure and its message must go together");
    if (!csv)
        return;
    sp_packing packing =
        sp_pack(arena, &csv->problem, &(sp_pack_options){.effort = 1, .capacity = -1});
    const char *fault = sp_packing_fault(arena, &csv->problem, &packing);
    CHECK(!fault, "%s", fault);
    sp_text out = {.arena = arena};
    sp_write_packing_csv(&out, csv, &packing);
    sp_write_packing_json(&out, csv, &packing);
}
