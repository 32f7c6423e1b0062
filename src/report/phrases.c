#include "report/phrases.h"

#include "base/arith.h"
#include "layout/banks.h"
#include "plan/placement.h"
#include "scan/build.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAMES = 8, MAX_VALUES = 8, MAX_RUNS = 6, MAX_DIMENSIONS = 8 };

/* A quotient to one decimal, which is left out only if it is exactly 0. */
static const char *quotient(sp_arena *arena, int64_t value, int64_t divisor, const char *unit)
{
    if (value % divisor == 0)
        return sp_format(arena, "%" PRId64 "%s", value / divisor, unit);
    int64_t tenths = value / divisor * 10 + (value % divisor * 10 + divisor / 2) / divisor;
    return sp_format(arena, "%" PRId64 ".%" PRId64 "%s", tenths / 10, tenths % 10, unit);
}

const char *sp_short_size(sp_arena *arena, int64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    int unit = 0;
    while (unit + 1 < SP_COUNT(units) && bytes >> (10 * (unit + 1)) > 0)
        unit++;
    return quotient(arena, bytes, INT64_C(1) << (10 * unit), units[unit]);
}

const char *sp_percent(sp_arena *arena, int64_t part, int64_t whole)
{
    return quotient(arena, part * 100, sp_max(whole, 1), "%");
}

const char *sp_name_list(sp_arena *arena, const char *const *names, int count)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < count && i < MAX_NAMES; i++)
        sp_list_add(&list, "%s", names[i]);
    if (count > MAX_NAMES)
        sp_text_printf(&list, " and %s more", sp_commas(count - MAX_NAMES).text);
    return sp_text_string(&list);
}

const char *sp_by_target(sp_arena *arena, const char *const *names, const char *const *values,
                         int count)
{
    sp_text text = {.arena = arena};
    bool *said = SP_NEW(arena, bool, count);
    const char **alike = SP_NEW(arena, const char *, count);
    for (int i = 0, shown = 0; i < count; i++) {
        if (said[i] || !values[i])
            continue;
        if (shown++ == MAX_VALUES) {
            sp_text_put(&text, "; other targets are left out");
            break;
        }
        int alike_count = 0;
        for (int j = i; j < count; j++) {
            if (values[j] && strcmp(values[i], values[j]) == 0) {
                said[j] = true;
                alike[alike_count++] = names[j];
            }
        }
        if (alike_count == count)
            return values[i];
        sp_text_printf(&text, "%s%s on %s", text.length ? "; " : "", values[i],
                       sp_name_list(arena, alike, alike_count));
    }
    return text.data;
}

const char *sp_faults_phrase(sp_arena *arena, unsigned faults)
{
    sp_text list = {.arena = arena};
    for (sp_code code = 0; code < SP_CODE_COUNT; code++)
        if (faults & SP_CODE_BIT(code))
            sp_list_add(&list, "%s", sp_code_name(code));
    for (char *dash = list.data; dash && (dash = strchr(dash, '-'));)
        *dash = ' ';
    return sp_text_string(&list);
}

const char *sp_limiter_phrase(sp_arena *arena, const sp_residency *residency)
{
    unsigned faults = (unsigned)residency->too_large << SP_TOO_LARGE |
                      (unsigned)residency->too_many_threads << SP_TOO_MANY_THREADS |
                      (unsigned)residency->too_many_registers << SP_TOO_MANY_REGISTERS;
    if (faults)
        return sp_faults_phrase(arena, faults);
    sp_text list = {.arena = arena};
    for (int i = 0; i < SP_LIMIT_COUNT; i++) {
        bool shortened = i == SP_LIMIT_SHARED && residency->limiters != 1U << i;
        if (residency->limiters & 1U << i)
            sp_list_add(&list, "%s", shortened ? "shared" : sp_limiter_title((sp_limiter)i));
    }
    /* No resource stops a block whose cluster or instructions the target cannot take. */
    return list.length ? list.data : "bad cluster or unsupported";
}

const char *sp_residency_phrase(sp_arena *arena, const sp_target *target,
                                const sp_residency *residency)
{
    const char *limiters = sp_limiter_phrase(arena, residency);
    if (residency->blocks == 0)
        return sp_format(arena, "cannot launch: %s", limiters);
    return sp_format(
        arena, "%s, %s (%s), limited by %s", sp_counted(arena, residency->blocks, "block"),
        sp_counted(arena, residency->warps, "warp"),
        sp_percent(arena, residency->warps * SP_WARP_LANES, target->max_threads_per_sm), limiters);
}

