/* The table is a balanced search tree (an AA tree) rather than a hash table, so that no choice of
 * names in a file can make it slow. */
#include "base/names.h"

#include "base/arith.h"
#include "base/text.h"

#include <string.h>

struct sp_name_node {
    const char *name;
    int index, level;
    struct sp_name_node *left, *right;
};
typedef struct sp_name_node node;

/* Not tolower(): a program that links the library may have set any locale. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

int sp_compare_any_case(const char *a, const char *b)
{
    while (*a && lower(*a) == lower(*b))
        a++, b++;
    return lower(*a) - lower(*b);
}

static int compare(const sp_names *names, const char *a, const char *b)
{
    return names->any_case ? sp_compare_any_case(a, b) : strcmp(a, b);
}

static node *balance(node *top)
{
    if (top->left && top->left->level == top->level) {
        node *left = top->left;
        top->left = left->right;
        left->right = top;
        top = left;
    }
    if (top->right && top->right->right && top->right->right->level == top->level) {
        node *right = top->right;
        top->right = right->left;
        right->left = top;
        right->level++;
        top = right;
    }
    return top;
}

static node *insert(sp_names *names, node *top, const node *wanted, int *existing)
{
    if (!top)
        return sp_copy(names->arena, wanted, 1, sizeof *wanted);
    int order = compare(names, wanted->name, top->name);
    if (order < 0)
        top->left = insert(names, top->left, wanted, existing);
    else if (order > 0)
        top->right = insert(names, top->right, wanted, existing);
    else
        *existing = top->index;
    return balance(top);
}

int sp_names_add(sp_names *names, const char *name, int index)
{
    int existing = -1;
    names->root = insert(names, names->root, &(node){name, index, 1, NULL, NULL}, &existing);
    return existing;
}

int sp_names_find(const sp_names *names, const char *name)
{
    for (const node *at = names->root; at;) {
        int order = compare(names, name, at->name);
        if (!order)
            return at->index;
        at = order < 0 ? at->left : at->right;
    }
    return -1;
}

size_t sp_word_length(const char *text)
{
    size_t n = 0;
    while (text[n] == '_' || (text[n] >= '0' && text[n] <= '9') ||
           (lower(text[n]) >= 'a' && lower(text[n]) <= 'z'))
        n++;
    return n;
}

bool sp_is_identifier(const char *name)
{
    return *name && !(*name >= '0' && *name <= '9') && !name[sp_word_length(name)];
}

enum { LONGEST_GUESS = 48, FARTHEST_GUESS = 3 };

/* Insertions, deletions, replacements and swaps of neighbours, with letter case ignored. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i && j) {
                best = sp_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = sp_min(best, cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1])));
            }
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                best = sp_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
            if (i == a_length && j == b_length)
                return (int)best;
        }
    }
    return LONGEST_GUESS;
}

void sp_guess_offer(sp_guess *guess, const char *candidate)
{
    int wrong = (int)strnlen(guess->wrong, LONGEST_GUESS + 1);
    int right = (int)strnlen(candidate, LONGEST_GUESS + 1);
    int64_t allowed = guess->best ? guess->distance - 1 : sp_min((wrong + 1) / 3, FARTHEST_GUESS);
    if (wrong > LONGEST_GUESS || right > LONGEST_GUESS || wrong - right > allowed ||
        right - wrong > allowed)
        return;
    int distance = edit_distance(guess->wrong, wrong, candidate, right);
    if (distance <= allowed) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

static void offer_tree(sp_guess *guess, const node *top)
{
    for (; top; top = top->right) {
        offer_tree(guess, top->left);
        sp_guess_offer(guess, top->name);
    }
}

void sp_guess_offer_all(sp_guess *guess, const sp_names *names)
{
    offer_tree(guess, names->root);
}

const char *sp_guess_hint(sp_arena *arena, const sp_guess *guess)
{
    return guess->best ? sp_format(arena, "; did you mean '%s'?", guess->best) : "";
}
