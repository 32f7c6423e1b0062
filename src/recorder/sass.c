#include "recorder/sass.h"

/* An instruction's lowest 9 bits name it, and the next 3 give the form of its operands. */
enum {
    UMOV = 0x082,
    UIADD3 = 0x090,
    USHF = 0x099,
    BAR = 0x11d,
    DEPBAR = 0x11a,
    BSYNC = 0x141,
    CALL_ABSOLUTE = 0x143,
    CALL_RELATIVE = 0x144,
    BRA = 0x147,
    WARPSYNC = 0x148,
    BRX = 0x149,
    EXIT = 0x14d,
    RET = 0x150,
    LD = 0x180,
    LDG = 0x181,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    MEMBAR = 0x192,
    ATOM_FLOAT = 0x1a2,
    ATOMG_FLOAT = 0x1a3,
    SYNCS = 0x1a7,
    ATOMG = 0x1a8,
    ATOMG_CAS = 0x1a9,
    ARRIVES = 0x1b0,
    SYNCS_EXCH = 0x1b2,
    UTMALDG = 0x1b4,
    UTMASTG = 0x1b5,
    UTMAREDG = 0x1b6,
    UTMACMDFLUSH = 0x1b7,
    UBLKCP = 0x1ba,
    UBLKRED = 0x1bb,
    S2UR = 0x1c3,
    REDUX = 0x1c4,
    FENCE = 0x1c6,
    UCGABAR = 0x1c7,
    UGETNEXTWORKID = 0x1ca,
    UMEMSETS = 0x1cb,
    UTCCP = 0x1e7,
    UTCMMA = 0x1ea,
    ATOMS = 0x18c
};

/* A field that lies within one half of the instruction. */
static uint64_t bits(const uint8_t *code, int first, int count)
{
    return sp_u64(code + (first < 64 ? 0 : 8)) >> first % 64 & ((UINT64_C(1) << count) - 1);
}

static sp_instruction is(sp_operation operation, int64_t value)
{
    return (sp_instruction){.operation = operation, .value = value};
}

static sp_instruction only_if(bool condition, sp_operation operation)
{
    return is(condition ? operation : SP_OP_OTHER, 0);
}

static sp_instruction decode_mbarrier(const uint8_t *code)
{
    /* A is arrivals, T expected bytes and X completed ones; R is "from a register". */
    enum { A1_TR, A1_T0, A0_T1, A0_TR, A0_TX, AR_T0, ARRIVE_FORM = 4 };
    uint64_t mode = bits(code, 84, 3);
    if (bits(code, 9, 3) != ARRIVE_FORM || mode == A0_T1 || mode == A0_TR)
        return is(SP_OP_MBARRIER_OTHER, 0);
    if (mode == A0_TX || mode > AR_T0)
        return is(SP_OP_MBARRIER_COMPLETE, 0);
    return (sp_instruction){.operation = SP_OP_MBARRIER_ARRIVE,
                            .value = mode == AR_T0 ? -1 : 1,
                            .drops = bits(code, 75, 1),
                            .may_be_remote = bits(code, 74, 1)};
}

static sp_instruction decode_branch(const uint8_t *code, int64_t offset)
{
    int64_t words = (int64_t)(bits(code, 16, 8) | bits(code, 34, 29) << 8);
    words -= (int64_t)bits(code, 63, 1) << 37;
    return (sp_instruction){.operation = SP_OP_BRANCH,
                            .value = offset + SP_INSTRUCTION_BYTES + 4 * words,
                            .over_lanes = bits(code, 32, 2) == 1};
}

