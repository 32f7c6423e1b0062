/* The largest block that fits, found by resolving the layout again with other block sizes. */
#include "plan/advice.h"

#include "base/arith.h"
#include "plan/placement.h"
#include "plan/verdict.h"

typedef struct {
    sp_arena *scratch;
    sp_goal goal;
    sp_layout layout;
    sp_expr *threads; /* in `layout` */
    int64_t other_static_bytes, tensor_columns;
    bool no_overlap;
    int64_t effort;
} trial;

/* If the block is just a param, the trials change that param, so that whatever uses it follows. */
static void make_block_variable(sp_arena *arena, trial *t)
{
    sp_layout *layout = &t->layout;
    const sp_expr *first = layout->block.items[0];
    t->threads = sp_expr_number(arena, 0, first->loc);
    if (layout->block.count == 1 && first->op == SP_OP_PARAM) {
        layout->params =
            sp_copy(arena, layout->params, (size_t)layout->param_count, sizeof *layout->params);
        layout->params[first->value].value = t->threads;
    } else {
        layout->block.items = sp_copy(arena, &t->threads, 1, sizeof t->threads);
        layout->block.count = 1;
    }
}

static bool launches(const trial *t, const sp_resolved *resolved, int64_t bytes)
{
    sp_goal goal = t->goal;
    sp_kernel compiled;
    if (goal.compiled && t->layout.static_storage) {
        compiled = *goal.compiled;
        compiled.static_bytes = t->other_static_bytes + bytes;
        goal.compiled = &compiled;
    }
    return sp_budget_of(&goal, resolved, bytes, t->tensor_columns).now.blocks > 0;
}

static bool fits(const trial *t, int64_t threads)
{
    sp_arena_reset(t->scratch);
    sp_findings muted = {.arena = t->scratch, .muted = true};
    t->threads->value = threads;
    const sp_resolved *resolved = sp_resolve(t->scratch, &muted, &t->layout, t->goal.target.arch);
    if (!resolved)
        return false;
    sp_pack_problem problem = sp_problem_of(t->scratch, resolved, t->no_overlap);
    sp_pack_options options = {.effort = t->effort, .capacity = -1};
    return launches(t, resolved, sp_pack_quick_bound(t->scratch, &problem)) &&
           launches(t, resolved, sp_pack(t->scratch, &problem, &options).bytes);
}

void sp_find_largest_block(sp_arena *arena, const sp_goal *goal, const sp_placement *placement,
                           int64_t effort, sp_advice *advice)
{
    sp_arena *work = sp_arena_child(arena);
    trial t = {.scratch = sp_arena_child(work),
               .goal = *goal,
               .layout = *placement->resolved->layout,
               .other_static_bytes =
                   sp_budget_of(goal, placement->resolved, placement->bytes, 0).static_bytes,
               .tensor_columns = sp_tensor_columns(placement),
               .no_overlap = placement->no_overlap,
               .effort = effort};
    /* Register budgets are for the present block, and would rule out every other. */
    t.layout.warpgroups.count = 0;
    make_block_variable(work, &t);
    int64_t most = goal->target.max_threads_per_block, whole = most / SP_WARP * SP_WARP;
    while (whole > 0 && !fits(&t, whole))
        whole -= SP_WARP;
    int64_t any = sp_min(most, whole + SP_WARP - 1);
    while (any > whole && !fits(&t, any))
        any--;
    advice->largest_block = any;
    advice->largest_block_whole_warps = whole;
    sp_arena_free(work);
}
