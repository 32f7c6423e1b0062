/* One line for each finding, in the form that editors and compilers use. */
#include "report/findings.h"

static void write_file(sp_json_writer *json, const sp_checked_file *file)
{
    for (int i = 0; i < file->count; i++) {
        const sp_finding *finding = &file->findings[i];
        if (finding->rule == SP_RULE_INPUT)
            continue;
        sp_text_put(json->out,
                    finding->file ? sp_printable(file->arena, finding->file) : "<stdin>");
        if (finding->line)
            sp_text_printf(json->out, ":%d:%d", finding->line, finding->column);
        sp_text_printf(json->out, ": %s: %s [%s]\n", sp_finding_level(finding),
                       sp_printable(file->arena, sp_finding_text(file->arena, finding)),
                       sp_rule_code(finding->rule));
    }
}

const sp_findings_format sp_findings_text = {.file = write_file};
