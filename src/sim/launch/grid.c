/* Clusters run one after another. But one that spins on global memory may be waiting for a later
 * one, as in grid.sync(), so then the next starts beside it. The sink takes one cluster at a time:
 * the events of the others wait in logs. If what it spins on is made up, small numbers are tried.
 */
#include "sim/launch/grid.h"

#include "base/arith.h"
#include "recording/log.h"
#include "sim/launch/hang.h"
#include "sim/machine/bounds.h"
#include "sim/machine/box_sizes.h"
#include "sim/machine/cluster.h"
#include "sim/machine/faults.h"
#include "sim/machine/shared.h"
#include "sim/machine/turns.h"
#include "sim/math/math.h"

enum { MOST_RESIDENT = 8192, MOST_GUESSES = 1100, LOGGED_EVENT_BYTES = 32 };
/* Nanoseconds that pass in a round in which all threads wait, so that their timeouts end. */
enum { IDLE_TIME = 1 << 20 };

/* A cluster that has started, and whose events the sink has not had in full. */
typedef struct {
    sp_sim_run *run;
    int64_t first_block;
    bool ended;
    sp_arena *arena; /* of the log; NULL if it has none */
    sp_log_writer *log;
    int64_t logged;
} started;

typedef struct {
    sp_sim_run *run;
    const sp_event_sink *sink;
    sp_sim_cluster **running, **spare;
    started **of_running; /* beside `running` */
    started *queue;       /* a ring; the sink has the first */
    int running_count, spare_count, first_queued, queued, room;
    bool sink_is_open;
    int64_t next, end, ended, costliest; /* clusters; the last is in work */
    bool may_skip;
} grid;

static void start_at_cluster(sp_sim_run *run, const int64_t cluster[3])
{
    int64_t clusters = 1;
    for (int axis = 0; axis < 3; axis++) {
        run->launch->grid[axis] = (cluster[axis] + 1) * run->launch->cluster[axis];
        clusters *= cluster[axis] + 1;
    }
    run->first_cluster = clusters - 1;
}

sp_sim_run *sp_begin_run(sp_arena *arena, sp_arena *keep, const sp_sim_request *request,
                         const sp_program *program, sp_recorded_launch *launch,
                         const sp_parameters *parameters)
{
    arena = sp_arena_child(arena);
    sp_sim_run *run = SP_NEW(arena, sp_sim_run, 1);
    *run = (sp_sim_run){
        .request = request,
        .program = program,
        .arena = arena,
        .keep = keep,
        .launch = launch,
        .warps_per_block = (int)sp_ceil_div(launch->threads, SP_WARP_LANES),
        .budget = request->budget > 0 ? request->budget : SP_SIM_BUDGET,
        .window_end = (uint32_t)(launch->dynamic_start + launch->dynamic_bytes),
        .ran = SP_NEW(arena, bool, program->access_count),
        .labels = sp_new_labels(arena),
        .printed = {.arena = keep},
    };
    if (request->choice && sp_is_later_cluster(request->choice->cluster))
        start_at_cluster(run, request->choice->cluster);
    sp_set_bounds(run);
    sp_begin_global_memory(run, parameters);
    return run;
}

static void log_event(void *data, const sp_event *event)
{
    started *cluster = data;
    if (++cluster->logged % 1024 == 0)
        sp_take_memory(cluster->run, (int64_t)1024 * LOGGED_EVENT_BYTES);
    sp_log_add(cluster->log, event);
}

/* Gives the sink the first of the queue, and what it has logged. */
static void open_sink(grid *g)
{
    const sp_event_sink *sink = g->sink;
    started *first = &g->queue[g->first_queued];
    if (g->sink_is_open)
        sink->end_cluster(sink->data);
    sink->begin_cluster(sink->data, first->first_block);
    g->sink_is_open = true;
    if (first->arena) {
        const sp_cluster_log log = sp_log_end(first->log);
        sp_log_reader *reader = sp_log_open(first->arena, &log);
        for (const sp_event *event; (event = sp_log_next(reader));)
            sink->event(sink->data, event);
        sp_arena_free(first->arena);
        g->run->bytes -= first->logged / 1024 * 1024 * LOGGED_EVENT_BYTES;
    }
    for (int i = 0; i < g->running_count; i++)
        if (g->of_running[i] == first) {
            g->running[i]->take_event = sink->event;
            g->running[i]->event_data = sink->data;
        }
}

static void drop_ended(grid *g)
{
    while (g->queued && g->queue[g->first_queued].ended) {
        g->first_queued = (g->first_queued + 1) % g->room;
        if (--g->queued && g->sink)
            open_sink(g);
    }
}

static bool start_next(grid *g)
{
    if (g->next == g->end || g->queued == g->room)
        return false;
    sp_sim_cluster *cluster = g->spare_count ? g->spare[--g->spare_count] : sp_new_cluster(g->run);
    if (!cluster)
        return false;
    sp_start_cluster(cluster, g->next++);
    started *entry = &g->queue[(g->first_queued + g->queued++) % g->room];
    *entry = (started){.run = g->run, .first_block = cluster->first_block};
    g->of_running[g->running_count] = entry;
    g->running[g->running_count++] = cluster;
    if (g->sink && g->queued == 1) {
        open_sink(g);
    } else if (g->sink) {
        entry->arena = sp_arena_child(g->run->arena);
        entry->log = sp_log_begin(entry->arena);
        cluster->take_event = log_event;
        cluster->event_data = entry;
    }
    return true;
}

