/* The parts of the layout function that hold its arguments to the limits of a launch and to the
 * layout's `require`, on every target of the header. They repeat, as generated code, what
 * target/launch.c and target/occupancy.c decide for a plan. How many bytes one block may have is
 * left to k_prepare(), which knows the real GPU and the kernel's real static bytes. */
#include "header/writer.h"

#include "base/arith.h"
#include "header/limits.h"

#include <inttypes.h>
#include <string.h>

/* Even a GPU with two partitions of registers launches only what would launch with four. */
enum { LAUNCH_PARTITIONS = 4 };

/* The tests for one target. */
typedef struct {
    sp_header_writer *w;
    const sp_target *gpu;
    const sp_layout *layout;
    sp_names *written; /* the code of the tests so far, which targets mostly share */
} tester;

static const char *literal(const tester *t, int64_t value)
{
    return sp_header_literal(t->w->arena, value);
}

static const char *call(const tester *t, int id, const char *a, const char *b)
{
    return sp_header_call(t->w, id, a, b);
}

static const char *over(const tester *t, const char *figure, int64_t limit)
{
    return call(t, SP_OP_GT, figure, literal(t, limit));
}

/* Leaves out a test that is known to pass, or is there already. */
static void fail_if(const tester *t, const char *condition)
{
    if (!strcmp(condition, "0") || sp_names_find(t->written, condition) >= 0)
        return;
    sp_names_add(t->written, sp_format(t->w->keep, "%s", condition), 0);
    sp_header_fail_if(t->w, condition);
}

static const char *cluster_dimension(const tester *t, int axis)
{
    return t->w->is_template && t->layout->cluster.count > 0
               ? sp_format(t->w->arena, "all.cluster_%c", "xyz"[axis])
               : literal(t, t->w->resolved->cluster[axis]);
}

static const char *cluster_size(const tester *t)
{
    const char *size = cluster_dimension(t, 0);
    for (int axis = 1; axis < t->layout->cluster.count; axis++)
        size = call(t, SP_OP_MUL, size, cluster_dimension(t, axis));
    return size;
}

static const char *warps(const tester *t)
{
    return call(t, SP_OP_CEIL_DIV, "layout.threads", literal(t, SP_WARP_LANES));
}

/* The registers that `count` warps take when they are dealt out to `partitions`. */
static const char *registers_of(const tester *t, const char *count, int64_t partitions)
{
    const char *each = call(t, SP_OP_ALIGN_UP, sp_header_size(t->w, t->layout->registers, NULL),
                            literal(t, SP_REGISTER_UNIT));
    return call(t, SP_OP_MUL, call(t, SP_OP_ALIGN_UP, count, literal(t, partitions)),
                call(t, SP_OP_MUL, each, literal(t, SP_WARP_LANES)));
}

static void test_block(const tester *t)
{
    sp_header_writer *w = t->w;
    const sp_target *gpu = t->gpu;
    fail_if(t, over(t, "layout.threads", gpu->max_threads_per_block));
    for (int axis = 0; axis < t->layout->block.count; axis++)
        if (gpu->max_block_dims[axis] < gpu->max_threads_per_block)
            fail_if(t, over(t, sp_header_expr(w, t->layout->block.items[axis]),
                            gpu->max_block_dims[axis]));
    sp_header_rule(w, sp_threads_depend(&w->on),
                   "a block may have at most %" PRId64 " threads, and %" PRId64 " along z",
                   gpu->max_threads_per_block, gpu->max_block_dims[2]);
}

static void test_registers(const tester *t)
{
    sp_header_writer *w = t->w;
    fail_if(t, over(t, sp_header_size(w, t->layout->registers, NULL), SP_MAX_REGISTERS));
    fail_if(t, over(t, registers_of(t, warps(t), LAUNCH_PARTITIONS), t->gpu->registers_per_block));
    sp_header_rule(w, sp_threads_depend(&w->on),
                   "the block needs more registers than it may have on %s", t->gpu->name);
}

static void test_cluster(const tester *t)
{
    fail_if(t, over(t, cluster_size(t), t->gpu->max_cluster_size));
    sp_header_rule(t->w, 0, "a cluster may have at most %s on %s",
                   sp_counted(t->w->arena, t->gpu->max_cluster_size, "block"), t->gpu->name);
}

static void test_grid(const tester *t)
{
    sp_header_writer *w = t->w;
    sp_exprs grid = t->layout->grid;
    for (int axis = 0; axis < 3; axis++) {
        const char *size = axis < grid.count ? sp_header_expr(w, grid.items[axis]) : "1";
        fail_if(t, over(t, size, sp_grid_limit(axis)));
        /* One number is a count of blocks, of any shape. */
        if (t->layout->cluster.count > 0 && (grid.count > 1 || axis == 0))
            fail_if(t, call(t, SP_OP_MOD, size,
                            grid.count > 1 ? cluster_dimension(t, axis) : cluster_size(t)));
    }
    sp_header_rule(w, sp_exprs_depend(&w->on, grid),
                   "'grid' is too long for a launch, or is not a multiple of 'cluster'");
}

/* The arena with the static bytes, which the compiler pads to its alignment. */
static const char *block_bytes(const tester *t)
{
    sp_header_writer *w = t->w;
    const char *arena = w->keeps_real_top ? "real_top" : "top";
    if (!t->layout->static_bytes)
        return arena;
    const char *align = w->is_template ? "all.align" : literal(t, w->resolved->alignment);
    return call(t, SP_OP_ADD, arena,
                call(t, SP_OP_ALIGN_UP, sp_header_size(w, t->layout->static_bytes, NULL),
                     call(t, SP_OP_MAX, align, literal(t, SP_LEAST_STATIC_PADDING))));
}

