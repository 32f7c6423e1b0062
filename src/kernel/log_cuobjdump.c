/* `cuobjdump -res-usage` prints, for each image:
 *
 *     arch = sm_90
 *      Function _Z4gemmPf:
 *       REG:64 STACK:0 SHARED:5120 LOCAL:0 CONSTANT[0]:536 TEXTURE:0 SURFACE:0 SAMPLER:0
 *
 * A bare cubin has no "arch" line. A device function has no CONSTANT[0], which holds a kernel's
 * arguments. From sm_90 on, SHARED includes the driver's reserve. */
#include "base/arith.h"
#include "kernel/log_reader.h"

#include <limits.h>
#include <string.h>

void sp_log_read_image(sp_build_log *in)
{
    if (!sp_log_accept(&in->cursor, "sm_"))
        return;
    const char *name = sp_substring(in->scratch, in->cursor.at, sp_word_length(in->cursor.at));
    if (!sp_parse_arch(name, &in->image))
        in->image = (sp_arch_name){0};
}

/* From LOCAL's figure on. A line that was pasted without its end is taken for a kernel's. */
static bool is_device_function(sp_log_cursor *cursor)
{
    int64_t number;
    sp_log_number(cursor, &number);
    while (sp_log_accept(cursor, "CONSTANT[") && sp_log_number(cursor, &number)) {
        if (!number || !sp_log_accept(cursor, "]:") || !sp_log_number(cursor, &number))
            return false;
    }
    return sp_log_accept(cursor, "TEXTURE:");
}

void sp_log_read_function(sp_build_log *in)
{
    sp_log_cursor *cursor = &in->cursor;
    sp_loc loc = sp_log_place(in);
    const char *symbol = sp_log_word(cursor, in->scratch, ": REG:");
    if (!symbol)
        return;
    int64_t registers, stack = SP_UNKNOWN, shared;
    if (!sp_log_number(cursor, &registers) || !sp_log_accept(cursor, "STACK:") ||
        !(sp_log_accept(cursor, "UNKNOWN") || sp_log_number(cursor, &stack)) ||
        !sp_log_accept(cursor, "SHARED:") || !sp_log_number(cursor, &shared) ||
        !sp_log_accept(cursor, "LOCAL:") || registers > SP_MAX_REGISTERS ||
        sp_max(stack, shared) > SP_MAX_BYTES) {
        sp_report(in->findings, SP_ERROR, loc,
                  "expected this function's REG (0 to 255), STACK, SHARED and LOCAL; was the line "
                  "cut short?");
        return;
    }
    if (is_device_function(cursor))
        return;
    sp_kernel *kernel = sp_log_add_kernel(in, in->list, symbol, loc);
    kernel->arch = in->image;
    kernel->registers = registers;
    kernel->stack_bytes = stack;
    kernel->static_bytes = shared;
    kernel->reserve_through = INT_MAX;
}

/* Passing them over would lose a kernel without a word. */
void sp_log_read_stray_figures(sp_build_log *in)
{
    sp_loc loc = sp_log_place(in);
    int64_t registers;
    if (sp_log_number(&in->cursor, &registers) && sp_log_accept(&in->cursor, "STACK:"))
        sp_report(in->findings, SP_ERROR, loc,
                  "expected 'Function SYMBOL:' before these figures; was that line left out, or "
                  "put through c++filt?");
}
