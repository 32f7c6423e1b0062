/* ptxas prints these lines for each kernel and architecture:
 *
 *     ptxas info    : Compiling entry function '_Z4gemmPf' for 'sm_90'
 *     ptxas info    : Function properties for _Z4gemmPf
 *         16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
 *     ptxas info    : Used 64 registers, used 1 barriers, 4096 bytes smem
 *
 * They are found anywhere in a line, since build tools put job numbers and times in front, and all
 * else is skipped. Device functions have properties too, which belong to no kernel. The "Used" line
 * names nothing, so if two compilers wrote at once nobody can tell whose it is: such entries are
 * marked, and are an error only for whoever asks for them. */
#include "base/arith.h"
#include "base/names.h"
#include "kernel/log_entries.h"

#include <string.h>

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    sp_ptxas_log *log;
    sp_names symbols;
    const char *line; /* a NUL-terminated copy, without colour codes */
    size_t line_offset, line_end;
    bool in_entry;      /* the last entry still waits for its "Used" line */
    bool in_properties; /* the next stack frame is that entry's */
    int abandoned;      /* entries that were still waiting when another began */
    int first_suspect;  /* the earliest of those that is not yet marked */
    bool saw_linker;
} reader;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* What follows the first `phrase` in `text`, or NULL. */
static const char *after(const char *text, const char *phrase)
{
    const char *found = strstr(text, phrase);
    return found ? found + strlen(phrase) : NULL;
}

static sp_loc place(const reader *in, const char *at)
{
    return (sp_loc){in->log->source, in->line_offset + (size_t)(at - in->line)};
}

/* Stops growing once it is past any limit. */
static int64_t read_number(const char **at)
{
    int64_t value = 0;
    for (; is_digit(**at); ++*at)
        value = sp_min(value * 10 + (**at - '0'), SP_MAX_BYTES + 1);
    return value;
}

/* The number in front of `unit`, such as " bytes smem", from `from` on; else `absent`. */
static int64_t figure(reader *in, const char *from, const char *unit, int64_t most, int64_t absent)
{
    const char *end = strstr(from, unit), *start = end;
    if (!end)
        return absent;
    while (start > from && start[-1] != ' ' && start[-1] != '\t')
        start--;
    const char *at = start;
    int64_t value = read_number(&at);
    if (at == start || at != end || value > most)
        sp_report(in->findings, SP_ERROR, place(in, start), "expected 0 to %s%s",
                  sp_commas(most).text, unit);
    return value;
}

/* The qualified name in an Itanium-mangled symbol: "ns::gemm" of "_ZN2ns4gemmILi8EEEvPf". */
static const char *plain_name(sp_arena *arena, const char *symbol)
{
    /* With -rdc, a kernel of internal linkage gets a prefix that is unique to its file. */
    const char *at = strncmp(symbol, "__nv_static_", 12) == 0 ? after(symbol, "__Z")
                     : strncmp(symbol, "_Z", 2) == 0          ? symbol + 2
                                                              : NULL;
    if (!at)
        return symbol;
    bool nested = *at == 'N';
    at += nested;
    char *name = SP_NEW(arena, char, 2 * strlen(at) + 1), *end = name;
    do {
        at += *at == 'L';
        size_t length = (size_t)read_number(&at);
        if (length == 0 || strnlen(at, length) < length)
            break;
        if (strncmp(at, "_GLOBAL__N", 10) != 0) {
            if (end != name)
                end = stpcpy(end, "::");
            end = stpncpy(end, at, length);
        }
        at += length;
    } while (nested);
    return *name ? name : symbol;
}

/* Gives the last entry its kernel. */
static void name_entry(reader *in, const char *symbol)
{
    sp_ptxas_log *log = in->log;
    int entry = log->entry_count - 1;
    int known = sp_names_add(&in->symbols, symbol, log->kernel_count);
    if (known < 0) {
        *SP_PUSH(in->arena, log->kernels, log->kernel_count) =
            (sp_ptxas_kernel){symbol, plain_name(in->arena, symbol), entry, entry};
    } else {
        log->entries[log->kernels[known].last].next = entry;
        log->kernels[known].last = entry;
    }
    log->entries[entry].compiled.mangled = symbol;
}

static void begin_entry(reader *in, const char *symbol)
{
    sp_ptxas_log *log = in->log;
    if (in->in_entry && in->abandoned++ == 0)
        in->first_suspect = log->entry_count - 1;
    in->in_entry = in->in_properties = false;

    const char *arch = after(symbol, "' for '");
    sp_arch_name parsed;
    if (!arch || !strchr(arch, '\'') ||
        !sp_parse_arch(sp_substring(in->arena, arch, strcspn(arch, "'")), &parsed)) {
        sp_report(in->findings, SP_ERROR, place(in, symbol),
                  "expected a kernel and its architecture, as in 'NAME' for 'sm_90'; was the line "
                  "wrapped or cut short?");
        return;
    }
    *SP_PUSH(in->arena, log->entries, log->entry_count) = (sp_ptxas_entry){
        .compiled.arch_specific = parsed.suffix == 'a',
        .arch = parsed,
        .offset = place(in, symbol).offset,
        .next = -1,
    };
    name_entry(in, sp_substring(in->arena, symbol, strcspn(symbol, "'")));
    in->in_entry = true;
}

