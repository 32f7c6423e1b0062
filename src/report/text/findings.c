#include "report/text/findings.h"

void sp_write_finding_lines(sp_text *out, const sp_findings *findings)
{
    for (int i = 0; i < findings->count; i++) {
        const sp_finding *finding = &findings->items[i];
        if (finding->code == SP_BAD_INPUT)
            continue;
        sp_text_put(out, finding->file ? sp_printable(findings->arena, finding->file) : "<stdin>");
        if (finding->line)
            sp_text_printf(out, ":%d:%d", finding->line, finding->column);
        sp_text_printf(out, ": %s: %s [%s]\n", sp_severity_name(finding->severity),
                       sp_printable(findings->arena, sp_finding_text(findings->arena, finding)),
                       sp_code_name(finding->code));
    }
}
