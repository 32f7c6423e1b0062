#include "report/verify.h"

#include "report/phrases.h"
#include "report/text/table.h"

#define TABLE_OF(out, heads)                                                                       \
    ((sp_table){.arena = (out)->arena, .columns = (heads), .column_count = SP_COUNT(heads)})

static void write_section(sp_text *out, const sp_style *style, const char *title,
                          const sp_table *table)
{
    sp_text_put(out, "\n");
    sp_line(out, style, SP_TONE_BOLD, 0, "%s", title);
    sp_table_write(out, style, table, 2);
}

static void figure_cell(sp_table *table, sp_tone tone, int64_t value)
{
    if (value < 0)
        sp_table_cell(table, SP_TONE_DIM, "-");
    else
        sp_table_number(table, tone, value);
}

static void write_heading(sp_text *out, const sp_verification *verification, const sp_style *style)
{
    const sp_plan *plan = verification->plan;
    int counts[3] = {0};
    for (int kind = 0; kind < SP_PROBE_KINDS; kind++)
        counts[verification->probes[kind].status] += verification->probes[kind].applies;
    sp_text tally = {.arena = out->arena};
    if (counts[SP_FAIL])
        sp_list_add(&tally, "%s failed", sp_counted(out->arena, counts[SP_FAIL], "probe"));
    sp_list_add(&tally, "%s passed", sp_counted(out->arena, counts[SP_PASS], "probe"));
    if (counts[SP_INCONCLUSIVE])
        sp_list_add(&tally, "%d inconclusive", counts[SP_INCONCLUSIVE]);
    if (plan->problem_count)
        sp_list_add(&tally, "and the plan has %s",
                    sp_counted(out->arena, plan->problem_count, "problem"));
    sp_tone tone = sp_tone_of(verification->outcome);
    sp_line(out, style, tone, 0, "%s on %s (sm_%d): %s", plan->resolved->layout->name,
            verification->device.name, verification->device.arch, tally.data);
    sp_line(out, style, SP_TONE_DIM, 0, "Planned for %s: %s, %s, %s.",
            plan->target.origin == SP_TARGET_NATIVE ? "this GPU" : plan->target.name,
            sp_counted(out->arena, plan->launch_bytes, "launch byte"),
            sp_counted(out->arena, plan->launch.threads, "thread"),
            plan->launch.registers ? sp_counted(out->arena, plan->launch.registers, "register")
                                   : "registers unknown");
}

static void write_probes(sp_text *out, const sp_verification *verification, const sp_style *style)
{
    static const sp_column columns[] = {{"probe", SP_COLUMN_LEFT},
                                        {"status", SP_COLUMN_LEFT},
                                        {"expected", SP_COLUMN_RIGHT},
                                        {"measured", SP_COLUMN_RIGHT},
                                        {"", SP_COLUMN_PROSE}};
    static const sp_tone tones[] = {
        [SP_PASS] = SP_TONE_GOOD, [SP_FAIL] = SP_TONE_BAD, [SP_INCONCLUSIVE] = SP_TONE_WARN};
    sp_table table = TABLE_OF(out, columns);
    for (sp_probe_kind kind = 0; kind < SP_PROBE_KINDS; kind++) {
        const sp_probe *probe = &verification->probes[kind];
        if (!probe->applies)
            continue;
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_probe_name(kind));
        sp_table_cell(&table, tones[probe->status], "%s", sp_probe_status_name(probe->status));
        figure_cell(&table, SP_TONE_PLAIN, probe->expected);
        figure_cell(&table, SP_TONE_PLAIN, probe->measured);
        if (probe->measured < 0)
            sp_table_cell(&table, SP_TONE_PLAIN, "%s", probe->reason);
        else
            sp_table_cell(&table, SP_TONE_PLAIN, "%s; %s", sp_probe_unit(kind), probe->reason);
    }
    sp_text_put(out, "\n");
    sp_table_write(out, style, &table, 2);
}

static void write_overwrites(sp_text *out, const sp_verification *verification,
                             const sp_style *style)
{
    static const sp_column columns[] = {{"buffer", SP_COLUMN_LEFT},
                                        {"by", SP_COLUMN_LEFT},
                                        {"at offset", SP_COLUMN_RIGHT},
                                        {"noticed in", SP_COLUMN_PROSE}};
    const sp_resolved *resolved = verification->plan->resolved;
    sp_table table = TABLE_OF(out, columns);
    for (int i = 0; i < verification->overwrite_count; i++) {
        const sp_overwrite *item = &verification->overwrites[i];
        sp_table_cell(&table, SP_TONE_BAD, "%s", resolved->buffers[item->buffer].name);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      item->by < 0 ? "?" : resolved->buffers[item->by].name);
        sp_table_number(&table, SP_TONE_PLAIN, item->offset);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                      item->phase < 0 ? "a \"conflicts\" pair"
                                      : resolved->layout->flow.phases[item->phase]);
    }
    write_section(out, style, "Overwritten", &table);
}