const char *sp_dimensions_phrase(sp_arena *arena, const int64_t size[3])
{
    sp_text text = {.arena = arena};
    int count = size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
    for (int i = 0; i < count; i++)
        sp_text_printf(&text, "%s%" PRId64, i ? "x" : "", size[i]);
    return text.data;
}

const char *sp_features_phrase(sp_arena *arena, const sp_judged_launch *judged)
{
    sp_text list = {.arena = arena};
    const sp_launch *launch = &judged->check.launch;
    const sp_launch_shape *shape = &judged->shape;
    if (launch->cluster_size > 1)
        sp_list_add(&list, "clusters of %s",
                    shape->cluster[0] ? sp_dimensions_phrase(arena, shape->cluster)
                                      : sp_commas(launch->cluster_size).text);
    if (shape->cooperative)
        sp_list_add(&list, "cooperative");
    if (sp_uses_budgets(shape->warpgroups)) {
        sp_list_add(&list, "budgets");
        for (int i = 0; i < shape->warpgroups.count; i++)
            sp_text_printf(&list, "%c%" PRId64, i ? '/' : ' ', shape->warpgroups.registers[i]);
    }
    if (launch->tensor_columns)
        sp_list_add(
            &list, "%s",
            sp_counted(arena, sp_tensor_allocation(launch->tensor_columns), "tensor column"));
    return list.data;
}

const char *sp_local_memory_phrase(sp_arena *arena, const sp_kernel *compiled)
{
    return compiled && sp_uses_local_memory(compiled) ? sp_stack_phrase(arena, compiled) : NULL;
}

const char *sp_axis_phrase(sp_sweep_axis axis)
{
    static const char *const phrases[] = {[SP_SWEEP_THREADS] = "threads per block",
                                          [SP_SWEEP_REGISTERS] = "registers per thread",
                                          [SP_SWEEP_SHARED] = "shared bytes per block"};
    return phrases[axis];
}

const char *sp_phases_phrase(sp_arena *arena, const sp_flow *flow, sp_runs phases)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < phases.count && i < MAX_RUNS; i++) {
        sp_run run = phases.items[i];
        sp_list_add(&list, "%s", flow->phases[run.begin]);
        if (run.end - run.begin > 1)
            sp_text_printf(&list, "..%s", flow->phases[run.end - 1]);
    }
    if (phases.count > MAX_RUNS)
        sp_text_printf(&list, " and %s more", sp_commas(phases.count - MAX_RUNS).text);
    return sp_text_string(&list);
}

const char *sp_access_phrase(sp_arena *arena, const sp_access_desc *access)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < access->index.count && i < MAX_DIMENSIONS; i++) {
        const sp_expr *index = access->index.items[i];
        if (index->text)
            sp_text_printf(&text, "[%s]", index->text);
        else
            sp_text_printf(&text, "[%" PRId64 "]", index->value);
    }
    if (access->index.count > MAX_DIMENSIONS)
        sp_text_put(&text, "...");
    return sp_text_string(&text);
}

const char *sp_wavefronts_phrase(sp_arena *arena, const sp_buffer *buffer, int access,
                                 int64_t offset)
{
    const sp_access *resolved = &buffer->accesses[access];
    return sp_format(arena, "%s takes %s (ideal %d)",
                     sp_access_phrase(arena, &buffer->desc->accesses[access]),
                     sp_counted(arena, sp_buffer_wavefronts(buffer, resolved, offset), "wavefront"),
                     sp_ideal_wavefronts(resolved->width));
}

const char *sp_no_loop_phrase(const sp_placement *placement)
{
    bool reuses =
        placement->handover_count || (placement->tensor && placement->tensor->handover_count);
    if (!reuses || placement->resolved->layout->flow.loop_count)
        return NULL;
    return "Memory is reused, and no loop was assumed. If the kernel runs a phase again after a "
           "later one, say so in \"loops\", or the reuse may be a race.";
}

