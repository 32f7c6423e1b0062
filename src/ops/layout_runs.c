#include "ops/layout_runs.h"

#include "base/arith.h"
#include "base/path.h"
#include "layout/resolve.h"
#include "ops/goals.h"

#include <inttypes.h>

int sp_run_count(const sp_layout *layout)
{
    return layout->run_count ? layout->run_count : 1;
}

static void append(sp_arena *arena, sp_strings *list, sp_strings more)
{
    for (int i = 0; i < more.count; i++)
        *SP_PUSH(arena, list->items, list->count) = more.items[i];
}

/* The layout's params on the target that will be simulated. NULL after an error. */
static const sp_values *values_for(const sp_request *request, sp_result *result,
                                   const sp_layout *layout)
{
    sp_goals goals;
    if (sp_named_goals(request, result, layout, &goals) != SP_STATUS_OK)
        return NULL;
    const sp_layout *bound =
        sp_layout_bind(result->arena, &result->findings, layout,
                       goals.count ? goals.items->entry : NULL, request->defines);
    const sp_resolved *resolved =
        bound ? sp_resolve(result->arena, &result->findings, bound,
                           goals.count ? goals.items->target.arch : SP_MEASURED_ARCH)
              : NULL;
    return resolved ? &resolved->values : NULL;
}

static bool take_grid(sp_findings *findings, const sp_values *values, sp_exprs grid,
                      sp_request *made)
{
    for (int d = 0; d < grid.count; d++) {
        if (!sp_expr_eval(findings, values, grid.items[d], &made->grid_dims[d]))
            return false;
        if (made->grid_dims[d] < 1)
            return sp_error(findings, grid.items[d]->loc,
                            "a run's 'grid' must be at least 1, not %" PRId64, made->grid_dims[d]);
    }
    return true;
}

static bool take_arguments(sp_result *result, const sp_values *values, const sp_run_desc *run,
                           sp_strings *arguments)
{
    for (const sp_run_argument *argument = run->arguments;
         argument < run->arguments + run->argument_count; argument++) {
        int64_t value = 0;
        if (argument->value && !sp_expr_eval(&result->findings, values, argument->value, &value))
            return false;
        *SP_PUSH(result->arena, arguments->items, arguments->count) =
            argument->value
                ? sp_format(result->arena, "%s=%" PRId64, argument->place, value)
                : sp_format(result->arena, "%s=%s", argument->place, argument->fraction);
    }
    return true;
}

bool sp_request_for_run(const sp_request *request, sp_result *result, const sp_layout *layout,
                        int run, sp_request *made)
{
    sp_arena *arena = result->arena;
    *made = *request;
    made->layout = layout->source->name;
    made->loaded_layout = layout;
    made->is_layouts_run = true;
    made->files = (sp_strings){0};
    *SP_PUSH(arena, made->files.items, made->files.count) = layout->kernel_source.path;
    if (!sp_is_supplied(request, layout->kernel_source.path) &&
        !sp_is_regular_file(layout->kernel_source.path))
        return sp_error(&result->findings, layout->kernel_source.loc,
                        "there is no file '%s'; \"source\" is a path from the layout's folder",
                        layout->kernel_source.path);
    if (!layout->run_count)
        return true;
    const sp_run_desc *desc = &layout->runs[run];
    made->kernel_alone = true;
    made->defines = made->arguments = (sp_strings){0};
    append(arena, &made->defines, desc->defines);
    append(arena, &made->defines, request->defines);
    const sp_values *values = values_for(made, result, layout);
    if (!values || !take_arguments(result, values, desc, &made->arguments))
        return false;
    append(arena, &made->arguments, request->arguments);
    return request->grid > 0 || take_grid(&result->findings, values, desc->grid, made);
}
