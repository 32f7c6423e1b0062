#include "report/findings.h"

#include "report/text/table.h"

static void write_place(sp_text *out, sp_arena *arena, const sp_finding *finding)
{
    sp_text_put(out, finding->file ? sp_printable(arena, finding->file) : "<stdin>");
    if (finding->line)
        sp_text_printf(out, ":%d", finding->line);
    if (finding->column)
        sp_text_printf(out, ":%d", finding->column);
}

void sp_write_finding_lines(sp_text *out, const sp_findings *findings)
{
    sp_arena *arena = findings->arena;
    for (int i = 0; i < findings->count; i++) {
        const sp_finding *finding = &findings->items[i];
        if (finding->code == SP_BAD_INPUT)
            continue;
        write_place(out, arena, finding);
        sp_text_printf(out, ": %s: %s [%s]\n",
                       finding->accepted ? "note: accepted" : sp_severity_name(finding->severity),
                       sp_printable(arena, sp_finding_text(arena, finding)),
                       sp_code_name(finding->code));
        for (int k = 0; !finding->accepted && k < finding->related_count; k++) {
            write_place(out, arena, &finding->related[k]);
            sp_text_printf(out, ": note: %s\n", sp_printable(arena, finding->related[k].message));
        }
    }
}

static void write_help(sp_text *out, sp_code_set codes, const sp_style *style, bool markdown)
{
    for (int code = 0, shown = 0; code < SP_CODE_COUNT; code++) {
        const sp_code_info *info = &sp_codes[code];
        if (!(codes & SP_CODE_BIT(code)))
            continue;
        sp_text_repeat(out, "\n", shown++ > 0);
        sp_line(out, style, SP_TONE_BOLD, 0, "%s%s", markdown ? "## " : "", info->name);
        sp_text_repeat(out, "\n", markdown);
        sp_line(out, style, SP_TONE_PLAIN, markdown ? 0 : 2, "%s %s", info->summary, info->help);
    }
}

void sp_write_code_help(sp_text *out, sp_code_set codes, const sp_style *style)
{
    write_help(out, codes, style, false);
}

void sp_write_code_help_markdown(sp_text *out, sp_code_set codes)
{
    write_help(out, codes, &(sp_style){.width = 110}, true);
}

const char *sp_explain_command(sp_arena *arena, sp_code_set codes)
{
    sp_text names = {.arena = arena};
    for (sp_code code = 0; code < SP_CODE_COUNT; code++) {
        if (codes & SP_CODE_BIT(code) && code != SP_BAD_INPUT)
            sp_text_printf(&names, " %s", sp_code_name(code));
    }
    return names.length ? sp_format(arena, "smemplan explain%s", names.data) : NULL;
}

sp_code_set sp_codes_of(const sp_findings *findings)
{
    sp_code_set codes = 0;
    for (int i = 0; i < findings->count; i++)
        codes |= findings->items[i].accepted ? 0 : SP_CODE_BIT(findings->items[i].code);
    return codes;
}
