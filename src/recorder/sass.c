#include "recorder/sass.h"

/* An instruction's lowest 9 bits name it, and the next 3 give the form of its operands. */
enum {
    R2P = 0x004,
    VOTE = 0x006,
    FSETP = 0x00b,
    ISETP = 0x00c,
    LOP3 = 0x012,
    PLOP3 = 0x01c,
    ELECT = 0x02f,
    IMMA = 0x037,
    MOVM = 0x03a,
    LDSM = 0x03b,
    HMMA = 0x03c,
    BMMA = 0x03d,
    DMMA = 0x03f,
    STSM = 0x044,
    QMMA = 0x07a,
    UMOV = 0x082,
    VOTEU = 0x086,
    UISETP = 0x08c,
    UIADD3 = 0x090,
    ULOP3 = 0x092,
    USHF = 0x099,
    UPLOP3 = 0x09c,
    BAR = 0x11d,
    DEPBAR = 0x11a,
    CALL_ABSOLUTE = 0x143,
    CALL_RELATIVE = 0x144,
    YIELD = 0x146,
    BRA = 0x147,
    WARPSYNC = 0x148,
    BRX = 0x149,
    JMP = 0x14a,
    JMX = 0x14c,
    EXIT = 0x14d,
    RET = 0x150,
    BRXU = 0x158,
    JMXU = 0x159,
    NANOSLEEP = 0x15d,
    LD = 0x180,
    LDG = 0x181,
    LDS = 0x184,
    ST = 0x185,
    STS = 0x188,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    ATOMS = 0x18c,
    ATOMS_CAS = 0x18d,
    MEMBAR = 0x192,
    MATCH = 0x1a1,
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
    UTCMMA = 0x1ea
};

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
    uint64_t mode = sp_bits(code, 84, 3);
    if (sp_bits(code, 9, 3) != ARRIVE_FORM || mode == A0_T1 || mode == A0_TR)
        return is(SP_OP_MBARRIER_OTHER, 0);
    if (mode == A0_TX || mode > AR_T0)
        return is(SP_OP_MBARRIER_COMPLETE, 0);
    return (sp_instruction){.operation = SP_OP_MBARRIER_ARRIVE,
                            .value = mode == AR_T0 ? -1 : 1,
                            .drops = sp_bits(code, 75, 1),
                            .may_be_remote = sp_bits(code, 74, 1)};
}

/* Besides its guard, a jump can have a second predicate, and a condition on the warp's lanes. */
static sp_instruction decode_jump(const uint8_t *code, int arch, int64_t offset,
                                  sp_operation operation)
{
    enum { IF_ANY_LANE = 1 };
    int64_t words = (int64_t)sp_bits(code, 34, 29) - ((int64_t)sp_bits(code, 63, 1) << 29);
    if (arch >= 90)
        words = words * 256 + (int64_t)sp_bits(code, 16, 8);
    bool has_condition = sp_bits(code, 87, 5) != SP_ALWAYS || sp_bits(code, 32, 2);
    return (sp_instruction){.operation = operation,
                            .value = offset + SP_INSTRUCTION_BYTES + 4 * words,
                            .may_fall_through = has_condition,
                            .repeats_for_lanes =
                                arch >= 90 && sp_bits(code, 32, 2) == IF_ANY_LANE && words < 0};
}

static bool is_strong(const uint8_t *code)
{
    enum { CONSTANT_LOAD = 4 };
    uint64_t strength = sp_bits(code, 77, 4);
    return strength != 0 && strength != CONSTANT_LOAD;
}

