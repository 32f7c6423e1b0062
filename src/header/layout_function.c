/* The function that works out a layout in the user's own program: k_layout_for() where there are
 * runtime params, and for a template k_impl_figures_for(), which its struct calls at compile time.
 * It evaluates, measures and places once more, in code that is C11 and constant C++14 at once.
 * Whatever fails clears `ok` and goes on with 0.
 *
 * A template's function first finds out whether its arguments are those of a plan, and sets
 * `listed` to that plan's number. Types count by their size and alignment. Such arguments get the
 * plan's offsets, and all others are stacked in the order of header/worst_case.c. */
#include "header/writer.h"

#include "base/arith.h"
#include "layout/describe.h"

enum { MOST_COLUMNS = 512 };

static const char *literal(sp_header_writer *w, int64_t value)
{
    return sp_header_literal(w->arena, value);
}

static void write_members(sp_header_writer *w, const sp_resolved *space)
{
    for (int i = 0; i < space->buffer_count; i++) {
        sp_text names = {.arena = w->arena};
        for (int figure = 0; figure < SP_FIGURE_COUNT; figure++) {
            const char *name = sp_header_figure_name(w, space->buffers[i].desc, (sp_figure)figure);
            if (name)
                sp_list_add(&names, "%s", name);
        }
        sp_header_code(w, "    long long %s;\n", names.data);
        sp_arena_reset(w->arena);
    }
}

static void write_structs(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    sp_header_code(w, "\n");
    if (w->has_runtime)
        sp_header_comment(w,
                          "The figures for one launch. `bytes` is the launch's third argument, "
                          "or -1 if the values are not allowed, and then the rest means nothing.");
    sp_header_code(w, "struct $_layout {\n    long long bytes, threads;\n");
    write_members(w, shared);
    sp_header_declare_open_figures(w);
    sp_header_code(w, "};\n");
    if (!w->is_template)
        return;
    sp_header_code(w, "\nstruct $_impl_figures {\n"
                      "    $_layout layout;\n"
                      "    int broken; /* the number of the first rule that fails, or 0 */\n"
                      "    unsigned mark;\n"
                      "    long long align, carveout, cluster_x, cluster_y, cluster_z, "
                      "tmem_columns;\n");
    if (sp_expr_depends(&w->on, w->layout->cooperative))
        sp_header_code(w, "    bool cooperative;\n");
    for (int i = 0; i < w->layout->warpgroups.count; i++)
        sp_header_code(w, "    long long warpgroup_%d_registers;\n", i);
    for (const sp_buffer *buffer = shared->buffers; buffer < shared->buffers + shared->buffer_count;
         buffer++) {
        if (sp_header_keeps_alignment(w, buffer))
            sp_header_code(w, "    long long %s_element_bits, %s_align;\n", buffer->name,
                           buffer->name);
    }
    if (w->named->tensor)
        write_members(w, w->named->tensor->resolved);
    sp_header_code(w, "};\n");
}

const char *sp_header_runtime_list(sp_header_writer *w, bool typed)
{
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < w->layout->runtime_count; i++)
        sp_list_add(&list, "%sparam_%s", typed ? "long long " : "",
                    w->layout->params[w->layout->runtime[i]].name);
    return sp_text_string(&list);
}

static void declare_tops(sp_header_writer *w)
{
    sp_header_line(w, "long long top = 0%s;", w->keeps_real_top ? ", real_top = 0" : "");
}

static void write_plain_body(sp_header_writer *w)
{
    sp_header_code(w, "\n@_IMPL_CONSTEXPR struct $_layout\n");
    sp_header_line(w, "$_layout_for(%s)", sp_header_runtime_list(w, true));
    sp_header_open(w, "");
    sp_header_code(w, "#ifdef __cplusplus\n"
                      "    struct $_layout layout = {};\n"
                      "#else\n"
                      "    struct $_layout layout = {0};\n"
                      "#endif\n");
    declare_tops(w);
    sp_header_code(w, "    int ok = 1;\n\n");
    sp_header_write_values(w);
    sp_header_write_sizes(w, w->resolved);
    sp_header_code(w, "\n");
    sp_header_comment(w, "Conflicting buffers keep their planned order, from the bottom.");
    sp_stack real = sp_stack_of(w->keep, w->plans.plans[0]->placement);
    sp_header_write_places(w, &real);
    if (w->plans.apart)
        sp_header_write_traced_places(w, &real, w->plans.apart[0]);
    sp_header_write_limit_tests(w);
    sp_header_assign(w, "layout.bytes", "ok && top <= 1LL << 40 ? top : -1");
}

