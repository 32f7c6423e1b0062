/* PTX has no figures until the driver compiles it, so only its kernels' names are read. */
#include "kernel/cubin.h"

#include "kernel/limits.h"

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Whether `at` follows nothing on its line but directives such as ".visible". That leaves out
 * comments, strings and `.extern` kernels, which are another file's. */
static bool starts_definition(const char *text, const char *at)
{
    static const char *const linkages[] = {".visible", ".weak"};
    while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    for (int i = 0; i < SP_COUNT(linkages); i++) {
        size_t length = strlen(linkages[i]);
        if ((size_t)(at - text) >= length && memcmp(at - length, linkages[i], length) == 0)
            return at - length == text || is_space(*(at - length - 1));
    }
    return at == text || at[-1] == '\n';
}

sp_damage sp_read_ptx(sp_arena *arena, const uint8_t *image, size_t size, sp_arch_name arch,
                      sp_kernel_list *kernels)
{
    static const char entry[] = ".entry";
    const size_t length = sizeof entry - 1;
    const char *text = (const char *)image, *end = text + size;
    *kernels = (sp_kernel_list){0};
    /* The search is for the word's last letter, which is rare in PTX. */
    for (const char *at = text; (at = memchr(at, 'y', (size_t)(end - at)));) {
        at++;
        if ((size_t)(at - text) < length || memcmp(at - length, entry, length) != 0 || at == end ||
            !is_space(*at) || !starts_definition(text, at - length))
            continue;
        while (at < end && is_space(*at))
            at++;
        const char *name = at;
        while (at < end && *at && *at != '(' && !is_space(*at))
            at++;
        if (kernels->count == SP_MAX_KERNELS)
            return "its PTX has too many kernels";
        *SP_PUSH(arena, kernels->items, kernels->count) =
            sp_new_kernel(sp_substring(arena, name, (size_t)(at - name)), SP_FROM_PTX, arch);
    }
    return NULL;
}
