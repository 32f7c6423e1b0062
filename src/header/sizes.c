/* The part of the layout function that measures each buffer, as layout/resolve_buffer.c and
 * layout/geometry.c do. Every size is checked against SP_MAX_BYTES, so offsets need only plain
 * sums. A runtime param can change only sizes. A template's argument can also change whether a
 * buffer exists, its alignment, its pin and its over-read, which then get variables of their own:
 * exists_NAME, align_NAME, start_NAME and overread_NAME. */
#include "header/writer.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

enum { SWIZZLE_ROWS = 8 };

/* The code for what is known of one buffer so far. */
typedef struct {
    sp_header_writer *w;
    const sp_buffer *buffer; /* of a template, only its `desc` and `type` are true */
    const sp_buffer_desc *desc;
    const char *bits, *swizzle, *align;
} measure;

static const char *literal(sp_header_writer *w, int64_t value)
{
    return sp_header_literal(w->arena, value);
}

static const char *variable(sp_header_writer *w, const char *kind, const sp_buffer_desc *desc)
{
    return sp_format(w->arena, "%s_%s", kind, desc->name);
}

static bool is_constant(const char *code)
{
    int64_t value;
    return sp_header_is_constant(code, &value);
}

/* Assigns a figure, and gives the shorter of the two ways to refer to it. */
static const char *set_figure(const measure *m, sp_figure figure, const char *value)
{
    const char *member = sp_header_figure(m->w, m->desc, figure);
    if (member)
        sp_header_assign(m->w, member, value);
    return member && !is_constant(value) ? member : value;
}

static void blame_size(const measure *m, bool varies)
{
    sp_header_rule(m->w, varies ? SP_ON_RUNTIME : 0,
                   "buffer '%s' has a size that is negative, too large or not defined",
                   m->desc->name);
}

static const char *widest_access(const measure *m)
{
    const char *widest = sp_header_access_width(m->w, m->desc, 0);
    for (int i = 1; i < m->desc->access_count; i++) {
        const char *width = sp_header_access_width(m->w, m->desc, i);
        if (strcmp(width, widest) != 0)
            widest = sp_header_call(m->w, SP_OP_MAX, widest, width);
    }
    return widest;
}

static int compare_with_buffer(const void *desc, const void *buffer)
{
    return sp_compare((const sp_buffer_desc *)desc - ((const sp_buffer *)buffer)->desc, 0);
}

/* NULL if the buffer does not exist in that plan. */
static const sp_buffer *as_planned(const sp_plan *plan, const sp_buffer_desc *desc)
{
    const sp_resolved *resolved = plan->resolved;
    return bsearch(desc, resolved->buffers, (size_t)resolved->buffer_count, sizeof(sp_buffer),
                   compare_with_buffer);
}

/* A compiler cannot search for the best "pad": "auto". Arguments with no plan get rows of a whole
 * number of the widest access, which keeps them aligned. If any plan needed padding, that number
 * is odd, which puts the elements of a column in different banks. */
static const char *write_auto_pad(const measure *m, const char *columns)
{
    sp_header_writer *w = m->w;
    bool any_padded = false;
    for (int i = 0; i < w->plans.count; i++) {
        const sp_buffer *planned = as_planned(w->plans.plans[i], m->desc);
        any_padded |= planned && planned->pad > 0;
    }
    sp_header_line(w, "long long pad = 0;");
    if (m->desc->shape.count > 1 && m->desc->access_count > 0) {
        const char *lowest_bit = sp_header_call(w, SP_OP_BIT_AND, m->bits,
                                                sp_header_call(w, SP_OP_NEGATE, m->bits, NULL));
        sp_header_line(w, "const long long unit = %s;",
                       sp_header_call(w, SP_OP_CEIL_DIV,
                                      sp_header_call(w, SP_OP_MUL, widest_access(m), "8"),
                                      lowest_bit));
        const char *units = sp_header_call(w, SP_OP_CEIL_DIV, columns, "unit");
        sp_header_if(w, columns, "pad",
                     sp_format(w->arena, any_padded ? "(%s | 1) * unit - %s" : "%s * unit - %s",
                               units, columns));
    }
    for (int i = 0; i < w->plans.count; i++) {
        const sp_buffer *planned = as_planned(w->plans.plans[i], m->desc);
        if (planned)
            sp_header_if(w, sp_format(w->arena, "listed == %d", i), "pad",
                         literal(w, planned->pad));
    }
    return "pad";
}

