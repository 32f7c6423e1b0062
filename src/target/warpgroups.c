#include "target/warpgroups.h"

#include "base/arith.h"

bool sp_uses_budgets(sp_warpgroups warpgroups)
{
    for (int i = 0; i < warpgroups.count; i++)
        if (warpgroups.registers[i])
            return true;
    return false;
}

bool sp_has_setmaxnreg(const sp_target *target)
{
    return target->arch >= SP_FIRST_A_ARCH;
}

static bool is_legal(int64_t budget)
{
    return budget >= SP_LEAST_BUDGET && budget <= SP_MOST_BUDGET && budget % SP_REGISTER_UNIT == 0;
}

sp_budgets_check sp_check_budgets(sp_warpgroups warpgroups, int64_t threads, int64_t registers)
{
    if (warpgroups.count != sp_ceil_div(threads, SP_WARPGROUP))
        return (sp_budgets_check){.fault = SP_BUDGETS_MISCOUNTED};
    int64_t at_launch = sp_align_up(registers, SP_REGISTER_UNIT), sum = 0;
    for (int i = 0; i < warpgroups.count; i++) {
        int64_t budget = warpgroups.registers[i];
        if (budget && !is_legal(budget))
            return (sp_budgets_check){.fault = SP_BUDGET_ILLEGAL, .warpgroup = i};
        if (budget && (int64_t)(i + 1) * SP_WARPGROUP > sp_align_up(threads, SP_WARP_LANES))
            return (sp_budgets_check){.fault = SP_BUDGET_PARTIAL, .warpgroup = i};
        sum += budget ? budget : at_launch;
    }
    int64_t pool = warpgroups.count * at_launch;
    return (sp_budgets_check){
        .fault = sum > pool ? SP_BUDGETS_OVER_POOL : SP_BUDGETS_HOLD, .sum = sum, .pool = pool};
}
