#include "report/check.h"
#include "report/json/occupancy.h"

static void begin(sp_json_writer *json)
{
    sp_json_open_versioned(json, NULL);
    sp_json_open(json, "files", "[");
}

static void write_target(sp_json_writer *json, sp_arena *arena, const sp_plan *plan)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "target", plan->target.name);
    sp_json_string(json, "arch", sp_format(arena, "sm_%d", plan->target.arch));
    sp_json_bool(json, "ok", plan->problem_count == 0);
    sp_json_bool(json, "fits", plan->fits);
    sp_json_int(json, "bytes", plan->placement->bytes);
    sp_json_int(json, "spare_bytes", plan->spare_bytes);
    sp_json_int(json, "blocks_per_sm", plan->occupancy.now.blocks);
    if (plan->compiled)
        sp_write_compiled_json(json, "ptxas", plan->compiled);
    sp_json_close(json, "}");
}

static void write_finding(sp_json_writer *json, const sp_finding *finding)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "code", sp_code_name(finding->code));
    sp_json_string(json, "severity", sp_severity_name(finding->severity));
    sp_json_string(json, "file", finding->file ? finding->file : "-");
    sp_json_int_or_null(json, "line", finding->line ? finding->line : -1);
    sp_json_int_or_null(json, "column", finding->line ? finding->column : -1);
    sp_json_open(json, "targets", "[");
    for (int i = 0; i < finding->targets.count; i++)
        sp_json_string(json, NULL, finding->targets.items[i]);
    sp_json_close(json, "]");
    sp_json_string(json, "message", finding->message);
    sp_json_close(json, "}");
}

static void write_file(sp_json_writer *json, const sp_checked_file *file)
{
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "file", file->path);
    sp_json_bool(json, "ok", file->ok);
    sp_json_open(json, "targets", "[");
    for (int i = 0; file->plans && i < file->plans->count; i++)
        write_target(json, file->arena, &file->plans->plans[i]);
    sp_json_close(json, "]");
    sp_json_open(json, "findings", "[");
    for (int i = 0; i < file->count; i++)
        write_finding(json, &file->findings[i]);
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void end(sp_json_writer *json, int exit_status)
{
    sp_json_close(json, "]");
    sp_json_bool(json, "ok", exit_status == 0);
    sp_json_close(json, "}");
}

const sp_findings_format sp_findings_json = {begin, write_file, end};
