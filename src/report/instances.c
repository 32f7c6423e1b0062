#include "report/instances.h"

#include "layout/describe.h"
#include "report/phrases.h"

enum { MAX_PROBLEMS = 4 };

const char *sp_whole_verdict_phrase(sp_arena *arena, const sp_plans *plans)
{
    const char *own = sp_verdict_phrase(arena, plans);
    int count = 0, failing = 0;
    for (const sp_plans *instance = plans->next; instance; instance = instance->next) {
        count++;
        failing += !sp_is_yes(instance->outcome);
    }
    if (!count)
        return own;
    const char *all = sp_counted(arena, count, "instance");
    return failing ? sp_format(arena, "%s; problems in %d of %s", own, failing, all)
                   : sp_format(arena, "%s; %s ok", own, all);
}

const char *sp_plans_by_target(sp_arena *arena, const sp_plans *instance,
                               const char *(*say)(sp_arena *, const sp_plan *))
{
    const char **names = SP_NEW(arena, const char *, instance->count);
    const char **values = SP_NEW(arena, const char *, instance->count);
    for (int i = 0; i < instance->count; i++) {
        names[i] = instance->plans[i].target.name;
        values[i] = say(arena, &instance->plans[i]);
    }
    return sp_by_target(arena, names, values, instance->count);
}

static const char *arguments_of(sp_arena *arena, const sp_plan *plan)
{
    return sp_describe_arguments(arena, plan->resolved);
}

const char *sp_instance_arguments(sp_arena *arena, const sp_plans *instance)
{
    return sp_plans_by_target(arena, instance, arguments_of);
}

static const char *problems_of(sp_arena *arena, const sp_plan *plan)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < plan->problem_count && i < MAX_PROBLEMS; i++)
        sp_text_printf(&list, "%s%s", i ? ", and " : "", plan->problems[i].message);
    if (plan->problem_count > MAX_PROBLEMS)
        sp_text_printf(&list, ", and %s more", sp_commas(plan->problem_count - MAX_PROBLEMS).text);
    return list.data;
}

const char *sp_instance_problems(sp_arena *arena, const sp_plans *instance)
{
    return sp_plans_by_target(arena, instance, problems_of);
}

static const char *warnings_of(sp_arena *arena, const sp_plan *plan)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < plan->remark_count; i++) {
        if (plan->remarks[i].severity == SP_WARNING)
            sp_text_printf(&list, "%s%s", list.length ? ", and " : "", plan->remarks[i].message);
    }
    return list.data;
}

const char *sp_instance_warnings(sp_arena *arena, const sp_plans *instance)
{
    return sp_plans_by_target(arena, instance, warnings_of);
}
