#include "ops/subject.h"

#include "ops/check_header.h"
#include "ops/header.h"

void sp_add_to_subject(sp_arena *arena, sp_subject *subject, const sp_plan *plan,
                       const sp_apart *apart)
{
    size_t count = (size_t)subject->count++;
    subject->plans = sp_grow(arena, subject->plans, count, sizeof(sp_plan *));
    subject->aparts = sp_grow(arena, subject->aparts, count, sizeof(sp_apart *));
    subject->shipped = sp_grow(arena, subject->shipped, count, sizeof(sp_placement *));
    subject->plans[count] = plan;
    subject->aparts[count] = apart;
    subject->shipped[count] = NULL;
}

sp_status sp_plan_subject(const sp_request *request, sp_result *result, sp_subject *subject)
{
    const sp_plans *plans = NULL;
    bool assumed;
    sp_status status = sp_plan_for_header(request, result, subject->layout, &plans, &assumed);
    for (; status == SP_STATUS_OK && plans; plans = plans->next) {
        const sp_apart *apart =
            sp_lay_apart(result->arena, &result->findings, plans->plans->placement,
                         sp_room_for_trace(plans->plans, plans->count));
        if (!apart)
            return SP_STATUS_BAD_INPUT;
        sp_add_to_subject(result->arena, subject, plans->plans, apart);
    }
    return status;
}

const sp_placement *sp_real_placement(const sp_request *request, sp_result *result,
                                      const sp_subject *subject, int index)
{
    const sp_plan *plan = subject->plans[index];
    if (!subject->shipped[index])
        subject->shipped[index] =
            request->header ? sp_shipped_placement(request, result, plan) : plan->placement;
    return subject->shipped[index];
}
