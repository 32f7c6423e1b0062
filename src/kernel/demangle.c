/* The only file that uses libiberty. kernel.mk links the demangler into its object. */
#include "kernel/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

typedef struct {
    char text[SP_MAX_NAME_BYTES];
    size_t length;
    jmp_buf too_long;
} name_buffer;

/* A short symbol can stand for a name of gigabytes, so the demangler is stopped from here. That is
 * safe because its callback form keeps everything on the stack. */
static void add_piece(const char *piece, size_t length, void *data)
{
    name_buffer *name = data;
    if (length > sizeof name->text - name->length)
        longjmp(name->too_long, 1);
    memcpy(name->text + name->length, piece, length);
    name->length += length;
}

/* Without DMGL_PARAMS it prints no return type either. Its own limit would refuse every symbol past
 * 1,024 bytes, which CUTLASS's are, so SP_MAX_SYMBOL_BYTES bounds its stack instead. */
static bool demangle_into(name_buffer *name, const char *symbol, int style)
{
    name->length = 0;
    if (setjmp(name->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, style | DMGL_NO_RECURSE_LIMIT, add_piece, name);
}

/* With -rdc, a kernel of internal linkage is "__nv_static_N__", N bytes that stand for its file,
 * "_" and its own symbol. */
static const char *without_file_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return symbol;
    const char *at = symbol + sizeof prefix - 1;
    size_t length = 0;
    for (; *at >= '0' && *at <= '9' && length < SP_MAX_SYMBOL_BYTES; at++)
        length = length * 10 + (size_t)(*at - '0');
    if (strnlen(at, length + 3) == length + 3 && at[length + 1] == '_')
        return at + length + 2;
    const char *mangled = strstr(at, "__Z");
    return mangled ? mangled + 1 : symbol;
}

static const char *demangle(sp_arena *arena, const char *symbol, int style)
{
    const char *own = without_file_prefix(symbol);
    name_buffer name;
    if (strncmp(own, "_Z", 2) != 0 || strlen(own) > SP_MAX_SYMBOL_BYTES ||
        !demangle_into(&name, own, style))
        return own;
    return sp_substring(arena, name.text, name.length);
}

const char *sp_demangle(sp_arena *arena, const char *symbol)
{
    return demangle(arena, symbol, DMGL_ANSI);
}

const char *sp_demangle_signature(sp_arena *arena, const char *symbol)
{
    return demangle(arena, symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}
