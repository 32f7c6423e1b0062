#include "ops/ops.h"

#include "input/source.h"

#include <stdio.h>
#include <string.h>

sp_result sp_new_result(sp_arena *arena)
{
    return (sp_result){.arena = arena,
                       .out.arena = arena,
                       .saved.arena = arena,
                       .findings.arena = arena,
                       .messages.arena = arena};
}

void sp_take_messages(sp_result *result, sp_findings *findings)
{
    sp_findings_write(&result->messages, findings);
    *findings = (sp_findings){.arena = findings->arena};
}

void sp_note_input(sp_result *result, const char *path)
{
    *SP_PUSH(result->arena, result->inputs.items, result->inputs.count) =
        sp_format(result->arena, "%s", path);
}

bool sp_is_supplied(const sp_request *request, const char *path)
{
    for (int i = 0; i < request->text_count; i++)
        if (!strcmp(request->texts[i].name, path))
            return true;
    return false;
}

const sp_source *sp_load_input(const sp_request *request, sp_result *result, const char *path,
                               int max_mib)
{
    for (int i = request->text_count - 1; i >= 0; i--) {
        const sp_source *given = &request->texts[i];
        if (!strcmp(given->name, path))
            return sp_source_from(result->arena, &result->findings, given->name, given->text,
                                  given->length, max_mib);
    }
    sp_note_input(result, path);
    return sp_source_load(result->arena, &result->findings, SP_NOWHERE, path, max_mib);
}

void sp_show_progress(const sp_host *host, const char *format, ...)
{
    if (!host->progress)
        return;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    host->progress(host->data, line);
}

void sp_end_progress(const sp_host *host)
{
    if (host->progress)
        host->progress(host->data, NULL);
}