static sp_instruction decode(const uint8_t *code, int arch, int64_t offset)
{
    enum { ARRIVE_MODE = 1, TO_GLOBAL = 2, NO_OPERANDS = 4, IMMEDIATE = 4 };
    uint64_t form = sp_bits(code, 9, 3);
    switch (sp_bits(code, 0, 9)) {
    case BAR:
        if (sp_bits(code, 77, 2) != ARRIVE_MODE)
            break;
        return is(SP_OP_BARRIER_ARRIVE, form & 4 ? (int64_t)sp_bits(code, 54, 4) : -1);
    case UCGABAR:
        return only_if(form == NO_OPERANDS, SP_OP_CLUSTER_ARRIVE);
    case WARPSYNC:
        return only_if(arch >= 90 && form == NO_OPERANDS, SP_OP_WHOLE_WARP_SYNC);
    case SYNCS:
        return decode_mbarrier(code);
    case SYNCS_EXCH:
        return is(SP_OP_MBARRIER_OTHER, 0);
    case ATOMS: /* sm_80 has ATOMS.ARRIVE in place of SYNCS */
        return only_if(arch >= 80 && sp_bits(code, 87, 4) == 9, SP_OP_MBARRIER_OTHER);
    case ARRIVES:
        return is(SP_OP_COPY_ARRIVE, (int64_t)sp_bits(code, 70, 1));
    case DEPBAR: /* on scoreboard 0, which the compiler keeps for copies */
        return only_if(sp_bits(code, 44, 3) == 0, SP_OP_GROUP_WAIT);
    case UBLKCP:
    case UBLKRED:
        return only_if(sp_bits(code, 73, 2) == TO_GLOBAL, SP_OP_BULK_STORE);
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
        return (sp_instruction){.operation = SP_OP_FENCE,
                                .value = !sp_bits(code, 79, 1),
                                .is_for_block = sp_bits(code, 76, 3) <= 1};
    case FENCE:
        return is(SP_OP_PROXY_FENCE, !sp_bits(code, 72, 1));
    case LD:
    case LDG:
        return only_if(is_strong(code), SP_OP_POLL);
    case ATOM:
    case ATOM_CAS:
    case ATOM_FLOAT:
    case ATOMG:
    case ATOMG_CAS:
    case ATOMG_FLOAT:
        return is(SP_OP_POLL, 0);
    case LDS:
        return is(SP_OP_SHARED_LOAD, (int64_t)sp_bits(code, 40, 24));
    case VOTE:
    case VOTEU:
    case MATCH:
    case REDUX:
        return is(SP_OP_VOTE, 0);
    case HMMA:
    case IMMA:
    case BMMA:
    case DMMA:
    case QMMA:
    case MOVM:
        return is(SP_OP_MEETING, 0);
    case ELECT:
        return only_if(arch >= 90, SP_OP_MEETING);
    case YIELD:
    case NANOSLEEP:
        return is(SP_OP_PAUSE, 0);
    case BRA:
        return decode_jump(code, arch, offset, SP_OP_BRANCH);
    case CALL_RELATIVE:
        return decode_jump(code, arch, offset, form == IMMEDIATE ? SP_OP_CALL : SP_OP_FAR_CALL);
    case CALL_ABSOLUTE:
        return is(SP_OP_FAR_CALL, 0);
    case RET:
        return decode_jump(code, arch, offset, SP_OP_RETURN);
    case EXIT:
        return decode_jump(code, arch, offset, SP_OP_EXIT);
    case BRX:
    case BRXU:
    case JMP:
    case JMX:
    case JMXU:
        return is(SP_OP_INDIRECT_BRANCH, 0);
    default:
        break;
    }
    return is(SP_OP_OTHER, 0);
}

bool sp_may_write_register(const uint8_t *instruction)
{
    uint64_t name = sp_bits(instruction, 0, 9);
    bool is_control = name >= DEPBAR && name < LD;
    return !is_control && name != ISETP && name != FSETP && name != PLOP3 && name != UISETP &&
           name != UPLOP3 && name != STS && name != STSM && name != MEMBAR && name != FENCE;
}

bool sp_writes_uniform_register(const uint8_t *instruction)
{
    uint64_t name = sp_bits(instruction, 0, 9);
    return name >> 7 == 1 || name == S2UR || name == REDUX;
}

static bool sets_predicates(uint64_t name)
{
    return name == ISETP || name == FSETP || name == PLOP3 || name == LOP3 || name == R2P ||
           name == VOTE || name == VOTEU || name == ELECT || name == UISETP || name == UPLOP3 ||
           name == ULOP3;
}

