#include "report/device.h"
#include "target/limits.h"

static void write_list(sp_json_writer *json, const char *key, const int64_t *values, int count)
{
    sp_json_open_line(json, key, "[");
    for (int i = 0; i < count; i++)
        sp_json_int(json, NULL, values[i]);
    sp_json_close(json, "]");
}

static void write_resident_clusters(sp_json_writer *json, const sp_target *target)
{
    sp_json_open(json, "resident_clusters", "[");
    for (int row = 0; row < target->max_clustered_blocks; row++) {
        sp_json_open_line(json, NULL, "[");
        for (int i = 0; i < target->max_cluster_size; i++)
            sp_json_int(json, NULL, target->resident_clusters[row].of_size[i]);
        sp_json_close(json, "]");
    }
    sp_json_close(json, "]");
}

void sp_write_device_json(sp_json_writer *json, const char *key, const sp_target *target)
{
    sp_json_open_versioned(json, key);
    sp_json_string(json, "name", target->name);
    sp_json_string(json, "arch", sp_format(json->out->arena, "sm_%d", target->arch));
    sp_json_bool(json, "arch_specific", target->suffix == 'a');
    for (int i = 0; i < SP_LIMIT_FIELDS; i++) {
        const sp_limit_field *field = &sp_limit_fields[i];
        int64_t value = sp_limit_get(target, field);
        sp_json_int_or_null(json, field->key, field->nullable && value == 0 ? -1 : value);
    }
    write_list(json, "max_block_dims", target->max_block_dims, 3);
    write_list(json, "carveouts_kib", target->carveouts_kib, target->carveout_count);
    if (target->resident_clusters)
        write_resident_clusters(json, target);
    sp_json_close(json, "}");
}
