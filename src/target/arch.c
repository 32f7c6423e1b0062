/* The names of architectures, lists of them, and which GPUs run the code that is built for one. */
#include "target/target.h"

#include <string.h>

static const char blanks[] = " \t\r\n";
static const char digits[] = "0123456789";

/* `word` is in lower case. */
static const char *skip_word(const char *text, const char *word)
{
    size_t length = 0;
    while (word[length] && sp_ascii_lower(text[length]) == word[length])
        length++;
    return word[length] ? text : text + length;
}

/* CMake and PyTorch end a name with whether to build a cubin or PTX, which changes no limit. */
static const char *skip_form(const char *text)
{
    static const char *const forms[] = {"-real", "-virtual", "+ptx"};
    const char *end = text;
    for (int i = 0; i < SP_COUNT(forms) && end == text; i++)
        end = skip_word(text, forms[i]);
    return end;
}

bool sp_parse_arch(const char *name, sp_arch_name *parsed)
{
    const char *start = name + strspn(name, blanks);
    const char *at = skip_word(start, "sm");
    if (at == start)
        at = skip_word(start, "compute");
    if (at != start)
        at += strspn(at, " -_\t");

    size_t length = strspn(at, digits);
    bool dotted = at[length] == '.' && strspn(at + length + 1, digits) == 1;
    size_t digit_count = length + dotted;
    if (*at == '0' || digit_count < 2 || digit_count > 3)
        return false;
    *parsed = (sp_arch_name){0};
    for (const char *end = at + digit_count + dotted; at < end; at++)
        if (*at != '.')
            parsed->arch = parsed->arch * 10 + (*at - '0');
    if (sp_ascii_lower(*at) == 'a' || sp_ascii_lower(*at) == 'f')
        parsed->suffix = sp_ascii_lower(*at++);
    at = skip_form(at);
    return at[strspn(at, blanks)] == '\0';
}

const char *sp_arch_text(sp_arena *arena, sp_arch_name name)
{
    return sp_format(arena, "sm_%d%.1s", name.arch, &name.suffix);
}

static bool is_jetson(int arch)
{
    return arch == 53 || arch == 62 || arch == 72 || arch == 87 || arch == 110;
}

bool sp_runs_unpromised(sp_arch_name built, sp_code_form form, int arch)
{
    return form == SP_CUBIN && arch == 87 && built.arch >= 80 && built.arch < arch;
}

static bool runs_on(sp_arch_name built, sp_code_form form, int arch)
{
    if (built.arch == arch)
        return true;
    if (built.arch > arch || built.suffix == 'a')
        return false;
    if (form == SP_PTX && !built.suffix)
        return true;
    /* A family is a major version too. NVIDIA leaves Jetson parts out of both promises. */
    return sp_runs_unpromised(built, form, arch) ||
           (built.arch / 10 == arch / 10 && !is_jetson(built.arch) && !is_jetson(arch));
}

int sp_code_rank(sp_arch_name built, sp_code_form form, int arch)
{
    enum { SUFFIXES = 3, ANY_CUBIN = 1 << 24 };
    /* CUDA 13 renamed sm_101 to sm_110. */
    if (built.arch == 101 && (form == SP_CUBIN || built.suffix))
        built.arch = 110;
    if (!runs_on(built, form, arch == 101 ? 110 : arch))
        return 0;
    int specific = built.suffix == 'a' ? 2 : built.suffix == 'f';
    return (form == SP_CUBIN ? ANY_CUBIN : 0) + built.arch * SUFFIXES + specific + 1;
}

/* What a word of CMake's or PyTorch's stands for, as a list; NULL for any other word. */
static const char *named_list(sp_arena *arena, const char *word)
{
    static const char *const generations[][2] = {
        {"Maxwell", "5.0 5.2"}, {"Maxwell+Tegra", "5.3"},    {"Pascal", "6.0 6.1"},
        {"Volta", "7.0"},       {"Volta+Tegra", "7.2"},      {"Turing", "7.5"},
        {"Ampere", "8.0 8.6"},  {"Ampere+Tegra", "8.7"},     {"Ada", "8.9"},
        {"Hopper", "9.0"},      {"Blackwell+Tegra", "11.0"}, {"Blackwell", "10.0 10.3 12.0 12.1"},
    };
    for (int i = 0; i < SP_COUNT(generations); i++)
        if (!sp_compare_any_case(word, generations[i][0]))
            return generations[i][1];
    bool majors = !sp_compare_any_case(word, "all-major");
    if (!majors && sp_compare_any_case(word, "all"))
        return NULL;
    sp_text list = {.arena = arena};
    for (int i = 0; sp_arch_at(i); i++)
        if (!majors || sp_arch_at(i) % 10 == 0)
            sp_text_printf(&list, "sm_%d ", sp_arch_at(i));
    return list.data;
}

/* Adds the architectures of a text that blanks separate; false if it has any other word. */
static bool read_archs(sp_arena *arena, const char *text, sp_strings *archs)
{
    while (*(text += strspn(text, blanks))) {
        const char *word = sp_substring(arena, text, strcspn(text, blanks));
        text += strlen(word);
        const char *list = named_list(arena, word);
        sp_arch_name parsed;
        if (list)
            read_archs(arena, list, archs);
        else if (sp_parse_arch(word, &parsed))
            *SP_PUSH(arena, archs->items, archs->count) = sp_arch_text(arena, parsed);
        else
            return false;
    }
    return true;
}

/* One item between commas. Build lists repeat an architecture ("90-real;90-virtual"), and may have
 * empty items; neither counts. */
static void split_item(sp_arena *arena, const char *item, sp_strings *names)
{
    int before = names->count;
    sp_names seen = {.arena = arena};
    for (const char *at = item; *(at += strspn(at, "; \t\r\n"));) {
        const char *part = sp_substring(arena, at, strcspn(at, ";"));
        at += strlen(part);
        sp_strings archs = {0};
        sp_arch_name parsed;
        bool is_lone_arch = !strchr(item, ';') && sp_parse_arch(part, &parsed);
        if (is_lone_arch || !read_archs(arena, part, &archs))
            archs = (sp_strings){&part, 1};
        for (int i = 0; i < archs.count; i++)
            if (sp_names_add(&seen, archs.items[i], 0) < 0)
                *SP_PUSH(arena, names->items, names->count) = archs.items[i];
    }
    /* An empty item is kept for its error: it is most often a variable that was not set. */
    if (names->count == before)
        *SP_PUSH(arena, names->items, names->count) = "";
}

void sp_split_targets(sp_arena *arena, const char *text, sp_strings *names)
{
    do {
        size_t length = strcspn(text, ",");
        split_item(arena, sp_substring(arena, text, length), names);
        text += length;
    } while (*text++);
}