static void write_bank_timings(sp_text *out, const sp_verification *verification,
                               const sp_style *style)
{
    static const sp_column columns[] = {{"access", SP_COLUMN_PROSE},
                                        {"bytes", SP_COLUMN_RIGHT},
                                        {"expected", SP_COLUMN_RIGHT},
                                        {"measured", SP_COLUMN_RIGHT},
                                        {"cycles", SP_COLUMN_RIGHT}};
    sp_table table = TABLE_OF(out, columns);
    for (int i = 0; i < verification->bank_timing_count; i++) {
        const sp_bank_timing *timing = &verification->bank_timings[i];
        const sp_buffer *buffer = &verification->plan->resolved->buffers[timing->buffer];
        sp_table_cell(&table, SP_TONE_PLAIN, "%s%s", buffer->name,
                      sp_access_phrase(out->arena, &buffer->desc->accesses[timing->access]));
        sp_table_number(&table, SP_TONE_PLAIN, buffer->accesses[timing->access].width);
        figure_cell(&table, SP_TONE_PLAIN, timing->expected);
        figure_cell(&table, timing->measured == timing->expected ? SP_TONE_GOOD : SP_TONE_BAD,
                    timing->measured);
        sp_table_cell(&table, SP_TONE_PLAIN, "%.2f", timing->cycles);
    }
    write_section(out, style, "Wavefronts", &table);
    for (int swizzle = 32; swizzle <= 128; swizzle *= 2)
        if (verification->swizzles_checked & swizzle)
            sp_line(out, style, SP_TONE_DIM, 2, "A real TMA load confirmed the %d-byte swizzle.",
                    swizzle);
}

static void add_placement(sp_table *table, const char *name, const char *place, int64_t blocks,
                          const double milliseconds[2])
{
    sp_table_cell(table, SP_TONE_PLAIN, "%s", name);
    sp_table_cell(table, SP_TONE_PLAIN, "%s", place);
    sp_table_number(table, SP_TONE_PLAIN, blocks);
    sp_table_cell(table, SP_TONE_PLAIN, "%.3f ms", milliseconds[1]);
    sp_table_cell(table, SP_TONE_PLAIN, "%.3f ms", milliseconds[0]);
}

static void write_scratch_timings(sp_text *out, const sp_verification *verification,
                                  const sp_style *style)
{
    static const sp_column columns[] = {{"buffer", SP_COLUMN_LEFT},
                                        {"memory", SP_COLUMN_LEFT},
                                        {"blocks/SM", SP_COLUMN_RIGHT},
                                        {"same index", SP_COLUMN_RIGHT},
                                        {"different indices", SP_COLUMN_RIGHT}};
    sp_table table = TABLE_OF(out, columns);
    for (int i = 0; i < verification->scratch_timing_count; i++) {
        const sp_scratch_timing *timing = &verification->scratch_timings[i];
        const char *name = verification->plan->resolved->buffers[timing->buffer].name;
        add_placement(&table, name, "shared", timing->shared_blocks, timing->shared_ms);
        add_placement(&table, name, "local", timing->local_blocks, timing->local_ms);
    }
    write_section(out, style, "Per-thread scratch, by how a warp's lanes index it", &table);
    sp_line(out, style, SP_TONE_DIM, 2,
            "The probe does nothing but update random elements, so its timing is not your "
            "kernel's. An array indexed only by constants belongs in registers.");
}

/* Its notes are left to `plan`. */
static void write_plan_findings(sp_text *out, const sp_plan *plan, const sp_style *style)
{
    sp_text lines = {.arena = out->arena};
    for (int i = 0; i < plan->problem_count; i++)
        sp_paragraph(&lines, style, SP_TONE_BAD,
                     sp_format(out->arena, "%s: ", sp_code_name(plan->problems[i].code)), "%s",
                     plan->problems[i].message);
    for (int i = 0; i < plan->remark_count; i++)
        if (plan->remarks[i].severity == SP_WARNING)
            sp_paragraph(&lines, style, SP_TONE_WARN, "warning: ", "%s", plan->remarks[i].message);
    if (lines.length)
        sp_text_printf(out, "\n%s", lines.data);
}

void sp_write_verification_text(sp_text *out, const sp_verification *verification,
                                const sp_style *style)
{
    write_heading(out, verification, style);
    write_probes(out, verification, style);
    if (verification->overwrite_count)
        write_overwrites(out, verification, style);
    if (verification->bank_timing_count)
        write_bank_timings(out, verification, style);
    if (verification->scratch_timing_count)
        write_scratch_timings(out, verification, style);
    write_plan_findings(out, verification->plan, style);
}
