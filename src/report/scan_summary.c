#include "report/scan_summary.h"

#include "base/arith.h"

#include <string.h>

enum { HASH_LETTERS = 8 };

/* A file may hold one kernel several times for one architecture, and it counts once. */
enum { IS_THERE = 1, CANNOT_LAUNCH = 2, HAS_LOCAL_MEMORY = 4 };

static void count_in(sp_scan_row *row, unsigned char *counted, const sp_scanned_build *build,
                     const sp_scan_verdict *verdict)
{
    bool fails =
        verdict ? sp_outcome_of_launch(verdict) == SP_FAILS : build->kernel->refused_over > 0;
    unsigned marks = IS_THERE | (fails ? CANNOT_LAUNCH : 0U) |
                     (sp_uses_local_memory(build->kernel) ? HAS_LOCAL_MEMORY : 0U);
    unsigned fresh = marks & ~(unsigned)counted[build->identity];
    counted[build->identity] |= (unsigned char)marks;
    row->kernels += (fresh & IS_THERE) != 0;
    row->cannot_launch += (fresh & CANNOT_LAUNCH) != 0;
    row->with_local_memory += (fresh & HAS_LOCAL_MEMORY) != 0;
}

static sp_scan_row *rows_of_archs(sp_arena *arena, const sp_scan *scan, int *count)
{
    sp_scan_row *rows = SP_NEW(arena, sp_scan_row, scan->kinds.count);
    unsigned char **counted = SP_NEW(arena, unsigned char *, scan->kinds.count);
    for (*count = 0; *count < scan->kinds.count && scan->kinds.items[*count].form == SP_CUBIN;
         ++*count) {
        rows[*count].arch = scan->kinds.items[*count].arch;
        rows[*count].name = sp_arch_text(arena, rows[*count].arch);
        counted[*count] = SP_NEW(arena, unsigned char, scan->kernel_count);
    }
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        sp_arch_name arch = build->kernel->arch;
        for (int r = 0; build->kernel->origin != SP_FROM_PTX && r < *count; r++)
            if (rows[r].arch.arch == arch.arch && rows[r].arch.suffix == arch.suffix)
                count_in(&rows[r], counted[r], build,
                         build->verdict_count ? build->verdicts : NULL);
    }
    return rows;
}

static sp_scan_row row_of_target(sp_arena *arena, const sp_scan *scan, const sp_coverage *coverage)
{
    unsigned char *counted = SP_NEW(arena, unsigned char, scan->kernel_count);
    sp_scan_row row = {.name = coverage->target->name, .coverage = coverage};
    sp_image_kinds used = {0};
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        const sp_scan_verdict *verdict = sp_verdict_on(build, coverage->target);
        if (!verdict)
            continue;
        count_in(&row, counted, build, verdict);
        if (build->kernel->origin != SP_FROM_PTX)
            sp_add_kind(arena, &used, (sp_image_kind){.arch = build->kernel->arch});
    }
    row.code = sp_format(arena, "%s%s", sp_kinds_phrase(arena, used),
                         !coverage->kernels[SP_GETS_PTX] ? ""
                         : used.count                    ? ", PTX"
                                                         : "PTX");
    return row;
}

sp_scan_row *sp_scan_rows(sp_arena *arena, const sp_scan_outcome *outcome, int *count)
{
    const sp_scan *scan = outcome->scan;
    if (!scan->target_count)
        return rows_of_archs(arena, scan, count);
    sp_scan_row *rows = SP_NEW(arena, sp_scan_row, *count = scan->target_count);
    for (int t = 0; t < scan->target_count; t++)
        rows[t] = row_of_target(arena, scan, &outcome->coverage[t]);
    return rows;
}

const char *sp_change_counts_phrase(sp_arena *arena, const sp_changes *changes)
{
    const struct {
        int count;
        const char *word;
    } parts[] = {{changes->regressions, "worse"},
                 {changes->changed - changes->regressions, "changed"},
                 {changes->added, "new"},
                 {changes->removed, "gone"},
                 {changes->unchanged, "the same"}};
    sp_text text = {.arena = arena};
    for (int i = 0; i < SP_COUNT(parts); i++)
        if (parts[i].count)
            sp_list_add(&text, "%s %s", sp_commas(parts[i].count).text, parts[i].word);
    return text.length ? text.data : "none to compare";
}

