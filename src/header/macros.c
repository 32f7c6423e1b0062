/* The figures that are the same at every launch and for every instance, as tables of macros. */
#include "header/writer.h"

#include "base/arith.h"
#include "header/header.h"

typedef struct {
    const char *name, *note;
    int64_t value;
} macro;

typedef struct {
    sp_header_writer *w;
    macro *items;
    int count;
} macros;

/* The name is taken even if the macro is left out, so that it can never mean something else. */
static void add(macros *table, sp_header_claim claim, const char *rest, int64_t value, bool varies,
                const char *note)
{
    sp_header_writer *w = table->w;
    const char *name =
        sp_header_claim_name(w, w->upper_prefix, sp_header_upper(w->arena, rest), claim);
    if (!varies)
        *SP_PUSH(w->keep, table->items, table->count) = (macro){name, note, value};
    sp_arena_reset(w->arena);
}

static void write_table(const macros *table, const char *heading)
{
    sp_header_writer *w = table->w;
    if (table->count == 0)
        return;
    int name_width = 0, value_width = 0;
    for (int i = 0; i < table->count; i++) {
        name_width = sp_header_widen(name_width, table->items[i].name);
        value_width =
            sp_header_widen(value_width, sp_header_literal(w->arena, table->items[i].value));
        sp_arena_reset(w->arena);
    }
    sp_header_code(w, "\n/* %s */\n", heading);
    for (int i = 0; i < table->count; i++) {
        const macro *item = &table->items[i];
        sp_text_printf(w->out, "#define %-*s %*s", name_width, item->name, value_width,
                       sp_header_literal(w->arena, item->value));
        if (item->note)
            sp_text_printf(w->out, " /* %s */", item->note);
        sp_text_put(w->out, "\n");
        sp_arena_reset(w->arena);
    }
}

static void add_own(macros *table, const char *rest, int64_t value, unsigned depends,
                    const char *note)
{
    add(table, sp_header_own_claim(table->w), rest, value, depends != 0, note);
}

static void add_dimensions(macros *table, const char *what, sp_exprs exprs, const int64_t *values)
{
    sp_header_writer *w = table->w;
    for (int i = 0; i < 3; i++)
        add_own(table, sp_format(w->arena, "%s_%c", what, "XYZ"[i]), values[i],
                i < exprs.count ? sp_expr_depends(&w->on, exprs.items[i]) : 0, NULL);
}

static void add_arena(macros *table)
{
    sp_header_writer *w = table->w;
    const sp_plan *plan = w->plans.plans[0];
    int64_t bytes = w->stack.placement->bytes, alignment = 1;
    unsigned varies = w->is_template || w->stack.bytes_vary;
    for (int i = 0; i < w->plans.count; i++)
        alignment = sp_max(alignment, w->plans.plans[i]->resolved->alignment);
    add_own(table, "SMEM_BYTES", bytes, varies, "the arena's size");
    add_own(table, "LAUNCH_BYTES", w->layout->static_storage ? 0 : bytes, varies,
            "the launch's third argument");
    add_own(table, "SMEM_ALIGN", alignment, 0,
            w->is_template ? "enough for every listed instance" : NULL);
    add_own(table, "NEEDS_OPT_IN", sp_header_needs_opt_in(plan, bytes), varies, NULL);
}

static void write_launch(sp_header_writer *w)
{
    const sp_layout *layout = w->layout;
    const sp_resolved *resolved = w->resolved;
    macros table = {.w = w};
    add_arena(&table);
    add_own(&table, "THREADS", resolved->threads, sp_threads_depend(&w->on),
            layout->block.count == 0 ? "assumed: the layout has no \"block\"" : NULL);
    add_dimensions(&table, "BLOCK", layout->block, resolved->block);
    if (layout->cluster.count > 0) {
        add_own(&table, "CLUSTER_SIZE", resolved->cluster_size,
                sp_exprs_depend(&w->on, layout->cluster), NULL);
        add_dimensions(&table, "CLUSTER", layout->cluster, resolved->cluster);
    }
    for (int i = 0; i < layout->warpgroups.count; i++)
        add_own(&table, sp_format(w->arena, "WARPGROUP_%d_REGISTERS", i), resolved->warpgroups[i],
                sp_expr_depends(&w->on, layout->warpgroups.items[i]),
                resolved->warpgroups[i] ? NULL : "keeps the launch's: no setmaxnreg");
    write_table(&table, "The launch.");
}

static void write_params(sp_header_writer *w)
{
    macros table = {.w = w};
    for (int i = 0; i < w->layout->param_count; i++) {
        const sp_param *param = &w->layout->params[i];
        add(&table, (sp_header_claim){"param", param->name, param->loc},
            sp_format(w->arena, "PARAM_%s", param->name), w->resolved->values.params[i],
            sp_param_depends(&w->on, i) != 0, NULL);
    }
    write_table(&table, "The params.");
}

static void add_buffers(macros *table, const sp_stack *stack)
{
    sp_header_writer *w = table->w;
    const sp_resolved *space = stack->placement->resolved;
    for (int i = 0; i < space->buffer_count; i++) {
        const sp_buffer *buffer = &space->buffers[i];
        bool is_tagged =
            space->space == SP_TENSOR && w->plans.apart && w->plans.apart[0]->tags_columns;
        const int64_t values[SP_FIGURE_COUNT] = {
            stack->placement->offsets[i] + (is_tagged ? sp_column_tag(space, i) : 0), buffer->bytes,
            buffer->row_stride, buffer->stage_stride};
        const bool varies[SP_FIGURE_COUNT] = {stack->slots[i].offset_varies,
                                              stack->slots[i].size_varies,
                                              sp_row_stride_varies(w->layout, buffer->desc),
                                              sp_stage_stride_varies(w->layout, buffer->desc)};
        for (int figure = 0; figure < SP_FIGURE_COUNT; figure++) {
            const char *name = sp_header_figure_name(w, buffer->desc, (sp_figure)figure);
            if (name)
                add(table, sp_header_buffer_claim(buffer->desc), name, values[figure],
                    varies[figure], NULL);
        }
    }
}

static void write_buffers(sp_header_writer *w)
{
    macros shared = {.w = w}, tensor = {.w = w};
    add_buffers(&shared, &w->stack);
    write_table(&shared, "The buffers. A row stride counts elements, and everything else bytes.");
    if (w->layout->has_tensor_buffers)
        add_own(&tensor, "TMEM_COLUMNS", sp_tensor_allocation(sp_tensor_columns(w->named)), 0,
                "to give tcgen05.alloc");
    if (w->named->tensor) {
        sp_stack stack = sp_stack_of(w->keep, w->named->tensor);
        add_buffers(&tensor, &stack);
    }
    write_table(&tensor, "Tensor memory, in columns. Add a buffer's column to the allocation's "
                         "address.");
}

void sp_header_write_macros(sp_header_writer *w)
{
    write_launch(w);
    write_params(w);
    if (!w->is_template)
        write_buffers(w);
}
