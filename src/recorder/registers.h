/* What the machine instructions of sm_90 do to a register that holds half of a matrix descriptor.
 * As with sass.h, the encodings come from compiling and disassembling. */
#ifndef SP_RECORDER_REGISTERS_H
#define SP_RECORDER_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* R0 is 0, and the uniform register UR0 is 256. */
typedef unsigned sp_register;

/* Of the low half only the upper 16 bits are followed: the rest is the start, which varies. */
typedef enum { SP_LOW_HALF, SP_HIGH_HALF } sp_descriptor_half;

typedef struct {
    enum { SP_LEFT_ALONE, SP_CONSTANT, SP_COPIED, SP_UNTRACED } kind;
    uint32_t value;
    sp_register from;
} sp_setting;

sp_setting sp_setting_of(const uint8_t *instruction, sp_register name, sp_descriptor_half half);

typedef struct {
    bool is_dense; /* false too if the instruction is no wgmma */
    bool is_transposed;
    sp_register descriptor; /* its low half; the high one is in the next */
} sp_mma_operand;

sp_mma_operand sp_mma_operand_of(const uint8_t *instruction, int operand);

#endif
