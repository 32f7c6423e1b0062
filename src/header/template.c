/* struct k_smem<...>, the header's face for a template. It calls the layout function once, at
 * compile time, and gives each figure a member of its own. */
#include "header/writer.h"

#include <string.h>

static void write_element_bits(sp_header_writer *w)
{
    sp_header_code(w, "\n");
    sp_header_comment(w,
                      "The bits in an element. Give %s_four_bits for a four-bit type, or "
                      "specialise this for one of your own.",
                      w->prefix);
    sp_header_code(w,
                   "template <typename T> struct $_element_bits {\n"
                   "    static constexpr long long value = 8 * (long long)sizeof(T);\n"
                   "};\n"
                   "template <typename T> struct $_element_bits<const T> : $_element_bits<T> {};\n"
                   "struct $_four_bits { unsigned char two_elements; };\n"
                   "template <> struct $_element_bits<$_four_bits> {\n"
                   "    static constexpr long long value = 4;\n"
                   "};\n");
}

/* The template's arguments as the layout function takes them. */
static const char *passed_arguments(sp_header_writer *w)
{
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < w->layout->template_arg_count; i++) {
        sp_template_arg arg = w->layout->template_args[i];
        if (arg.is_type)
            sp_list_add(&list, "$_element_bits<%s>::value, (long long)alignof(%s)", arg.name,
                        arg.name);
        else
            sp_list_add(&list, "%s", arg.name);
    }
    return list.data;
}

/* Arguments that are too large for an int would never find their plan. */
static void check_argument(sp_header_writer *w, sp_template_arg arg)
{
    for (int i = 0; !arg.is_type && i < w->plans.count; i++) {
        const sp_resolved *resolved = w->plans.plans[i]->resolved;
        int64_t value = resolved->values.params[arg.index];
        if (value < INT32_MIN || value > INT32_MAX)
            sp_report(w->findings, SP_ERROR, resolved->layout->params[arg.index].value->loc,
                      "'%s' is %s, but as a template's argument it must fit in an int", arg.name,
                      sp_commas(value).text);
    }
}

static void write_head(sp_header_writer *w)
{
    static const char *const taken[] = {"impl",       "impl_align", "impl_mark", "impl_carveout",
                                        "layout_for", "prepare",    "Kernel"};
    static const char *const in_functions[] = {"base", "stage", "layout", "offset", "kernel"};
    sp_text list = {.arena = w->arena};
    for (int i = 0; i < SP_COUNT(taken); i++)
        sp_header_claim_member(w, taken[i], sp_header_own_claim(w));
    for (int i = 0; i < w->layout->template_arg_count; i++) {
        sp_template_arg arg = w->layout->template_args[i];
        sp_header_claim_member(w, arg.name, (sp_header_claim){"argument", arg.name, arg.loc});
        /* A function's parameter may hide a member, but not a template's argument. */
        for (int j = 0; j < SP_COUNT(in_functions); j++) {
            if (!strcmp(arg.name, in_functions[j]))
                sp_header_claim_member(w, arg.name, sp_header_own_claim(w));
        }
        check_argument(w, arg);
        sp_list_add(&list, "%s %s", arg.is_type ? "typename" : "int", arg.name);
    }
    sp_header_code(w, "\n");
    sp_header_comment(w,
                      "The layout for some arguments. A row stride counts elements, and everything "
                      "else bytes%s. A buffer that is switched off has 0 for each.",
                      w->named->tensor ? " or, in tensor memory, columns" : "");
    sp_header_open(w, sp_format(w->arena, "template <%s> struct $_smem", list.data));
}

/* No static_assert depends on a runtime param, so the call can pass their planned values. */
static void write_evaluation(sp_header_writer *w)
{
    sp_text list = {.arena = w->arena};
    sp_text_put(&list, passed_arguments(w));
    for (int i = 0; i < w->layout->runtime_count; i++)
        sp_list_add(&list, "%s",
                    sp_header_literal(w->arena, w->resolved->values.params[w->layout->runtime[i]]));
    sp_header_line(w, "static constexpr $_impl_figures impl = $_impl_figures_for(%s);", list.data);
    for (int i = 0; i < w->rules.count; i++) {
        sp_header_static_assert(w, sp_format(w->arena, "impl.broken != %d", i + 1),
                                w->rules.items[i]);
        sp_arena_reset(w->arena);
    }
    if (!w->layout->static_storage) {
        sp_header_line(w, "static constexpr int impl_align = impl.align > $_impl_least_align ? "
                          "(int)impl.align : $_impl_least_align;");
        sp_header_line(
            w, "static_assert(sizeof($_impl_file_has<impl_align != $_impl_least_align>), \"\");");
    }
    if (w->plans.apart)
        sp_header_line(w, "static constexpr unsigned impl_mark = impl.mark;");
    if (w->layout->carveout)
        sp_header_line(w, "static constexpr int impl_carveout = (int)impl.carveout;");
}

