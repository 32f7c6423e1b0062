/* Every vector loop, at every width that this processor has, gives the bits of the function for one
 * lane, which tests/cli/test_instructions.py holds to a GPU. Forms are drawn from the table, and
 * even those that no compiler writes must be safe to run. */
#include "check.h"
#include "sim/math/loops.h"
#include "sim/math/table.h"

typedef struct {
    _Alignas(64) uint64_t rows[SP_MATH_OPERANDS][SP_WARP_LANES];
} registers;

typedef struct {
    sp_ptx_form form;
    const char *modifiers[64];
    sp_ptx_operand operands[SP_MATH_OPERANDS];
    sp_ptx_instruction instruction;
} drawn_form;

static int draw_member(uint64_t *seed, uint64_t set)
{
    for (int64_t skipped = random_in(seed, 0, __builtin_popcountll(set) - 1); skipped; skipped--)
        set &= set - 1;
    return __builtin_ctzll(set);
}

static void add_type(drawn_form *d, int type)
{
    d->form.types[d->form.type_count++] = (sp_ptx_type)type;
    d->modifiers[d->form.modifier_count++] = sp_ptx_type_name((sp_ptx_type)type);
}

static void draw_form(uint64_t *seed, const sp_math_row *row, drawn_form *d)
{
#define SPELLING(constant, text) text,
    static const char *const names[] = {SP_MATH_MODIFIERS(SPELLING)};
    static const char *const relations[] = {"eq", "ne",  "lt",  "le",  "gt",
                                            "ge", "ltu", "neu", "num", "nan"};
    *d = (drawn_form){.form = {.opcode = row->opcode, .modifiers = d->modifiers, .vector = 1}};
    uint64_t modifiers = row->needed;
    for (int64_t more = row->allowed ? random_in(seed, 0, 2) : 0; more; more--)
        modifiers |= UINT64_C(1) << draw_member(seed, row->allowed);
    for (int i = 0; i <= SP_MODIFIER_COMPARISON; i++)
        if (modifiers >> i & 1 &&
            !(modifiers & SP_MOD(COMPARISON) && (i == SP_MODIFIER_LO || i == SP_MODIFIER_HI)))
            d->modifiers[d->form.modifier_count++] =
                i < SP_MODIFIER_COMPARISON ? names[i]
                                           : relations[random_in(seed, 0, SP_COUNT(relations) - 1)];
    add_type(d, draw_member(seed, row->types));
    if (row->second_types)
        add_type(d, draw_member(seed, row->second_types));
    int count = 1;
    for (const char *letter = strchr(row->operands, '=') + 1; *letter && *letter != 'c'; letter++)
        count += *letter >= 'a' || random_in(seed, 0, 1);
    for (int i = 0; i < count; i++)
        d->operands[i].kind = SP_PTX_REGISTER;
    if (row->operands[1] == 'p' || (row->operands[1] == 'P' && random_in(seed, 0, 1)))
        d->operands[0].kind = SP_PTX_PAIR;
    d->instruction = (sp_ptx_instruction){&d->form, d->operands, count, .guard = -1};
}

/* Runs of ones and zeros make the edges of every format: zeros, subnormals, ties, NaNs. */
static uint32_t draw_word(uint64_t *seed)
{
    uint32_t word = (uint32_t)random_in(seed, 0, UINT32_MAX);
    for (int64_t runs = random_in(seed, 0, 3); runs; runs--) {
        const uint32_t mask = UINT32_MAX >> random_in(seed, 0, 31) << random_in(seed, 0, 31);
        word = random_in(seed, 0, 2) ? word & ~mask : word | mask;
    }
    return random_in(seed, 0, 7) ? word : (uint32_t)random_in(seed, -2, 66);
}

static void run_on(const sp_math *math, sp_math_function *function, registers *r)
{
    void *rows[SP_MATH_OPERANDS];
    for (int i = 0; i < SP_MATH_OPERANDS; i++)
        rows[i] = r->rows[i];
    function(math, rows, UINT32_MAX);
}

static void hold_to_lanes(const drawn_form *d, const sp_math *math, const registers *given)
{
    registers by_lane = *given, by_loop = *given;
    run_on(math, sp_math_by_lane, &by_lane);
    run_on(math, math->run, &by_loop);
    for (int i = 0; i < SP_MATH_OPERANDS; i++) {
        if (!memcmp(by_lane.rows[i], by_loop.rows[i], sizeof by_loop.rows[i]))
            continue;
        for (int m = 0; m < d->form.modifier_count; m++)
            fprintf(stderr, ".%s", d->modifiers[m]);
        CHECK(false, "the loop of %s differs in operand %d", d->form.opcode, i);
    }
}

static void check_all_were_tried(const sp_loop_row *loop, sp_math_function **tried, int count)
{
    for (int index = 0; loop->each; loop++, index++) {
        sp_math_function *widest = loop->loops[sp_math_vectors()];
        bool found = !widest;
        for (int i = 0; i < count; i++)
            found |= tried[i] == widest;
        CHECK(found, "loop %d was never chosen", index);
    }
}

static void run(sp_arena *arena)
{
    uint64_t seed = 1;
    sp_math_function **tried = NULL;
    int count = 0;
    const uint64_t saved = sp_math_enter();
    for (const sp_math_row *row = sp_math_rows; row->opcode; row++) {
        for (int round = 0; round < scaled(row->second_types && row->opcode[0] != 'v' ? 5000 : 400);
             round++) {
            drawn_form d;
            registers given;
            uint32_t words[sizeof given / sizeof(uint32_t)];
            draw_form(&seed, row, &d);
            for (int i = 0; i < SP_COUNT(words); i++)
                words[i] = draw_word(&seed);
            memcpy(&given, words, sizeof given);
            for (sp_vectors vectors = SP_VECTORS_BASE; vectors <= sp_math_vectors(); vectors++) {
                sp_math math;
                if (sp_math_find(&d.instruction, vectors, &math) != SP_MATH_FOUND) {
                    CHECK(row->opcode[0] == 'v', "a form of %s was not found", row->opcode);
                    continue;
                }
                if (math.run != sp_math_by_lane || vectors == SP_VECTORS_BASE)
                    hold_to_lanes(&d, &math, &given);
                *SP_PUSH(arena, tried, count) = math.run;
            }
        }
    }
    sp_math_leave(saved);
    check_all_were_tried(sp_integer_loops, tried, count);
    check_all_were_tried(sp_float_loops, tried, count);
    check_all_were_tried(sp_slow_integer_loops, tried, count);
    check_all_were_tried(sp_slow_float_loops, tried, count);
}

CHECK_MAIN(run)
