/* A log may be a whole build's output. Each tool's messages are found by the phrase that begins
 * them, anywhere in a line, and all else is skipped. */
#include "kernel/log.h"

#include "kernel/log_reader.h"

#include <string.h>

enum { MAX_PREFIX_BYTES = 200 };

static void note_unlinked(sp_build_log *in)
{
    in->unlinked = true;
}

static void read_linker_info(sp_build_log *in)
{
    note_unlinked(in);
    sp_log_read_info(in);
}

static const struct {
    const char *phrase;
    void (*read)(sp_build_log *in);
} beginnings[] = {
    {"info :", sp_log_read_info},        {"error :", sp_log_read_error},
    {"arch =", sp_log_read_image},       {"Function", sp_log_read_function},
    {"REG:", sp_log_read_stray_figures}, {"out of resource:", sp_log_read_triton},
    {"nvlink info :", read_linker_info}, {"ptxasOptions = --compile-only", note_unlinked},
};

bool sp_is_compiler_log(const char *text)
{
    static const char *const phrases[] = {"Compiling entry function",
                                          "Function properties for",
                                          "uses too much shared",
                                          " registers, ",
                                          "  REG:",
                                          "out of resource: "};
    for (int i = 0; i < SP_COUNT(phrases); i++) {
        if (strstr(text, phrases[i]))
            return true;
    }
    return false;
}

/* What stands on a line before a phrase, less the name of the tool that printed it. */
static size_t prefix_length(const char *line, const char *phrase)
{
    size_t length = (size_t)(phrase - line);
    if (length > MAX_PREFIX_BYTES)
        return 0;
    for (size_t i = 0; i < length; i++) {
        if (!strncmp(line + i, "ptxas ", 6) || !strncmp(line + i, "nvlink ", 7))
            return i;
    }
    return length;
}

static void read_messages(sp_build_log *in)
{
    int64_t errors = in->findings->errors;
    const char *line = in->source->text;
    for (const char *at = line; *at && in->findings->errors - errors < SP_MAX_REPORTED;) {
        const char *next = at + 1;
        if (in->in_properties && *at >= '0' && *at <= '9') {
            in->cursor.at = at;
            sp_log_read_frame(in);
            next = in->cursor.at;
        }
        for (int i = 0; i < SP_COUNT(beginnings) && next == at + 1; i++) {
            if (*at != beginnings[i].phrase[0])
                continue;
            sp_log_cursor trial = {at, line, prefix_length(line, at)};
            if (!sp_log_accept(&trial, beginnings[i].phrase))
                continue;
            in->cursor = trial;
            sp_arena_reset(in->scratch);
            beginnings[i].read(in);
            next = in->cursor.at;
        }
        for (; at < next; at++) {
            if (*at == '\n' || *at == '\r')
                line = at + 1;
        }
    }
}

bool sp_read_compiler_log(sp_arena *arena, sp_findings *findings, const sp_source *source,
                          sp_kernel_list *list)
{
    sp_build_log in = {.arena = arena,
                       .scratch = sp_arena_child(arena),
                       .findings = findings,
                       .source = source,
                       .list = list,
                       .waiting = -1,
                       .triton_names.arena = arena};
    int first = list->count;
    int64_t errors = findings->errors;
    read_messages(&in);
    sp_arena_free(in.scratch);
    sp_log_finish_ptxas(&in, first);
    for (int i = first; i < list->count; i++) {
        sp_kernel *kernel = &list->items[i];
        kernel->provisional = in.unlinked && !kernel->from_linker && !kernel->refused_over;
        if (kernel->provisional)
            kernel->reserve_through = 0;
        sp_settle_arch(kernel, kernel->arch);
    }
    sp_prefer_linked(arena, list, first);
    if (list->count == first && findings->errors == errors)
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "'%s' has no kernel's figures; ptxas writes them to standard error, so build with "
            "'nvcc -Xptxas -v ... 2> LOG'",
            source->name);
    return findings->errors == errors;
}