sp_instruction sp_decode(const sp_function *function, int arch, int64_t offset)
{
    enum { UNIFORM = 16 }; /* instructions of a whole warp have predicates of their own */
    if (!function || offset < 0 || (size_t)offset + SP_INSTRUCTION_BYTES > function->size)
        return is(SP_OP_OTHER, 0);
    const uint8_t *code = function->code + offset;
    uint64_t name = sp_bits(code, 0, 9);
    sp_instruction instruction = decode(code, arch, offset);
    instruction.guard = (unsigned)sp_bits(code, 12, 4);
    if (instruction.guard != SP_ALWAYS && name >= SYNCS_EXCH && name <= UBLKRED)
        instruction.guard += UNIFORM;
    instruction.is_reported =
        name == LDS || name == STS || name == LDSM || name == ATOMS_CAS ||
        ((name == BAR || name == ATOMS) && instruction.operation == SP_OP_OTHER) ||
        (arch >= 90 && name == STSM) || instruction.operation == SP_OP_BULK_STORE;
    instruction.is_strong = arch >= 80 && (name == LD || name == ST) && is_strong(code);
    instruction.sets_predicates = sets_predicates(name);
    instruction.compares_and_swaps = name == ATOM_CAS || name == ATOMS_CAS;
    return instruction;
}

/* A shared load adds a register, a uniform register and a constant. */
bool sp_loads_alike(const sp_function *function, int64_t first, int64_t second)
{
    const uint8_t *a = function->code + first, *b = function->code + second;
    return sp_bits(a, 24, 40) == sp_bits(b, 24, 40) && sp_bits(a, 91, 1) == sp_bits(b, 91, 1);
}

bool sp_may_move_load(const sp_function *function, int64_t offset, int64_t load)
{
    enum { ZERO_REGISTER = 255 };
    const uint8_t *code = function->code + offset, *address = function->code + load;
    bool is_uniform = sp_writes_uniform_register(code);
    uint64_t written = sp_bits(code, 16, 8), base = sp_bits(address, is_uniform ? 32 : 24, 8);
    bool is_used = is_uniform ? sp_bits(address, 91, 1) : base != ZERO_REGISTER;
    return is_used && sp_may_write_register(code) && (written == base || written + 1 == base);
}

/* Whether a branch from elsewhere lands after `first`, and no later than `last`. */
static bool is_entered_midway(const sp_function *function, int arch, int64_t first, int64_t last)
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
        uint64_t name = sp_bits(code, 0, 9), written = sp_bits(code, 16, 6);
        bool is_uniform = sp_writes_uniform_register(code);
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
    return code && sp_bits(code, 0, 9) == name && sp_bits(code, 9, 3) == IMMEDIATE_FORM;
}

/* The compiler writes the mbarrier's bits whole, and works them out in these steps:
 *
 *     UMOV a, COUNT;  UIADD3 b, -a, 0x100000;  USHF.L c, b, 1;  SYNCS.EXCH [mbarrier], c */
uint32_t sp_mbarrier_init_count(const sp_function *function, int arch, int64_t offset)
{
    if (arch != 90 || sp_decode(function, arch, offset).operation != SP_OP_MBARRIER_OTHER ||
        sp_bits(function->code + offset, 0, 9) != SYNCS_EXCH)
        return 0;
    int64_t at = offset;
    const uint8_t *shift = last_setting(function, sp_bits(function->code + offset, 32, 6), &at);
    if (!has_immediate(shift, USHF) || sp_bits(shift, 32, 32) != 1)
        return 0;
    const uint8_t *add = last_setting(function, sp_bits(shift, 24, 6), &at);
    if (!has_immediate(add, UIADD3) || sp_bits(add, 32, 32) != 0x100000)
        return 0;
    const uint8_t *move = last_setting(function, sp_bits(add, 24, 6), &at);
    if (!has_immediate(move, UMOV) || is_entered_midway(function, arch, at, offset))
        return 0;
    uint64_t guard = sp_bits(move, 12, 4);
    return guard == SP_ALWAYS || guard == sp_bits(add, 12, 4) ? (uint32_t)sp_bits(move, 32, 32) : 0;
}
