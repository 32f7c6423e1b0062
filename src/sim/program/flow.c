/* Lanes that part at a branch should meet again as soon as they can, as they do on a GPU. So the
 * segments are ranked: each comes after all that lead to it, and what follows a loop comes after
 * the whole loop. A warp always runs its lanes of the lowest rank.
 *
 * A branch on a made-up value casts doubt on all that runs until its ways have surely met. That is
 * its `join`, the nearest segment on every way from it to the function's end. */
#include "sim/program/flow.h"

/* The work on loops and joins is bounded for any code. Past the bound, the answers get coarser. */
enum { LONGEST_SEGMENT = 2048, WORK_PER_NODE = 256 };

typedef struct {
    int *items, count;
} list;

/* Of one function. The last node stands for its end. */
typedef struct {
    sp_arena *arena;
    sp_segment *segments;
    int first, count; /* of its segments */
    list *after, *before;
    int64_t work;
    int *ranked;
} graph;

/* Nodes in the order in which a search finishes them, and each one's place there or -1. */
typedef struct {
    int *nodes, *place, count;
} ordering;

static void cut_segments(sp_arena *arena, sp_arena *scratch, sp_program *program)
{
    bool *starts = SP_NEW(scratch, bool, program->op_count + 1);
    for (int i = 0; i < program->op_count; i++) {
        const sp_sim_op *op = &program->ops[i];
        starts[i + 1] |= (op->traits & (SP_ENDS_SEGMENT | SP_TAKES_LONG)) != 0;
        for (int t = 0; t < op->target_count; t++)
            starts[op->targets[t]] = true;
    }
    sp_segment *segment = NULL;
    for (int i = 0; i < program->op_count; i++) {
        sp_sim_op *op = &program->ops[i];
        if (!segment || starts[i] || op - segment->first == LONGEST_SEGMENT) {
            segment = SP_PUSH(arena, program->segments, program->segment_count);
            *segment = (sp_segment){.first = op, .join = SP_NO_SEGMENT, .loop = -1};
        }
        segment->end = op + 1;
        segment->instructions += op->instruction && (!i || op[-1].instruction != op->instruction);
        op->segment = program->segment_count - 1;
    }
    for (int i = 0; i < program->op_count; i++)
        for (int t = 0; t < program->ops[i].target_count; t++)
            program->ops[i].targets[t] = program->ops[program->ops[i].targets[t]].segment;
}

static void add_edge(graph *g, int from, int to)
{
    *SP_PUSH(g->arena, g->after[from].items, g->after[from].count) = to;
    *SP_PUSH(g->arena, g->before[to].items, g->before[to].count) = from;
}

static void link_segments(graph *g)
{
    for (int node = 0; node < g->count; node++) {
        const sp_sim_op *last = g->segments[node].end - 1;
        for (int t = 0; t < last->target_count; t++)
            add_edge(g, node, last->targets[t] - g->first);
        if (last->traits & SP_LEAVES)
            add_edge(g, node, g->count);
        if (last->guard || !(last->traits & (SP_JUMPS | SP_LEAVES | SP_DEAD_END)))
            add_edge(g, node, node + 1);
    }
}

static ordering search(const graph *g, const list *edges, int root)
{
    ordering order = {SP_NEW(g->arena, int, g->count + 1), SP_NEW(g->arena, int, g->count + 1), 0};
    int *stack = SP_NEW(g->arena, int, g->count + 1), *tried = SP_NEW(g->arena, int, g->count + 1);
    for (int node = 0; node <= g->count; node++)
        order.place[node] = tried[node] = -1;
    stack[0] = root;
    tried[root] = 0;
    for (int depth = 1; depth;) {
        const int node = stack[depth - 1];
        if (tried[node] == edges[node].count) {
            order.place[node] = order.count;
            order.nodes[order.count++] = node;
            depth--;
            continue;
        }
        const int next = edges[node].items[tried[node]++];
        if (tried[next] < 0) {
            tried[next] = 0;
            stack[depth++] = next;
        }
    }
    return order;
}

/* Gives each node's depth in loops. A loop is all that leads back to its head, outer loops first.
 */
static int *find_loops(graph *g)
{
    const ordering order = search(g, g->after, 0);
    int *depth = SP_NEW(g->arena, int, g->count + 1), *stack = SP_NEW(g->arena, int, g->count + 1);
    for (int i = order.count - 1; i >= 0 && g->work > 0; i--) {
        const int head = order.nodes[i], loop = g->first + head;
        if (head == g->count)
            continue;
        g->segments[head].outer_loop = g->segments[head].loop;
        stack[0] = head;
        for (int pending = 1; pending;) {
            const list *before = &g->before[stack[--pending]];
            g->work -= before->count;
            for (int b = 0; b < before->count; b++) {
                const int node = before->items[b];
                if (order.place[node] < 0 || order.place[node] > i ||
                    g->segments[node].loop == loop)
                    continue;
                g->segments[node].loop = loop;
                depth[node]++;
                if (node != head)
                    stack[pending++] = node;
            }
        }
    }
    return depth;
}

