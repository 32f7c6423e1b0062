/* From an instruction to its row of the table, and to a vector loop if it has one. */
#include "sim/math/families.h"
#include "sim/math/loops.h"
#include "sim/math/table.h"

static int relation_named(const char *name)
{
    enum { L = SP_ORDER_LESS, E = SP_ORDER_EQUAL, G = SP_ORDER_GREATER, N = SP_ORDER_NONE };
    static const struct {
        char name[4];
        int orders;
    } relations[] = {
        {"eq", E},          {"ne", L | G},      {"lt", L},      {"le", L | E},      {"gt", G},
        {"ge", G | E},      {"lo", L},          {"ls", L | E},  {"hi", G},          {"hs", G | E},
        {"equ", E | N},     {"neu", L | G | N}, {"ltu", L | N}, {"leu", L | E | N}, {"gtu", G | N},
        {"geu", G | E | N}, {"num", L | E | G}, {"nan", N},
    };
    for (size_t i = 0; i < sizeof relations / sizeof *relations; i++)
        if (!strcmp(name, relations[i].name))
            return relations[i].orders;
    return 0;
}

static uint64_t modifier_named(const char *name)
{
#define SPELLING(constant, text) text,
    static const char *const names[] = {SP_MATH_MODIFIERS(SPELLING)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (name[0] == names[i][0] && !strcmp(name, names[i]))
            return UINT64_C(1) << i;
    return 0;
}

/* False if there is one that we do not know. */
static bool read_modifiers(const sp_ptx_form *form, sp_math *math)
{
    const bool compares = strstr(form->opcode, "set");
    int types = 0;
    for (int i = 0; i < form->modifier_count; i++) {
        const char *name = form->modifiers[i];
        const int relation = compares ? relation_named(name) : 0;
        const uint64_t modifier = relation ? SP_MOD(COMPARISON) : modifier_named(name);
        math->modifiers |= modifier;
        math->relation |= (uint8_t)relation;
        if (modifier)
            continue;
        if (types == form->type_count || types == (int)sizeof math->types ||
            strcmp(name, sp_ptx_type_name(form->types[types])) != 0)
            return false;
        math->types[types] = (uint8_t)form->types[types];
        types++;
    }
    return true;
}

static bool has_modifiers(const sp_math *math, uint64_t needed, uint64_t allowed)
{
    return (math->modifiers & ~allowed) == needed;
}

static sp_math_operand operand_for(char letter, const sp_math *math)
{
    const sp_ptx_type type = (sp_ptx_type)math->types[letter == 's'];
    if (letter == 'p' || letter == 'P' || type == SP_PTX_PRED)
        return (sp_math_operand){.bits = 1};
    if (letter == 'u' || letter == 'U')
        return (sp_math_operand){.bits = 32};
    return (sp_math_operand){(uint8_t)(sp_ptx_type_bits(type) * (letter == 'w' ? 2 : 1)),
                             type == SP_PTX_F32 || type == SP_PTX_F64,
                             sp_type_is_signed((int)type)};
}

/* Describes `count` operands by the letters from `letters` to `end`; false if they do not fit. */
static bool describe(const char *letters, const char *end, int count, sp_math *math, int first)
{
    const int most = (int)(end - letters);
    if (count != most && (count != most - 1 || end[-1] >= 'a'))
        return false;
    for (int i = 0; i < count; i++)
        math->operands[first + i] = operand_for(letters[i], math);
    return true;
}

static bool read_operands(const sp_ptx_instruction *instruction, const char *letters, sp_math *math)
{
    const char *middle = strchr(letters, '='), *end = middle + strcspn(middle, "c");
    const sp_ptx_operand *operands = instruction->operands;
    const int sources = instruction->operand_count - 1;
    if (sources < 1)
        return false;
    const int results = operands[0].kind == SP_PTX_PAIR ? 2 : 1;
    for (int i = 0; i <= sources; i++)
        if (operands[i].kind == SP_PTX_VECTOR || (i && operands[i].kind == SP_PTX_PAIR))
            return false;
    math->writes_carry = SP_WITH(math, CC);
    math->reads_carry = *end == 'c';
    const int first_source = results + math->writes_carry;
    if (!describe(letters, middle, results, math, 0) ||
        !describe(middle + 1, end, sources, math, first_source))
        return false;
    if (math->writes_carry)
        math->operands[results] = operand_for('p', math);
    if (math->reads_carry)
        math->operands[first_source + sources] = operand_for('p', math);
    math->results = (uint8_t)results;
    math->sources = (uint8_t)sources;
    return instruction->form->opcode[0] != 'v' || sp_read_selectors(instruction, math);
}

static bool suits(const sp_math_row *row, const sp_math *math)
{
    const uint64_t second_types = row->second_types ? row->second_types : SP_TYPE(NO_TYPE);
    return row->types >> math->types[0] & 1 && second_types >> math->types[1] & 1 &&
           has_modifiers(math, row->needed, row->allowed);
}

static sp_math_function *loop_in(const sp_loop_row *row, const sp_math *math, sp_vectors vectors)
{
    for (; row->each && !math->reads_carry; row++)
        if (row->each == math->each && row->types >> math->types[0] & 1 &&
            (!row->second_types || row->second_types >> math->types[1] & 1) &&
            has_modifiers(math, row->needed, row->allowed) &&
            (!row->sources || row->sources == math->sources))
            return row->loops[vectors];
    return NULL;
}

static void take_row(const sp_math_row *row, sp_vectors vectors, sp_math *math)
{
    const bool packed = sp_element_type(math->types[0]) != math->types[0] &&
                        row->operands[0] == 't' && !row->second_types;
    math->each = row->each;
    math->kind = packed ? SP_MATH_PACKED : row->kind;
    math->approximate = SP_WITH(math, APPROX) || SP_WITH(math, FULL);
    math->run = loop_in(sp_integer_loops, math, vectors);
    if (!math->run)
        math->run = loop_in(sp_float_loops, math, vectors);
    if (math->types[0] == SP_PTX_F32X2) {
        sp_math single = *math;
        single.types[0] = SP_PTX_F32;
        math->on_singles = loop_in(sp_float_loops, &single, vectors);
        math->run = math->on_singles ? sp_math_on_pairs : NULL;
    }
    math->slow = !math->run;
    if (!math->run)
        math->run = loop_in(sp_slow_integer_loops, math, vectors);
    if (!math->run)
        math->run = loop_in(sp_slow_float_loops, math, vectors);
    if (!math->run)
        math->run = sp_math_by_lane;
}

sp_math_answer sp_math_find(const sp_ptx_instruction *instruction, sp_vectors vectors,
                            sp_math *math)
{
    const char *opcode = instruction->form->opcode;
    sp_math_answer answer = SP_MATH_NOT_MATH;
    *math = (sp_math){0};
    for (const sp_math_row *row = sp_math_rows; row->opcode; row++) {
        if (opcode[0] != row->opcode[0] || strcmp(opcode, row->opcode) != 0)
            continue;
        if (answer == SP_MATH_NOT_MATH && !read_modifiers(instruction->form, math))
            return SP_MATH_UNMODELLED;
        answer = SP_MATH_UNMODELLED;
        if (suits(row, math) && read_operands(instruction, row->operands, math)) {
            take_row(row, vectors, math);
            return SP_MATH_FOUND;
        }
    }
    return answer;
}
