/* Finds a built-in target by any of the names that people, build files and drivers give it. */
#include "base/names.h"
#include "target/target.h"

#include <string.h>

enum { MAX_KEY = 64 };

static const char separators[] = " -_\t";
static const char digits[] = "0123456789";

static bool unknown_arch(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                         int arch)
{
    if (arch == 101)
        return sp_error(findings, loc, "unknown target '%s'; CUDA 13 renamed it 'sm_110'", name);
    sp_text known = {.arena = arena};
    for (int i = 0; sp_arch_at(i); i++)
        sp_list_add(&known, "sm_%d", sp_arch_at(i));
    return sp_error(findings, loc,
                    "unknown target '%s'; the architectures are %s. For another, save the output "
                    "of 'smemplan device -f json' on that GPU and name the file",
                    name, sp_text_string(&known));
}

static bool find_arch(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                      sp_arch_name parsed, sp_target *target)
{
    if (!sp_target_of_arch(parsed.arch, target))
        return unknown_arch(arena, findings, loc, name, parsed.arch);
    if (!parsed.suffix)
        return true;
    int first = parsed.suffix == 'a' ? SP_FIRST_A_ARCH : SP_FIRST_F_ARCH;
    if (parsed.arch < first)
        return sp_error(
            findings, loc,
            "unknown target '%s': the suffix '%c' starts with sm_%d; did you mean '%s'?", name,
            parsed.suffix, first, target->name);
    target->name = sp_arch_text(arena, parsed);
    target->suffix = parsed.suffix;
    return true;
}

/* A product's name in lower case, without separators or the words that change no limit. */
typedef struct {
    char text[MAX_KEY];
    const char *mig; /* where the name goes on "MIG 1g.10gb", or NULL */
} key;

/* Whether the word is `stem`, then perhaps a number, and then `end`. */
static bool is_numbered(const char *word, const char *stem, const char *end)
{
    size_t length = strlen(stem);
    return !strncmp(word, stem, length) &&
           !strcmp(word + length + strspn(word + length, digits), end);
}

static bool changes_no_limit(const char *word)
{
    static const char *const words[] = {"nvidia",     "geforce", "tesla",       "gpu",
                                        "generation", "edition", "workstation", "server",
                                        "active",     "sff",     "ac",          "(nvgpu)"};
    for (int i = 0; i < SP_COUNT(words); i++)
        if (!strcmp(word, words[i]))
            return true;
    bool is_memory_size =
        strspn(word, digits) && (is_numbered(word, "", "gb") || is_numbered(word, "", "g"));
    return is_memory_size || !strncmp(word, "hbm", 3);
}

static bool is_board(const char *word)
{
    return !strcmp(word, "pcie") || is_numbered(word, "sxm", "") || is_numbered(word, "nvl", "");
}

/* Where the first word of a text in lower case ends, when the space after it may be left out:
 * after "tesla" in "teslat4", and before the board in "a100sxm4". */
static size_t first_word_length(const char *text)
{
    static const char *const brands[] = {"nvidia", "geforce", "tesla"};
    for (int i = 0; i < SP_COUNT(brands); i++)
        if (!strncmp(text, brands[i], strlen(brands[i])))
            return strlen(brands[i]);
    size_t length = 1;
    while (text[length] && !is_board(text + length))
        length++;
    return length;
}

/* Empty for a name too long to be any product's. */
static key key_of(const char *name, bool with_board)
{
    key result = {0};
    size_t length = 0;
    while (!result.mig && *(name += strspn(name, separators))) {
        size_t size = strcspn(name, separators);
        if (length + size >= MAX_KEY)
            return (key){0};
        char *word = result.text + length;
        for (size_t i = 0; i < size; i++)
            word[i] = sp_ascii_lower(name[i]);
        word[size] = '\0';
        size = first_word_length(word);
        word[size] = '\0';
        if (!strcmp(word, "mig"))
            result.mig = name;
        if (result.mig || changes_no_limit(word) || (!with_board && is_board(word)))
            *word = '\0';
        else
            length += size;
        name += size;
    }
    return result;
}

/* "4090" and "a6000": people leave out the RTX or GTX. */
static const char *bare(const char *text)
{
    return !strncmp(text, "rtx", 3) || !strncmp(text, "gtx", 3) ? text + 3 : text;
}

/* The table's key for a product that drivers or people also call something else. */
static const char *usual_key(const char *text)
{
    static const char *const aliases[][2] = {
        {"v100s", "v100"},
        {"h203e", "h20"},
        {"orin", "jetsonorin"},
        {"thor", "jetsonagxthor"},
        {"jetsonthor", "jetsonagxthor"},
        {"dgxspark", "gb10"},
        {"rtxpro6000", "rtxpro6000blackwell"},
        {"rtxpro6000blackwellmaxq", "rtxpro6000blackwell"},
    };
    for (int i = 0; i < SP_COUNT(aliases); i++)
        if (!strcmp(text, aliases[i][0]) || !strcmp(text, bare(aliases[i][0])))
            return aliases[i][1];
    return text;
}

/* A quick test that spares making most products' keys: the model numbers start alike. */
static bool could_be(const char *product, const char *wanted)
{
    const char *number = wanted + strcspn(wanted, digits);
    return !*number ||
           !strncmp(product + strcspn(product, digits), number, strspn(number, digits) > 1 ? 2 : 1);
}

