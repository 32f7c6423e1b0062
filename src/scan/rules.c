/* Trying 10,000 rules on each of 20,000 kernels would take minutes. But a rule can match only a
 * name that holds the rule's plain text: "gemm<half, *>" needs "gemm<half," and ">". So each rule
 * is filed under one such piece in a sorted list, and only those are tried whose piece is found
 * in the kernel's name or symbol. */
#include "scan/rules.h"

#include "kernel/names.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *piece;
    int rule;
} entry;

struct sp_rule_index {
    sp_launch_rules rules;
    sp_rule_use *uses;
    entry *entries;
    int64_t *last_tried, lookups; /* for each rule, the lookup in which it was */
    sp_arena *scratch;
    const sp_kernel *kernel; /* of this lookup */
    int first;               /* its first match so far, or the count of the rules */
};

/* The text between the wildcards. Parameters, as in "k<int>(float *)", are never compared. */
static sp_strings pieces_of(sp_arena *arena, const char *wanted)
{
    wanted += strncmp(wanted, "void ", 5) ? 0 : 5;
    wanted += strncmp(wanted, "::", 2) ? 0 : 2;
    char *text = sp_significant_name(arena, wanted);
    sp_strings pieces = {0};
    *SP_PUSH(arena, pieces.items, pieces.count) = text;
    for (int depth = 0; *text; text++) {
        depth += (*text == '<') - (*text == '>');
        if (*text == '(' && depth <= 0) {
            *text = '\0';
            break;
        }
        if (*text == '*' || *text == '?') {
            *text = '\0';
            *SP_PUSH(arena, pieces.items, pieces.count) = text + 1;
        }
    }
    return pieces;
}

/* The piece that the fewest rules have taken, and of those the longest. */
static const char *take_piece(sp_strings pieces, sp_names *taken, int *counts, int rule)
{
    const char *best = "";
    int least = INT32_MAX;
    for (int i = 0; i < pieces.count; i++) {
        int owner = sp_names_find(taken, pieces.items[i]), count = owner < 0 ? 0 : counts[owner];
        if (*pieces.items[i] &&
            (count < least || (count == least && strlen(pieces.items[i]) > strlen(best)))) {
            best = pieces.items[i];
            least = count;
        }
    }
    /* A piece of a few letters is in most names, so it counts as taken many times. */
    int owner = sp_names_add(taken, best, rule);
    counts[owner < 0 ? rule : owner] += strlen(best) < 3 ? 100 : 1;
    return best;
}

static int by_piece(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    int order = strcmp(a->piece, b->piece);
    return order ? order : a->rule - b->rule;
}

sp_rule_index *sp_index_rules(sp_arena *arena, sp_launch_rules rules, sp_rule_use *uses)
{
    sp_rule_index *index = SP_NEW(arena, sp_rule_index, 1);
    *index = (sp_rule_index){.rules = rules,
                             .entries = SP_NEW(arena, entry, rules.count),
                             .last_tried = SP_NEW(arena, int64_t, rules.count),
                             .scratch = sp_arena_child(arena)};
    index->uses = uses;
    sp_names taken = {.arena = arena};
    int *counts = SP_NEW(arena, int, rules.count);
    for (int i = 0; i < rules.count; i++)
        index->entries[i] =
            (entry){take_piece(pieces_of(arena, rules.items[i].kernel), &taken, counts, i), i};
    qsort(index->entries, (size_t)rules.count, sizeof(entry), by_piece);
    return index;
}

static void try_rule(sp_rule_index *index, int rule)
{
    bool is_news = rule < index->first || index->uses[rule] == SP_RULE_UNMATCHED;
    if (!is_news || index->last_tried[rule] == index->lookups)
        return;
    index->last_tried[rule] = index->lookups;
    if (!sp_match_kernel(index->kernel, index->rules.items[rule].kernel))
        return;
    if (index->uses[rule] == SP_RULE_UNMATCHED)
        index->uses[rule] = SP_RULE_SHADOWED;
    if (rule < index->first)
        index->first = rule;
}

/* Of entries that agree before `depth`, the first whose byte there is at least `byte`. */
static const entry *first_with(const entry *low, const entry *high, size_t depth, int byte)
{
    while (low < high) {
        const entry *middle = low + (high - low) / 2;
        if ((uint8_t)middle->piece[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Tries the rules whose piece `text` starts with. */
static void try_from(sp_rule_index *index, const entry *low, const char *text)
{
    const entry *high = index->entries + index->rules.count;
    for (size_t depth = 0; low < high && text[depth]; depth++) {
        int byte = (uint8_t)text[depth];
        if (byte < (uint8_t)low->piece[depth] || byte > (uint8_t)high[-1].piece[depth])
            return;
        if (low->piece[depth] != high[-1].piece[depth]) {
            low = first_with(low, high, depth, byte);
            high = first_with(low, high, depth, byte + 1);
        }
        for (; low < high && !low->piece[depth + 1]; low++)
            try_rule(index, low->rule);
    }
}

const sp_launch_rule *sp_first_rule_for(sp_rule_index *index, const sp_kernel *kernel)
{
    if (!index->rules.count)
        return NULL;
    index->kernel = kernel;
    index->first = index->rules.count;
    index->lookups++;
    const entry *low = index->entries, *end = low + index->rules.count;
    for (; low < end && !*low->piece; low++)
        try_rule(index, low->rule);
    const char *names[] = {kernel->name, kernel->mangled};
    for (int i = 0; i < SP_COUNT(names); i++)
        for (const char *at = sp_significant_name(index->scratch, names[i]); *at; at++)
            try_from(index, low, at);
    sp_arena_reset(index->scratch);
    if (index->first == index->rules.count)
        return NULL;
    index->uses[index->first] = SP_RULE_USED;
    return &index->rules.items[index->first];
}

const char *sp_why_rule_is_unused(sp_arena *arena, sp_launch_rules rules, const sp_rule_use *uses,
                                  int rule)
{
    const char *wanted = rules.items[rule].kernel;
    if (uses[rule] == SP_RULE_USED || (rule == rules.count - 1 && !strcmp(wanted, "*")))
        return NULL;
    return sp_format(arena, "the launch for '%s' matches %s", wanted,
                     uses[rule] == SP_RULE_UNMATCHED
                         ? "no kernel; correct it or remove it"
                         : "only kernels that an earlier one has taken; move it up");
}
