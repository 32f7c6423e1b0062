/* mov, and the instructions that make one kind of address from another. */
#include "sim/instructions/families.h"
#include "sim/instructions/pointers.h"
#include "sim/machine/registers.h"

#include <string.h>

/* The variant is the bits of all sources together. */
static void run_repack(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word words[SP_MAX_WORDS];
    sp_pack_words(warp, op->sources, op->source_count, (int)op->variant / op->source_count, words);
    sp_unpack_words(warp, op->results, op->result_count, (int)op->variant / op->result_count, false,
                    lanes, words);
}

static bool is_element(int bits, int count)
{
    return count && bits % count == 0 &&
           (bits / count == 8 || bits / count == 16 || bits / count == 32 || bits / count == 64);
}

/* So that the members of a struct are known, even if the kernel reads them through a pointer. */
static void follow_parameter(sp_decoder *d, const sp_ptx_operand *to, const sp_ptx_operand *from)
{
    if (to->kind != SP_PTX_REGISTER)
        return;
    if (from->kind == SP_PTX_REGISTER)
        d->parameter_in[to->index] = d->parameter_in[from->index];
    if (from->kind == SP_PTX_VARIABLE && d->module->variables[from->index].space == SP_PTX_PARAM)
        d->parameter_in[to->index] = d->program->addresses[from->index] + (uint64_t)from->value;
}

void sp_follow_parameter_sum(sp_decoder *d)
{
    const sp_ptx_operand *operands = d->instruction->operands;
    if (d->instruction->operand_count == 3 && operands[0].kind == SP_PTX_REGISTER &&
        operands[1].kind == SP_PTX_REGISTER && d->parameter_in[operands[1].index] &&
        operands[2].kind == SP_PTX_INTEGER && !strcmp(d->form->opcode, "add"))
        d->parameter_in[operands[0].index] =
            d->parameter_in[operands[1].index] + (uint64_t)operands[2].value;
}

/* All of %tid is four registers, and a literal of 128 bits is the low half. */
static int add_moved(sp_decoder *d, const sp_ptx_operand *from, int bits)
{
    if (from->kind == SP_PTX_SPECIAL && bits == 128) {
        for (const char *axis = "xyzw"; *axis; axis++) {
            sp_ptx_operand part = *from;
            part.name = sp_format(d->scratch, "%s.%c", from->name, *axis);
            sp_add_source(d, &part, 32);
        }
    } else if (from->kind == SP_PTX_INTEGER && bits == 128) {
        sp_add_source(d, from, 64);
        sp_add_source_register(d, SP_NO_REG);
    } else {
        sp_add_sources(d, from, bits / (from->kind == SP_PTX_VECTOR ? from->count : 1));
    }
    return d->source_count;
}

bool sp_decode_mov(sp_decoder *d)
{
    const sp_ptx_operand *to = sp_operand(d, 0), *from = sp_operand(d, 1);
    const int bits = sp_ptx_type_bits(d->form->types[0]) * d->form->vector;
    if (!d->form->type_count)
        return false;
    if (to->kind != SP_PTX_VECTOR && from->kind != SP_PTX_VECTOR && bits <= 64) {
        follow_parameter(d, to, from);
        const sp_reg source = sp_value_of(d, from, bits);
        sp_emit_copy(d, sp_destination(d, to), source, 0, false);
        return true;
    }
    const int results = sp_add_results(d, to), sources = add_moved(d, from, bits);
    if (bits > 32 * SP_MAX_WORDS || !is_element(bits, results) || !is_element(bits, sources))
        sp_refuse_operands(d);
    sp_emit(d, run_repack, SP_COMPUTES | SP_MOVES)->variant = (uint32_t)bits;
    return true;
}

static uint64_t window_of(sp_ptx_space space)
{
    return space == SP_PTX_SHARED ? SP_SHARED_WINDOW : space == SP_PTX_LOCAL ? SP_LOCAL_WINDOW : 0;
}

bool sp_decode_cvta(sp_decoder *d)
{
    const sp_ptx_operand *to = sp_operand(d, 0), *from = sp_operand(d, 1);
    const sp_ptx_space space = d->form->spaces[0];
    const bool to_generic = !sp_with(d, "to");
    const uint64_t window = window_of(space);
    follow_parameter(d, to, from);
    const sp_reg source = sp_value_of(d, from, 0);
    sp_sim_op *op = sp_emit_copy(d, sp_destination(d, to), source,
                                 (int64_t)(to_generic ? window : -window), false);
    op->source_uses = space == SP_PTX_GLOBAL ? SP_CONVERTED : 0;
    op->traits |= space == SP_PTX_SHARED && to_generic ? SP_MAKES_SHARED : 0;
    return true;
}

/* The variables in constant memory, which has no window here. */
struct sp_constants {
    int *variables, count;
};

typedef uint64_t address_function(const sp_sim_warp *warp, const sp_sim_op *op, uint64_t address,
                                  uint32_t other);
