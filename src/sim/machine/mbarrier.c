#include "sim/machine/mbarrier.h"

#include "sim/machine/faults.h"
#include "sim/machine/shared.h"

#include <string.h>

sp_mbarrier *sp_mbarrier_at(const sp_sim_block *block, uint32_t offset)
{
    const uint32_t state = block->states[offset / 4];
    return state & SP_HOLDS_MBARRIER ? &block->mbarriers[state >> SP_LABEL_SHIFT] : NULL;
}

/* The one that is or was at an offset, or NULL. */
static sp_mbarrier *last_at(sp_sim_run *run, const sp_sim_block *block, uint32_t offset)
{
    run->work += block->mbarrier_count / 16;
    for (int i = 0; i < block->mbarrier_count; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with items is not NULL */
        if (block->mbarriers[i].address == offset)
            return &block->mbarriers[i];
    return NULL;
}

static sp_fault *begin_fault(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, uint32_t offset,
                             sp_severity severity, sp_marks marks)
{
    const sp_shared_array *array = sp_array_holding(warp->run, offset);
    const sp_marks causes =
        sp_join_marks(sp_causes(warp, 1U << lane, marks), warp->cluster->doubted_syncs);
    warp->cluster->dropped_signal |= severity == SP_ERROR;
    return sp_begin_fault(warp->run, SP_BAD_MBARRIER, severity, causes, array ? array->name : NULL,
                          sp_access_by(warp, op, lane, "mbarrier", true));
}

static const char *who(const sp_sim_warp *warp, uint32_t lane)
{
    return sp_thread_name(warp->run, warp->block->rank, sp_thread_of(warp, lane));
}

static sp_mbarrier *add_mbarrier(sp_sim_warp *warp, sp_sim_block *block)
{
    if (block->mbarrier_count == block->mbarrier_room) {
        block->mbarrier_room = 2 * block->mbarrier_room + 16;
        sp_take_memory(warp->run, block->mbarrier_room * (int64_t)sizeof(sp_mbarrier));
        sp_mbarrier *grown = SP_NEW(warp->cluster->arena, sp_mbarrier, block->mbarrier_room);
        if (block->mbarrier_count)
            memcpy(grown, block->mbarriers, (size_t)block->mbarrier_count * sizeof *grown);
        block->mbarriers = grown;
    }
    return &block->mbarriers[block->mbarrier_count++];
}

void sp_init_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_sim_block *block,
                      uint32_t offset, uint32_t count)
{
    sp_sim_run *run = warp->run;
    sp_mbarrier *mbarrier = last_at(run, block, offset);
    sp_fault *fault;
    if (count < 1 || count > SP_MAX_MBARRIER_COUNT) {
        if ((fault = begin_fault(warp, op, lane, offset, SP_ERROR, (sp_marks){0})))
            sp_describe_fault(run, fault, "give it a count from 1 to 1,048,575",
                              "%s initialises %s for %s", who(warp, lane),
                              sp_mbarrier_name(run, offset),
                              sp_counted(run->keep, count, "arrival"));
        count = SP_MAX_MBARRIER_COUNT;
    }
    if (mbarrier && mbarrier->valid &&
        (fault = begin_fault(warp, op, lane, offset, SP_WARNING, (sp_marks){0}))) {
        sp_add_fault_access(fault, mbarrier->init);
        sp_describe_fault(
            run, fault, "let one thread initialise it, and run mbarrier.inval before another init",
            "%s initialises %s again", who(warp, lane), sp_mbarrier_name(run, offset));
    }
    if (!mbarrier)
        mbarrier = add_mbarrier(warp, block);
    *mbarrier = (sp_mbarrier){.address = offset,
                              .valid = true,
                              .expected = (int32_t)count,
                              .pending = (int32_t)count,
                              .init = sp_access_by(warp, op, lane, "mbarrier.init", true)};
    for (uint32_t w = 0; w < 2; w++)
        block->states[offset / 4 + w] = SP_WRITTEN_BYTES | SP_MADE_UP_BYTES | SP_HOLDS_MBARRIER |
                                        (uint32_t)(mbarrier - block->mbarriers) << SP_LABEL_SHIFT;
    run->changes++;
}

sp_mbarrier *sp_use_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                             sp_sim_block *block, uint32_t offset, sp_marks address_marks)
{
    sp_sim_run *run = warp->run;
    sp_mbarrier *mbarrier = sp_mbarrier_at(block, offset);
    if (mbarrier)
        return mbarrier;
    const sp_mbarrier *old = last_at(run, block, offset);
    if (old && old->overwrite.operation)
        address_marks = sp_join_marks(address_marks, sp_join_marks(warp->cluster->doubted_writes,
                                                                   warp->cluster->doubted_updates));
    sp_fault *fault = begin_fault(warp, op, lane, offset, SP_ERROR, address_marks);
    if (!fault)
        return NULL;
    const char *name = sp_mbarrier_name(run, offset);
    if (!old) {
        sp_describe_fault(
            run, fault, "run mbarrier.init first, with a barrier between it and other threads' use",
            "%s uses %s before its init", who(warp, lane), name);
    } else if (old->overwrite.operation) {
        sp_add_fault_access(fault, old->overwrite);
        sp_describe_fault(run, fault, "keep its bytes for it until its last use",
                          "%s uses %s after %s wrote over it", who(warp, lane), name,
                          sp_where_is(run, old->overwrite.site));
    } else {
        sp_describe_fault(run, fault,
                          "invalidate it only after a barrier that follows its last use",
                          "%s uses %s after mbarrier.inval", who(warp, lane), name);
    }
    return NULL;
}

