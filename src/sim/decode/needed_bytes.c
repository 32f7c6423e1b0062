#include "sim/decode/needed_bytes.h"

#include "base/arith.h"

#include <string.h>

enum { ALL_BYTES = 0xff };

typedef struct {
    uint8_t *needed;
    uint8_t *mentions; /* of each register, up to 2 */
    bool *is_loaded;
} registers;

static uint8_t low_bytes(int bits)
{
    return (uint8_t)(bits >= 8 && bits < 64 ? (1U << bits / 8) - 1 : ALL_BYTES);
}

static bool is_integer(sp_ptx_type type)
{
    return (type >= SP_PTX_U8 && type <= SP_PTX_U64) || (type >= SP_PTX_S8 && type <= SP_PTX_S64);
}

static uint8_t bytes_of_mask(uint64_t mask)
{
    uint8_t bytes = 0;
    for (int i = 0; i < 8; i++)
        bytes |= (uint8_t)(mask >> 8 * i & 0xff ? 1U << i : 0);
    return bytes;
}

/* mov.b64 {low, high}, whole: a part that nothing else mentions is dropped. */
static uint8_t bytes_of_parts(const registers *r, const sp_ptx_operand *parts, int bits)
{
    const int each = bits / parts->count;
    uint8_t bytes = 0;
    if (bits > 64 || each < 8)
        return ALL_BYTES;
    for (int i = 0; i < parts->count; i++) {
        const sp_ptx_operand *part = &parts->items[i];
        if (part->kind != SP_PTX_SINK &&
            (part->kind != SP_PTX_REGISTER || r->mentions[part->index] > 1))
            bytes |= (uint8_t)(low_bytes(each) << i * each / 8);
    }
    return bytes;
}

/* What an instruction takes of its second operand. */
static uint8_t bytes_taken(const registers *r, const sp_ptx_instruction *instruction)
{
    const sp_ptx_form *form = instruction->form;
    const sp_ptx_operand *operands = instruction->operands;
    const int bits = sp_ptx_type_bits(form->types[0]);
    const bool has_literal = instruction->operand_count == 3 && operands[2].kind == SP_PTX_INTEGER;
    if (!strcmp(form->opcode, "st"))
        return form->vector == 1 ? low_bytes(bits) : ALL_BYTES;
    if (!strcmp(form->opcode, "cvt") && is_integer(form->types[0]) && is_integer(form->types[1]) &&
        !sp_ptx_has(form, "sat"))
        return low_bytes((int)sp_min(bits, sp_ptx_type_bits(form->types[1])));
    if (!strcmp(form->opcode, "and") && has_literal)
        return bytes_of_mask((uint64_t)operands[2].value);
    if (!strcmp(form->opcode, "shr") && has_literal && (uint64_t)operands[2].value < (uint64_t)bits)
        return (uint8_t)(ALL_BYTES << operands[2].value / 8);
    if (!strcmp(form->opcode, "mov") && operands[0].kind == SP_PTX_VECTOR && operands[0].count)
        return bytes_of_parts(r, operands, bits);
    return ALL_BYTES;
}

static bool is_load(const sp_ptx_instruction *instruction)
{
    return !strcmp(instruction->form->opcode, "ld") && instruction->operand_count &&
           instruction->operands->kind == SP_PTX_REGISTER;
}

static void count_mentions(const registers *r, const sp_ptx_operand *operand)
{
    if (operand->kind == SP_PTX_REGISTER && r->mentions[operand->index] < 2)
        r->mentions[operand->index]++;
    for (int i = 0; i < operand->count; i++)
        count_mentions(r, &operand->items[i]);
}

static void need_all(const registers *r, const sp_ptx_operand *operand)
{
    if (operand->kind == SP_PTX_REGISTER)
        r->needed[operand->index] = ALL_BYTES;
    for (int i = 0; i < operand->count; i++)
        need_all(r, &operand->items[i]);
}

const uint8_t *sp_find_needed_bytes(sp_arena *arena, const sp_ptx_function *function)
{
    const int count = function->register_count;
    const registers r = {SP_NEW(arena, uint8_t, count), SP_NEW(arena, uint8_t, count),
                         SP_NEW(arena, bool, count)};
    const sp_ptx_instruction *const first = function->instructions, *const end =
                                                                        first +
                                                                        function->instruction_count;
    for (const sp_ptx_instruction *at = first; at < end; at++) {
        if (is_load(at))
            r.is_loaded[at->operands->index] = true;
        for (int i = 0; i < at->operand_count; i++)
            count_mentions(&r, &at->operands[i]);
    }
    for (int i = 0; i < function->result_count; i++) {
        count_mentions(&r, &function->results[i]);
        need_all(&r, &function->results[i]);
    }
    for (const sp_ptx_instruction *at = first; at < end; at++)
        for (int i = is_load(at); i < at->operand_count; i++) {
            const sp_ptx_operand *operand = &at->operands[i];
            if (i == 1 && operand->kind == SP_PTX_REGISTER && !operand->value &&
                r.is_loaded[operand->index])
                r.needed[operand->index] |= bytes_taken(&r, at);
            else
                need_all(&r, operand);
        }
    return r.needed;
}
