/* Textures, surfaces, other GPUs' memory and hints for caches. None of that is simulated, but what
 * goes into it may have come from shared memory. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/registers.h"

static void add_registers(sp_decoder *d, const sp_ptx_operand *operands, int count)
{
    for (int i = 0; i < count; i++)
        if (operands[i].kind == SP_PTX_REGISTER)
            sp_add_source(d, &operands[i], 0);
        else if (operands[i].kind == SP_PTX_ADDRESS || operands[i].kind == SP_PTX_VECTOR)
            add_registers(d, operands[i].items, operands[i].count);
}

bool sp_decode_made_up(sp_decoder *d)
{
    const sp_ptx_operand *result = sp_operand(d, 0);
    sp_add_results(d, result);
    add_registers(d, result + 1, d->instruction->operand_count - 1);
    sp_emit(d, sp_run_made_up, 0);
    return true;
}

static void run_outward(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    for (int i = 0; i < op->source_count; i++)
        sp_check_written(warp, op, op->sources[i], lanes, "global memory");
}

bool sp_decode_outward(sp_decoder *d)
{
    add_registers(d, d->instruction->operands, d->instruction->operand_count);
    sp_emit(d, run_outward, 0);
    return true;
}

bool sp_decode_nothing(sp_decoder *d)
{
    sp_emit(d, sp_run_nothing, SP_COMPUTES);
    return true;
}
