#include "report/findings.h"

static void write_finding(sp_json_writer *json, const sp_finding *finding)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "code", sp_code_name(finding->code));
    sp_json_string(json, "severity", sp_severity_name(finding->severity));
    sp_json_string(json, "file", finding->file ? finding->file : "-");
    sp_json_int_or_null(json, "line", finding->line ? finding->line : -1);
    sp_json_int_or_null(json, "column", finding->column ? finding->column : -1);
    sp_json_open(json, "targets", "[");
    for (int i = 0; i < finding->targets.count; i++)
        sp_json_string(json, NULL, finding->targets.items[i]);
    sp_json_close(json, "]");
    sp_json_string(json, "message", finding->message);
    if (finding->accepted)
        sp_json_bool(json, "accepted", true);
    sp_json_close(json, "}");
}

void sp_write_findings_json(sp_json_writer *json, const sp_findings *findings)
{
    sp_json_open(json, "findings", "[");
    for (int i = 0; i < findings->count; i++)
        write_finding(json, &findings->items[i]);
    sp_json_close(json, "]");
}
