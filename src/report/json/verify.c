#include "report/verify.h"

#include "report/device.h"
#include "report/occupancy.h"

static const char *name_of(const sp_verification *verification, int buffer)
{
    return buffer < 0 ? NULL : verification->plan->resolved->buffers[buffer].name;
}

/* Later digits are only noise. */
static void write_timing(sp_json_writer *json, const char *key, double value)
{
    sp_json_real(json, key, (double)(int64_t)(value * 1e4 + 0.5) / 1e4);
}

static void write_addresses(sp_json_writer *json, const sp_verification *verification)
{
    const sp_resolved *resolved = verification->plan->resolved;
    sp_json_open(json, "buffers", "[");
    for (int i = 0; verification->addresses && i < resolved->buffer_count; i++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "name", name_of(verification, i));
        sp_json_int(json, "address", verification->addresses[i]);
        sp_json_int(json, "align", resolved->buffers[i].align);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_overwrites(sp_json_writer *json, const sp_verification *verification)
{
    const char **phases = verification->plan->resolved->layout->flow.phases;
    sp_json_open(json, "overwrites", "[");
    for (int i = 0; i < verification->overwrite_count; i++) {
        const sp_overwrite *overwrite = &verification->overwrites[i];
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "buffer", name_of(verification, overwrite->buffer));
        sp_json_string(json, "by", name_of(verification, overwrite->by));
        sp_json_string(json, "phase", overwrite->phase < 0 ? NULL : phases[overwrite->phase]);
        sp_json_int(json, "offset", overwrite->offset);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_driver_blocks(sp_json_writer *json, const sp_verification *verification)
{
    sp_json_int_or_null(json, "driver_blocks_per_sm", verification->driver_blocks);
}

static void write_clusters(sp_json_writer *json, const sp_verification *verification)
{
    sp_json_int_or_null(json, "resident_clusters", verification->resident_clusters);
    sp_json_int_or_null(json, "driver_clusters", verification->driver_clusters);
    sp_json_int_or_null(json, "most_blocks_per_sm", verification->clustered_blocks);
}

static void write_bank_timings(sp_json_writer *json, const sp_verification *verification)
{
    sp_json_open(json, "accesses", "[");
    for (int i = 0; i < verification->bank_timing_count; i++) {
        const sp_bank_timing *timing = &verification->bank_timings[i];
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "buffer", name_of(verification, timing->buffer));
        sp_json_int(json, "access", timing->access);
        sp_json_int(json, "expected", timing->expected);
        sp_json_int_or_null(json, "measured", timing->measured);
        write_timing(json, "cycles", timing->cycles);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_open_line(json, "swizzles_checked", "[");
    for (int swizzle = 32; swizzle <= 128; swizzle *= 2)
        if (verification->swizzles_checked & swizzle)
            sp_json_int(json, NULL, swizzle);
    sp_json_close(json, "]");
}

static void write_placement(sp_json_writer *json, const char *key, int64_t blocks,
                            const double milliseconds[2])
{
    sp_json_open_line(json, key, "{");
    sp_json_int(json, "blocks_per_sm", blocks);
    write_timing(json, "same_index_ms", milliseconds[1]);
    write_timing(json, "different_index_ms", milliseconds[0]);
    sp_json_close(json, "}");
}

static void write_scratch_timings(sp_json_writer *json, const sp_verification *verification)
{
    sp_json_open(json, "timings", "[");
    for (int i = 0; i < verification->scratch_timing_count; i++) {
        const sp_scratch_timing *timing = &verification->scratch_timings[i];
        sp_json_open(json, NULL, "{");
        sp_json_string(json, "buffer", name_of(verification, timing->buffer));
        write_placement(json, "shared", timing->shared_blocks, timing->shared_ms);
        write_placement(json, "local", timing->local_blocks, timing->local_ms);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_probe(sp_json_writer *json, const sp_verification *verification,
                        sp_probe_kind kind)
{
    static void (*const details[SP_PROBE_KINDS])(sp_json_writer *, const sp_verification *) = {
        [SP_PROBE_ALIGNMENT] = write_addresses,     [SP_PROBE_INTEGRITY] = write_overwrites,
        [SP_PROBE_RESIDENCY] = write_driver_blocks, [SP_PROBE_CLUSTER] = write_clusters,
        [SP_PROBE_BANKS] = write_bank_timings,      [SP_PROBE_SCRATCH] = write_scratch_timings,
    };
    const sp_probe *probe = &verification->probes[kind];
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "name", sp_probe_name(kind));
    sp_json_string(json, "status", sp_probe_status_name(probe->status));
    sp_json_int_or_null(json, "expected", probe->expected);
    sp_json_int_or_null(json, "measured", probe->measured);
    sp_json_string(json, "unit", sp_probe_unit(kind));
    sp_json_string(json, "reason", probe->reason);
    if (details[kind])
        details[kind](json, verification);
    sp_json_close(json, "}");
}

void sp_write_verification_json(sp_text *out, const sp_verification *verification)
{
    const sp_plan *plan = verification->plan;
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", plan->resolved->layout->name);
    sp_json_string(&json, "target", plan->target.name);
    sp_write_device_json(&json, "device", &verification->device);
    sp_write_outcome_json(&json, verification->outcome);
    sp_json_int(&json, "launch_bytes", plan->launch_bytes);
    sp_json_open_line(&json, "stand_in", "{");
    sp_json_int_or_null(&json, "registers", verification->kernel_registers);
    sp_json_int_or_null(&json, "static_bytes", verification->kernel_static_bytes);
    sp_json_close(&json, "}");
    sp_json_open(&json, "probes", "[");
    for (sp_probe_kind kind = 0; kind < SP_PROBE_KINDS; kind++)
        if (verification->probes[kind].applies)
            write_probe(&json, verification, kind);
    sp_json_close(&json, "]");
    sp_write_problems_json(&json, "problems", plan->problems, plan->problem_count);
    sp_write_problems_json(&json, "remarks", plan->remarks, plan->remark_count);
    sp_json_close(&json, "}");
}