static void test_max_bytes(const tester *t)
{
    sp_header_writer *w = t->w;
    fail_if(t, call(t, SP_OP_GT, block_bytes(t), sp_header_size(w, t->layout->max_bytes, NULL)));
    sp_header_rule(w, w->has_runtime ? SP_ON_RUNTIME : 0,
                   "the bytes are more than 'max_bytes'; listing these arguments under "
                   "'instances' may pack them tighter");
}

/* Leaves the SM's shared memory in `room`. A carveout hint picks the first step that holds both
 * what it asks for and one block. */
static void write_room(const tester *t)
{
    sp_header_writer *w = t->w;
    const sp_target *gpu = t->gpu;
    sp_header_line(w, "long long room = %" PRId64 ";", gpu->shared_per_sm);
    if (!t->layout->carveout || gpu->carveout_count == 0 ||
        gpu->carveouts_kib[0] * 1024 >= gpu->shared_per_sm)
        return;
    const char *percent = w->is_template ? "all.carveout" : literal(t, w->resolved->carveout);
    sp_header_line(
        w, "const long long wanted = %s;",
        call(t, SP_OP_MAX, "taken",
             sp_format(w->arena, "%s * %" PRId64 " / 100", percent, gpu->shared_per_sm)));
    for (int i = gpu->carveout_count - 1; i >= 0; i--) {
        int64_t step = gpu->carveouts_kib[i] * 1024;
        if (step < gpu->shared_per_sm)
            sp_header_if(w, sp_format(w->arena, "wanted <= %" PRId64, step), "room",
                         literal(t, step));
    }
}

static void fail_if_blocks_pass(const tester *t, const char *each, const char *limit)
{
    sp_header_fail_if(t->w, call(t, SP_OP_GT, call(t, SP_OP_MUL, "blocks", each), limit));
}

static void test_min_blocks(const tester *t)
{
    sp_header_writer *w = t->w;
    const sp_target *gpu = t->gpu;
    const sp_layout *layout = t->layout;
    const char *blocks = sp_header_size(w, layout->min_blocks, NULL);
    sp_header_comment(w, "min_blocks_per_sm, on %s.", gpu->name);
    sp_header_open(w, sp_format(w->arena, "if (%s > 0)", blocks));
    sp_header_line(w, "const long long blocks = %s;", blocks);
    sp_header_line(w, "long long own = %s;", block_bytes(t));
    if (gpu->shared_per_block_oversized) /* a lone block may pass the SM's usual size */
        sp_header_if(
            w,
            sp_format(w->arena, "blocks == 1 && own <= %" PRId64, gpu->shared_per_block_oversized),
            "own", "0");
    sp_header_line(w, "const long long taken = %s;",
                   call(t, SP_OP_ALIGN_UP,
                        call(t, SP_OP_ADD, "own", literal(t, gpu->reserved_shared_per_block)),
                        literal(t, gpu->shared_granularity)));
    write_room(t);
    sp_header_fail_if(w, sp_format(w->arena, "blocks > %" PRId64 " || own > %" PRId64,
                                   gpu->max_blocks_per_sm, gpu->shared_per_block_optin));
    fail_if_blocks_pass(t, "taken", "room");
    fail_if_blocks_pass(t, warps(t), literal(t, gpu->max_threads_per_sm / SP_WARP_LANES));
    if (layout->registers)
        sp_header_fail_if(w, over(t,
                                  registers_of(t, call(t, SP_OP_MUL, "blocks", warps(t)),
                                               gpu->register_partitions),
                                  gpu->registers_per_sm));
    if (gpu->barriers_per_sm > 0)
        fail_if_blocks_pass(t, sp_header_size(w, layout->barriers, "1"),
                            literal(t, gpu->barriers_per_sm));
    if (layout->cluster.count > 0)
        sp_header_fail_if(w, sp_format(w->arena, "blocks > (%s > 1 ? %" PRId64 " : %" PRId64 ")",
                                       cluster_size(t), gpu->max_clustered_blocks,
                                       gpu->max_blocks_per_sm));
    if (w->named->tensor)
        fail_if_blocks_pass(t,
                            w->is_template
                                ? "all.tmem_columns"
                                : literal(t, sp_tensor_allocation(sp_tensor_columns(w->named))),
                            literal(t, gpu->tensor_columns));
    sp_header_close(w);
    sp_header_rule(w, w->has_runtime ? SP_ON_RUNTIME : 0,
                   "an SM of %s holds fewer blocks than 'min_blocks_per_sm'; listing these "
                   "arguments under 'instances' may pack them tighter",
                   gpu->name);
}

bool sp_header_tests_bytes(sp_header_writer *w)
{
    const sp_header_limits *limits = sp_header_limits_of(w->keep, w->plans);
    for (int i = 0; i < w->plans.target_count; i++)
        if (limits[i].max_bytes || limits[i].min_blocks)
            return true;
    return false;
}

void sp_header_write_limit_tests(sp_header_writer *w)
{
    const sp_header_limits *all = sp_header_limits_of(w->keep, w->plans);
    const sp_dependence own = w->on;
    sp_names written = {.arena = w->keep};
    for (const sp_header_limits *limits = all; limits < all + w->plans.target_count; limits++) {
        const tester t = {w, &limits->gpu, limits->on.resolved->layout, &written};
        w->on = limits->on; /* so that `arch` and the target's params have its values */
        if (limits->block)
            test_block(&t);
        if (limits->registers)
            test_registers(&t);
        if (limits->cluster)
            test_cluster(&t);
        if (limits->grid)
            test_grid(&t);
        if (limits->max_bytes)
            test_max_bytes(&t);
        if (limits->min_blocks)
            test_min_blocks(&t);
        sp_arena_reset(w->arena);
    }
    w->on = own;
}
