/* Puts a header together from its sections. */
#include "header/header.h"

#include "header/record.h"
#include "header/worst_case.h"
#include "header/writer.h"

#include <inttypes.h>

sp_header_plans sp_header_plans_for(sp_arena *arena, const sp_plans *plans, int goal)
{
    sp_header_plans chosen = {.targets = plans->plans,
                              .target_count = plans->count,
                              .no_target = plans->origin == SP_GOALS_ASSUMED};
    for (const sp_plans *instance = plans; instance; instance = instance->next)
        *SP_PUSH(arena, chosen.plans, chosen.count) = &instance->plans[goal];
    return chosen;
}

static void write_code(sp_header_writer *w)
{
    sp_header_write_includes(w);
    sp_header_write_macros(w);
    if (w->is_template)
        sp_header_code(w, "\n#ifdef __cplusplus\n");
    sp_header_write_debug_macros(w);
    sp_header_write_declare(w);
    if (w->is_template || w->has_runtime)
        sp_header_write_layout_function(w);
    sp_header_write_address_macro(w);
    sp_header_write_swizzle_helper(w);
    if (!w->is_template) {
        sp_header_write_accessors(w);
        sp_header_write_element_accessors(w);
    }
    sp_header_open_host_code(w);
    sp_header_write_host_helpers(w);
    if (w->is_template) {
        sp_header_code(w, "#endif\n");
        sp_header_write_template(w);
    } else {
        sp_header_code(w, "\n");
        sp_header_write_host_calls(w);
    }
    sp_header_code(w, "#endif\n");
    sp_header_code(w, "\n#undef @_IMPL_FN\n");
}

static void write_whole(sp_header_writer *w, const sp_header_options *options, const char *command)
{
    size_t start = w->out->length;
    sp_header_record record = sp_header_record_of(w->keep, w->plans);
    /* Two different headers with one prefix must clash, not hide each other, so the guard depends
     * on what the header says. */
    uint32_t guard = w->fingerprint = sp_header_fingerprint(&record);
    sp_header_claim_own_names(w);
    sp_header_code(w, "/* clang-format off */\n");
    sp_header_write_summary(w, command);
    sp_header_code(w, "#ifndef @_SMEM_H_%08" PRIX32 "\n#define @_SMEM_H_%08" PRIX32 "\n", guard,
                   guard);
    write_code(w);
    sp_header_code(w, "#endif\n");
    sp_write_header_record(w->out, start, &record, options);
}

bool sp_write_header(sp_text *out, sp_findings *findings, sp_header_plans plans,
                     const sp_header_options *options, const char *command)
{
    const sp_plan *own = plans.plans[0];
    const sp_layout *layout = own->resolved->layout;
    const char *prefix = options->prefix ? options->prefix : layout->name;
    if (!sp_is_identifier(prefix))
        return sp_error(findings, SP_NOWHERE, "the prefix '%s' is not a C identifier", prefix);
    sp_arena *arena = sp_arena_child(out->arena);
    sp_header_writer w = {.keep = arena,
                          .arena = sp_arena_child(arena),
                          .findings = findings,
                          .out = out,
                          .plans = plans,
                          .resolved = own->resolved,
                          .layout = layout,
                          .on = sp_dependence_of_header(arena, own->resolved),
                          .is_template = layout->template_arg_count > 0,
                          .has_runtime = layout->runtime_count > 0,
                          .named = own->placement,
                          .stack = plans.apart ? sp_traced_stack(arena, plans.apart[0])
                                               : sp_stack_of(arena, own->placement),
                          .prefix = prefix,
                          .upper_prefix = sp_header_upper(arena, prefix),
                          .scratch = {.arena = arena},
                          .names = {.arena = arena},
                          .users_names = {.arena = arena}};
    int64_t errors = findings->errors;
    if (w.is_template)
        w.named = sp_place_worst_case(arena, findings, &w.on, plans, &options->plan);
    if (w.named)
        write_whole(&w, options, command);
    sp_arena_free(arena);
    return findings->errors == errors;
}
