/* The figures that are the same at every launch, as tables of macros. */
#include "header/writer.h"

typedef struct {
    const char *name, *note;
    int64_t value;
} macro;

typedef struct {
    sp_header_writer *w;
    macro *items;
    int count;
} macros;

bool sp_row_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    int rank = buffer->shape.count;
    return sp_expr_varies(layout, buffer->pad) ||
           (rank > 0 && sp_expr_varies(layout, buffer->shape.items[rank - 1]));
}

bool sp_stage_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer)
{
    sp_buffer_desc one_stage = *buffer;
    one_stage.stages = NULL;
    return sp_buffer_varies(layout, &one_stage);
}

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

static void write_launch(sp_header_writer *w)
{
    static const char *const axes[] = {"BLOCK_X", "BLOCK_Y", "BLOCK_Z"};
    const sp_exprs *block = &w->layout->block;
    bool varies = w->stack.bytes_vary;
    sp_header_claim own = {.loc = w->layout->loc};
    macros table = {.w = w};
    add(&table, own, "SMEM_BYTES", w->plan->placement->bytes, varies,
        "the end of the highest buffer");
    add(&table, own, "LAUNCH_BYTES", w->plan->launch_bytes, varies, "the launch's third argument");
    add(&table, own, "SMEM_ALIGN", w->resolved->alignment, false, NULL);
    add(&table, own, "NEEDS_OPT_IN", w->plan->occupancy.now.needs_opt_in, varies, NULL);
    add(&table, own, "THREADS", w->resolved->threads, w->layout->threads_vary,
        block->count == 0 ? "assumed: the layout has no \"block\"" : NULL);
    for (int i = 0; i < SP_COUNT(axes); i++)
        add(&table, own, axes[i], w->resolved->block[i],
            i < block->count && sp_expr_varies(w->layout, block->items[i]), NULL);
    write_table(&table, "The launch.");
}

static void write_params(sp_header_writer *w)
{
    macros table = {.w = w};
    for (int i = 0; i < w->layout->param_count; i++) {
        const sp_param *param = &w->layout->params[i];
        add(&table, (sp_header_claim){"param", param->name, param->loc},
            sp_format(w->arena, "PARAM_%s", param->name), w->resolved->values.params[i],
            param->varies, NULL);
    }
    write_table(&table, "The params.");
}

static void add_figure(macros *table, const sp_buffer *buffer, const char *figure, int64_t value,
                       bool varies)
{
    add(table, sp_header_buffer_claim(buffer),
        sp_format(table->w->arena, "%s_%s", buffer->name, figure), value, varies, NULL);
}

static void write_buffers(sp_header_writer *w)
{
    macros table = {.w = w};
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &w->resolved->buffers[i];
        const sp_slot *slot = &w->stack.slots[i];
        add_figure(&table, buffer, "OFFSET", w->plan->placement->offsets[i], slot->offset_varies);
        add_figure(&table, buffer, "BYTES", buffer->bytes, slot->size_varies);
        if (!buffer->swizzle)
            add_figure(&table, buffer, "ROW_STRIDE", buffer->row_stride,
                       sp_row_stride_varies(w->layout, buffer->desc));
        add_figure(&table, buffer, "STAGE_STRIDE", buffer->stage_stride,
                   sp_stage_stride_varies(w->layout, buffer->desc));
    }
    write_table(&table, "The buffers. A row stride counts elements, and everything else bytes.");
}

void sp_header_write_macros(sp_header_writer *w)
{
    write_launch(w);
    write_params(w);
    write_buffers(w);
}
