/* The part of the layout function that holds a buffer's `access` list to sizes other than the
 * plan's. Like layout/resolve_access.c, it tries each lane: its index must be inside the shape, and
 * its address aligned and inside the buffer. */
#include "header/writer.h"

#include "base/arith.h"

#include <string.h>

const char *sp_header_access_width(sp_header_writer *w, const sp_buffer_desc *buffer, int access)
{
    const sp_expr *bytes = buffer->accesses[access].bytes;
    const char *width =
        bytes ? sp_header_expr(w, bytes)
              : sp_header_call(w, SP_OP_CEIL_DIV, sp_header_type_bits(w, buffer->type), "8");
    return sp_header_call(w, SP_HELPER_POWER_OF_2, width,
                          sp_header_literal(w->arena, SP_WIDEST_ACCESS));
}

static const char *checked_index(sp_header_writer *w, const sp_expr *index, const char *size)
{
    sp_header_quote(w, "index", index);
    return sp_header_call(w, SP_HELPER_UP_TO, sp_header_expr(w, index),
                          sp_header_call(w, SP_OP_SUB, size, "1"));
}

/* Leaves the lane's element in `at`, counted from the start of a stage. In a swizzled tile every
 * row starts a span, so there the column alone decides the alignment. */
static void write_element(sp_header_writer *w, const sp_buffer_desc *buffer, sp_exprs index,
                          const char *row, const char *swizzle)
{
    sp_header_line(w, "long long at = 0;");
    for (int i = 0; i < index.count; i++) {
        const char *size =
            sp_header_size(w, buffer->shape.count ? buffer->shape.items[i] : NULL, "1");
        const char *own = checked_index(w, index.items[i], size);
        const char *stride = i < index.count - 1 ? size : row;
        if (i == index.count - 1 && !buffer->per_thread && strcmp(swizzle, "0") != 0)
            stride = sp_format(w->arena, "(%s ? 0 : %s)", sp_header_call(w, SP_OP_NE, swizzle, "0"),
                               row);
        sp_header_assign(w, "at", i ? sp_format(w->arena, "at * %s + %s", stride, own) : own);
    }
    if (buffer->per_thread)
        sp_header_assign(w, "at", "at * layout.threads + thread");
}

static void write_access(sp_header_writer *w, const sp_buffer_desc *buffer, int number,
                         const char *row, const char *swizzle)
{
    sp_exprs index = buffer->accesses[number].index;
    sp_header_line(w, "for (int thread = 0; thread < %d && thread < layout.threads; thread++) {",
                   SP_WARP_LANES * (buffer->accesses[number].uses_warp ? SP_MAX_WARPS : 1));
    w->indent += SP_HEADER_INDENT;
    const char *bits = sp_header_type_bits(w, buffer->type);
    sp_header_line(w, "const long long width = %s;", sp_header_access_width(w, buffer, number));
    write_element(w, buffer, index, row, swizzle);
    sp_header_fail_if(w, sp_format(w->arena, "width > 1 && (at * %s & (8 * width - 1))", bits));
    if (buffer->per_thread)
        sp_header_fail_if(w, sp_format(w->arena, "8 * width > %s", bits));
    sp_header_line(w, "at = at * %s / 8;", bits);
    if (strcmp(swizzle, "0") != 0 && (buffer->shape.count < 2 || buffer->per_thread))
        sp_header_line(
            w, "at ^= at >> 3 & %s;",
            sp_header_call(w, SP_OP_MAX, sp_header_call(w, SP_OP_SUB, swizzle, "16"), "0"));
    sp_header_fail_if(
        w, sp_format(w->arena, "at + width > %s", sp_header_figure(w, buffer, SP_STAGE_STRIDE)));
    sp_header_close(w);
}

void sp_header_write_accesses(sp_header_writer *w, const sp_buffer_desc *buffer, const char *row,
                              const char *swizzle)
{
    if (buffer->access_count == 0)
        return;
    bool varies = sp_accesses_vary(w->layout, buffer);
    sp_header_comment(w, "Each lane's access must be aligned, and inside the buffer.");
    /* A plan has been tested already, and compilers limit how much they evaluate. */
    sp_header_open(w, sp_format(w->arena, "if (ok && %s%s)", varies ? "" : "listed < 0 && ",
                                sp_header_figure(w, buffer, SP_BYTES)));
    for (int i = 0; i < buffer->access_count; i++)
        write_access(w, buffer, i, row, swizzle);
    sp_header_close(w);
    sp_header_rule(w, varies ? SP_ON_RUNTIME : 0,
                   "an access of '%s' is misaligned, or reaches outside it", buffer->name);
}
