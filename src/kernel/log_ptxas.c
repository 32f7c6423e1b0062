/* For each kernel and architecture, ptxas prints:
 *
 *     ptxas info    : Compiling entry function '_Z4gemmPf' for 'sm_90'
 *     ptxas info    : Function properties for _Z4gemmPf
 *         16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
 *     ptxas info    : Used 64 registers, used 1 barriers, 4096 bytes smem
 *
 * The linker, in nvlink or in a JIT, prints the following. It names the target only if it has
 * several.
 *
 *     nvlink info    : Function properties for '_Z4gemmPf': (target: sm_90)
 *     nvlink info    : used 72 registers, 16 stack, 5120 bytes smem (target: sm_90)
 *
 * Device functions have properties too, which belong to no kernel. The "Used" line names nothing,
 * so if two compilers wrote at once nobody can tell whose it is. Such kernels are given a flaw. */
#include "base/arith.h"
#include "kernel/log_reader.h"

#include <stddef.h>
#include <string.h>

enum { STATIC_LIMIT = 48 * 1024, LINKER_RESERVES_THROUGH = 90 };

static const char CUT_SHORT[] = "no whole 'Used N registers' line follows this kernel; did the "
                                "build fail, or is the log cut short?";
static const char INTERLEAVED[] = "this kernel's lines are interleaved with another's; build with "
                                  "one job, or with 'make --output-sync'";

#define FIELD(name) offsetof(sp_kernel, name)

/* What may follow a number in a list of figures. */
static const struct unit {
    const char *words;
    size_t field; /* 0 for one that is not kept */
    int64_t most;
} units[] = {
    {"registers", FIELD(registers), SP_MAX_REGISTERS},
    {"barriers", FIELD(barriers), SP_MAX_BARRIERS},
    {"bytes smem", FIELD(static_bytes), SP_MAX_BYTES},
    {"bytes stack frame", FIELD(stack_bytes), SP_MAX_BYTES},
    {"bytes cumulative stack size", FIELD(stack_bytes), SP_MAX_BYTES},
    {"stack", FIELD(stack_bytes), SP_MAX_BYTES},
    {"bytes spill stores", FIELD(spill_store_bytes), SP_MAX_BYTES},
    {"bytes spill loads", FIELD(spill_load_bytes), SP_MAX_BYTES},
    {"bytes lmem", 0, SP_MAX_BYTES},
    {"bytes cmem[", 0, SP_MAX_BYTES},
};

static void complain_of_figure(sp_build_log *in, sp_loc loc, const struct unit *unit)
{
    sp_report(in->findings, SP_ERROR, loc, "expected 0 to %s %s", sp_commas(unit->most).text,
              unit->words);
}

/* An item that is not a number and a known unit. It may be a figure that a later toolkit adds, and
 * is then skipped. False if it is the beginning of a known one, or no figure at all. */
static bool skip_other_item(sp_build_log *in, sp_loc loc, bool has_number)
{
    sp_log_skip_blanks(&in->cursor);
    size_t length = strcspn(in->cursor.at, ",\r\n");
    const char *item = sp_substring(in->scratch, in->cursor.at, length);
    for (const struct unit *unit = units; unit < units + SP_COUNT(units); unit++) {
        if (!strncmp(unit->words, item, length))
            return false;
        const char *found = strstr(item, unit->words);
        if (found && !found[strlen(unit->words)] && !strchr(item, ':')) {
            complain_of_figure(in, loc, unit);
            return false;
        }
    }
    if (!has_number || *item < 'a' || *item > 'z')
        return false;
    in->cursor.at += length;
    return true;
}

static bool read_item(sp_build_log *in, sp_kernel *kernel)
{
    sp_log_accept(&in->cursor, "used");
    sp_loc loc = sp_log_place(in);
    int64_t value, bank;
    bool has_number = sp_log_number(&in->cursor, &value);
    for (const struct unit *unit = units; has_number && unit < units + SP_COUNT(units); unit++) {
        if (!sp_log_accept(&in->cursor, unit->words))
            continue;
        if (value > unit->most)
            complain_of_figure(in, loc, unit);
        int64_t *field = (int64_t *)((char *)kernel + unit->field);
        if (unit->field)
            *field = sp_max(*field, value);
        return !strchr(unit->words, '[') ||
               (sp_log_number(&in->cursor, &bank) && sp_log_accept(&in->cursor, "]"));
    }
    return skip_other_item(in, loc, has_number);
}

/* False if the list is cut short: it may then have lost the shared bytes, which would pass for
 * none. */