sp_strings sp_scan_caveats(sp_arena *arena, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    bool threads = false, bytes = false, provisional = false, jit = false, unjudged = false;
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        bool is_guess = build->verdict_count && !sp_knows_launch(build);
        threads |= is_guess && build->launch.threads.origin < SP_LAUNCH_FROM_LAYOUT;
        bytes |= is_guess && build->launch.dynamic_bytes.origin == SP_LAUNCH_ASSUMED;
        provisional |= build->kernel->provisional && build->kernel->origin != SP_FROM_PTX;
        unjudged |= !build->verdict_count && !scan->target_count && build->kernel->arch.arch;
    }
    for (int column = 0; column < scan->column_count; column++)
        jit |= outcome->coverage[column].kernels[SP_GETS_PTX] > 0;
    const char *all[] = {
        !threads && !bytes
            ? NULL
            : sp_format(
                  arena,
                  "Compiled code does not tell the launch, so this assumes %s%s%s. State it with "
                  "--threads and --dynamic, or --launches.",
                  threads ? "256 threads (or the launch bounds)" : "",
                  threads && bytes ? " and " : "", bytes ? "no dynamic shared memory" : ""),
        !jit ? NULL
             : "The driver compiles PTX when it first loads it, so those kernels' registers and "
               "occupancy are not known.",
        !provisional
            ? NULL
            : "Some kernels are not linked yet (-rdc), and linking can raise their figures.",
        !unjudged ? NULL
                  : "Builds for an architecture that this release does not know are not judged.",
    };
    sp_strings caveats = {0};
    for (int i = 0; i < SP_COUNT(all); i++)
        if (all[i])
            *SP_PUSH(arena, caveats.items, caveats.count) = all[i];
    return caveats;
}

bool sp_knows_occupancy(const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    return build->kernel->origin != SP_FROM_PTX || !verdict->has_room;
}

const char *sp_stack_cell(sp_arena *arena, const sp_kernel *kernel)
{
    if (kernel->stack_bytes == SP_UNKNOWN)
        return sp_recurses(kernel) ? "no bound" : "?";
    return sp_format(arena, "%s", sp_commas(kernel->stack_bytes).text);
}

const char *sp_threads_cell(sp_arena *arena, const sp_scanned_build *build)
{
    return sp_format(arena, "%s%s", sp_commas(build->launch.threads.value).text,
                     build->launch.threads.origin == SP_LAUNCH_ASSUMED ? "?" : "");
}

const char *sp_built_for(sp_arena *arena, const sp_kernel *kernel)
{
    return kernel->arch.arch ? sp_arch_text(arena, kernel->arch) : "";
}

const char *sp_code_cell(sp_arena *arena, const sp_kernel *kernel)
{
    return sp_format(arena, "%s%s%s", sp_built_for(arena, kernel),
                     kernel->origin == SP_FROM_PTX ? " PTX" : "",
                     kernel->body == SP_BODY_STUB ? " stub" : "");
}

const char *sp_short_file(sp_arena *arena, const sp_scan *scan, const sp_scanned_build *build)
{
    const sp_kernel *kernel = build->kernel;
    if (!strcmp(kernel->file, scan->libraries[build->library].name))
        return scan->libraries[build->library].label;
    const char *file = kernel->file, *name = file, *folder = file;
    bool is_member = strcmp(file, kernel->path) != 0; /* as in "libops.a(gemm.o)" */
    for (const char *at = file; *at; at++) {
        if (*at == '/' || (is_member && *at == '(')) {
            folder = name;
            name = at + 1;
        }
    }
    /* Triton's files are named after the kernel, and their folders by a hash. */
    if (kernel->origin == SP_FROM_TRITON && folder < name)
        return sp_substring(arena, folder, (size_t)sp_min(name - 1 - folder, HASH_LETTERS));
    return is_member ? sp_substring(arena, name, strcspn(name, ")")) : name;
}