static void write_template_head(sp_header_writer *w)
{
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < w->layout->template_arg_count; i++) {
        sp_template_arg arg = w->layout->template_args[i];
        if (arg.is_type)
            sp_list_add(&list, "long long bits_%s, long long alignof_%s", arg.name, arg.name);
        else
            sp_list_add(&list, "long long param_%s", arg.name);
    }
    if (w->has_runtime)
        sp_list_add(&list, "%s", sp_header_runtime_list(w, true));
    sp_header_code(w, "\n@_IMPL_CONSTEXPR $_impl_figures\n");
    sp_header_line(w, "$_impl_figures_for(%s)", list.data);
    sp_header_open(w, "");
    sp_header_code(w, "    $_impl_figures all = {};\n"
                      "    $_layout &layout = all.layout;\n");
    declare_tops(w);
    sp_header_code(w, "    int ok = 1, listed = -1;\n"
                      "    all.align = 1;\n\n");
}

static const char *has_arguments_of(sp_header_writer *w, const sp_resolved *planned)
{
    sp_text test = {.arena = w->arena};
    for (int i = 0; i < w->layout->template_arg_count; i++) {
        sp_template_arg arg = w->layout->template_args[i];
        sp_text_put(&test, i ? " && " : "");
        if (arg.is_type)
            sp_text_printf(&test, "bits_%s == %s && alignof_%s == %s", arg.name,
                           literal(w, planned->values.types[arg.index].bits), arg.name,
                           literal(w, planned->values.types[arg.index].align));
        else
            sp_text_printf(&test, "param_%s == %s", arg.name,
                           literal(w, planned->values.params[arg.index]));
    }
    return test.data;
}

static void write_column_tags(sp_header_writer *w, const sp_resolved *tensor)
{
    for (int i = 0; i < tensor->buffer_count; i++)
        sp_header_line(w, "%s += %s;", sp_header_figure(w, tensor->buffers[i].desc, SP_OFFSET),
                       literal(w, sp_column_tag(tensor, i)));
}

/* The branch for one plan, or with -1 for all other arguments. */
static void write_branch(sp_header_writer *w, int listed)
{
    bool general = listed < 0;
    const sp_placement *placement = general ? w->named : w->plans.plans[listed]->placement;
    sp_stack (*stack_of)(sp_arena *, const sp_placement *) =
        general ? sp_stack_of_worst_case : sp_stack_of;
    sp_header_code(w, "\n");
    if (general)
        sp_header_comment(w, "With any other arguments, buffers that can conflict are stacked.");
    else
        sp_header_comment(w, "The plan for %s.",
                          sp_describe_arguments(w->arena, placement->resolved));
    sp_header_open(w, sp_format(w->arena, "if (listed == %d)", listed));
    if (placement->tensor) {
        sp_stack columns = stack_of(w->keep, placement->tensor);
        sp_header_write_places(w, &columns);
        sp_header_assign(w, "all.tmem_columns", "top");
        if (w->plans.apart && w->plans.apart[general ? 0 : listed]->tags_columns)
            write_column_tags(w, placement->tensor->resolved);
    }
    sp_stack stack = stack_of(w->keep, placement);
    sp_header_write_places(w, &stack);
    if (w->plans.apart)
        sp_header_write_traced_places(w, &stack, w->plans.apart[general ? 0 : listed]);
    sp_header_close(w);
}