static bool read_figures(sp_build_log *in, sp_kernel *kernel)
{
    do {
        if (!read_item(in, kernel))
            return false;
    } while (sp_log_accept(&in->cursor, ","));
    return true;
}

/* Reads "(target: sm_80)", if that is what follows. */
static sp_arch_name read_target(sp_build_log *in)
{
    sp_arch_name arch;
    const char *name =
        sp_log_accept(&in->cursor, "(target:") ? sp_log_word(&in->cursor, in->scratch, ")") : NULL;
    return name && sp_parse_arch(name, &arch) ? arch : (sp_arch_name){0};
}

/* Reads a kernel's first line, from the symbol on. */
static void begin_kernel(sp_build_log *in, bool from_linker)
{
    if (in->waiting >= 0 && in->abandoned++ == 0)
        in->first_suspect = in->waiting;
    in->waiting = -1;
    in->in_properties = false;

    sp_loc loc = sp_log_place(in);
    const char *symbol = sp_log_word(&in->cursor, in->scratch, from_linker ? "':" : "' for '");
    const char *name = symbol && !from_linker ? sp_log_word(&in->cursor, in->scratch, "'") : NULL;
    sp_arch_name arch = from_linker ? read_target(in) : (sp_arch_name){0};
    if (!symbol || (!from_linker && !(name && sp_parse_arch(name, &arch)))) {
        sp_report(in->findings, SP_ERROR, loc,
                  "expected a kernel and its architecture, as in 'NAME' for 'sm_90'; was the line "
                  "cut short, or put through c++filt?");
        return;
    }
    in->waiting = in->list->count;
    sp_kernel *kernel = sp_log_add_kernel(in, in->list, symbol, loc);
    kernel->arch = arch;
    kernel->flaw = CUT_SHORT;
    kernel->from_linker = from_linker;
    kernel->reserve_through = from_linker ? LINKER_RESERVES_THROUGH : 0;
    /* Under -rdc, a kernel of internal linkage gets this prefix. */
    in->unlinked |= !strncmp(symbol, "__nv_static_", 12);
}

static void begin_properties(sp_build_log *in)
{
    sp_log_skip_blanks(&in->cursor);
    in->last_function = in->cursor.at;
    in->in_properties = in->waiting >= 0 &&
                        sp_log_accept(&in->cursor, in->list->items[in->waiting].mangled) &&
                        !sp_word_length(in->cursor.at);
}

void sp_log_read_frame(sp_build_log *in)
{
    sp_log_cursor start = in->cursor;
    int64_t bytes;
    if (!sp_log_number(&in->cursor, &bytes))
        in->cursor.at++; /* a "0x" with no digits */
    if (!sp_log_accept(&in->cursor, "bytes stack frame"))
        return;
    in->cursor = start;
    read_figures(in, &in->list->items[in->waiting]);
    in->in_properties = false;
}

/* A "Used" line with no kernel waiting. If one was abandoned, the lines since then are mixed. If
 * not, it was pasted alone. */
static sp_kernel *owner_of_loose_figures(sp_build_log *in)
{
    if (in->abandoned) {
        in->abandoned--;
        for (; in->first_suspect < in->list->count; in->first_suspect++)
            in->list->items[in->first_suspect].flaw = INTERLEAVED;
    }
    size_t length = in->last_function ? sp_word_length(in->last_function) : 0;
    const char *symbol = length ? sp_substring(in->scratch, in->last_function, length) : "kernel";
    return sp_log_add_kernel(in, &in->loose, symbol, sp_log_place(in));
}

static void end_kernel(sp_build_log *in)
{
    sp_kernel *kernel =
        in->waiting < 0 ? owner_of_loose_figures(in) : &in->list->items[in->waiting];
    bool whole = read_figures(in, kernel) && kernel->registers >= 0;
    kernel->flaw = whole ? NULL : CUT_SHORT;
    /* ptxas leaves out what is 0. Older toolkits count no barriers, so those stay unknown. */
    kernel->static_bytes = sp_max(kernel->static_bytes, 0);
    kernel->stack_bytes = sp_max(kernel->stack_bytes, 0);
    if (!kernel->from_linker) {
        kernel->spill_store_bytes = sp_max(kernel->spill_store_bytes, 0);
        kernel->spill_load_bytes = sp_max(kernel->spill_load_bytes, 0);
    }
    in->waiting = -1;
    in->in_properties = false;
    in->last_function = NULL;
}