/* The elements in a row, with its padding. */
static const char *write_row(const measure *m)
{
    sp_header_writer *w = m->w;
    const sp_buffer_desc *desc = m->desc;
    int rank = desc->shape.count;
    const char *row = sp_header_size(w, rank ? desc->shape.items[rank - 1] : desc->columns, "1");
    const char *pad = !desc->auto_pad  ? sp_header_size(w, desc->pad, "0")
                      : w->is_template ? write_auto_pad(m, row)
                                       : literal(w, m->buffer->pad);
    if (strcmp(pad, "0") != 0)
        row = sp_header_call(w, SP_OP_ADD, row, pad);
    if (strcmp(m->swizzle, "0") == 0)
        return set_figure(m, SP_ROW_STRIDE, row);
    if (!is_constant(m->swizzle))
        set_figure(m, SP_ROW_STRIDE, sp_format(w->arena, "%s ? 0 : %s", m->swizzle, row));
    if (strcmp(pad, "0") != 0)
        sp_header_fail_if(
            w, sp_format(w->arena, "%s > 0", sp_header_call(w, SP_OP_MIN, m->swizzle, pad)));
    return row;
}

static const char *bytes_of_elements(const measure *m, const char *elements)
{
    int64_t bits;
    if (!sp_header_is_constant(m->bits, &bits))
        return sp_header_call(m->w, SP_OP_CEIL_DIV,
                              sp_header_call(m->w, SP_OP_MUL, elements, m->bits), "8");
    return bits == 4 ? sp_header_call(m->w, SP_OP_CEIL_DIV, elements, "2")
                     : sp_header_call(m->w, SP_OP_MUL, elements, literal(m->w, bits / 8));
}

/* It is built up in its own member, so that many dimensions make no deep nest of calls. */
static const char *write_stage_stride(const measure *m, const char *row)
{
    sp_header_writer *w = m->w;
    const sp_buffer_desc *desc = m->desc;
    const char *size = row;
    /* TMA gives each row of a swizzled tile whole spans, so such a tile is counted in bits. */
    bool in_bits = strcmp(m->swizzle, "0") != 0 && desc->shape.count > 1 && !desc->per_thread;
    if (in_bits)
        size = sp_header_call(
            w, SP_OP_ALIGN_UP, sp_header_call(w, SP_OP_MUL, row, m->bits),
            sp_header_call(w, SP_OP_MAX, sp_header_call(w, SP_OP_MUL, m->swizzle, "8"), "1"));
    for (int i = 0; i < desc->shape.count - 1; i++) {
        size = sp_header_call(w, SP_OP_MUL, size, sp_header_size(w, desc->shape.items[i], NULL));
        if (!is_constant(size))
            size = set_figure(m, SP_STAGE_STRIDE, size);
    }
    if (desc->per_thread)
        size = sp_header_call(w, SP_OP_MUL, size, "layout.threads");
    size = in_bits ? sp_header_call(w, SP_OP_CEIL_DIV, size, "8") : bytes_of_elements(m, size);
    if (desc->stages)
        size = sp_header_call(w, SP_OP_ALIGN_UP, size, m->align);
    return set_figure(m, SP_STAGE_STRIDE, sp_header_call(w, SP_HELPER_SIZE, size, NULL));
}

static void write_size(const measure *m)
{
    sp_header_writer *w = m->w;
    const sp_buffer_desc *desc = m->desc;
    for (int i = 0; i < desc->shape.count; i++)
        sp_header_quote(w, "shape", desc->shape.items[i]);
    sp_header_quote(w, "columns", desc->columns);
    sp_header_quote(w, "pad", desc->pad);
    sp_header_quote(w, "stages", desc->stages);
    /* A figure that no runtime param changes must fail when the template is compiled. */
    bool stride_varies = sp_stage_stride_varies(w->layout, desc);
    bool size_varies = sp_buffer_varies(w->layout, desc);
    const char *row = write_row(m);
    if (stride_varies && !sp_row_stride_varies(w->layout, desc))
        blame_size(m, false);
    const char *bytes = write_stage_stride(m, row);
    if (size_varies && !stride_varies)
        blame_size(m, false);
    if (desc->stages)
        bytes = sp_header_call(
            w, SP_HELPER_SIZE,
            sp_header_call(w, SP_OP_MUL, bytes, sp_header_size(w, desc->stages, NULL)), NULL);
    set_figure(m, SP_BYTES, bytes);
    sp_header_keep_extents(w, desc);
    blame_size(m, size_varies);
    if (w->is_template || sp_accesses_vary(w->layout, desc))
        sp_header_write_accesses(w, desc, row, m->swizzle);
}

