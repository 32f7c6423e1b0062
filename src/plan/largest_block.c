/* The largest block that fits, found by resolving the layout again with other block sizes. */
#include "plan/advice.h"

#include "base/arith.h"
#include "plan/placement.h"
#include "plan/verdict.h"

typedef struct {
    sp_arena *scratch;
    const sp_goal *goal;
    const sp_placement *placement;
    sp_layout layout;
    sp_expr *threads; /* in `layout` */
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
    int64_t columns = sp_tensor_columns(t->placement);
    return sp_residency_if_resized(t->goal, t->placement, resolved, bytes, columns).blocks > 0;
}

static bool fits(const trial *t, int64_t threads)
{
    sp_arena_reset(t->scratch);
    sp_findings muted = {.arena = t->scratch, .muted = true};
    t->threads->value = threads;
    const sp_resolved *resolved = sp_resolve(t->scratch, &muted, &t->layout, t->goal->target.arch);
    if (!resolved)
        return false;
    sp_pack_problem problem = sp_problem_of(t->scratch, resolved, t->placement->no_overlap);
    sp_pack_options options = {.effort = t->effort, .capacity = -1};
    return launches(t, resolved, sp_pack_quick_bound(t->scratch, &problem)) &&
           launches(t, resolved, sp_pack(t->scratch, &problem, &options).bytes);
}

void sp_find_largest_block(sp_arena *arena, const sp_goal *goal, const sp_placement *placement,
                           int64_t effort, sp_advice *advice)
{
    sp_arena *work = sp_arena_child(arena);
    trial t = {.scratch = sp_arena_child(work),
               .goal = goal,
               .placement = placement,
               .layout = *placement->resolved->layout,
               .effort = effort};
    /* Register budgets are for the present block, and would rule out every other. */
    t.layout.warpgroups.count = 0;
    make_block_variable(work, &t);
    int64_t most = goal->target.max_threads_per_block, whole = most / SP_WARP_LANES * SP_WARP_LANES;
    while (whole > 0 && !fits(&t, whole))
        whole -= SP_WARP_LANES;
    int64_t any = sp_min(most, whole + SP_WARP_LANES - 1);
    while (any > whole && !fits(&t, any))
        any--;
    advice->largest_block = any;
    advice->largest_block_whole_warps = whole;
    sp_arena_free(work);
}