static sp_ptxas_entry *last_entry(const reader *in)
{
    return &in->log->entries[in->log->entry_count - 1];
}

static void begin_properties(reader *in, const char *symbol)
{
    if (!in->in_entry)
        return;
    const char *kernel = last_entry(in)->compiled.mangled;
    size_t length = strcspn(symbol, " \t\"");
    in->in_properties = strncmp(kernel, symbol, length) == 0 && kernel[length] == '\0';
}

static void read_frame(reader *in)
{
    sp_kernel *compiled = &last_entry(in)->compiled;
    compiled->stack_bytes = figure(in, in->line, " bytes stack frame", SP_MAX_BYTES, 0);
    compiled->spill_store_bytes = figure(in, in->line, " bytes spill stores", SP_MAX_BYTES, 0);
    compiled->spill_load_bytes = figure(in, in->line, " bytes spill loads", SP_MAX_BYTES, 0);
    in->in_properties = false;
}

/* A "Used" line with no entry waiting is an abandoned one's, so the lines since then are mixed. */
static void mark_interleaved(reader *in)
{
    if (in->abandoned == 0)
        return;
    in->abandoned--;
    while (in->first_suspect < in->log->entry_count)
        in->log->entries[in->first_suspect++].state = SP_ENTRY_INTERLEAVED;
}

/* A file that ends inside a figure may have lost the shared bytes, which would pass for none. */
static bool is_cut_off(const reader *in, const char *figures)
{
    static const char *const units[] = {"register", "barrier", "mem",    "size",
                                        "texture",  "surface", "sampler"};
    const char *last = strrchr(figures, ',');
    for (int i = 0; i < SP_COUNT(units); i++)
        if (strstr(last ? last : figures, units[i]))
            return false;
    return in->line_end == in->log->source->length;
}

static void end_entry(reader *in, const char *figures)
{
    if (!in->in_entry) {
        mark_interleaved(in);
        return;
    }
    sp_kernel *compiled = &last_entry(in)->compiled;
    compiled->registers = figure(in, figures, " register", SP_MAX_REGISTERS, 0);
    compiled->barriers = figure(in, figures, " barrier", SP_MAX_BARRIERS, -1);
    compiled->static_bytes = figure(in, figures, " bytes smem", SP_MAX_BYTES, 0);
    compiled->stack_bytes =
        sp_max(compiled->stack_bytes,
               figure(in, figures, " bytes cumulative stack size", SP_MAX_BYTES, 0));
    last_entry(in)->state = is_cut_off(in, figures) ? SP_ENTRY_UNFINISHED : SP_ENTRY_WHOLE;
    in->in_entry = in->in_properties = false;
}

static void note_linker(reader *in)
{
    if (!in->saw_linker)
        sp_report(in->findings, SP_WARNING, place(in, in->line),
                  "this build uses separate compilation (-rdc), where linking can raise ptxas's "
                  "registers and shared bytes; a log made without it is exact");
    in->saw_linker = true;
}

static void read_line(reader *in)
{
    const char *message = after(in->line, "ptxas"), *rest;
    if (strstr(in->line, "nvlink info") || (message && strstr(message, "'__nv_static_")))
        note_linker(in);
    if (in->in_properties && strstr(in->line, " bytes stack frame"))
        read_frame(in);
    if (!message)
        return;
    if ((rest = after(message, "Compiling entry function '")))
        begin_entry(in, rest);
    else if ((rest = after(message, "Function properties for ")))
        begin_properties(in, rest);
    else if ((rest = after(message, " Used ")) && strstr(rest, " register"))
        end_entry(in, rest);
}

static const char *without_colour(sp_text *line, const char *start, size_t length)
{
    line->length = 0;
    sp_text_add(line, start, length);
    char *to = strchr(line->data, '\x1b');
    if (!to)
        return line->data;
    for (const char *from = to; *from;) {
        size_t code = from[0] == '\x1b' && from[1] == '[' ? 2 + strspn(from + 2, "0123456789;") : 0;
        if (code && (from[code] == 'm' || from[code] == 'K'))
            from += code + 1;
        else
            *to++ = *from++;
    }
    *to = '\0';
    return line->data;
}

const sp_ptxas_log *sp_read_ptxas_log(sp_arena *arena, sp_findings *findings,
                                      const sp_source *source)
{
    sp_ptxas_log *log = SP_NEW(arena, sp_ptxas_log, 1);
    log->source = source;
    sp_arena *scratch = sp_arena_child(arena);
    reader in = {.arena = arena, .findings = findings, .log = log, .symbols.arena = scratch};
    sp_text line = {.arena = scratch};
    int64_t errors = findings->errors;
    while (in.line_offset < source->length && findings->errors - errors < SP_MAX_REPORTED) {
        const char *start = source->text + in.line_offset;
        size_t length = strcspn(start, "\r\n");
        if (length) {
            in.line = without_colour(&line, start, length);
            in.line_end = in.line_offset + length;
            read_line(&in);
        }
        in.line_offset += length + 1;
    }
    sp_arena_free(scratch);
    if (log->entry_count == 0 && findings->errors == errors)
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "'%s' has no kernel's figures; ptxas writes them to standard error, so build with "
            "'nvcc -Xptxas -v ... 2> LOG'",
            source->name);
    return findings->errors == errors ? log : NULL;
}