static void write_swizzle(measure *m)
{
    sp_header_writer *w = m->w;
    m->swizzle = m->desc->swizzle ? sp_header_expr(w, m->desc->swizzle) : "0";
    int64_t span;
    if (sp_header_is_constant(m->swizzle, &span) &&
        (span == 0 || span == 32 || span == 64 || span == 128))
        return;
    sp_header_line(w, "const long long swizzle = %s;",
                   sp_header_call(w, SP_HELPER_UP_TO, m->swizzle, "128"));
    m->swizzle = "swizzle";
    sp_header_fail_if(w, m->desc->auto_pad
                             ? "swizzle"
                             : "swizzle && swizzle != 32 && swizzle != 64 && swizzle != 128");
    sp_header_rule(w, 0, "the swizzle of '%s' must be 0, or with no padding 32, 64 or 128",
                   m->desc->name);
}

/* A call that fails gives 0, and an alignment must stay at least 1 even then. */
static const char *larger(sp_header_writer *w, const char *a, const char *b)
{
    return strcmp(a, "1") == 0 && !strchr(b, '(') ? b : sp_header_call(w, SP_OP_MAX, a, b);
}

static void write_alignment(const measure *m)
{
    sp_header_writer *w = m->w;
    const sp_buffer_desc *desc = m->desc;
    const char *align = literal(w, desc->columns ? SP_DEFAULT_COLUMN_ALIGN : 1);
    if (desc->align)
        align = larger(w,
                       sp_header_call(w, SP_HELPER_POWER_OF_2, sp_header_expr(w, desc->align),
                                      literal(w, SP_MAX_ALIGN)),
                       "1");
    if (!desc->columns)
        align = larger(w, align, sp_header_type_align(w, desc->type));
    if (strcmp(m->swizzle, "0") != 0)
        align =
            larger(w, align, sp_header_call(w, SP_OP_MUL, m->swizzle, literal(w, SWIZZLE_ROWS)));
    if (desc->access_count > 0)
        align = larger(w, align, widest_access(m));
    sp_header_assign(w, m->align, align);
    sp_header_rule(w, 0, "the alignment of '%s' must be a power of two up to %d%s", desc->name,
                   SP_MAX_ALIGN, desc->access_count ? ", and an access's bytes one up to 16" : "");
    if (desc->per_thread && strcmp(m->bits, "8") != 0) {
        sp_header_line(w, "(void)%s;", sp_header_call(w, SP_HELPER_WHOLE_BYTES, m->bits, NULL));
        sp_header_rule(w, 0, "'%s' is per_thread, so its type cannot have four bits", desc->name);
    }
    if (sp_header_keeps_alignment(w, m->buffer)) {
        sp_header_line(w, "all.%s_element_bits = %s;", desc->name, m->bits);
        sp_header_line(w, "all.%s_align = %s;", desc->name, m->align);
    }
}

static const char *joined(sp_header_writer *w, const char *a, const char *word, const char *b)
{
    return a && b ? sp_format(w->arena, "%s %s %s", a, word, b) : a ? a : b;
}

static bool is_always_live(const sp_dependence *on, const sp_buffer_desc *desc)
{
    for (int i = 0; i < desc->live_count; i++) {
        if (sp_always(on, desc->live[i].when))
            return true;
    }
    return desc->live_count == 0;
}

static bool always_exists(const sp_header_writer *w, const sp_buffer_desc *desc)
{
    return sp_always(&w->on, desc->when) && is_always_live(&w->on, desc) &&
           (desc->host < 0 || always_exists(w, &w->layout->buffers[desc->host]));
}

