/* A plan's problems in words, each at the line that causes it. */
#include "plan/verdict.h"

#include "base/arith.h"

#include <inttypes.h>

typedef struct {
    sp_arena *arena;
    sp_plan *plan;
    const sp_resolved *resolved;
    const sp_layout *layout;
} lister;

/* What a flag or a log decided has no line of its own, and is put on the file as a whole. */
SP_PRINTF(4, 5)
static void add(const lister *l, sp_code kind, sp_loc loc, const char *format, ...)
{
    sp_text message = {.arena = l->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&message, format, arguments);
    va_end(arguments);
    *SP_PUSH(l->arena, l->plan->problems, l->plan->problem_count) =
        (sp_finding){.code = kind,
                     .loc = loc.source == l->layout->source ? loc : l->layout->loc,
                     .message = message.data};
}

static sp_loc loc_of(const sp_expr *expr)
{
    return expr ? expr->loc : SP_NOWHERE;
}

/* The buffer with most to answer for: a pin that sets the top, else the largest at the peak. */
static sp_loc heaviest_buffer(const lister *l)
{
    const sp_placement *placement = l->plan->placement;
    const sp_buffer *heaviest = NULL;
    for (int i = 0; i < l->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &l->resolved->buffers[i];
        if (buffer->bytes && buffer->pin >= 0 && buffer->pin + buffer->bytes == placement->bytes)
            return buffer->desc->loc;
        bool at_peak = placement->no_overlap || sp_runs_has(buffer->sets, placement->peak_set);
        if (buffer->host < 0 && at_peak && (!heaviest || buffer->bytes > heaviest->bytes))
            heaviest = buffer;
    }
    return heaviest ? heaviest->desc->loc : l->layout->buffers_loc;
}

static const char *needed_bytes(const lister *l)
{
    int64_t own = l->plan->placement->bytes, others = l->plan->static_bytes;
    if (!others)
        return sp_format(l->arena, "%s bytes", sp_commas(own).text);
    return sp_format(l->arena, "%s bytes (%s and %s static)", sp_commas(own + others).text,
                     sp_commas(own).text, sp_commas(others).text);
}

static void add_too_large(const lister *l)
{
    const sp_plan *plan = l->plan;
    int64_t cap = sp_static_limit(&plan->target);
    if (plan->spare_bytes >= 0 || plan->static_bytes > plan->limit_bytes)
        add(l, SP_TOO_LARGE, plan->compiled ? SP_NOWHERE : loc_of(l->layout->static_bytes),
            "the static variables take %s bytes, %s over the limit of %s for static shared memory",
            sp_commas(plan->static_bytes).text, sp_commas(plan->static_bytes - cap).text,
            sp_commas(cap).text);
    else
        add(l, SP_TOO_LARGE, heaviest_buffer(l), "needs %s, %s over the %slimit of %s",
            needed_bytes(l), sp_commas(-plan->spare_bytes).text,
            l->layout->static_storage ? "static " : "", sp_commas(plan->limit_bytes).text);
}

static void add_too_many_threads(const lister *l)
{
    const sp_target *target = &l->plan->target;
    int64_t threads = l->resolved->threads;
    int d = sp_long_dimension(target, l->resolved);
    if (threads > target->max_threads_per_block)
        add(l, SP_TOO_MANY_THREADS, l->layout->block.loc,
            "a block of %s threads is over the limit of %s", sp_commas(threads).text,
            sp_commas(target->max_threads_per_block).text);
    else if (d >= 0)
        add(l, SP_TOO_MANY_THREADS, l->layout->block.loc,
            "the block's %c dimension is %s, over the limit of %s", "xyz"[d],
            sp_commas(l->resolved->block[d]).text, sp_commas(target->max_block_dims[d]).text);
    else
        add(l, SP_TOO_MANY_THREADS, l->layout->block.loc,
            "an SM has too few warps or barriers for one block of %s threads",
            sp_commas(threads).text);
}

static void add_too_many_registers(const lister *l)
{
    const sp_plan *plan = l->plan;
    sp_loc loc = plan->compiled ? l->layout->block.loc : loc_of(l->layout->registers);
    if (plan->launch.registers > SP_MAX_REGISTERS)
        add(l, SP_TOO_MANY_REGISTERS, loc, "%s registers a thread is over the limit of %d",
            sp_commas(plan->launch.registers).text, SP_MAX_REGISTERS);
    else
        add(l, SP_TOO_MANY_REGISTERS, loc,
            "%s threads of %" PRId64 " registers each, once rounded up, need more than the %s "
            "that a block may have",
            sp_commas(plan->launch.threads).text, plan->launch.registers,
            sp_commas(plan->target.registers_per_block).text);
}

