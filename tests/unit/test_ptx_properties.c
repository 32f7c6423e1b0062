/* Random modules, whose generator knows what each name means and on which line it stands. Then the
 * same modules with damage. */
#include "base/text.h"
#include "ptx_invariants.h"

#include <string.h>

enum { NAMES = 4, DEEPEST = 4, MOST_STEPS = 4000 };

/* What one scope has declared: each name as a register, by its own number, and as a label. */
typedef struct {
    int registers[NAMES], *labels[NAMES];
} scope;

typedef struct {
    int line, register_id;
    const int *target; /* for a branch */
} step;

typedef struct {
    sp_text text;
    uint64_t *seed;
    const char *line_end;
    int line, register_ids, step_count;
    step steps[MOST_STEPS];
} writer;

static int pick(writer *w, int below)
{
    return (int)random_in(w->seed, 0, below - 1);
}

/* Anything that may stand between two tokens. */
static void gap(writer *w)
{
    static const char *const gaps[] = {
        " ",       "\t",    "/* } \" // */", "                      ", "\n", " // } /* \"\n",
        "/*\n{*/", "\n\n\n"};
    for (const char *at = gaps[pick(w, SP_COUNT(gaps))]; *at; at++) {
        sp_text_add(&w->text, *at == '\n' ? w->line_end : at,
                    *at == '\n' ? strlen(w->line_end) : 1);
        w->line += *at == '\n';
    }
}

static void say(writer *w, const char *word, int number)
{
    sp_text_put(&w->text, word);
    if (number >= 0)
        sp_text_printf(&w->text, "%d", number);
    gap(w);
}

static void write_block(writer *w, scope names, int depth)
{
    say(w, "{", -1);
    int range = depth ? pick(w, NAMES + 1) : NAMES;
    sp_text_printf(&w->text, ".reg .b32 r<%d>;", range);
    bool unplaced[NAMES];
    for (int i = 0; i < NAMES; i++) {
        bool single = i >= range && pick(w, 2);
        if (single)
            sp_text_printf(&w->text, ".reg.b32 r%d;", i);
        if (single || i < range)
            names.registers[i] = w->register_ids++;
        if ((unplaced[i] = !depth || pick(w, 2)))
            names.labels[i] = SP_NEW(w->text.arena, int, 1);
    }
    for (int left = pick(w, 7) + NAMES; left--;) {
        int name = left < NAMES ? left : pick(w, NAMES), choice = pick(w, 6);
        if (unplaced[name] && (left < NAMES || pick(w, 2))) {
            say(w, "L", name);
            say(w, ":", -1);
            *names.labels[name] = w->step_count;
            unplaced[name] = false;
        }
        name = pick(w, NAMES);
        if (!choice && depth < DEEPEST) {
            write_block(w, names, depth + 1);
        } else if (w->step_count < MOST_STEPS) {
            bool branches = choice == 1;
            w->steps[w->step_count++] =
                (step){w->line, names.registers[name], branches ? names.labels[name] : NULL};
            say(w, branches ? "bra.uni" : "op.u32", -1);
            say(w, branches ? "L" : "r", name);
            say(w, ";", -1);
        }
    }
    say(w, "}", -1);
}

static void check_meanings(sp_arena *arena, const writer *w, const sp_ptx_function *function)
{
    int *id_of_index = SP_NEW(arena, int, function->register_count);
    int *index_of_id = SP_NEW(arena, int, w->register_ids), seen = 0;
    CHECK_EQUAL(function->instruction_count, w->step_count);
    for (int i = 0; i < w->step_count; i++) {
        int index = function->instructions[i].operands[0].index, id = w->steps[i].register_id;
        CHECK_EQUAL(function->instructions[i].line, w->steps[i].line);
        if (w->steps[i].target) {
            CHECK_EQUAL(index, *w->steps[i].target);
            continue;
        }
        if (index == seen) {
            CHECK(!index_of_id[id], "one register has two indices in\n%s", w->text.data);
            id_of_index[seen++] = id;
            index_of_id[id] = seen;
        }
        CHECK(index < seen && id_of_index[index] == id, "step %d of\n%s", i, w->text.data);
    }
    CHECK_EQUAL(seen, function->register_count);
}

static void check_damaged(sp_arena *arena, uint64_t *seed, const sp_text *sound)
{
    static const char bytes[] = "{}[]()<>;:,.@!%\"/*\n\r0_ \xff";
    size_t size = (size_t)random_in(seed, 1, 3 * (int64_t)sound->length);
    size = size < sound->length ? size : sound->length;
    CHECK(size > 0, "an empty module");
    char *text = sp_copy(arena, sound->data, size, 1);
    text[random_in(seed, 0, (int64_t)size - 1)] = bytes[random_in(seed, 0, sizeof bytes - 1)];
    check_ptx(arena, text, size);
}

static void run(sp_arena *parent)
{
    uint64_t seed = 21;
    sp_arena *arena = sp_arena_child(parent);
    for (int round = 0; round < scaled(200); round++, sp_arena_reset(arena)) {
        writer *w = SP_NEW(arena, writer, 1);
        w->text.arena = arena;
        w->seed = &seed;
        w->line = 1;
        w->line_end = (const char *[]){"\n", "\r\n", "\r"}[round % 3];
        sp_text_put(&w->text, round % 2 ? "\xef\xbb\xbf" : "");
        say(w, ".version 9.0 .target sm_80 .func skipped()", -1);
        write_block(w, (scope){0}, 0);
        w->step_count = 0;
        say(w, ".visible .entry k()", -1);
        write_block(w, (scope){0}, 0);
        const sp_ptx_module *module = check_ptx(arena, w->text.data, w->text.length);
        CHECK(module, "%s", w->text.data);
        check_meanings(arena, w, &module->functions[1]);
        for (int i = 0; i < 5; i++)
            check_damaged(arena, &seed, &w->text);
    }
}

CHECK_MAIN(run)
