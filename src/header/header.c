#include "header/record.h"
#include "header/writer.h"

#include <inttypes.h>

/* Two different headers with one prefix must clash, not hide each other, so the guard depends on
 * what the header says. */
static uint32_t guard_of(const sp_header_record *record)
{
    uint64_t sum = record->facts[SP_FACT_PARAMS] + record->facts[SP_FACT_LAUNCH] +
                   record->facts[SP_FACT_RULES] + record->facts[SP_FACT_PLAN];
    for (int i = 0; i < record->buffer_count; i++)
        sum += record->buffers[i].digest;
    return (uint32_t)(sum ^ sum >> 32);
}

bool sp_write_header(sp_text *out, sp_findings *findings, const sp_plan *plan,
                     const sp_header_options *options)
{
    const char *prefix = options->prefix ? options->prefix : plan->resolved->layout->name;
    if (!sp_is_identifier(prefix))
        return sp_error(findings, SP_NOWHERE, "the prefix '%s' is not a C identifier", prefix);
    sp_arena *arena = sp_arena_child(out->arena);
    sp_header_writer w = {.keep = arena,
                          .arena = sp_arena_child(arena),
                          .findings = findings,
                          .out = out,
                          .plan = plan,
                          .resolved = plan->resolved,
                          .layout = plan->resolved->layout,
                          .stack = sp_stack_of(arena, plan->placement),
                          .prefix = prefix,
                          .upper_prefix = sp_header_upper(arena, prefix),
                          .scratch = {.arena = arena},
                          .names = {.arena = arena}};
    int64_t errors = findings->errors;
    size_t start = out->length;
    sp_header_record record = sp_header_record_of(arena, plan, &w.stack);
    uint32_t guard = guard_of(&record);
    sp_header_claim_own_names(&w);
    sp_header_code(&w, "/* clang-format off */\n");
    sp_header_write_summary(&w, options);
    sp_header_code(&w, "#ifndef @_SMEM_H_%08" PRIX32 "\n#define @_SMEM_H_%08" PRIX32 "\n", guard,
                   guard);
    sp_header_write_includes(&w);
    sp_header_write_macros(&w);
    sp_header_write_declare(&w);
    if (w.layout->runtime_count > 0)
        sp_header_write_layout_for(&w);
    sp_header_write_accessors(&w);
    sp_header_write_prepare(&w);
    sp_header_code(&w, "\n#undef @_IMPL_FN\n#endif\n");
    sp_write_header_record(out, start, &record, options);
    sp_arena_free(arena);
    return findings->errors == errors;
}
