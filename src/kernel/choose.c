#include "kernel/choose.h"

#include "kernel/log.h"
#include "kernel/names.h"

#include <string.h>

enum { MAX_LISTED = 20 };

/* The first build of each kernel that `name` matches at least so well. */
static sp_kernel_list distinct_matches(sp_arena *arena, sp_kernel_list all, const char *name,
                                       sp_name_match least)
{
    sp_kernel_list found = {0};
    sp_names seen = {.arena = arena};
    for (const sp_kernel *kernel = all.items; kernel < all.items + all.count; kernel++) {
        if (sp_match_kernel(kernel, name) >= least && sp_names_add(&seen, kernel->mangled, 0) < 0)
            *SP_PUSH(arena, found.items, found.count) = *kernel;
    }
    return found;
}

static const char *list_names(sp_arena *arena, sp_kernel_list kernels)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < kernels.count && i < MAX_LISTED; i++) {
        sp_list_add(&list, "%s", kernels.items[i].name);
        if (strcmp(kernels.items[i].name, kernels.items[i].mangled) != 0)
            sp_text_printf(&list, " (%s)", kernels.items[i].mangled);
    }
    if (kernels.count > MAX_LISTED)
        sp_text_printf(&list, " and %s more", sp_commas(kernels.count - MAX_LISTED).text);
    return sp_text_string(&list);
}

static void report_absent(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                          const char *name, const char *from)
{
    sp_kernel_list kernels = distinct_matches(arena, all, NULL, SP_MATCHES_GLOB);
    sp_guess guess = {.wrong = name};
    for (int i = 0; i < kernels.count; i++) {
        /* Offer each name in the form that was typed: with or without arguments and namespaces. */
        const char *own = kernels.items[i].name;
        own = strchr(name, ':') ? own : sp_unqualified(own);
        sp_guess_offer(&guess,
                       strchr(name, '<') ? own : sp_substring(arena, own, strcspn(own, "<")));
    }
    sp_report(findings, SP_ERROR, SP_NOWHERE, "%s has no kernel '%s', only %s%s", from, name,
              list_names(arena, kernels), sp_guess_hint(arena, &guess));
}

static bool is_one_template(sp_kernel_list kernels)
{
    size_t stem = strcspn(kernels.items->name, "<") + 1;
    for (int i = 0; i < kernels.count; i++)
        if (!strchr(kernels.items[i].name, '<') ||
            strncmp(kernels.items[i].name, kernels.items->name, stem) != 0)
            return false;
    return true;
}

static sp_kernel_list choose(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                             const char *name, const char *from, bool whole_template)
{
    sp_kernel_list builds = {0};
    sp_name_match best = SP_MATCHES_GLOB;
    for (int i = 0; i < all.count; i++) {
        sp_name_match match = sp_match_kernel(&all.items[i], name);
        best = match > best ? match : best;
    }
    /* A plain name may as well mean a template of that name. */
    if (best == SP_MATCHES_NAME && !strchr(name, '<'))
        best = SP_MATCHES_TEMPLATE;
    sp_kernel_list found = all.count ? distinct_matches(arena, all, name, best) : all;
    bool is_clear = found.count == 1 || (found.count && whole_template && is_one_template(found));
    if (!all.count)
        sp_report(findings, SP_ERROR, SP_NOWHERE, "%s has no CUDA kernel", from);
    else if (!found.count)
        report_absent(arena, findings, all, name, from);
    else if (!is_clear && !name)
        sp_report(findings, SP_ERROR, SP_NOWHERE, "%s has %s kernels; choose one with --kernel: %s",
                  from, sp_commas(found.count).text, list_names(arena, found));
    else if (!is_clear)
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "'%s' is ambiguous: %s has %s kernels of that name; give --kernel one in full: %s",
            name, from, sp_commas(found.count).text, list_names(arena, found));
    sp_names chosen = {.arena = arena};
    for (int i = 0; is_clear && i < found.count; i++)
        sp_names_add(&chosen, found.items[i].mangled, 0);
    for (int i = 0; is_clear && i < all.count; i++) {
        if (sp_names_find(&chosen, all.items[i].mangled) >= 0)
            *SP_PUSH(arena, builds.items, builds.count) = all.items[i];
    }
    return builds;
}

sp_kernel_list sp_choose_kernel(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                                const char *name, const char *from)
{
    return choose(arena, findings, all, name, from, false);
}

sp_kernel_list sp_choose_template(sp_arena *arena, sp_findings *findings, sp_kernel_list all,
                                  const char *name, const char *from)
{
    return choose(arena, findings, all, name, from, true);
}

