/* One slip in -o must not cost anyone a kernel or a layout. A header and a recording are known by
 * how they start. A report has no such mark, so it is only kept off what is plainly something else.
 * A layout is there to be edited, so even one that we wrote is never replaced. */
#include "cli/replaceable.h"

#include "recording/format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char bytes[4096]; /* ends in a 0 */
    size_t length;
} file_start;

bool cli_holds_work(const char *path)
{
    struct stat status;
    return path && !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* Empty if the file cannot be read. */
static file_start start_of(const char *path)
{
    file_start start = {0};
    int file = open(path, O_RDONLY);
    if (file < 0)
        return start;
    ssize_t got = read(file, start.bytes, sizeof start.bytes - 1);
    close(file);
    start.length = got > 0 ? (size_t)got : 0;
    return start;
}

/* Moves `*text` past `prefix`, if it starts with that. */
static bool skip(const char **text, const char *prefix)
{
    bool found = !strncmp(*text, prefix, strlen(prefix));
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool is_our_header(const char *text)
{
    skip(&text, "\xEF\xBB\xBF");
    if (!skip(&text, "/* clang-format off */"))
        return false;
    text += strspn(text, "\r\n");
    return skip(&text, "/* The shared memory of ");
}

static bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && !sp_compare_any_case(path + length - strlen(ending), ending);
}

/* What a file is, if it cannot be a report; else NULL. */
static const char *other_than_report(const char *path, const file_start *start)
{
    static const char *const sources[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                          ".h",  ".hh",  ".hpp", ".ptx", ".py"};
    if (has_ending(path, ".smem.json"))
        return "a layout";
    for (int i = 0; i < SP_COUNT(sources); i++)
        if (has_ending(path, sources[i]))
            return "source code";
    return strlen(start->bytes) < start->length ? "a binary file" : NULL;
}

bool cli_may_replace(sp_findings *findings, const char *path, cli_output_kind kind)
{
    if (!cli_holds_work(path))
        return true;
    file_start start = start_of(path);
    const char *text = start.bytes, *why = NULL;
    if (kind == CLI_LAYOUT)
        why = "exists, and --emit-layout replaces nothing, since layouts are edited by hand";
    else if (kind == CLI_HEADER && !is_our_header(text))
        why = "is not a header that smemplan wrote";
    else if (kind == CLI_RECORDING && !skip(&text, SP_RECORDING_MAGIC))
        why = "is not a recording";
    else if (kind == CLI_REPORT && other_than_report(path, &start))
        why = sp_format(findings->arena, "is %s, not a report", other_than_report(path, &start));
    return !why || sp_error(findings, SP_NOWHERE,
                            "'%s' %s; name another file, or overwrite it with --force", path, why);
}
