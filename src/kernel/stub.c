/* A kernel whose body stands in `#if __CUDA_ARCH__ >= 900` is still compiled for sm_80, as a stub:
 * it returns at once, traps, or prints a complaint. It launches, and computes nothing.
 *
 * Such code is short, and has only instructions that set registers, call or end. A kernel that
 * prints its arguments or hands them to a function looks much the same, but reads its parameters.
 * The encodings are those that nvdisasm shows for sm_50 to sm_121. */
#include "kernel/stub.h"

#include "kernel/bytes.h"

enum { LONGEST_STUB = 1024, FIRST_WIDE_ARCH = 70 };

/* From sm_70 on an instruction has 16 bytes. Its low 9 bits are the operation, and the next 3 tell
 * where its operands come from. */
enum { CALL_ABS = 0x143, LDCU = 0x1ac, CONSTANT_THIRD = 3, CONSTANT_SECOND = 5 };

static bool has_no_effect(unsigned operation)
{
    static const uint16_t operations[] = {
        0x002 /* MOV */,
        0x005 /* CS2R */,
        0x010 /* IADD3 */,
        0x024 /* IMAD */,
        0x031 /* HFMA2 */,
        0x035 /* IADD */,
        0x082 /* UMOV */,
        0x090 /* UIADD3 */,
        0x0b9 /* ULDC */,
        0x118 /* NOP */,
        0x147 /* BRA */,
        0x14d /* EXIT */,
        0x14e /* LEPC */,
        0x15c /* BPT */,
        0x182 /* LDC */,
        0x187 /* STL */,
        LDCU,
        CALL_ABS,
    };
    for (int i = 0; i < SP_COUNT(operations); i++)
        if (operations[i] == operation)
            return true;
    return false;
}

static bool reads_parameter(uint64_t word, uint32_t first_parameter)
{
    unsigned form = word >> 9 & 7, bank = word >> 54 & 0x1f;
    uint64_t offset = word >> ((word & 0x1ff) == LDCU ? 37 : 38) & 0xffff;
    return (form == CONSTANT_THIRD || form == CONSTANT_SECOND) && bank == 0 &&
           offset >= first_parameter;
}

static bool wide_code_works(const uint8_t *code, size_t size, uint32_t first_parameter)
{
    bool calls = false, reads = false;
    for (size_t at = 0; at + 16 <= size; at += 16) {
        uint64_t word = sp_u64(code + at);
        if (!has_no_effect(word & 0x1ff))
            return true;
        calls |= (word & 0x1ff) == CALL_ABS;
        reads |= reads_parameter(word, first_parameter);
    }
    return calls && reads;
}

/* Before sm_70 it has 8 bytes, with the operation at the top. Every fourth word is for timing. */
static bool narrow_code_works(const uint8_t *code, size_t size)
{
    enum { MOV = 0x4c9, NOP = 0x50b, BRA = 0xe24, EXIT = 0xe30, BPT = 0xe3a };
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t top = sp_u64(code + at) >> 52;
        if (at % 32 && top != MOV && top != NOP && top != BRA && top != EXIT && top != BPT)
            return true;
    }
    return false;
}

sp_body sp_body_of_code(const uint8_t *code, size_t size, int arch, uint32_t first_parameter)
{
    if (size == 0)
        return SP_BODY_UNKNOWN;
    if (size > LONGEST_STUB ||
        (arch >= FIRST_WIDE_ARCH ? wide_code_works(code, size, first_parameter)
                                 : narrow_code_works(code, size)))
        return SP_BODY_WORKS;
    return first_parameter ? SP_BODY_STUB : SP_BODY_IDLE;
}