/* The name is taken even if the member is left out. A NULL value is the figure of that name. */
static void write_member(sp_header_writer *w, sp_header_claim claim, const char *name,
                         const char *value, bool varies)
{
    sp_header_claim_member(w, name, claim);
    if (!varies)
        sp_header_line(w, "static constexpr int %s = %s%s;", name, value ? "" : "(int)impl.",
                       value ? value : name);
}

static void write_launch(sp_header_writer *w)
{
    sp_header_claim own = sp_header_own_claim(w);
    sp_header_code(w, "\n");
    write_member(w, own, "bytes", "(int)impl.layout.bytes", w->has_runtime);
    write_member(w, own, "launch_bytes", w->layout->static_storage ? "0" : "bytes", w->has_runtime);
    write_member(w, own, "align", NULL, false);
    write_member(w, own, "threads", "(int)impl.layout.threads", w->layout->threads_vary);
    for (int i = 0; w->layout->cluster.count > 0 && i < 3; i++)
        write_member(w, own, sp_format(w->arena, "cluster_%c", "xyz"[i]), NULL, false);
    for (int i = 0; i < w->layout->warpgroups.count; i++)
        write_member(w, own, sp_format(w->arena, "warpgroup_%d_registers", i), NULL, false);
    if (w->layout->has_tensor_buffers)
        write_member(w, own, "tmem_columns", NULL, false);
}

static void write_buffer(sp_header_writer *w, const sp_buffer_desc *buffer)
{
    bool shared = buffer->space == SP_SHARED;
    const bool varies[SP_FIGURE_COUNT] = {[SP_OFFSET] = shared && w->has_runtime,
                                          [SP_BYTES] = sp_buffer_varies(w->layout, buffer),
                                          [SP_ROW_STRIDE] = sp_row_stride_varies(w->layout, buffer),
                                          [SP_STAGE_STRIDE] =
                                              sp_stage_stride_varies(w->layout, buffer)};
    for (int figure = 0; figure < SP_FIGURE_COUNT; figure++) {
        const char *name = sp_header_figure_name(w, buffer, (sp_figure)figure);
        if (name)
            write_member(w, sp_header_buffer_claim(buffer), name,
                         shared ? sp_format(w->arena, "(int)impl.layout.%s", name) : NULL,
                         varies[figure]);
    }
}

static void write_layout_for(sp_header_writer *w)
{
    sp_header_code(w, "\n");
    sp_header_line(w, "@_IMPL_FN constexpr $_layout layout_for(%s)",
                   sp_header_runtime_list(w, true));
    sp_header_open(w, "");
    sp_header_line(w, "return $_impl_figures_for(%s, %s).layout;", passed_arguments(w),
                   sp_header_runtime_list(w, false));
    sp_header_close(w);
}

void sp_header_write_template(sp_header_writer *w)
{
    bool has_types = false;
    for (int i = 0; i < w->layout->template_arg_count; i++)
        has_types |= w->layout->template_args[i].is_type;
    if (has_types)
        write_element_bits(w);
    write_head(w);
    write_evaluation(w);
    write_launch(w);
    for (const sp_placement *space = w->named; space; space = space->tensor) {
        for (int i = 0; i < space->resolved->buffer_count; i++) {
            write_buffer(w, space->resolved->buffers[i].desc);
            sp_arena_reset(w->arena);
        }
    }
    if (w->has_runtime)
        write_layout_for(w);
    sp_header_write_accessors(w);
    sp_header_write_element_accessors(w);
    sp_header_open_host_code(w);
    sp_header_write_host_calls(w);
    sp_header_code(w, "#endif\n");
    w->indent = 0;
    sp_header_line(w, "};");
}
