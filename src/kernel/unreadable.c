#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem() */
#include "kernel/unreadable.h"

#include "base/arena.h"

static const char windows[] = "MZ", git_lfs[] = "version https://git-lfs";

static bool starts_with(const uint8_t *start, size_t length, const char *magic)
{
    return length >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

bool sp_may_be_text(const uint8_t *start, size_t length)
{
    bool has_nul = memchr(start, '\0', length) != NULL;
    for (size_t i = 0; has_nul && i < length; i++)
        if (start[i] && start[i] < ' ' && !strchr("\t\n\r\b\033", start[i]))
            return false;
    return true;
}

sp_damage sp_why_unknown(const uint8_t *start, size_t length)
{
    static const struct {
        const char *magic, *why;
    } kinds[] = {
        {"\177ELF", "it is a 32-bit or big-endian binary, and only 64-bit ones are read"},
        {windows,
         "it is a Windows binary; scan its build's log, or the cubins from cuobjdump -xelf"},
        {"!<thin>", "it is a thin archive, which only lists its objects; scan those"},
        {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
        {"\xff\xfe", "it is UTF-16; save it as UTF-8"},
        {"\xfe\xff", "it is UTF-16; save it as UTF-8"},
        {git_lfs, "it is a pointer of Git LFS; run 'git lfs pull'"},
    };
    for (int i = 0; i < SP_COUNT(kinds); i++)
        if (starts_with(start, length, kinds[i].magic))
            return kinds[i].why;
    return length ? "it is no CUDA binary, wheel or Triton metadata, nor a log with a kernel's "
                    "figures, as 'nvcc -Xptxas -v ... 2> LOG' writes them"
                  : "it is empty";
}

static bool is_named_as_code(const char *name)
{
    static const char *const endings[] = {".so", ".a", ".o", ".cubin", ".fatbin", ".whl"};
    const char *slash = strrchr(name, '/');
    for (const char *dot = slash ? slash : name; (dot = strchr(dot, '.')); dot++)
        for (int i = 0; i < SP_COUNT(endings); i++)
            if (!strncmp(dot, endings[i], strlen(endings[i])) &&
                strchr(i ? ")" : ").", dot[strlen(endings[i])]))
                return true;
    return false;
}

sp_damage sp_why_not_passed_over(const char *name, const uint8_t *start, size_t length)
{
    /* Windows cuts the name of the section .nv_fatbin to eight letters. */
    bool has_code = (starts_with(start, length, windows) && memmem(start, length, ".nv_fatb", 8)) ||
                    (starts_with(start, length, git_lfs) && is_named_as_code(name));
    return has_code ? sp_why_unknown(start, length) : NULL;
}