/* "(C7508) Potential Performance Loss: 'setmaxnreg' ignored; ...", which names no kernel. */
static void read_notice(sp_build_log *in, sp_loc loc)
{
    int64_t code;
    if (!sp_log_number(&in->cursor, &code) ||
        !sp_log_accept(&in->cursor, ") Potential Performance Loss: 'setmaxnreg' ignored") ||
        in->warned_of_setmaxnreg)
        return;
    in->warned_of_setmaxnreg = true;
    const char *cure = code == 7504   ? "build that file without -rdc"
                       : code == 7505 ? "build that file without -G"
                                      : "give the kernel __launch_bounds__ or __maxnreg__, so that "
                                        "ptxas knows the registers at launch";
    sp_report(in->findings, SP_WARNING, loc,
              "ptxas ignored setmaxnreg in a kernel of this build (C%d), so its warpgroups keep "
              "the registers that they launch with; %s",
              (int)sp_min(code, 99999), cure);
}

void sp_log_read_info(sp_build_log *in)
{
    sp_log_cursor *cursor = &in->cursor;
    sp_loc loc = sp_log_place(in);
    if (sp_log_accept(cursor, "Compiling entry function '")) {
        begin_kernel(in, false);
    } else if (sp_log_accept(cursor, "Function properties for '")) {
        begin_kernel(in, true);
    } else if (sp_log_accept(cursor, "Function properties for")) {
        begin_properties(in);
    } else if (sp_log_accept(cursor, "(C")) {
        read_notice(in, loc);
    } else if (sp_log_accept(cursor, "Used") || sp_log_accept(cursor, "used")) {
        /* Other tools also say "info: used". */
        sp_log_cursor ahead = *cursor;
        int64_t registers;
        if (in->waiting >= 0 ||
            (sp_log_number(&ahead, &registers) && sp_log_accept(&ahead, "registers")))
            end_kernel(in);
    }
}

/* "Entry function 'k' uses too much shared data (0x10004 bytes, 0xc000 max)". */
void sp_log_read_error(sp_build_log *in)
{
    sp_log_cursor *cursor = &in->cursor;
    if (!sp_log_accept(cursor, "Entry function '"))
        return;
    sp_loc loc = sp_log_place(in);
    const char *symbol = sp_log_word(cursor, in->scratch, "' uses too much shared data (");
    int64_t bytes, limit;
    if (!symbol)
        return;
    if (!sp_log_number(cursor, &bytes) || !sp_log_accept(cursor, "bytes,") ||
        !sp_log_number(cursor, &limit) || !sp_log_accept(cursor, "max)") || !limit ||
        sp_max(bytes, limit) > SP_MAX_BYTES) {
        sp_report(in->findings, SP_ERROR, sp_log_place(in),
                  "expected the kernel's bytes and their limit, as in (0x10004 bytes, 0xc000 max); "
                  "was the line cut short?");
        return;
    }
    sp_kernel *kernel = sp_log_add_kernel(in, &in->refused, symbol, loc);
    kernel->static_bytes = bytes;
    kernel->refused_over = limit;
    kernel->arch = read_target(in);
    kernel->arch_specific = limit > STATIC_LIMIT;
}

static void append(sp_build_log *in, const sp_kernel *kernel)
{
    *SP_PUSH(in->arena, in->list->items, in->list->count) = *kernel;
}

static const char *refusal_key(sp_arena *arena, const sp_kernel *kernel)
{
    return sp_format(arena, "%s %s", sp_commas(kernel->static_bytes).text, kernel->mangled);
}

/* With -v, a kernel that ptxas refused is then listed like any other. */
static void add_refusals(sp_build_log *in, int first)
{
    sp_names listed = {.arena = in->arena};
    /* The build stops at a refusal, so of several listings it is the last. */
    for (int i = in->list->count - 1; in->refused.count && i >= first; i--)
        sp_names_add(&listed, refusal_key(in->arena, &in->list->items[i]), i);
    for (int i = 0; i < in->refused.count; i++) {
        const sp_kernel *refusal = &in->refused.items[i];
        int same = sp_names_add(&listed, refusal_key(in->arena, refusal), in->list->count);
        if (same < 0) {
            append(in, refusal);
        } else {
            in->list->items[same].refused_over = refusal->refused_over;
            in->list->items[same].arch_specific = refusal->arch_specific;
        }
    }
}

void sp_log_finish_ptxas(sp_build_log *in, int first)
{
    bool has_others = in->list->count > first;
    for (int i = 0; !has_others && i < in->loose.count; i++)
        append(in, &in->loose.items[i]);
    add_refusals(in, first);
}
