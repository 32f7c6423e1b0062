/* What is not reported leaves no trace in a log, and the library accepts callbacks that it does not
 * have. So the kernel's code is searched for the instructions in question, and where only a newer
 * library reports one, it counts as seen only if this launch's log proves that. */
#include "recorder/unseen.h"

#define UPGRADE "'pip install -U nvidia-cuda-sanitizer-api' gives one"

sp_code_seen sp_code_seen_of(sp_launch_code *code, sp_records records)
{
    enum { BARRIER_WAITS = 2 }; /* a flag that came with the reports of bar.arrive */
    sp_code_seen coverage = {.knows_mbarriers = code->launch->arch == 90};
    for (size_t i = 0; i < records.count; i++) {
        sp_record record = sp_record_at(records.items[i]);
        if (record.callback == SP_ON_BARRIER && record.arguments[2] & BARRIER_WAITS)
            coverage.reports_arrivals = true;
        if (record.callback == SP_ON_TMA_LOAD)
            coverage.reports_tensor_loads = true;
        if (record.callback == SP_ON_BULK_COPY_SHARED_TO_GLOBAL ||
            record.callback == SP_ON_BULK_REDUCTION_SHARED_TO_GLOBAL)
            coverage.has_bulk_stores = true;
    }
    return coverage;
}

/* One of each kind and barrier is enough. `place` may be NULL. */
static void add(sp_launch_code *code, sp_unseen_kind kind, const sp_code_place *place, int barrier,
                const char *reason)
{
    sp_recorded_launch *launch = code->launch;
    for (int i = 0; i < launch->unseen_count; i++)
        if (launch->unseen[i].kind == kind && launch->unseen[i].barrier == barrier)
            return;
    int site = place ? sp_site_at(code, *place) : -1;
    *SP_PUSH(code->arena, launch->unseen, launch->unseen_count) =
        (sp_unseen){kind, site, barrier, reason};
}

static void judge_instruction(sp_launch_code *code, const sp_code_seen *coverage,
                              const sp_code_place *place, sp_instruction instruction)
{
    switch (instruction.operation) {
    case SP_OP_BARRIER_ARRIVE:
        if (!coverage->reports_arrivals)
            add(code, SP_UNSEEN_BARRIER_ARRIVE, place, (int)instruction.value,
                "bar.arrive is reported only by a Sanitizer API of 13.2 or later; " UPGRADE);
        break;
    case SP_OP_TENSOR_LOAD:
        if (!coverage->reports_tensor_loads)
            add(code, SP_UNSEEN_TENSOR_LOAD, place, -1,
                "a tensor copy into shared memory did not run or was not reported, which takes a "
                "Sanitizer API of 13.3 or later; " UPGRADE);
        break;
    case SP_OP_TENSOR_STORE:
        add(code, SP_UNSEEN_TENSOR_STORE, place, -1,
            "tensor copies out of shared memory are not reported");
        break;
    case SP_OP_UNREPORTED_ACCESS:
        add(code, SP_UNSEEN_ACCESS, place, -1,
            "tcgen05, st.bulk and clusterlaunchcontrol instructions are not recorded");
        break;
    case SP_OP_MBARRIER_COMPLETE:
        add(code, SP_UNSEEN_MBARRIER, place, -1, "mbarrier.complete_tx is not recorded");
        break;
    case SP_OP_MBARRIER_ARRIVE:
    case SP_OP_MBARRIER_OTHER:
    case SP_OP_COPY_ARRIVE:
        if (!coverage->knows_mbarriers) {
            const char *reason = "mbarriers are recorded only on sm_90";
            add(code, SP_UNSEEN_MBARRIER, place, -1, reason);
            add(code, SP_UNSEEN_ACCESS, place, -1, reason); /* to their own bytes */
        }
        break;
    case SP_OP_BULK_COMMIT:
        if (coverage->lost_bulk_commit)
            add(code, SP_UNSEEN_BULK_WAIT, place, -1,
                "cp.async.bulk.commit_group is not reported, and the code does not show which "
                "copies each group holds");
        break;
    default:
        break;
    }
}

void sp_list_unseen(sp_launch_code *code, const sp_code_seen *coverage)
{
    sp_code_place fence = {0};
    bool polls = false;
    for (int i = 0; i < code->range_count; i++) {
        const sp_code_range *range = &code->ranges[i];
        for (sp_code_place place = {range, 0};
             range->function && (uint64_t)place.offset < range->size;
             place.offset += SP_INSTRUCTION_BYTES) {
            sp_instruction instruction = sp_instruction_at(code, place);
            judge_instruction(code, coverage, &place, instruction);
            polls |= instruction.operation == SP_OP_POLL;
            if (instruction.operation == SP_OP_FENCE && !fence.range &&
                !sp_is_implied_fence(code, place))
                fence = place;
        }
    }
    if (fence.range && polls)
        add(code, SP_UNSEEN_FENCE, &fence, -1,
            "threads may be ordered by a fence and a flag in global memory, which is not recorded");
    if (coverage->guessed_count.range)
        add(code, SP_UNSEEN_ACCESS, &coverage->guessed_count, -1,
            "an mbarrier's count is not a constant in the code, so one that is too small may be "
            "missed; simulate sees it");
    if (code->is_partial)
        add(code, SP_UNSEEN_CODE, NULL, -1, "some of the kernel's code could not be read");
}
