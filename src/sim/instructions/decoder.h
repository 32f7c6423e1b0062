/* Turns an instruction into ops. Each family of instructions has a file with its decoding functions
 * and its ops, and decode/table.c names them. A decoding function takes the operands in the order
 * in which its op wants them, and then emits the op:
 *
 *     sp_add_result(d, sp_operand(d, 0));
 *     sp_add_source(d, sp_operand(d, 1), 32);
 *     sp_emit(d, run_something, SP_COMPUTES);
 *
 * An operand of the wrong kind refuses the whole kernel, and the calls after it do no harm. */
#ifndef SP_SIM_INSTRUCTIONS_DECODER_H
#define SP_SIM_INSTRUCTIONS_DECODER_H

#include "ptx/limits.h"
#include "sim/machine/bounds.h"
#include "sim/math/math.h"
#include "sim/program/sites.h"

enum { SP_MAX_OP_OPERANDS = 2 * SP_PTX_MAX_OPERANDS + 16 };

typedef struct {
    sp_arena *keep, *arena, *scratch; /* for the sites and an error, the program, and the rest */
    const sp_sim_request *request;
    const sp_ptx_module *module;
    sp_program *program;
    sp_sim_error *error; /* its message is NULL while all is well */
    sp_site_maker *sites;
    int *preset_slots; /* a hash table of 1 + their indices */
    uint32_t preset_room;
    const sp_math **math_of_form; /* the last that was found */

    int64_t largest_argument;       /* what an unsized parameter may have to hold */
    struct sp_constants *constants; /* see moves.c; NULL until they are needed */

    int function;
    sp_reg *registers;           /* for each of the function's; a .b128 is this and the next */
    uint64_t *parameter_in;      /* for each: the address of a kernel's parameter put there, or 0 */
    const uint8_t *needed_bytes; /* for each: see decode/needed_bytes.h */
    sp_reg carry;
    const sp_ptx_instruction *instruction;
    const sp_ptx_form *form;
    int site;
    int result_count, source_count;
    sp_reg results[SP_MAX_OP_OPERANDS], sources[SP_MAX_OP_OPERANDS];
} sp_decoder;

/* False if this form of the instruction is unknown to us, and then it has emitted nothing. */
typedef bool sp_decode_function(sp_decoder *d);

/* Refuses the kernel, at the current instruction. */
SP_PRINTF(2, 3) void sp_refuse(sp_decoder *d, const char *format, ...);
void sp_refuse_operands(sp_decoder *d);

static inline bool sp_with(const sp_decoder *d, const char *modifier)
{
    return sp_ptx_has(d->form, modifier);
}

/* Whether the instruction has no modifiers but types and these: "sync aligned kind::*". A later ISA
 * may add one that changes what it does. */
bool sp_with_only(const sp_decoder *d, const char *modifiers);

/* Never NULL: past the last, it refuses the kernel. */
const sp_ptx_operand *sp_operand(sp_decoder *d, int index);
/* The value of a literal from 0 to 65,535. Anything else refuses the kernel, and gives 0. */
int64_t sp_small_integer(sp_decoder *d, const sp_ptx_operand *operand);

/* `bits` is 1 for a predicate, up to 32, or 64. */
static inline sp_reg sp_width_of(int bits)
{
    return bits == 1 ? SP_REG_PREDICATE : bits > 32 ? SP_REG_WIDE : 0;
}

/* A literal as a value of so many bits. */
uint64_t sp_literal_bits(const sp_ptx_operand *operand, int bits);

sp_reg sp_new_register(sp_decoder *d, int bits);
sp_reg sp_constant(sp_decoder *d, uint64_t value, int bits);
/* A 0 that marks the addresses it goes into as those of one of the request's buffers. */
sp_reg sp_buffers_zero(sp_decoder *d, int buffer);
/* A register of just that width with the operand's value. With 0 bits, the operand's own width. */
sp_reg sp_value_of(sp_decoder *d, const sp_ptx_operand *operand, int bits);
/* The operand's register, of whatever width; a new one for `_`. */
sp_reg sp_destination(sp_decoder *d, const sp_ptx_operand *operand);

void sp_add_result_register(sp_decoder *d, sp_reg reg);
void sp_add_source_register(sp_decoder *d, sp_reg reg);
void sp_add_result(sp_decoder *d, const sp_ptx_operand *operand);
void sp_add_source(sp_decoder *d, const sp_ptx_operand *operand, int bits);
/* The same for each part of {a, b} or p|q, or for a single operand. A .b128 register is two parts
 * of 64 bits. They give the number of parts. */
int sp_add_results(sp_decoder *d, const sp_ptx_operand *operand);
int sp_add_sources(sp_decoder *d, const sp_ptx_operand *operand, int bits);

/* After a narrower result was put in the low half of the operand, if that is a .b128 register. */
void sp_extend_to_b128(sp_decoder *d, const sp_ptx_operand *operand, bool is_signed);

/* Adds the base of [a+8] as a source, and gives the offset. `*space` is the instruction's, and
 * becomes GENERIC, SHARED, LOCAL or GLOBAL. */
int64_t sp_add_address(sp_decoder *d, const sp_ptx_operand *operand, sp_ptx_space *space);
/* The space and scope that the instruction's modifiers name, and its class as flags. */
sp_access_form sp_access_form_of(const sp_decoder *d, sp_event_kind kind);
/* The traits of an op whose first source is an address of this form. */
unsigned sp_traits_of_access(const sp_access_form *form);

/* Makes an op of the results and sources that were added, with the instruction's guard. The op
 * stays where it is until the next one is made, which taking an operand may do too. */
sp_sim_op *sp_emit(sp_decoder *d, sp_op_function *run, unsigned traits);
/* The same for a meeting, whose first source is its mask: see machine/lanes.h. */
sp_sim_op *sp_emit_meeting(sp_decoder *d, sp_meeting_function *together, unsigned traits);
/* to = from + offset, between registers of any widths. */
sp_sim_op *sp_emit_copy(sp_decoder *d, sp_reg to, sp_reg from, int64_t offset, bool is_signed);
/* Names the instruction in reports, where the kind of its events would not. */
void sp_name_operation(sp_decoder *d, const char *name);

/* The bytes that a .local or .param variable takes in its frame. */
static inline int64_t sp_bytes_in_frame(const sp_decoder *d, int variable)
{
    const sp_ptx_variable *declared = &d->module->variables[variable];
    return declared->unsized ? d->largest_argument : declared->bytes;
}

/* Makes room in the current function's frame. */
sp_frame_part sp_add_to_frame(sp_decoder *d, int64_t bytes, int64_t alignment);

#define SP_DETAIL(d, value) sp_copy((d)->arena, &(value), 1, sizeof(value))

#endif
