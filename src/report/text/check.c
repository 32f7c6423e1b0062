/* One line for each finding, in the form that editors and compilers use. */
#include "report/check.h"

static void write_file(sp_json_writer *json, const sp_checked_file *file)
{
    for (int i = 0; i < file->count; i++) {
        const sp_finding *finding = &file->findings[i];
        if (finding->code == SP_BAD_INPUT)
            continue;
        sp_text_put(json->out,
                    finding->file ? sp_printable(file->arena, finding->file) : "<stdin>");
        if (finding->line)
            sp_text_printf(json->out, ":%d:%d", finding->line, finding->column);
        sp_text_printf(json->out, ": %s: %s [%s]\n", sp_severity_name(finding->severity),
                       sp_printable(file->arena, sp_finding_text(file->arena, finding)),
                       sp_code_name(finding->code));
    }
}

const sp_findings_format sp_findings_text = {.file = write_file};
