/* What ptx/module.h promises of any text at all. The property test and the fuzzer share it. */
#ifndef SP_TESTS_PTX_INVARIANTS_H
#define SP_TESTS_PTX_INVARIANTS_H

#include "base/arith.h"
#include "check.h"
#include "ptx/survey.h"

static inline void check_operands(const sp_ptx_module *module, const sp_ptx_function *function,
                                  const sp_ptx_operand *operands, int count)
{
    for (int i = 0; i < count; i++) {
        sp_ptx_operand operand = operands[i];
        int limit = operand.kind == SP_PTX_REGISTER   ? function->register_count
                    : operand.kind == SP_PTX_LABEL    ? function->instruction_count + 1
                    : operand.kind == SP_PTX_VARIABLE ? module->variable_count
                    : operand.kind == SP_PTX_FUNCTION ? module->function_count
                                                      : -1;
        CHECK(operand.kind && (limit < 0 || (operand.index >= 0 && operand.index < limit)),
              "kind %d has the index %d", operand.kind, operand.index);
        CHECK(operand.kind != SP_PTX_PAIR || operand.count == 2, "a pair");
        CHECK(operand.kind != SP_PTX_ADDRESS || operand.count > 0, "an address");
        check_operands(module, function, operand.items, operand.count);
    }
}

static inline void check_module(const sp_ptx_module *module)
{
    for (int i = 0; i < module->function_count; i++) {
        const sp_ptx_function *function = &module->functions[i];
        check_operands(module, function, function->parameters, function->parameter_count);
        for (int j = 0; j < function->instruction_count; j++) {
            const sp_ptx_instruction *it = &function->instructions[j];
            CHECK(it->form->index < module->form_count && it->place < module->place_count &&
                      it->guard < function->register_count,
                  "line %d", it->line);
            check_operands(module, function, it->operands, it->operand_count);
        }
    }
    for (int i = 0; i < module->variable_count; i++) {
        const sp_ptx_variable *it = &module->variables[i];
        CHECK(it->initial_bytes <= it->bytes && it->bytes <= SP_MAX_BYTES &&
                  sp_is_pow2(it->alignment) && it->function < module->function_count,
              "%s", it->name);
        for (int j = 0; j < it->relocation_count; j++) {
            CHECK(it->relocations[j].offset + it->relocations[j].size <= it->initial_bytes, "%s",
                  it->name);
            check_operands(module, &(sp_ptx_function){0}, &it->relocations[j].target, 1);
        }
    }
    for (int i = 0; i < module->place_count; i++)
        CHECK(module->places[i].inlined_at < i && module->places[i].file < module->file_count,
              "place %d", i);
}

/* Reads a text in each of the three ways, which must agree. NULL if it is damaged. */
static inline const sp_ptx_module *check_ptx(sp_arena *arena, const char *text, size_t size)
{
    sp_ptx_error error, other;
    const sp_ptx_kernel_facts *facts;
    const sp_ptx_module *whole = sp_ptx_parse(arena, text, size, &error);
    CHECK(sp_ptx_survey(arena, text, size, &facts, &other) || !whole, "survey: %s", other.message);
    sp_ptx_module *lazy = sp_ptx_outline(arena, text, size, &other);
    bool read = lazy != NULL;
    for (int i = read ? lazy->function_count - 1 : -1; read && i >= 0; i--)
        read = sp_ptx_read_body(lazy, i, &other);
    CHECK(read == (whole != NULL), "%s", whole ? other.message : error.message);
    if (!whole) {
        int line = 1;
        CHECK(error.offset <= size, "%s", error.message);
        for (size_t i = 0; i < error.offset; i++)
            line += text[i] == '\n' || (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n'));
        CHECK_EQUAL(error.line, line);
        return NULL;
    }
    check_module(whole);
    check_module(lazy);
    return whole;
}

#endif
