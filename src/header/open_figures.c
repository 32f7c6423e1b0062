/* The dimensions of the block and of the buffers, as code. One that depends on nothing is a number.
 * Any other is a private member of struct k_layout, which the layout function fills in. */
#include "header/writer.h"

static const char *open_figure(sp_header_writer *w, const sp_expr *expr, const char *member,
                               sp_header_scope scope)
{
    unsigned depends = sp_expr_depends(&w->on, expr);
    int64_t value;
    if (!depends) /* one that fails is in a buffer that cannot be used */
        return sp_header_literal(w->arena, sp_fold(&w->on, expr, &value) ? value : 0);
    if (depends & SP_ON_RUNTIME)
        return scope.has_layout ? sp_format(w->arena, "layout.%s", member) : NULL;
    return scope.instance ? sp_format(w->arena, "%simpl.layout.%s", scope.instance, member) : NULL;
}

static const char *block_member(sp_header_writer *w, int axis)
{
    return w->layout->block.count > 1 ? sp_format(w->arena, "impl_block_%c", "xyz"[axis])
                                      : "threads";
}

sp_header_launch sp_header_launch_in(sp_header_writer *w, sp_header_scope scope)
{
    const sp_layout *layout = w->layout;
    sp_header_launch launch = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (axis < layout->block.count)
            launch.block[axis] =
                open_figure(w, layout->block.items[axis], block_member(w, axis), scope);
        else if (layout->block.count > 0)
            launch.block[axis] = "1";
        if (axis >= layout->cluster.count || !sp_expr_depends(&w->on, layout->cluster.items[axis]))
            launch.cluster[axis] = sp_header_literal(w->arena, w->resolved->cluster[axis]);
        else if (scope.instance)
            launch.cluster[axis] = sp_format(w->arena, "%scluster_%c", scope.instance, "xyz"[axis]);
    }
    if (layout->static_storage)
        launch.bytes = "0";
    else if (w->has_runtime && scope.has_layout)
        launch.bytes = "layout.bytes";
    else if (!w->is_template && !w->stack.bytes_vary)
        launch.bytes = "@_LAUNCH_BYTES";
    else if (!w->has_runtime && scope.instance)
        launch.bytes = sp_format(w->arena, "%slaunch_bytes", scope.instance);
    return launch;
}

/* NULL if it has none. */
static const sp_expr *dimension_of(const sp_buffer_desc *buffer, int axis)
{
    int rank = buffer->shape.count;
    return axis < rank    ? buffer->shape.items[axis]
           : axis == rank ? buffer->stages
                          : buffer->swizzle;
}

static const char *extent_member(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    return sp_format(w->arena, "impl_%s_%d", buffer->name, axis);
}

const char *sp_header_extent(sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    return open_figure(w, dimension_of(buffer, axis), extent_member(w, buffer, axis),
                       (sp_header_scope){"", true});
}

static bool block_is_kept(const sp_header_writer *w, int axis)
{
    return w->layout->block.count > 1 && sp_expr_depends(&w->on, w->layout->block.items[axis]);
}

static bool extent_is_kept(const sp_header_writer *w, const sp_buffer_desc *buffer, int axis)
{
    return buffer->space == SP_SHARED && sp_expr_depends(&w->on, dimension_of(buffer, axis));
}

void sp_header_declare_open_figures(sp_header_writer *w)
{
    const sp_resolved *shared = w->named->resolved;
    sp_text names = {.arena = w->arena};
    for (int axis = 0; axis < w->layout->block.count; axis++)
        if (block_is_kept(w, axis))
            sp_list_add(&names, "%s", block_member(w, axis));
    for (int i = 0; i < shared->buffer_count; i++) {
        const sp_buffer_desc *buffer = shared->buffers[i].desc;
        for (int axis = 0; axis <= buffer->shape.count + 1; axis++)
            if (extent_is_kept(w, buffer, axis))
                sp_list_add(&names, "%s", extent_member(w, buffer, axis));
    }
    if (names.length == 0)
        return;
    w->indent += SP_HEADER_INDENT;
    sp_header_line(w, "long long %s;", names.data);
    w->indent -= SP_HEADER_INDENT;
}

static void keep(sp_header_writer *w, const char *member, const sp_expr *expr)
{
    sp_header_assign(w, sp_format(w->arena, "layout.%s", member), sp_header_expr(w, expr));
}

void sp_header_keep_block(sp_header_writer *w)
{
    for (int axis = 0; axis < w->layout->block.count; axis++)
        if (block_is_kept(w, axis))
            keep(w, block_member(w, axis), w->layout->block.items[axis]);
}

void sp_header_keep_extents(sp_header_writer *w, const sp_buffer_desc *buffer)
{
    for (int axis = 0; axis <= buffer->shape.count + 1; axis++)
        if (extent_is_kept(w, buffer, axis))
            keep(w, extent_member(w, buffer, axis), dimension_of(buffer, axis));
}
