/* Chooses a kernel's entry from a ptxas log. It never guesses: a wrong entry is a wrong plan. */
#include "base/names.h"
#include "kernel/log_entries.h"

#include <string.h>

enum { MAX_LISTED = 20 };

/* A symbol matches itself, and "gemm" and "ns::gemm" match "app::ns::gemm", but "::gemm" only
 * "gemm". NULL matches all. */
static bool has_name(const sp_ptxas_kernel *kernel, const char *name)
{
    if (!name)
        return true;
    if (strncmp(name, "::", 2) == 0)
        return strcmp(kernel->plain, name + 2) == 0;
    size_t length = strlen(name), whole = strlen(kernel->plain);
    return length <= whole && strcmp(kernel->plain + whole - length, name) == 0 &&
           (length == whole || kernel->plain[whole - length - 1] == ':');
}

static const char *list_kernels(sp_arena *arena, const sp_ptxas_log *log, const char *name)
{
    sp_text list = {.arena = arena};
    int count = 0;
    for (int i = 0; i < log->kernel_count; i++) {
        const sp_ptxas_kernel *kernel = &log->kernels[i];
        if (!has_name(kernel, name) || count++ >= MAX_LISTED)
            continue;
        sp_text_printf(&list, "%s%s", count > 1 ? ", " : "", kernel->plain);
        if (kernel->plain != kernel->symbol)
            sp_text_printf(&list, " (%s)", kernel->symbol);
    }
    if (count > MAX_LISTED)
        sp_text_printf(&list, " and %s more", sp_commas(count - MAX_LISTED).text);
    return sp_text_string(&list);
}

static void report_absent(sp_arena *arena, sp_findings *findings, const sp_ptxas_log *log,
                          const char *name)
{
    sp_guess guess = {.wrong = name};
    for (int i = 0; i < log->kernel_count; i++) {
        const char *plain = log->kernels[i].plain, *colon = strrchr(plain, ':');
        sp_guess_offer(&guess, colon && !strchr(name, ':') ? colon + 1 : plain);
    }
    sp_report(findings, SP_ERROR, SP_NOWHERE, "'%s' has no kernel '%s', only %s%s",
              log->source->name, name, list_kernels(arena, log, NULL),
              strchr(name, '<') ? "; give a template's instance by its mangled name"
                                : sp_guess_hint(arena, &guess));
}

static const sp_ptxas_kernel *find_kernel(sp_arena *arena, sp_findings *findings,
                                          const sp_ptxas_log *log, const char *name)
{
    const sp_ptxas_kernel *found = NULL;
    int count = 0;
    for (int i = 0; i < log->kernel_count; i++) {
        if (name && strcmp(log->kernels[i].symbol, name) == 0)
            return &log->kernels[i];
        if (has_name(&log->kernels[i], name)) {
            found = &log->kernels[i];
            count++;
        }
    }
    if (count == 1)
        return found;
    if (!name)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' has %d kernels; choose one with --kernel: %s", log->source->name, count,
                  list_kernels(arena, log, NULL));
    else if (count == 0)
        report_absent(arena, findings, log, name);
    else
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "'%s' is ambiguous: '%s' has %d kernels of that name; give --kernel a qualified or "
            "mangled one: %s",
            name, log->source->name, count, list_kernels(arena, log, name));
    return NULL;
}

static const char *spell(sp_arena *arena, sp_arch_name arch)
{
    return sp_format(arena, "sm_%d%.1s", arch.arch, &arch.suffix);
}

static void report_no_entry(sp_arena *arena, sp_findings *findings, const sp_ptxas_log *log,
                            const sp_ptxas_kernel *kernel, const sp_target *target)
{
    sp_names seen = {.arena = arena};
    sp_text list = {.arena = arena};
    for (int i = kernel->first; i >= 0; i = log->entries[i].next) {
        const char *arch = spell(arena, log->entries[i].arch);
        if (sp_names_add(&seen, arch, i) < 0)
            sp_text_printf(&list, "%s%s", list.length ? ", " : "", arch);
    }
    sp_report(findings, SP_ERROR, SP_NOWHERE,
              "'%s' has kernel '%s' for %s, but not for sm_%d; build for that too, or choose "
              "targets with -t",
              log->source->name, kernel->plain, sp_text_string(&list), target->arch);
}

/* How well an entry suits a target; 0 for not at all. sm_90 and sm_90a can stand for each other.
 * A target named as an architecture prefers its own suffix, and a GPU the most specific code, which
 * is what the driver would load. */
static int suitability(sp_arch_name entry, const sp_target *target)
{
    sp_arch_name named;
    if (entry.arch != target->arch)
        return 0;
    if (sp_parse_arch(target->name, &named) && named.suffix == entry.suffix)
        return 4;
    return entry.suffix == 'a' ? 3 : entry.suffix == 'f' ? 2 : 1;
}

static bool same_figures(const sp_kernel *a, const sp_kernel *b)
{
    return a->registers == b->registers && a->barriers == b->barriers &&
           a->static_bytes == b->static_bytes && a->stack_bytes == b->stack_bytes &&
           a->spill_store_bytes == b->spill_store_bytes &&
           a->spill_load_bytes == b->spill_load_bytes;
}

/* A kernel in a header is compiled once for each file that uses it, and all must agree. */
static bool is_sound(sp_findings *findings, const sp_ptxas_log *log, const sp_ptxas_entry *first,
                     const sp_ptxas_entry *entry)
{
    sp_loc loc = {log->source, entry->offset};
    if (entry->state == SP_ENTRY_UNFINISHED)
        return sp_error(findings, loc,
                        "no whole 'Used N registers' line follows this kernel; did the build fail, "
                        "or is the log cut short?");
    if (entry->state == SP_ENTRY_INTERLEAVED)
        return sp_error(findings, loc,
                        "this kernel's lines are interleaved with another's; build with one job, "
                        "or with 'make --output-sync'");
    if (!same_figures(&first->compiled, &entry->compiled))
        return sp_error(findings, loc,
                        "this kernel was also compiled for sm_%d on line %d, with other figures; "
                        "use the log of one build of one source file",
                        entry->arch.arch, sp_locate((sp_loc){log->source, first->offset}).line);
    return true;
}

const sp_kernel *sp_ptxas_usage(sp_arena *arena, sp_findings *findings, const sp_ptxas_log *log,
                                const char *kernel, const sp_target *target)
{
    const sp_ptxas_kernel *found = find_kernel(arena, findings, log, kernel);
    if (!found)
        return NULL;
    const sp_ptxas_entry *best = NULL;
    for (int i = found->first; i >= 0; i = log->entries[i].next)
        if (suitability(log->entries[i].arch, target) >
            (best ? suitability(best->arch, target) : 0))
            best = &log->entries[i];
    if (!best) {
        report_no_entry(arena, findings, log, found, target);
        return NULL;
    }
    for (int i = found->first; i >= 0; i = log->entries[i].next) {
        const sp_ptxas_entry *entry = &log->entries[i];
        if (entry->arch.arch == best->arch.arch && entry->arch.suffix == best->arch.suffix &&
            !is_sound(findings, log, best, entry))
            return NULL;
    }
    return &best->compiled;
}