/* The board counts only where the table has it, so "H100 PCIe" is that, "A100-PCIE-40GB" is the
 * A100, and a plain "H100" is the first of its kind. -1 if there is no such product. */
static int find_product(const char *name)
{
    for (int with_board = 1; with_board >= 0; with_board--) {
        key typed = key_of(name, with_board);
        const char *wanted = usual_key(typed.text);
        for (int i = 0; sp_product_name(i); i++) {
            if (!could_be(sp_product_name(i), wanted))
                continue;
            key product = key_of(sp_product_name(i), with_board);
            if (!strcmp(product.text, wanted) || !strcmp(bare(product.text), wanted))
                return i;
        }
    }
    return -1;
}

const char *sp_usual_name(const char *name)
{
    int product = key_of(name, true).mig ? -1 : find_product(name);
    return product < 0 ? name : sp_product_name(product);
}

/* The letter before a model's number, as in A100 or RTX A4000; 0 for none. */
static char series_of(const char *text)
{
    size_t letters = strcspn(text, digits);
    bool ends_brand = letters >= 2 && strchr("tx", text[letters - 1]);
    return (char)(letters == 0 || ends_brand ? 0 : text[letters - 1]);
}

/* Whether two models' numbers differ at most in the order of the digits after the first. */
static bool has_same_digits(const char *typed, const char *known)
{
    typed += strcspn(typed, digits);
    known += strcspn(known, digits);
    if (!*known || *typed != *known)
        return false;
    int surplus[10] = {0};
    for (size_t i = 0; i < strspn(typed, digits); i++)
        surplus[typed[i] - '0']++;
    for (size_t i = 0; i < strspn(known, digits); i++)
        surplus[known[i] - '0']--;
    return !memcmp(surplus, (const int[10]){0}, sizeof surplus);
}

/* One changed digit or letter can be another generation, with other limits: an RTX 4000, an RTX
 * A4000 and an RTX 4000 Ada have nothing in common. So a hint corrects only the rest of a name. */
static bool is_same_model(const char *typed, const char *known, bool is_arch)
{
    if (!has_same_digits(typed, known))
        return false;
    if (is_arch)
        return *typed == 's' && strstr(typed, known + strlen("sm"));
    return series_of(typed) == series_of(known) && !strstr(typed, "ada") == !strstr(known, "ada");
}

/* The target whose name is nearest to a wrong one, or NULL. */
static const char *nearest_name(sp_arena *arena, const char *name)
{
    key typed = key_of(name, true);
    sp_guess guess = {.wrong = typed.text};
    sp_guess_offer(&guess, "native");
    const char *nearest = guess.best;
    int count;
    const sp_target *targets = sp_target_list(arena, &count);
    for (int i = 0; i < count; i++) {
        for (int with_board = 1; with_board >= 0; with_board--) {
            const char *known = sp_format(arena, "%s", key_of(targets[i].name, with_board).text);
            if (is_same_model(typed.text, known, !strncmp(targets[i].name, "sm_", 3)))
                sp_guess_offer(&guess, known);
            if (guess.best == known)
                nearest = targets[i].name;
        }
    }
    return nearest;
}

/* The architectures of a generation that is named as NVIDIA markets it, or NULL. */
static const char *archs_of_generation(const char *name)
{
    static const char *const generations[][2] = {
        {"pascal", "sm_60 or sm_61"},
        {"volta", "sm_70"},
        {"turing", "sm_75"},
        {"ampere", "sm_80, sm_86 or sm_87"},
        {"ada", "sm_89"},
        {"lovelace", "sm_89"},
        {"adalovelace", "sm_89"},
        {"hopper", "sm_90"},
        {"gracehopper", "sm_90"},
        {"blackwell", "sm_100, sm_103, sm_110, sm_120 or sm_121"},
        {"blackwellultra", "sm_103"},
        {"rubin", "sm_107"},
        {"verarubin", "sm_107"},
    };
    key typed = key_of(name, false);
    for (int i = 0; i < SP_COUNT(generations); i++)
        if (!strcmp(typed.text, generations[i][0]))
            return generations[i][1];
    return NULL;
}

static bool unknown_name(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name)
{
    const char *archs = archs_of_generation(name);
    if (archs)
        return sp_error(findings, loc,
                        "unknown target '%s', which is a generation; name its architecture, %s, or "
                        "a product of 'smemplan device --list'",
                        name, archs);
    const char *nearest = nearest_name(arena, name);
    return sp_error(
        findings, loc, "unknown target '%s'%s", name,
        nearest ? sp_guess_hint(arena, &(sp_guess){.best = nearest})
                : "; name an architecture such as sm_86, or a product of 'smemplan device --list'");
}

bool sp_target_find(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    sp_target *target)
{
    sp_arch_name parsed;
    if (sp_parse_arch(name, &parsed))
        return find_arch(arena, findings, loc, name, parsed, target);
    int product = find_product(name);
    if (product < 0)
        return unknown_name(arena, findings, loc, name);
    sp_target_of_product(product, target);
    /* A MIG slice has some of its parent's SMs, and its name does not say how many. */
    const char *mig = key_of(name, true).mig;
    if (mig) {
        target->name = sp_format(arena, "%s %s", target->name, mig);
        target->sm_count = 0;
        target->resident_clusters = NULL;
    }
    return true;
}
