#include "report/findings.h"

#include <string.h>

static const char special_in_message[] = "%\r\n";
static const char special_in_property[] = "%\r\n:,";

static const char *escaped(sp_arena *arena, const char *string, const char *special)
{
    sp_text text = {.arena = arena};
    for (; *string; string++) {
        if (strchr(special, *string))
            sp_text_printf(&text, "%%%02X", (unsigned)*string);
        else
            sp_text_add(&text, string, 1);
    }
    return sp_printable(arena, sp_text_string(&text));
}

void sp_write_annotations(sp_text *out, const sp_findings *findings)
{
    for (int i = 0; i < findings->count; i++) {
        const sp_finding *finding = &findings->items[i];
        sp_text_printf(out, "::%s ",
                       finding->severity == SP_NOTE || finding->accepted
                           ? "notice"
                           : sp_severity_name(finding->severity));
        if (finding->file)
            sp_text_printf(out, "file=%s,",
                           escaped(findings->arena, finding->file, special_in_property));
        if (finding->file && finding->line)
            sp_text_printf(out, "line=%d,", finding->line);
        if (finding->file && finding->column)
            sp_text_printf(out, "col=%d,", finding->column);
        sp_text_printf(out, "title=smemplan %s%s::%s\n", sp_code_name(finding->code),
                       finding->accepted ? " (accepted)" : "",
                       escaped(findings->arena, sp_finding_text(findings->arena, finding),
                               special_in_message));
    }
}

void sp_defuse_log_commands(sp_text *text)
{
    const char *start = sp_text_string(text);
    if (!strstr(start, "::") && !strstr(start, "##["))
        return;
    sp_text safe = {.arena = text->arena};
    bool starts_line = true;
    for (const char *at = start; *at; at++) {
        if ((starts_line && at[0] == ':' && at[1] == ':') || (*at == '#' && !strncmp(at, "##[", 3)))
            sp_text_printf(&safe, "\\x%02x", (unsigned)*at);
        else
            sp_text_add(&safe, at, 1);
        starts_line = *at == '\n' || (starts_line && (*at == ' ' || *at == '\t'));
    }
    *text = safe;
}
