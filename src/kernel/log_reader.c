#include "kernel/log_reader.h"

#include "kernel/names.h"

sp_loc sp_log_place(const sp_build_log *in)
{
    sp_log_cursor ahead = in->cursor;
    sp_log_skip_blanks(&ahead);
    return (sp_loc){in->source, (size_t)(ahead.at - in->source->text)};
}

sp_kernel *sp_log_add_kernel(sp_build_log *in, sp_kernel_list *list, const char *symbol, sp_loc loc)
{
    symbol = sp_format(in->arena, "%s", symbol);
    const char *name = sp_demangle(in->arena, symbol);
    sp_kernel *kernel = SP_PUSH(in->arena, list->items, list->count);
    *kernel = sp_new_kernel(symbol, SP_FROM_LOG, (sp_arch_name){0});
    kernel->name = name;
    kernel->file = in->source->name;
    kernel->loc = loc;
    return kernel;
}
