#include "layout/candidates.h"

#include <inttypes.h>

int64_t sp_axis_value(const sp_axis *axis, int64_t candidate)
{
    int64_t place = candidate / axis->stride % axis->count;
    return axis->values ? axis->values[place] : axis->top - place * axis->step;
}

bool sp_axis_is_given(const sp_axis *axis, int64_t candidate)
{
    return !axis->optional || sp_axis_value(axis, candidate) != SP_NOT_GIVEN;
}

const char *sp_axis_text(sp_arena *arena, const sp_axis *axis, int64_t candidate)
{
    int64_t value = sp_axis_value(axis, candidate);
    if (!sp_axis_is_given(axis, candidate))
        return "";
    return axis->param < 0 ? axis->type_names.items[value] : sp_format(arena, "%" PRId64, value);
}

int64_t sp_candidate_as_written(const sp_candidates *candidates, int64_t position)
{
    if (candidates->is_list)
        return position;
    int64_t candidate = 0;
    for (int i = 0; i < candidates->axis_count; i++) {
        const sp_axis *axis = &candidates->axes[i];
        int64_t nth = position / axis->stride % axis->count;
        candidate += (axis->written ? axis->written[nth] : axis->count - 1 - nth) * axis->stride;
    }
    return candidate;
}

bool sp_start_axis(sp_findings *findings, const sp_layout *layout, const char *name, sp_loc loc,
                   sp_axis *axis)
{
    *axis =
        (sp_axis){.name = name, .param = sp_names_find(&layout->scope.params, name), .stride = 1};
    if (axis->param >= 0 || sp_names_find(&layout->scope.types, name) >= 0)
        return true;
    sp_guess guess = {.wrong = name};
    sp_guess_offer_all(&guess, &layout->scope.params);
    sp_guess_offer_all(&guess, &layout->scope.types);
    return sp_error(findings, loc, "the layout has no param or type '%.80s'%s", name,
                    sp_guess_hint(findings->arena, &guess));
}

/* Whether two candidates differ in nothing but the numbers that they give. */
static bool bind_alike(const sp_candidates *candidates, int64_t a, int64_t b)
{
    for (int i = 0; i < candidates->axis_count; i++) {
        const sp_axis *axis = &candidates->axes[i];
        if (axis->param < 0 ? sp_axis_value(axis, a) != sp_axis_value(axis, b)
                            : sp_axis_is_given(axis, a) != sp_axis_is_given(axis, b))
            return false;
    }
    return true;
}

static bool sets_param(const sp_instance *instance, int param)
{
    for (int i = 0; instance && i < instance->param_count; i++)
        if (instance->params[i].param == param)
            return true;
    return false;
}

/* A param is defined as 0, and its expression is then swapped for one that can be changed. */
static void bind_anew(sp_binding *binding, sp_findings *findings, int64_t candidate)
{
    sp_arena *arena = binding->arena;
    const sp_candidates *candidates = binding->candidates;
    sp_arena_reset(arena);
    sp_strings defines = {0};
    for (int i = 0; i < binding->defines.count; i++)
        *SP_PUSH(arena, defines.items, defines.count) = binding->defines.items[i];
    for (int i = 0; i < candidates->axis_count; i++) {
        const sp_axis *axis = &candidates->axes[i];
        if (sp_axis_is_given(axis, candidate))
            *SP_PUSH(arena, defines.items, defines.count) =
                sp_format(arena, "%s=%s", axis->name,
                          axis->param < 0 ? sp_axis_text(arena, axis, candidate) : "0");
    }
    binding->bound = sp_layout_bind_instance(arena, findings, binding->layout, binding->entry,
                                             defines, binding->instance);
    binding->numbers = SP_NEW(arena, sp_expr *, candidates->axis_count);
    for (int i = 0; binding->bound && i < candidates->axis_count; i++) {
        const sp_axis *axis = &candidates->axes[i];
        if (axis->param < 0 || !sp_axis_is_given(axis, candidate) ||
            sets_param(binding->instance, axis->param))
            continue;
        sp_param *param = &binding->bound->params[axis->param];
        param->value = binding->numbers[i] = sp_expr_number(arena, 0, param->loc);
    }
}

bool sp_bind_candidate(sp_binding *binding, sp_findings *findings, int64_t candidate)
{
    const sp_candidates *candidates = binding->candidates;
    if (!binding->bound || !bind_alike(candidates, binding->number, candidate))
        bind_anew(binding, findings, candidate);
    binding->number = candidate;
    for (int i = 0; i < candidates->axis_count; i++) {
        if (binding->numbers[i])
            binding->numbers[i]->value = sp_axis_value(&candidates->axes[i], candidate);
    }
    return binding->bound != NULL;
}
