#include "ops/subject.h"

#include "ops/check_header.h"
#include "ops/header.h"

int64_t sp_simulated_room(const sp_plan *plan, int index)
{
    const int64_t rooms[SP_ROOM_COUNT] = {sp_shared_limit(&plan->target), SP_DESCRIPTOR_ROOM,
                                          SP_LARGEST_ROOM};
    return rooms[index] - plan->static_bytes;
}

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

void sp_add_simulated_arenas(sp_result *result, sp_subject *subject)
{
    for (int i = 0, count = subject->count; i < count; i++) {
        const sp_plan *plan = subject->plans[i];
        for (int room = 0; room < SP_ROOM_COUNT; room++)
            sp_add_to_subject(result->arena, subject, plan,
                              sp_lay_far_apart(result->arena, &result->findings, plan->placement,
                                               sp_simulated_room(plan, room)));
    }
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
