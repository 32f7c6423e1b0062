#include "report/device.h"
#include "report/text/table.h"
#include "target/limits.h"

static void add_limit(sp_table *table, const sp_limit_field *field, int64_t value)
{
    if (field->nullable && value == 0)
        sp_table_cell(table, SP_TONE_DIM, "%s", field->per_chip ? "unknown" : "no limit");
    else
        sp_table_number(table, SP_TONE_PLAIN, value);
}

static void add_resident_clusters(sp_table *table, const sp_target *target)
{
    sp_text list = {.arena = table->arena};
    for (int size = 2; size <= target->max_cluster_size; size *= 2)
        sp_list_add(&list, "%d of %d", target->resident_clusters->of_size[size - 1], size);
    sp_table_cell(table, SP_TONE_PLAIN, "blocks per SM in clusters");
    sp_table_number(table, SP_TONE_PLAIN, target->max_clustered_blocks);
    sp_table_cell(table, SP_TONE_PLAIN, "clusters, at one block per SM");
    sp_table_cell(table, SP_TONE_PLAIN, "%s", sp_text_string(&list));
}

static void write_origin(sp_text *out, const sp_target *target, const sp_style *style)
{
    const char *origin = "built in";
    if (target->origin == SP_TARGET_SAVED)
        origin = "from a device file";
    else if (target->origin == SP_TARGET_NATIVE)
        origin = sp_format(out->arena, "local GPU %d, as its driver reports it", target->ordinal);
    sp_line(out, style, SP_TONE_BOLD, 0, "%s (compute capability %d.%d, %s)", target->name,
            target->arch / 10, target->arch % 10, origin);
}

static void write_device(sp_text *out, const sp_target *target, const sp_style *style)
{
    static const sp_column columns[] = {{"", SP_COLUMN_LEFT}, {"", SP_COLUMN_PROSE}};
    sp_table table = {.arena = out->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    sp_table_cell(&table, SP_TONE_PLAIN, "architecture");
    sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                  sp_arch_text(out->arena, (sp_arch_name){target->arch, target->suffix}));
    for (int i = 0; i < SP_LIMIT_FIELDS; i++) {
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_limit_fields[i].label);
        add_limit(&table, &sp_limit_fields[i], sp_limit_get(target, &sp_limit_fields[i]));
    }
    sp_table_cell(&table, SP_TONE_PLAIN, "block dimensions");
    sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                  sp_limit_list(out->arena, target->max_block_dims, 3));
    sp_table_cell(&table, SP_TONE_PLAIN, "carveouts, KiB");
    sp_table_cell(&table, SP_TONE_PLAIN, "%s",
                  sp_limit_list(out->arena, target->carveouts_kib, target->carveout_count));
    if (target->resident_clusters)
        add_resident_clusters(&table, target);
    write_origin(out, target, style);
    sp_table_write(out, style, &table, 2);
}

void sp_write_devices_text(sp_text *out, const sp_target *targets, int count, const sp_style *style)
{
    for (int i = 0; i < count; i++) {
        sp_text_repeat(out, "\n", i > 0);
        write_device(out, &targets[i], style);
    }
}

void sp_write_device_list_text(sp_text *out, const sp_target *targets, int count,
                               const sp_style *style)
{
    static const sp_column columns[] = {
        {"target", SP_COLUMN_LEFT},     {"arch", SP_COLUMN_LEFT},
        {"SMs", SP_COLUMN_RIGHT},       {"bytes/block", SP_COLUMN_RIGHT},
        {"bytes/SM", SP_COLUMN_RIGHT},  {"threads/SM", SP_COLUMN_RIGHT},
        {"blocks/SM", SP_COLUMN_RIGHT},
    };
    sp_table table = {.arena = out->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (const sp_target *target = targets; target < targets + count; target++) {
        sp_table_cell(&table, SP_TONE_BOLD, "%s", target->name);
        sp_table_cell(&table, SP_TONE_PLAIN, "sm_%d", target->arch);
        if (target->sm_count)
            sp_table_number(&table, SP_TONE_PLAIN, target->sm_count);
        else
            sp_table_blank(&table);
        sp_table_number(&table, SP_TONE_PLAIN, target->shared_per_block_optin);
        sp_table_number(&table, SP_TONE_PLAIN, target->shared_per_sm);
        sp_table_number(&table, SP_TONE_PLAIN, target->max_threads_per_sm);
        sp_table_number(&table, SP_TONE_PLAIN, target->max_blocks_per_sm);
    }
    sp_table_write(out, style, &table, 0);
    sp_line(out, style, SP_TONE_DIM, 0, "Bytes are shared memory; a block's are with the opt-in.");
}