typedef struct {
    address_function *each;
    struct sp_constants constants;
} address_detail;

/* The second source has 32 bits. */
static void run_on_addresses(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const address_detail *detail = op->detail;
    const bool keeps_origins = op->traits & SP_KEEPS_POINTERS;
    uint32_t origins[SP_WARP_LANES];
    sp_word words[2], other;
    if (keeps_origins)
        sp_derive_origins(warp, op, SP_FROM_ALL, lanes, origins);
    sp_pack_words(warp, op->sources, 1, 64, words);
    sp_get(warp, op->sources[1], &other);
    SP_EACH_LANE(lane, lanes)
    {
        const uint64_t value =
            detail->each(warp, op, sp_lane_value(warp, op->sources[0], lane), other.lanes[lane]);
        words[0].lanes[lane] = (uint32_t)value;
        words[1].lanes[lane] = (uint32_t)(value >> 32);
    }
    sp_spoil_like(words, &other, lanes);
    other.marks.unwritten = 0;
    words->marks = sp_join_marks(words->marks, other.marks);
    words[1].marks.origins = words->marks.origins = 0;
    sp_put(warp, op->results[0], lanes, words);
    if (keeps_origins)
        sp_put_origins(warp, op, lanes, origins);
}

static void emit_on_addresses(sp_decoder *d, address_function *each, sp_reg other, unsigned traits)
{
    const address_detail detail = {each, d->constants ? *d->constants : (struct sp_constants){0}};
    sp_add_result(d, sp_operand(d, 0));
    sp_add_source(d, sp_operand(d, 1), 0);
    sp_add_source_register(d, other);
    sp_emit(d, run_on_addresses, SP_COMPUTES | traits)->detail = SP_DETAIL(d, detail);
}

static uint64_t rank_of(const sp_sim_warp *warp, const sp_sim_op *op, uint64_t address,
                        uint32_t unused)
{
    (void)warp, (void)op, (void)unused;
    return (uint32_t)address >> SP_RANK_SHIFT;
}

static uint64_t with_rank(const sp_sim_warp *warp, const sp_sim_op *op, uint64_t address,
                          uint32_t rank)
{
    const uint64_t field = UINT64_C(0xff) << SP_RANK_SHIFT;
    (void)warp, (void)op;
    return (address & ~field) | (uint64_t)(rank < 0x7f ? rank : 0x7f) << SP_RANK_SHIFT;
}

enum { OWN_SHARED = SP_PTX_PARAM + 1 };

static bool is_constant(sp_sim_run *run, struct sp_constants constants, uint64_t address)
{
    run->work += constants.count / 16;
    for (int i = 0; i < constants.count; i++) {
        const int variable = constants.variables[i];
        if (address - run->program->addresses[variable] <
            (uint64_t)run->program->module->variables[variable].bytes)
            return true;
    }
    return false;
}

static uint64_t is_in_space(const sp_sim_warp *warp, const sp_sim_op *op, uint64_t address,
                            uint32_t space)
{
    const uint64_t window = address >> 32 << 32;
    if (space == OWN_SHARED)
        return window == SP_SHARED_WINDOW &&
               rank_of(warp, op, address, 0) == (uint64_t)warp->block->rank;
    if (space == SP_PTX_SHARED || space == SP_PTX_LOCAL)
        return window == window_of((sp_ptx_space)space);
    if (space == SP_PTX_PARAM)
        return address - SP_PARAMETERS_AT < warp->run->program->parameter_bytes;
    if (is_constant(warp->run, ((const address_detail *)op->detail)->constants, address))
        return space == SP_PTX_CONST;
    return space == SP_PTX_GLOBAL && address < SP_SHARED_WINDOW;
}

static struct sp_constants *list_constants(const sp_decoder *d)
{
    struct sp_constants *constants = SP_NEW(d->scratch, struct sp_constants, 1);
    for (int i = 0; i < d->module->variable_count; i++)
        if (d->program->used_variables[i] && d->module->variables[i].space == SP_PTX_CONST)
            *SP_PUSH(d->arena, constants->variables, constants->count) = i;
    return constants;
}

bool sp_decode_isspacep(sp_decoder *d)
{
    const sp_ptx_space space = d->form->spaces[0];
    const bool is_own = space == SP_PTX_SHARED && !sp_with(d, "shared::cluster");
    if (!d->constants)
        d->constants = list_constants(d);
    emit_on_addresses(d, is_in_space, sp_constant(d, is_own ? OWN_SHARED : space, 32), 0);
    return true;
}

bool sp_decode_mapa(sp_decoder *d)
{
    emit_on_addresses(d, with_rank, sp_value_of(d, sp_operand(d, 2), 32), SP_KEEPS_POINTERS);
    return true;
}

bool sp_decode_getctarank(sp_decoder *d)
{
    emit_on_addresses(d, rank_of, SP_NO_REG, 0);
    return true;
}