/* What a search tries first, it ranks last: the way out of a loop, or else the later code. */
static void rank_segments(graph *g)
{
    const int *depth = find_loops(g);
    for (int node = 0; node < g->count; node++) {
        int *ways = g->after[node].items;
        for (int i = 0; i < g->after[node].count; i++) {
            const int way = ways[i];
            g->segments[node].may_end_loop |= depth[way] < depth[node];
            if (depth[way] < depth[ways[0]] || (depth[way] == depth[ways[0]] && way > ways[0])) {
                ways[i] = ways[0];
                ways[0] = way;
            }
        }
    }
    const ordering order = search(g, g->after, 0);
    for (int node = 0; node < g->count; node++)
        g->ranked[g->first + node] = -1;
    for (int i = order.count - 1, rank = g->first; i >= 0; i--)
        if (order.nodes[i] < g->count) {
            g->segments[order.nodes[i]].rank = rank;
            g->ranked[rank++] = g->first + order.nodes[i];
        }
}

/* Each node's nearest node on every way to the end; -1 for one that never gets there, such as a
 * failed assert. Each pass narrows a node's answer to what those after it agree on. */
static int *find_joins(graph *g, const ordering *order)
{
    int *joins = SP_NEW(g->arena, int, g->count + 1);
    for (int node = 0; node < g->count; node++)
        joins[node] = -1;
    joins[g->count] = g->count;
    for (bool changed = true; changed && g->work > 0;) {
        changed = false;
        for (int i = order->count - 2; i >= 0 && g->work > 0; i--) {
            const int node = order->nodes[i];
            int join = -1;
            for (int a = 0; a < g->after[node].count && g->work-- > 0; a++) {
                int other = g->after[node].items[a];
                if (joins[other] < 0)
                    continue;
                for (join = join < 0 ? other : join; join != other; g->work--) {
                    if (order->place[join] < order->place[other])
                        join = joins[join];
                    else
                        other = joins[other];
                }
            }
            changed |= joins[node] != join;
            joins[node] = join;
        }
    }
    return joins;
}

/* Some segments: their traits, and the ranks from `first` to before `end`, which hold them all. */
typedef struct {
    unsigned traits;
    int first, end;
    uint32_t stores_to;
} stretch;

static bool widen(stretch *to, stretch more)
{
    const stretch old = *to;
    to->traits |= more.traits;
    to->stores_to |= more.stores_to;
    to->first = more.end && (!to->end || more.first < to->first) ? more.first : to->first;
    to->end = more.end > to->end ? more.end : to->end;
    return to->traits != old.traits || to->first != old.first || to->end != old.end ||
           to->stores_to != old.stores_to;
}

/* For each node, all that lies between it and its join. */
static const stretch *find_stretches(graph *g, const ordering *order, const int *joins)
{
    stretch *own = SP_NEW(g->arena, stretch, g->count),
            *between = SP_NEW(g->arena, stretch, g->count);
    for (int node = 0; node < g->count; node++) {
        const sp_segment *segment = &g->segments[node];
        own[node] = (stretch){0, segment->rank, segment->rank + 1, 0};
        for (const sp_sim_op *op = segment->first; op < segment->end; op++) {
            own[node].traits |= op->traits;
            own[node].stores_to |= op->stores_to;
        }
    }
    for (bool changed = true; changed && g->work > 0;) {
        changed = false;
        for (int i = order->count - 2; i >= 0 && g->work > 0; i--) {
            const int node = order->nodes[i];
            for (int a = 0; a < g->after[node].count && g->work > 0; a++)
                for (int at = g->after[node].items[a];
                     at != joins[node] && at != g->count && joins[at] >= 0; at = joins[at]) {
                    changed |= widen(&between[node], own[at]);
                    changed |= widen(&between[node], between[at]);
                    g->work--;
                }
        }
    }
    return between;
}

/* It leaves ranks in first_written and end_written, for sp_assign_rows() to turn into indices. */
static void join_segments(graph *g)
{
    const ordering order = search(g, g->before, g->count);
    const int *joins = find_joins(g, &order);
    const stretch *between = find_stretches(g, &order, joins);
    for (int node = 0; node < g->count; node++) {
        sp_segment *segment = &g->segments[node];
        const sp_sim_op *last = segment->end - 1;
        const bool is_known = g->work > 0 && joins[node] >= 0;
        segment->between = is_known ? between[node].traits | last->traits : ~0U;
        segment->stores_to = is_known ? between[node].stores_to | last->stores_to : UINT32_MAX;
        if (!is_known || joins[node] == g->count || (!last->guard && !last->source_count))
            continue;
        sp_segment *join = &g->segments[joins[node]];
        stretch written = {0, join->first_written, join->end_written, 0};
        widen(&written, between[node]);
        segment->join = g->first + joins[node];
        join->is_join = true;
        join->first_written = written.first;
        join->end_written = written.end;
    }
}

void sp_find_flow(sp_arena *arena, sp_program *program)
{
    sp_arena *scratch = sp_arena_child(arena);
    cut_segments(arena, scratch, program);
    program->ranked = SP_NEW(arena, int, program->segment_count);
    for (int f = 0; f < program->module->function_count; f++) {
        sp_routine *routine = &program->routines[f];
        if (!routine->decoded)
            continue;
        sp_arena_reset(scratch);
        routine->first_segment = program->ops[routine->first_op].segment;
        routine->end_segment = program->ops[routine->end_op - 1].segment + 1;
        const int count = routine->end_segment - routine->first_segment;
        const int64_t work = WORK_PER_NODE * (int64_t)count;
        graph g = {scratch,
                   program->segments + routine->first_segment,
                   routine->first_segment,
                   count,
                   SP_NEW(scratch, list, count + 1),
                   SP_NEW(scratch, list, count + 1),
                   work,
                   program->ranked};
        link_segments(&g);
        rank_segments(&g);
        g.work = work;
        join_segments(&g);
    }
    sp_arena_free(scratch);
}