static void retire_ended(grid *g)
{
    const sp_sim_request *request = g->run->request;
    const int blocks = g->run->launch->cluster_blocks;
    int kept = 0;
    for (int i = 0; i < g->running_count; i++) {
        if (g->running[i]->live_threads) {
            g->of_running[kept] = g->of_running[i];
            g->running[kept++] = g->running[i];
            continue;
        }
        g->of_running[i]->ended = true;
        g->spare[g->spare_count++] = g->running[i];
        g->ended++;
        if (request->progress && !g->run->coverage)
            request->progress(request->progress_data, g->ended * blocks,
                              (g->ended + g->end - g->next) * blocks);
    }
    g->running_count = kept;
    drop_ended(g);
}

static void check_limits(const grid *g)
{
    sp_sim_run *run = g->run;
    if (run->request->stop && *run->request->stop)
        sp_stop_run(run, NULL, "the simulation was interrupted");
    if (run->work <= run->budget)
        return;
    const uint32_t arguments = g->running[0]->steering_arguments;
    sp_stop_run(run, NULL, "the budget of %s instructions was spent; %s%s",
                sp_commas(run->budget).text,
                arguments ? "made-up arguments decide how long it runs, so give "
                          : "simulate a smaller problem, or fewer blocks",
                sp_argument_flags(run, arguments));
}

/* Runs the next cluster to its end, and all that must start beside it. */
static void run_next(grid *g)
{
    sp_sim_run *run = g->run;
    sp_hang_watch watch = {0};
    uint32_t guesses = 0;
    run->guess = 0;
    start_next(g);
    while (g->running_count && !run->stopped) {
        const uint64_t changes = run->changes;
        unsigned idling = ~0U; /* in all of them */
        bool computed = false;
        for (int i = 0; i < g->running_count; i++) {
            run->next_cluster = g->next;
            sp_run_round(g->running[i]);
            idling &= g->running[i]->idling;
            computed |= (g->running[i]->idling & SP_COMPUTED) != 0;
            g->end = sp_min(g->end, run->end_of_clusters);
            if (run->changes == changes && !(g->running[i]->idling & SP_COMPUTED))
                sp_end_unsized_copies(g->running[i]);
        }
        retire_ended(g);
        if (!g->running_count)
            return;
        if (run->last_rounds) {
            run->stopped |= !--run->last_rounds;
            continue;
        }
        check_limits(g);
        const bool awaits_others =
            run->changes == changes && idling & SP_POLLED_GLOBAL && !computed;
        guesses = run->changes == changes ? guesses : 0;
        run->guess =
            awaits_others && idling & SP_POLLED_MADE_UP && guesses < MOST_GUESSES ? ++guesses : 0;
        if (run->changes != changes || run->guess || (awaits_others && start_next(g))) {
            watch = (sp_hang_watch){0};
            continue;
        }
        run->clock += IDLE_TIME;
        if (!run->stopped && sp_are_stuck(&watch, g->running, g->running_count)) {
            int stuck = 0;
            while (stuck + 1 < g->running_count && g->running[stuck]->idling & SP_POLLED_GLOBAL)
                stuck++;
            sp_report_hang(g->running[stuck]);
        }
    }
}

/* After the first cluster, all the rest must fit in the budget. Later it is enough that the next
 * and the last do, with room to spare. */
static void skip_if_too_costly(grid *g, int64_t cost)
{
    const int64_t left = g->run->budget - g->run->work, clusters = g->end - g->next;
    g->costliest = sp_max(g->costliest, cost);
    if (g->may_skip && clusters > 1 &&
        left / g->costliest < (g->ended == 1 ? clusters : sp_min(clusters, 4))) {
        g->next = g->end - 1;
        sp_doubt_outputs(g->run);
    }
}

static void restore_arithmetic(void *saved)
{
    sp_math_leave(*(const uint64_t *)saved);
}

void sp_run_grid(sp_sim_run *run, int64_t blocks, const sp_event_sink *sink,
                 void (*finish)(sp_sim_run *run))
{
    sp_recorded_launch *launch = run->launch;
    const int64_t all =
        launch->grid[0] * launch->grid[1] * launch->grid[2] / launch->cluster_blocks;
    const int64_t end =
        blocks ? sp_min(all, run->first_cluster + sp_ceil_div(blocks, launch->cluster_blocks))
               : all;
    const int room = (int)sp_min(end, MOST_RESIDENT);
    sp_arena *arena = sp_arena_child(run->arena);
    grid g = {.run = run,
              .sink = sink,
              .running = SP_NEW(arena, sp_sim_cluster *, room),
              .spare = SP_NEW(arena, sp_sim_cluster *, room),
              .of_running = SP_NEW(arena, started *, room),
              .queue = SP_NEW(arena, started, room),
              .room = room,
              .next = run->first_cluster,
              .end = end,
              .costliest = 1,
              .may_skip = !blocks};
    run->end_of_clusters = all;
    uint64_t *saved = SP_NEW(arena, uint64_t, 1);
    *saved = sp_math_enter();
    sp_arena_defer(arena, restore_arithmetic, saved);

    while (g.next < g.end && !run->stopped) {
        const int64_t work = run->work, bytes = run->bytes;
        run_next(&g);
        /* Memory is set up only once. */
        skip_if_too_costly(&g,
                           run->work - work - sp_max(0, run->bytes - bytes) / SP_BYTES_PER_WORK);
    }
    launch->simulated->blocks = (g.ended + g.running_count) * launch->cluster_blocks;
    launch->simulated->complete = g.ended == run->end_of_clusters && !run->stopped;
    /* The work of the clusters that were cancelled is done too. */
    if (launch->simulated->complete)
        launch->simulated->blocks = all * launch->cluster_blocks;
    for (int i = 0; i < g.running_count; i++)
        g.of_running[i]->ended = true;
    drop_ended(&g);
    if (finish)
        finish(run);
    if (sink && g.sink_is_open)
        sink->end_cluster(sink->data);
    sp_arena_free(arena);
}
