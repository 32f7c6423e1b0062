#include "recorder/bulk_groups.h"

#include "recorder/sass.h"

/* A bulk copy is one instruction for a whole warp. Where several lanes may be active, the compiler
 * puts it in a loop of a few instructions, which elects each of them in turn. */
static bool closes_lane_loop(sp_instruction instruction, int64_t offset, int64_t store)
{
    const int64_t longest = (int64_t)12 * SP_INSTRUCTION_BYTES;
    return instruction.operation == SP_OP_BRANCH && instruction.value <= store &&
           offset - instruction.value <= longest && instruction.over_lanes;
}

sp_bulk_commit sp_commit_after(const sp_function *function, int arch, int64_t offset)
{
    bool loops = false, is_straight = true;
    for (int64_t at = offset + SP_INSTRUCTION_BYTES; (size_t)at < function->size;
         at += SP_INSTRUCTION_BYTES) {
        sp_instruction next = sp_decode(function, arch, at);
        if (next.operation == SP_OP_BULK_COMMIT)
            return loops ? SP_COMMITTED_IN_LOOP : SP_COMMITTED;
        if (next.operation == SP_OP_BULK_STORE && is_straight &&
            next.predicate == sp_decode(function, arch, offset).predicate)
            break;
        if (closes_lane_loop(next, at, offset))
            loops = true;
        else if (next.operation == SP_OP_BRANCH || next.operation == SP_OP_LEAVE)
            is_straight = false;
        else if (next.operation == SP_OP_GROUP_WAIT)
            break;
    }
    return SP_STAYS_OPEN;
}

bool sp_groups_are_countable(const sp_function *function, int arch)
{
    int64_t first = -1, last = -1; /* stores of the open group */
    unsigned predicate = 0;
    for (int64_t at = 0; (size_t)at < function->size; at += SP_INSTRUCTION_BYTES) {
        sp_instruction now = sp_decode(function, arch, at);
        bool is_open = first >= 0;
        switch (now.operation) {
        case SP_OP_TENSOR_STORE:
            return false;
        case SP_OP_BULK_STORE:
            if (is_open && now.predicate != predicate)
                return false;
            predicate = now.predicate;
            first = is_open ? first : at;
            last = at;
            break;
        case SP_OP_BULK_COMMIT:
            if (!is_open || now.predicate != predicate ||
                sp_is_entered_midway(function, arch, first, at))
                return false;
            first = -1;
            break;
        case SP_OP_BRANCH:
        case SP_OP_LEAVE:
        case SP_OP_GROUP_WAIT:
            if (is_open && !closes_lane_loop(now, at, last))
                return false;
            break;
        default:
            break;
        }
    }
    return true;
}
