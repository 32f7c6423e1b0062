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
    int count;
    const sp_target *targets = sp_target_list(arena, &count);
    sp_text known = {.arena = arena};
    for (int i = 0; i < count && (i == 0 || targets[i].arch > targets[i - 1].arch); i++)
        sp_text_printf(&known, "%s%s", i ? ", " : "", targets[i].name);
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
    int first = parsed.suffix == 'a' ? 90 : 100;
    if (parsed.arch < first)
        return sp_error(
            findings, loc,
            "unknown target '%s': the suffix '%c' starts with sm_%d; did you mean '%s'?", name,
            parsed.suffix, first, target->name);
    target->name = sp_arch_text(arena, parsed);
    target->suffix = parsed.suffix;
    target->arch_specific = parsed.suffix == 'a';
    return true;
}

/* A product's name in lower case, without separators or the words that change no limit. */
typedef struct {
    char text[MAX_KEY];
} key;

static bool is_brand_or_memory(const char *word)
{
    size_t number = strspn(word, digits);
    return strcmp(word, "nvidia") == 0 || strcmp(word, "geforce") == 0 ||
           strcmp(word, "tesla") == 0 || strncmp(word, "hbm", 3) == 0 ||
           (number > 0 && strcmp(word + number, "gb") == 0);
}

static bool is_board(const char *word)
{
    return strcmp(word, "pcie") == 0 ||
           (strncmp(word, "sxm", 3) == 0 && word[3 + strspn(word + 3, digits)] == '\0');
}

/* Empty for a name too long to be any product's. */
static key key_of(const char *name, bool with_board)
{
    key result = {{0}};
    size_t length = 0;
    while (*(name += strspn(name, separators))) {
        size_t size = strcspn(name, separators);
        if (length + size >= MAX_KEY)
            return (key){{0}};
        char *word = result.text + length;
        for (size_t i = 0; i < size; i++)
            word[i] = sp_ascii_lower(*name++);
        word[size] = '\0';
        if (is_brand_or_memory(word) || (!with_board && is_board(word)))
            *word = '\0';
        else
            length += size;
    }
    return result;
}

/* The board counts only where the table has it, so "H100 PCIe" is that, "A100-PCIE-40GB" is the
 * A100, and a plain "H100" is the first of its kind. */
static bool find_product(const char *name, sp_target *target)
{
    for (int with_board = 1; with_board >= 0; with_board--) {
        key wanted = key_of(name, with_board);
        for (int i = 0; sp_product_name(i); i++) {
            const char *product = sp_product_name(i);
            if (sp_ascii_lower(*product) == *wanted.text &&
                strcmp(key_of(product, with_board).text, wanted.text) == 0) {
                sp_target_of_product(i, target);
                return true;
            }
        }
    }
    return false;
}

/* Offers the key of a name, and keeps the name itself if that is the nearest so far. */
static void offer(sp_arena *arena, sp_guess *guess, const char *name, bool with_board,
                  const char **nearest)
{
    const char *candidate = sp_format(arena, "%s", key_of(name, with_board).text);
    sp_guess_offer(guess, candidate);
    if (guess->best == candidate)
        *nearest = name;
}

static bool unknown_name(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name)
{
    key wrong = key_of(name, true);
    sp_guess guess = {.wrong = wrong.text};
    const char *nearest = NULL;
    int count;
    const sp_target *targets = sp_target_list(arena, &count);
    for (int i = 0; i < count; i++) {
        offer(arena, &guess, targets[i].name, true, &nearest);
        offer(arena, &guess, targets[i].name, false, &nearest);
    }
    offer(arena, &guess, "native", true, &nearest);
    guess.best = nearest;
    return sp_error(
        findings, loc, "unknown target '%s'%s", name,
        nearest ? sp_guess_hint(arena, &guess)
                : "; name an architecture such as sm_86, or a product of 'smemplan device --list'");
}

bool sp_target_find(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    sp_target *target)
{
    sp_arch_name parsed;
    if (sp_parse_arch(name, &parsed))
        return find_arch(arena, findings, loc, name, parsed, target);
    return find_product(name, target) || unknown_name(arena, findings, loc, name);
}