const char *sp_placement_phrase(sp_arena *arena, const sp_placement *placement)
{
    sp_text text = {.arena = arena};
    sp_memory_space space = placement->resolved->space;
    sp_text_put(&text, sp_counted(arena, placement->bytes, sp_spaces[space].unit));
    if (placement->no_overlap)
        sp_list_add(&text, "with no reuse (--no-overlap)");
    if (placement->optimal)
        sp_list_add(&text, "proved minimal%s",
                    sp_has_pins(placement->resolved) ? " for these pins" : "");
    else
        sp_list_add(&text, "not proved minimal: %s above the lower bound of %s",
                    sp_commas(placement->bytes - placement->lower_bound).text,
                    sp_commas(placement->lower_bound).text);
    if (placement->unpacked_bytes > placement->bytes && !placement->collision_count)
        sp_text_printf(&text, "; reuse saves %s of %s",
                       sp_commas(placement->unpacked_bytes - placement->bytes).text,
                       sp_commas(placement->unpacked_bytes).text);
    if (space == SP_TENSOR && placement->bytes)
        sp_text_printf(&text, "; the allocation is %s",
                       sp_commas(sp_tensor_allocation(placement->bytes)).text);
    return text.data;
}

/* `counts` has the number of targets whose launch has each outcome. */
static const char *fit_phrase(sp_arena *arena, const sp_plans *plans, const int *counts)
{
    static const char *const verbs[] = {"fits", "is not judged on", "does not fit"};
    int fitting = counts[SP_HOLDS], unjudged = counts[SP_UNJUDGED];
    if (plans->count == 1)
        return sp_format(arena, "%s %s", verbs[plans->plans->judged->outcome],
                         plans->plans->target.name);
    if (fitting == plans->count)
        return fitting == 2 ? "fits both targets"
                            : sp_format(arena, "fits all %d targets", fitting);
    if (unjudged)
        return sp_format(arena, "fits %d of %d targets, and is not judged on %d", fitting,
                         plans->count, unjudged);
    if (fitting == 0)
        return plans->count == 2 ? "fits neither target"
                                 : sp_format(arena, "fits none of %d targets", plans->count);
    return sp_format(arena, "fits %d of %d targets", fitting, plans->count);
}

const char *sp_only_if_phrase(sp_arena *arena, const sp_judged_launch *const *launches, int count)
{
    const char **names = SP_NEW(arena, const char *, count);
    const char **values = SP_NEW(arena, const char *, count);
    int holding = 0;
    for (int i = 0; i < count; i++) {
        if (sp_is_yes(launches[i]->outcome)) {
            names[holding] = launches[i]->target.name;
            values[holding++] = sp_conditions_phrase(arena, launches[i]->conditions);
        }
    }
    const char *conditions = sp_by_target(arena, names, values, holding);
    return conditions ? sp_format(arena, " with %s", conditions) : "";
}

const char *sp_verdict_phrase(sp_arena *arena, const sp_plans *plans)
{
    int64_t least = INT64_MAX, most = 0;
    int counts[SP_FAILS + 1] = {0};
    sp_outcome of_fitting = SP_HOLDS;
    unsigned faults = 0; /* of launches whose blocks run */
    const sp_judged_launch **launches = SP_NEW(arena, const sp_judged_launch *, plans->count);
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        least = sp_min(least, plan->placement->bytes);
        most = sp_max(most, plan->placement->bytes);
        launches[i] = plan->judged;
        counts[plan->judged->outcome]++;
        if (sp_is_yes(plan->judged->outcome))
            of_fitting = sp_both(of_fitting, sp_outcome_of_plan(plan));
        faults |= plan->block_runs ? plan->judged->check.faults : 0;
    }
    sp_text text = {.arena = arena};
    if (least < most)
        sp_text_printf(&text, "%s to ", sp_commas(least).text);
    if (plans->layout->static_storage)
        sp_text_printf(&text, "%s (launch with 0)", sp_counted(arena, most, "static byte"));
    else
        sp_text_put(&text, sp_counted(arena, most, "launch byte"));
    sp_list_add(&text, "%s", fit_phrase(arena, plans, counts));
    sp_text_put(&text, of_fitting == SP_FAILS ? " but has problems"
                       : of_fitting == SP_UNJUDGED
                           ? " but is not fully judged"
                           : sp_only_if_phrase(arena, launches, plans->count));
    if (faults & 1U << SP_REGISTER_BUDGET)
        sp_text_put(&text, ": its register budgets cannot be met");
    else if (sp_outcome_of_codes(faults) == SP_FAILS)
        sp_text_put(&text, ": its grid cannot launch");
    return text.data;
}

const char *sp_origin_phrase(sp_goals_origin origin)
{
    return origin == SP_GOALS_LOCAL
               ? "No target was named, so this is for the local GPU; choose with -t."
               : "No target was named and no GPU was found, so these are 7 common ones, of which "
                 "one without a problem is enough; choose with -t.";
}