static void write_existence(sp_header_writer *w, const sp_buffer_desc *desc)
{
    const char *condition = NULL, *live = NULL;
    if (desc->host >= 0 && !always_exists(w, &w->layout->buffers[desc->host]))
        condition = variable(w, "exists", &w->layout->buffers[desc->host]);
    sp_header_quote(w, "when", desc->when);
    if (!sp_always(&w->on, desc->when))
        condition = joined(w, condition, "&&", sp_header_truth(w, desc->when));
    if (!is_always_live(&w->on, desc)) {
        for (int i = 0; i < desc->live_count; i++)
            live = joined(w, live, "||", sp_header_truth(w, desc->live[i].when));
        condition = joined(w, condition, "&&", sp_format(w->arena, "(%s)", live));
    }
    sp_header_line(w, "const bool %s = %s;", variable(w, "exists", desc), condition);
    sp_header_rule(w, 0, "a 'when' of '%s' overflows or divides by zero", desc->name);
}

static void write_template_buffer(sp_header_writer *w, const sp_buffer *buffer)
{
    const sp_buffer_desc *desc = buffer->desc;
    measure m = {.w = w, .buffer = buffer, .desc = desc, .align = variable(w, "align", desc)};
    m.bits = desc->columns ? "8" : sp_header_type_bits(w, desc->type);
    bool has_start = desc->offset || desc->host >= 0, conditional = !always_exists(w, desc);
    sp_header_line(w, "long long %s = 1;", m.align);
    if (has_start)
        sp_header_line(w, "long long start_%s = 0;", desc->name);
    if (desc->overread)
        sp_header_line(w, "long long overread_%s = 0;", desc->name);
    if (conditional)
        write_existence(w, desc);
    sp_header_open(w, conditional ? sp_format(w->arena, "if (exists_%s)", desc->name) : "");
    write_swizzle(&m);
    write_alignment(&m);
    write_size(&m);
    if (has_start)
        sp_header_assign(w, variable(w, "start", desc),
                         sp_header_size(w, desc->offset ? desc->offset : desc->alias_offset, "0"));
    if (desc->overread)
        sp_header_assign(w, variable(w, "overread", desc), sp_header_size(w, desc->overread, NULL));
    sp_header_rule(w, 0, "the offset and over-read of '%s' must be from 0 to 2^40", desc->name);
    sp_header_close(w);
}

/* Once a buffer's aliases have passed theirs on, its alignment is final. It is passed on in turn to
 * its host or the arena, unless the buffer takes no room. */
static void pass_alignment_on(sp_header_writer *w, const sp_buffer_desc *desc)
{
    const char *align = variable(w, "align", desc);
    if (desc->offset || desc->host >= 0) {
        sp_header_fail_if(w, sp_format(w->arena, "start_%s %% %s", desc->name, align));
        sp_header_rule(w, 0, "the offset of '%s' is not a multiple of its alignment", desc->name);
    }
    if (desc->host < 0 && desc->space != SP_SHARED)
        return;
    const char *outer =
        desc->host < 0 ? "all.align" : variable(w, "align", &w->layout->buffers[desc->host]);
    const char *raised = sp_header_call(w, SP_OP_MAX, outer, align);
    if (sp_buffer_varies(w->layout, desc))
        sp_header_assign(w, outer, raised);
    else
        sp_header_if(w, sp_header_figure(w, desc, SP_BYTES), outer, raised);
}

static void write_planned_buffer(sp_header_writer *w, const sp_buffer *buffer)
{
    write_size(&(measure){w, buffer, buffer->desc, literal(w, buffer->type->bits),
                          literal(w, buffer->swizzle), literal(w, buffer->own_align)});
}

void sp_header_write_sizes(sp_header_writer *w, const sp_resolved *space)
{
    const sp_buffer *first = space->buffers, *end = first + space->buffer_count;
    for (int aliases = 0; aliases <= 1; aliases++) {
        for (const sp_buffer *buffer = first; buffer < end; buffer++) {
            if ((buffer->host >= 0) != aliases)
                continue;
            sp_header_code(w, "\n");
            (w->is_template ? write_template_buffer : write_planned_buffer)(w, buffer);
            sp_arena_reset(w->arena);
        }
    }
    if (!w->is_template)
        return;
    sp_header_code(w, "\n");
    for (int aliases = 1; aliases >= 0; aliases--) {
        for (const sp_buffer *buffer = first; buffer < end; buffer++) {
            if ((buffer->host >= 0) == aliases)
                pass_alignment_on(w, buffer->desc);
            sp_arena_reset(w->arena);
        }
    }
}