void sp_invalidate_mbarrier(sp_sim_block *block, sp_mbarrier *mbarrier)
{
    mbarrier->valid = false;
    block->states[mbarrier->address / 4] = block->states[mbarrier->address / 4 + 1] = 0;
}

static void end_phase_if_due(sp_sim_run *run, sp_mbarrier *mbarrier)
{
    run->changes++;
    if (mbarrier->pending || mbarrier->bytes_expected != mbarrier->bytes_come)
        return;
    mbarrier->phase++;
    mbarrier->pending = mbarrier->expected;
    mbarrier->bytes_expected = mbarrier->bytes_come = 0;
}

bool sp_arrive_at_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                           sp_mbarrier *mbarrier, uint32_t count, bool drops)
{
    sp_sim_run *run = warp->run;
    if (count <= (uint32_t)mbarrier->pending) {
        mbarrier->pending -= (int32_t)count;
        mbarrier->expected -= drops ? (int32_t)count : 0;
        end_phase_if_due(run, mbarrier);
        return true;
    }
    sp_fault *fault = begin_fault(warp, op, lane, mbarrier->address, SP_ERROR, (sp_marks){0});
    if (!fault)
        return false;
    sp_add_fault_access(fault, mbarrier->init);
    if (mbarrier->bytes_expected)
        sp_add_fault_access(fault, mbarrier->last_expect);
    sp_describe_fault(
        run, fault,
        "make the count of its init agree with the arrivals, and expect_tx with the copies",
        "%s brings %s to %s, whose phase lacks only %s of %s, and has %s of %s", who(warp, lane),
        sp_counted(run->keep, count, "arrival"), sp_mbarrier_name(run, mbarrier->address),
        sp_commas(mbarrier->pending).text, sp_commas(mbarrier->expected).text,
        sp_commas(mbarrier->bytes_come).text,
        sp_counted(run->keep, mbarrier->bytes_expected, "expected byte"));
    return false;
}

void sp_expect_bytes(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_mbarrier *mbarrier,
                     uint32_t bytes)
{
    mbarrier->bytes_expected += bytes;
    mbarrier->last_expect = sp_access_by(warp, op, lane, "mbarrier.expect_tx", true);
    end_phase_if_due(warp->run, mbarrier);
}

void sp_complete_bytes(sp_sim_run *run, sp_mbarrier *mbarrier, uint32_t bytes)
{
    mbarrier->bytes_come += bytes;
    end_phase_if_due(run, mbarrier);
}

void sp_misuse_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, uint32_t offset,
                        sp_marks marks, const char *deed, const char *cure)
{
    sp_fault *fault = begin_fault(warp, op, lane, offset, SP_ERROR, marks);
    if (fault)
        sp_describe_fault(warp->run, fault, cure, "%s %s: %s", who(warp, lane), deed,
                          sp_mbarrier_name(warp->run, offset));
}

void sp_note_own_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_mbarrier *mbarrier)
{
    mbarrier->last_copy = sp_access_by(warp, op, lane, "bulk copy", true);
    mbarrier->copy_phase = 1 + mbarrier->phase;
}

/* Only a warning, since CUTLASS's tutorial for Hopper loads some tiles past its last. */
static void report_unfinished_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                                   const sp_mbarrier *mbarrier)
{
    sp_sim_run *run = warp->run;
    const sp_shared_array *array = sp_array_holding(run, mbarrier->address);
    sp_fault *fault = sp_begin_fault(run, SP_EARLY_EXIT, SP_WARNING, (sp_marks){0},
                                     array ? array->name : NULL, mbarrier->last_copy);
    if (!fault)
        return;
    sp_add_fault_access(fault, sp_access_by(warp, op, lane, "exit", false));
    sp_describe_fault(
        run, fault, "count its bytes with expect_tx and wait for them, or do not start it",
        "no thread waits on %s for the copy at %s, so that may still be writing when "
        "the block exits and the next is given its shared memory",
        sp_mbarrier_name(run, mbarrier->address), sp_where_is(run, mbarrier->last_copy.site));
}

void sp_leave_mbarriers(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    const sp_sim_block *block = warp->block;
    for (int i = 0; i < block->mbarrier_count && !warp->cluster->dropped_signal; i++)
        if (block->mbarriers[i].copy_phase)
            report_unfinished_copy(warp, op, lane, &block->mbarriers[i]);
}