static void add_bad_cluster(const lister *l)
{
    const sp_resolved *r = l->resolved;
    int64_t most = l->plan->target.max_cluster_size;
    if (most == 1)
        add(l, SP_BAD_CLUSTER, l->layout->cluster.loc,
            "a cluster of %s blocks needs a GPU that has clusters, sm_90 or later",
            sp_commas(r->cluster_size).text);
    else if (r->cluster_size > most)
        add(l, SP_BAD_CLUSTER, l->layout->cluster.loc,
            "a cluster of %s blocks is over the limit of %" PRId64, sp_commas(r->cluster_size).text,
            most);
    else
        add(l, SP_BAD_CLUSTER, l->layout->cluster.loc,
            "a grid of %" PRId64 " x %" PRId64 " x %" PRId64
            " is not a multiple of the cluster, %" PRId64 " x %" PRId64 " x %" PRId64,
            r->grid[0], r->grid[1], r->grid[2], r->cluster[0], r->cluster[1], r->cluster[2]);
}

static void add_collision(const lister *l, sp_collision collision)
{
    const sp_buffer *upper = &l->resolved->buffers[collision.buffer];
    const sp_buffer *lower = &l->resolved->buffers[collision.other];
    int phase = sp_runs_meet(upper->held, lower->held);
    const char *why = "they conflict";
    if (phase >= 0 && l->layout->flow.phase_count > 1)
        why = sp_format(l->arena, "both are needed in phase '%s'", l->layout->flow.phases[phase]);
    else if (sp_runs_meet(upper->sets, lower->sets) < 0)
        why = "--no-overlap cannot move pins apart";
    int64_t end = sp_min(upper->pin + upper->bytes, lower->pin + lower->bytes);
    add(l, SP_PINNED_OVERLAP, upper->desc->offset->loc,
        "'%s' is pinned over '%s' at bytes %" PRId64 " to %" PRId64 ", and %s", upper->name,
        lower->name, upper->pin, end - 1, why);
}

static void add_min_blocks(const lister *l)
{
    int64_t blocks = l->plan->occupancy.now.calculator_blocks;
    sp_text limiters = {.arena = l->arena};
    for (int i = 0; blocks && i < SP_LIMIT_COUNT; i++) {
        if (l->plan->occupancy.now.limiters & 1U << i)
            sp_text_printf(&limiters, "%s%s", limiters.length ? " and " : " (limited by ",
                           i == SP_LIMIT_SHARED ? "shared memory" : sp_limiter_name((sp_limiter)i));
    }
    /* Under a carveout hint the hardware's limiters need not be the calculator's. */
    if (blocks != l->plan->occupancy.now.blocks)
        limiters = (sp_text){.data = sp_format(l->arena, " (by NVIDIA's calculator")};
    add(l, SP_MIN_BLOCKS, loc_of(l->layout->min_blocks),
        "%" PRId64 " block%s per SM%s%s, but min_blocks_per_sm is %" PRId64, blocks,
        sp_plural(blocks), sp_text_string(&limiters), limiters.data ? ")" : "",
        l->resolved->min_blocks);
}

static void add_max_bytes(const lister *l)
{
    int64_t most = l->resolved->max_bytes;
    add(l, SP_MAX_BYTES_EXCEEDED, loc_of(l->layout->max_bytes),
        "needs %s, %s over the max_bytes of %s", needed_bytes(l),
        sp_commas(l->plan->static_bytes + l->plan->placement->bytes - most).text,
        sp_commas(most).text);
}

static void add_asserts(const lister *l)
{
    for (int i = 0; i < l->layout->asserts.count; i++) {
        const sp_expr *expr = l->layout->asserts.items[i];
        if (!l->resolved->asserts[i])
            add(l, SP_ASSERT, expr->loc, "the assert '%s' fails", expr->text ? expr->text : "0");
    }
}

static void add_collisions(const lister *l)
{
    for (int i = 0; i < l->plan->placement->collision_count; i++)
        add_collision(l, l->plan->placement->collisions[i]);
}

void sp_list_problems(sp_arena *arena, sp_plan *plan, unsigned faults)
{
    static void (*const adders[])(const lister *) = {
        [SP_TOO_LARGE] = add_too_large,
        [SP_TOO_MANY_THREADS] = add_too_many_threads,
        [SP_TOO_MANY_REGISTERS] = add_too_many_registers,
        [SP_BAD_CLUSTER] = add_bad_cluster,
        [SP_PINNED_OVERLAP] = add_collisions,
        [SP_MIN_BLOCKS] = add_min_blocks,
        [SP_MAX_BYTES_EXCEEDED] = add_max_bytes,
        [SP_ASSERT] = add_asserts,
    };
    const lister l = {arena, plan, plan->resolved, plan->resolved->layout};
    for (int kind = 0; kind < SP_COUNT(adders); kind++) {
        if (faults & 1U << kind || kind == SP_PINNED_OVERLAP)
            adders[kind](&l);
    }
}
