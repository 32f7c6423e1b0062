/* The only file that uses libiberty. kernel.mk links the demangler into its object.
 *
 * The demangler is not made for strangers' symbols. A symbol may refer back to its own parts, so a
 * short one can stand for a name of gigabytes. Three guards bound what it may cost: on the name's
 * length, on the stack, and on the one walk of the demangler's that prints nothing. */
#include "kernel/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum { MOST_SAVED_TEMPLATES = 1 << 15 };

typedef struct {
    char text[SP_MAX_NAME_BYTES];
    size_t length;
    jmp_buf too_long;
} name_buffer;

/* Jumping out of the demangler is safe because its callback form keeps everything on the stack. */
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

/* The demangler takes up to 64 bytes of stack for each template ("I") times each reference to a
 * template's parameter ("R" or "O", then "T" or "S"). Letters of names count too, which is safe. */
static bool fits_the_stack(const char *symbol)
{
    int templates = 0, references = 0;
    for (const char *at = symbol; (at = strpbrk(at, "IRO")); at++) {
        templates += *at == 'I';
        references += *at != 'I' && (at[1] == 'T' || at[1] == 'S');
    }
    return templates * references <= MOST_SAVED_TEMPLATES;
}

/* Whether the type at `at` is a template's parameter, such as "T0_" or "RKT_". */
static bool is_parameter(const char *at)
{
    at += strspn(at, "KOPRV");
    size_t digits = *at == 'T' ? strspn(at + 1, "0123456789") : 0;
    return *at == 'T' && at[1 + digits] == '_' && at[2 + digits] != 'I';
}

/* Before it prints a pack's expansion ("Dp", "sp" or "sZ"), the demangler walks all of its pattern,
 * and nothing can stop that. So a pattern may only be a parameter. Those letters also occur in
 * names; to tell which they are, a copy is tried in which they can be nothing else. */
static bool has_only_plain_packs(name_buffer *name, const char *symbol, size_t length, int style)
{
    char copy[SP_MAX_SYMBOL_BYTES + 1];
    bool is_suspect = false;
    memcpy(copy, symbol, length + 1);
    for (const char *at = symbol + 2; (at = strpbrk(at, "pZ")); at++) {
        if ((at[-1] == 's' || (at[-1] == 'D' && *at == 'p')) && !is_parameter(at + 1)) {
            copy[at - symbol] = '$';
            is_suspect = true;
        }
    }
    return !is_suspect || demangle_into(name, copy, style);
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
    size_t length = strlen(own);
    if (strncmp(own, "_Z", 2) != 0 || length > SP_MAX_SYMBOL_BYTES || !fits_the_stack(own) ||
        !has_only_plain_packs(&name, own, length, style) || !demangle_into(&name, own, style))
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