static void write_allocation(sp_header_writer *w)
{
    sp_header_fail_if(w, sp_format(w->arena, "all.tmem_columns > %d", MOST_COLUMNS));
    sp_header_if(w, "all.tmem_columns", "all.tmem_columns",
                 sp_header_call(w, SP_OP_MAX,
                                sp_header_call(w, SP_OP_NEXT_POW2, "all.tmem_columns", NULL),
                                literal(w, sp_tensor_allocation(1))));
    sp_header_rule(w, 0, "the tensor buffers need more than %d columns", MOST_COLUMNS);
}

/* The number that sp_mark_of() gives. */
static void write_mark(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    for (int i = 0; i < shared->buffer_count; i++) {
        const char *bytes = sp_header_figure(w, shared->buffers[i].desc, SP_BYTES);
        sp_header_if(w, bytes, "all.mark",
                     sp_format(w->arena,
                               "(all.mark * 1000003u + (unsigned)%s) * 1000003u + (unsigned)%s",
                               sp_header_figure(w, shared->buffers[i].desc, SP_OFFSET), bytes));
    }
    sp_header_line(w, "all.mark |= 1u;");
}

static void write_template_body(sp_header_writer *w)
{
    write_template_head(w);
    for (int i = 0; i < w->plans.count; i++)
        sp_header_if(w, has_arguments_of(w, w->plans.plans[i]->resolved), "listed", literal(w, i));
    sp_header_code(w, "\n");
    sp_header_write_values(w);
    sp_header_write_sizes(w, w->named->resolved);
    if (w->named->tensor)
        sp_header_write_sizes(w, w->named->tensor->resolved);
    for (int i = 0; i < w->plans.count; i++)
        write_branch(w, i);
    write_branch(w, -1);
    sp_header_code(w, "\n");
    w->may_fail = false; /* every branch has blamed its own failures */
    if (w->named->tensor)
        write_allocation(w);
    sp_header_write_limit_tests(w);
    sp_header_fail_if(w, w->has_runtime ? "top > 1LL << 40" : "top > 2147483647");
    sp_header_rule(w, w->has_runtime ? SP_ON_RUNTIME : 0, "the bytes are too many for an int");
    sp_header_assign(w, "layout.bytes", "all.broken ? -1 : top");
    if (w->plans.apart && !w->has_runtime)
        write_mark(w);
}

static void write_function(sp_header_writer *w)
{
    (w->is_template ? write_template_body : write_plain_body)(w);
    for (int i = 0; i < w->layout->param_count; i++)
        if (sp_param_depends(&w->on, i) && !w->param_used[i])
            sp_header_line(w, "(void)param_%s;", w->layout->params[i].name);
    sp_header_line(w, "return %s;", w->is_template ? "all" : "layout");
    sp_header_close(w);
}

void sp_header_write_layout_function(sp_header_writer *w)
{
    write_structs(w);
    /* The function comes last, but says which helpers must come before it. */
    sp_text *out = w->out, function = {.arena = sp_arena_child(w->keep)};
    w->out = &function;
    w->param_used = SP_NEW(w->keep, bool, w->layout->param_count);
    w->keeps_real_top = w->plans.apart && sp_header_tests_bytes(w);
    write_function(w);
    w->out = out;
    if (w->is_template)
        sp_header_code(w, "\n#define @_IMPL_CONSTEXPR @_IMPL_FN constexpr\n");
    else
        sp_header_code(w, "\n#ifdef __cplusplus\n"
                          "#define @_IMPL_CONSTEXPR @_IMPL_FN constexpr\n"
                          "#else\n"
                          "#define @_IMPL_CONSTEXPR @_IMPL_FN\n"
                          "#endif\n");
    sp_header_code(w, "#define @_IMPL_MAX 9223372036854775807LL\n"
                      "#define @_IMPL_MIN (-@_IMPL_MAX - 1)\n");
    sp_header_write_helpers(w);
    sp_text_add(out, function.data, function.length);
    sp_arena_free(function.arena);
    sp_header_code(w, "\n#undef @_IMPL_CONSTEXPR\n#undef @_IMPL_MAX\n#undef @_IMPL_MIN\n");
}
