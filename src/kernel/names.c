#include "kernel/names.h"

#include <stdlib.h>
#include <string.h>

static const char anonymous[] = "(anonymous namespace)::";

/* Past what never counts in a name. */
static const char *skip(const char *at)
{
    for (;;) {
        if (*at == ' ')
            at++;
        else if (*at == '(' && strncmp(at, anonymous, sizeof anonymous - 1) == 0)
            at += sizeof anonymous - 1;
        else
            return at;
    }
}

char *sp_significant_name(sp_arena *arena, const char *name)
{
    char *copy = SP_NEW(arena, char, strlen(name) + 1), *end = copy;
    for (name = skip(name); *name; name = skip(name + 1))
        *end++ = *name;
    return copy;
}

const char *sp_short_kernel_name(sp_arena *arena, const sp_kernel *kernel, size_t most_bytes)
{
    size_t length = strnlen(kernel->name, most_bytes);
    if (!kernel->name[length])
        return kernel->name;
    while (length > 0 && sp_utf8_continues(kernel->name[length]))
        length--;
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *at = kernel->mangled; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 16777619U;
    return sp_format(arena, "%.*s...%08x", (int)length, kernel->name, (unsigned)hash);
}

/* `*` is any text and `?` any byte. Brackets are plain, since C++ names are full of them. */
static bool matches_glob(const char *name, const char *glob)
{
    const char *after_star = NULL, *resume = NULL;
    for (name = skip(name), glob = skip(glob); *name; name = skip(name), glob = skip(glob)) {
        if (*glob == '*') {
            after_star = ++glob;
            resume = name;
        } else if (*glob == '?' || *glob == *name) {
            glob++;
            name++;
        } else if (after_star) {
            glob = after_star;
            name = resume = skip(resume + 1);
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "* ")] == '\0';
}

static sp_name_match match_from(const char *name, const char *wanted)
{
    const char *have = skip(name), *want = skip(wanted);
    while (*want && *want == *have) {
        have = skip(have + 1);
        want = skip(want + 1);
    }
    /* A signature, as profilers show it, counts by its name: they spell parameters variously. */
    if (!*have && (!*want || *want == '('))
        return SP_MATCHES_NAME;
    if (!*want && *have == '<')
        return SP_MATCHES_TEMPLATE;
    return strpbrk(wanted, "*?") && matches_glob(name, wanted) ? SP_MATCHES_GLOB : SP_NO_MATCH;
}

/* What follows the name's outermost namespace, or NULL. */
static const char *inner_name(const char *name)
{
    const char *end = name + strcspn(name, ":<");
    return end[0] == ':' && end[1] == ':' ? end + 2 : NULL;
}

const char *sp_unqualified(const char *name)
{
    for (const char *inner; (inner = inner_name(name));)
        name = inner;
    return name;
}

/* A local variable's symbol is its function's, "E", the length of its name, that name, and for a
 * repeat "_" and a number. This works where the function is too long to demangle. */
static const char *local_name(sp_arena *arena, const char *symbol)
{
    for (const char *at = symbol + strlen(symbol); at > symbol; at--) {
        size_t digits = at[-1] == 'E' ? strspn(at, "0123456789") : 0;
        size_t length = digits && digits < 5 ? (size_t)strtol(at, NULL, 10) : 0;
        const char *name = at + digits;
        if (length && strnlen(name, length) == length &&
            (!name[length] ||
             (name[length] == '_' && !name[length + strspn(name + length, "_0123456789")])))
            return sp_substring(arena, name, length);
    }
    return NULL;
}

const char *sp_variable_in_source(sp_arena *arena, const char *symbol)
{
    if (strstr(symbol, "_impl_arena"))
        return "arena";
    const char *local = strstr(symbol, "_ZZ") ? local_name(arena, symbol) : NULL;
    return local ? local : sp_unqualified(sp_demangle(arena, symbol));
}

sp_name_match sp_match_kernel(const sp_kernel *kernel, const char *wanted)
{
    if (!wanted)
        return SP_MATCHES_GLOB;
    if (strcmp(kernel->mangled, wanted) == 0)
        return SP_MATCHES_SYMBOL;
    if (strncmp(wanted, "void ", 5) == 0)
        wanted += 5;
    if (strncmp(wanted, "::", 2) == 0)
        return match_from(kernel->name, wanted + 2);
    for (const char *name = kernel->name; name; name = inner_name(name)) {
        sp_name_match match = match_from(name, wanted);
        if (match != SP_NO_MATCH)
            return match;
        if (*wanted == '*') /* it has tried every inner name already */
            break;
    }
    return strpbrk(wanted, "*?") && matches_glob(kernel->mangled, wanted) ? SP_MATCHES_GLOB
                                                                          : SP_NO_MATCH;
}