bool sp_is_one_kernel(sp_arena *arena, sp_findings *findings, sp_kernel_list builds)
{
    sp_kernel_list kernels = distinct_matches(arena, builds, NULL, SP_MATCHES_GLOB);
    return kernels.count <= 1 ||
           sp_error(findings, SP_NOWHERE,
                    "'%.*s' is ambiguous: '%s' has %s kernels of that name; give --kernel one in "
                    "full: %s",
                    (int)strcspn(builds.items->name, "<"), builds.items->name, builds.items->file,
                    sp_commas(kernels.count).text, list_names(arena, kernels));
}

/* 0 if it does not run there. A build whose architecture is not known comes last, and a target that
 * is named as an architecture prefers the build of exactly that name. */
static int suitability(const sp_kernel *build, const sp_target *target)
{
    if (build->origin == SP_FROM_PTX)
        return 0;
    if (!build->arch.arch)
        return 1;
    int rank = sp_code_rank(build->arch, SP_CUBIN, target->arch);
    sp_arch_name named;
    bool is_named = sp_parse_arch(target->name, &named) && named.arch == build->arch.arch &&
                    named.suffix == build->arch.suffix;
    return !rank ? 0 : is_named ? INT32_MAX : rank + 1;
}

static void report_no_build(sp_arena *arena, sp_findings *findings, sp_kernel_list builds,
                            const sp_target *target)
{
    sp_names seen = {.arena = arena};
    sp_text list = {.arena = arena};
    bool has_ptx = false;
    for (const sp_kernel *build = builds.items; build < builds.items + builds.count; build++) {
        bool is_ptx = build->origin == SP_FROM_PTX;
        const char *arch =
            sp_format(arena, "%s%s", sp_arch_text(arena, build->arch), is_ptx ? " as PTX" : "");
        has_ptx |= is_ptx && sp_code_rank(build->arch, SP_PTX, target->arch);
        if (sp_names_add(&seen, arch, 0) < 0)
            sp_list_add(&list, "%s", arch);
    }
    sp_report(findings, SP_ERROR, SP_NOWHERE,
              "'%s' has kernel '%s' for %s, but not for sm_%d%s; build for that too, or choose "
              "targets with -t",
              builds.items->file, builds.items->name, sp_text_string(&list), target->arch,
              has_ptx ? ", where the driver would compile the PTX to figures that are not known"
                      : "");
}

static bool agree(int64_t a, int64_t b)
{
    return a == b || a == SP_UNKNOWN || b == SP_UNKNOWN;
}

/* A kernel in a header is compiled once for each file that uses it, and all must agree. */
static bool is_sound(sp_arena *arena, sp_findings *findings, const sp_kernel *chosen,
                     const sp_kernel *build)
{
    if (build->flaw)
        return sp_error(findings, build->loc, "%s", build->flaw);
    if (agree(chosen->registers, build->registers) && agree(chosen->barriers, build->barriers) &&
        agree(chosen->static_bytes, build->static_bytes) &&
        agree(chosen->dynamic_bytes, build->dynamic_bytes) &&
        agree(chosen->stack_bytes, build->stack_bytes) &&
        agree(chosen->spill_store_bytes, build->spill_store_bytes) &&
        agree(chosen->spill_load_bytes, build->spill_load_bytes))
        return true;
    const char *line =
        chosen->loc.source ? sp_format(arena, " on line %d", sp_locate(chosen->loc).line) : "";
    return sp_error(findings, build->loc,
                    "'%s' in '%s' was also compiled in '%s'%s, with other figures; give only the "
                    "build that you mean",
                    build->name, build->file, chosen->file, line);
}

const sp_kernel *sp_choose_build(sp_arena *arena, sp_findings *findings, sp_kernel_list builds,
                                 const sp_target *target)
{
    const sp_kernel *best = NULL, *end = builds.items + builds.count;
    int top = 0;
    for (const sp_kernel *build = builds.items; build < end; build++) {
        int rank = suitability(build, target);
        if (rank > top || (rank && rank == top && best->provisional && !build->provisional)) {
            best = build;
            top = rank;
        }
    }
    if (!best) {
        report_no_build(arena, findings, builds, target);
        return NULL;
    }
    for (const sp_kernel *build = builds.items; build < end; build++) {
        if (suitability(build, target) == top && build->provisional == best->provisional &&
            !strcmp(build->mangled, best->mangled) && !is_sound(arena, findings, best, build))
            return NULL;
    }
    sp_kernel *chosen = sp_copy(arena, best, 1, sizeof *best);
    if (!chosen->arch.arch)
        sp_settle_arch(chosen, (sp_arch_name){target->arch, target->suffix});
    return chosen;
}