static sp_instruction decode(const uint8_t *code, int arch, int64_t offset)
{
    enum { ARRIVE_MODE = 1, CONSTANT_LOAD = 4, TO_GLOBAL = 2, NO_OPERANDS = 4 };
    uint64_t form = bits(code, 9, 3), strength = bits(code, 77, 4);
    switch (bits(code, 0, 9)) {
    case BAR:
        if (bits(code, 77, 2) != ARRIVE_MODE)
            break;
        return is(SP_OP_BARRIER_ARRIVE, form & 4 ? (int64_t)bits(code, 54, 4) : -1);
    case UCGABAR:
        return only_if(form == NO_OPERANDS, SP_OP_CLUSTER_ARRIVE);
    case WARPSYNC:
        return only_if(arch >= 90 && form == NO_OPERANDS, SP_OP_WHOLE_WARP_SYNC);
    case SYNCS:
        return decode_mbarrier(code);
    case SYNCS_EXCH:
        return is(SP_OP_MBARRIER_OTHER, 0);
    case ATOMS: /* sm_80 has ATOMS.ARRIVE in place of SYNCS */
        return only_if(arch >= 80 && bits(code, 87, 4) == 9, SP_OP_MBARRIER_OTHER);
    case ARRIVES:
        return is(SP_OP_COPY_ARRIVE, (int64_t)bits(code, 70, 1));
    case DEPBAR: /* on scoreboard 0, which the compiler keeps for copies */
        return only_if(bits(code, 44, 3) == 0, SP_OP_GROUP_WAIT);
    case UBLKCP:
    case UBLKRED:
        return only_if(bits(code, 73, 2) == TO_GLOBAL, SP_OP_BULK_STORE);
    case UTMACMDFLUSH:
        return is(SP_OP_BULK_COMMIT, 0);
    case UTMALDG:
        return is(SP_OP_TENSOR_LOAD, 0);
    case UTMASTG:
    case UTMAREDG:
        return is(SP_OP_TENSOR_STORE, 0);
    case UGETNEXTWORKID:
    case UMEMSETS:
    case UTCCP:
    case UTCMMA:
        return only_if(arch >= 100, SP_OP_UNREPORTED_ACCESS);
    case MEMBAR:
        return is(SP_OP_FENCE, !bits(code, 79, 1));
    case FENCE:
        return is(SP_OP_PROXY_FENCE, 0);
    case LD:
    case LDG:
        return only_if(strength != 0 && strength != CONSTANT_LOAD, SP_OP_POLL);
    case ATOM:
    case ATOM_CAS:
    case ATOM_FLOAT:
    case ATOMG:
    case ATOMG_CAS:
    case ATOMG_FLOAT:
        return is(SP_OP_POLL, 0);
    case BRA:
        return arch >= 90 ? decode_branch(code, offset) : is(SP_OP_LEAVE, 0);
    case BSYNC:
    case CALL_ABSOLUTE:
    case CALL_RELATIVE:
    case BRX:
    case EXIT:
    case RET:
        return is(SP_OP_LEAVE, 0);
    default:
        break;
    }
    return is(SP_OP_OTHER, 0);
}

sp_instruction sp_decode(const sp_function *function, int arch, int64_t offset)
{
    if (!function || offset < 0 || (size_t)offset + SP_INSTRUCTION_BYTES > function->size)
        return is(SP_OP_OTHER, 0);
    sp_instruction instruction = decode(function->code + offset, arch, offset);
    instruction.predicate = (unsigned)bits(function->code + offset, 12, 4);
    return instruction;
}

bool sp_is_entered_midway(const sp_function *function, int arch, int64_t first, int64_t last)
{
    for (int64_t at = 0; (size_t)at < function->size; at += SP_INSTRUCTION_BYTES) {
        sp_instruction branch = sp_decode(function, arch, at);
        if (branch.operation == SP_OP_BRANCH && (at < first || at > last) && branch.value > first &&
            branch.value <= last)
            return true;
    }
    return false;
}

/* Walks back from *offset to the instruction that last set a uniform register. NULL if there is
 * none, or if it may have been set as the upper half of a pair. */
static const uint8_t *last_setting(const sp_function *function, uint64_t target, int64_t *offset)
{
    while ((*offset -= SP_INSTRUCTION_BYTES) >= 0) {
        const uint8_t *code = function->code + *offset;
        uint64_t name = bits(code, 0, 9), written = bits(code, 16, 6);
        bool is_uniform = name >> 7 == 1 || name == S2UR || name == REDUX;
        if (is_uniform && written == target)
            return code;
        if (is_uniform && name != UMOV && name != UIADD3 && name != USHF && (written | 1) == target)
            break;
    }
    return NULL;
}

static bool has_immediate(const uint8_t *code, uint64_t name)
{
    enum { IMMEDIATE_FORM = 4 };
    return code && bits(code, 0, 9) == name && bits(code, 9, 3) == IMMEDIATE_FORM;
}

/* The compiler writes the mbarrier's bits whole, and works them out in these steps:
 *
 *     UMOV a, COUNT;  UIADD3 b, -a, 0x100000;  USHF.L c, b, 1;  SYNCS.EXCH [mbarrier], c */
uint32_t sp_mbarrier_init_count(const sp_function *function, int arch, int64_t offset)
{
    enum { ALWAYS = 7 };
    if (arch != 90 || sp_decode(function, arch, offset).operation != SP_OP_MBARRIER_OTHER ||
        bits(function->code + offset, 0, 9) != SYNCS_EXCH)
        return 0;
    int64_t at = offset;
    const uint8_t *shift = last_setting(function, bits(function->code + offset, 32, 6), &at);
    if (!has_immediate(shift, USHF) || bits(shift, 32, 32) != 1)
        return 0;
    const uint8_t *add = last_setting(function, bits(shift, 24, 6), &at);
    if (!has_immediate(add, UIADD3) || bits(add, 32, 32) != 0x100000)
        return 0;
    const uint8_t *move = last_setting(function, bits(add, 24, 6), &at);
    if (!has_immediate(move, UMOV) || sp_is_entered_midway(function, arch, at, offset))
        return 0;
    uint64_t guard = bits(move, 12, 4);
    return guard == ALWAYS || guard == bits(add, 12, 4) ? (uint32_t)bits(move, 32, 32) : 0;
}
