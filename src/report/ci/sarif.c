/* Section numbers are those of the OASIS standard. */
#include "report/findings.h"

#include "base/arith.h"
#include "base/version.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Each has its own limit, so that warnings cannot crowd out an error. */
enum { MOST_ERRORS = 15000, MOST_OTHERS = 5000 };

static void write_message(sp_json_writer *json, const char *key, const char *text)
{
    sp_json_open(json, key, "{");
    sp_json_string(json, "text", text);
    sp_json_close(json, "}");
}

static void write_tool(sp_json_writer *json)
{
    sp_json_open(json, "tool", "{");
    sp_json_open(json, "driver", "{");
    sp_json_string(json, "name", "smemplan");
    sp_json_string(json, "version", SP_VERSION);
    sp_json_open(json, "rules", "[");
    for (int rule = 0; rule < SP_CODE_COUNT; rule++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "id", sp_codes[rule].name);
        write_message(json, "shortDescription", sp_codes[rule].summary);
        write_message(json, "help", sp_codes[rule].help);
        sp_json_open(json, "defaultConfiguration", "{");
        sp_json_string(json, "level", sp_severity_name(sp_codes[rule].severity));
        sp_json_close(json, "}");
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
    sp_json_close(json, "}");
}

sp_sarif_log sp_sarif_begin(sp_json_writer *json)
{
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "version", "2.1.0");
    sp_json_string(json, "$schema",
                   "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                   "sarif-schema-2.1.0.json");
    sp_json_open(json, "runs", "[");
    sp_json_open(json, NULL, "{");
    write_tool(json);
    sp_json_string(json, "columnKind", "unicodeCodePoints");
    sp_json_open(json, "results", "[");
    return (sp_sarif_log){.json = json};
}

/* Braces would be placeholders (3.11.5), and "[text](target)" a link (3.11.6). */
static const char *literal(sp_arena *arena, const char *message)
{
    bool like_link = strstr(message, "](") != NULL;
    sp_text text = {.arena = arena};
    for (; *message; message++) {
        if (*message == '{' || *message == '}')
            sp_text_add(&text, message, 1);
        else if (like_link && strchr("[]\\", *message))
            sp_text_put(&text, "\\");
        sp_text_add(&text, message, 1);
    }
    return sp_text_string(&text);
}

/* A path as a URI reference. A file: URI may have no empty, "." or ".." segments (3.10.2). */
static const char *uri_of(sp_arena *arena, const char *path)
{
    static const char unreserved[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    char canonical[PATH_MAX];
    if (*path == '/' && (strstr(path, "/./") || strstr(path, "/../")) && realpath(path, canonical))
        path = canonical;
    sp_text uri = {.arena = arena};
    sp_text_put(&uri, *path == '/' ? "file://" : "");
    for (; *path; path++) {
        if (!strchr(unreserved, *path))
            sp_text_printf(&uri, "%%%02X", (unsigned char)*path);
        else if (path[0] != '/' || path[1] != '/')
            sp_text_add(&uri, path, 1);
    }
    return sp_text_string(&uri);
}

static void write_place(sp_json_writer *json, sp_arena *arena, const sp_finding *finding)
{
    sp_json_open(json, "physicalLocation", "{");
    sp_json_open(json, "artifactLocation", "{");
    sp_json_string(json, "uri", finding->file ? uri_of(arena, finding->file) : "stdin");
    if (!finding->file)
        write_message(json, "description", "standard input");
    else if (*finding->file != '/')
        sp_json_string(json, "uriBaseId", "%SRCROOT%");
    sp_json_close(json, "}");
    if (finding->line) {
        sp_json_open(json, "region", "{");
        sp_json_int(json, "startLine", finding->line);
        if (finding->column)
            sp_json_int(json, "startColumn", finding->column);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "}");
}

static void write_locations(sp_json_writer *json, sp_arena *arena, const sp_finding *finding)
{
    sp_json_open(json, "locations", "[");
    sp_json_open(json, NULL, "{");
    write_place(json, arena, finding);
    sp_json_close(json, "}");
    sp_json_close(json, "]");
    if (!finding->related_count)
        return;
    sp_json_open(json, "relatedLocations", "[");
    for (int i = 0; i < finding->related_count; i++) {
        sp_json_open(json, NULL, "{");
        sp_json_int(json, "id", i);
        write_place(json, arena, &finding->related[i]);
        write_message(json, "message",
                      literal(arena, sp_printable(arena, finding->related[i].message)));
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_suppression(sp_json_writer *json, const sp_finding *finding)
{
    sp_json_open(json, "suppressions", "[");
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "kind",
                   finding->accepted == SP_ACCEPTED_BY_COMMENT ? "inSource" : "external");
    sp_json_close(json, "}");
    sp_json_close(json, "]");
}

void sp_sarif_add(sp_sarif_log *log, const sp_findings *findings)
{
    sp_json_writer *json = log->json;
    for (int i = 0; i < findings->count; i++) {
        const sp_finding *finding = &findings->items[i];
        if (finding->severity == SP_ERROR ? ++log->errors > MOST_ERRORS
                                          : ++log->others > MOST_OTHERS)
            continue;
        const char *text = sp_printable(findings->arena, sp_finding_text(findings->arena, finding));
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "ruleId", sp_code_name(finding->code));
        sp_json_int(json, "ruleIndex", finding->code);
        sp_json_string(json, "level",
                       sp_severity_name(finding->accepted ? SP_NOTE : finding->severity));
        write_message(json, "message", literal(findings->arena, text));
        write_locations(json, findings->arena, finding);
        if (finding->accepted)
            write_suppression(json, finding);
        sp_json_close(json, "}");
    }
}

static void write_left_out(const sp_sarif_log *log)
{
    int64_t count = sp_max(log->errors - MOST_ERRORS, 0) + sp_max(log->others - MOST_OTHERS, 0);
    if (!count)
        return;
    sp_json_open(log->json, "toolExecutionNotifications", "[");
    sp_json_open(log->json, NULL, "{");
    write_message(log->json, "message",
                  sp_format(log->json->out->arena, "Results left out: %s. -f json has them all.",
                            sp_commas(count).text));
    sp_json_close(log->json, "}");
    sp_json_close(log->json, "]");
}

void sp_sarif_end(const sp_sarif_log *log, int exit_status)
{
    sp_json_writer *json = log->json;
    sp_json_close(json, "]");
    sp_json_open(json, "invocations", "[");
    sp_json_open_line(json, NULL, "{");
    /* Findings are a success of the tool's; a file that it could not judge is not (3.20.14). */
    sp_json_bool(json, "executionSuccessful", exit_status <= 1);
    sp_json_int(json, "exitCode", exit_status);
    write_left_out(log);
    sp_json_close(json, "}");
    sp_json_close(json, "]");
    sp_json_close(json, "}");
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}
