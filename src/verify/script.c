/* The script is a second opinion on lifetimes, so it uses only what the file says (`live`, `fresh`,
 * `loops`, `concurrent`, `conflicts`) and none of the sets that the packer was given.
 *
 * First it walks the phases as the kernel would, going back once at the end of each loop. A buffer
 * is written where it is first met and where it is fresh, and checked wherever it is live. The walk
 * also shows where each buffer is carried from one use to the next. Then come the groups that one
 * thread of control cannot show: each is written whole and then checked whole. */
#include "verify/script.h"

/* These keep a probe to about a second, and under a display GPU's watchdog. */
enum { MAX_VISITS = 1 << 26, MAX_STEPS = 1 << 20, MAX_TOUCHED_BYTES = 1 << 30 };

typedef struct {
    sp_arena *arena;
    const sp_resolved *resolved;
    const sp_flow *flow;
    sp_script script;
    int64_t visits, touched_bytes;
    bool *held;   /* [buffer][phase], as seen on the walk */
    int *members; /* of the group or phase at hand */
    int member_count;
} writer;

int sp_script_owner(const sp_resolved *resolved, int buffer)
{
    int host = resolved->buffers[buffer].host;
    return host < 0 ? buffer : host;
}

static bool within_limits(const writer *w)
{
    return w->visits <= MAX_VISITS && w->script.count <= MAX_STEPS &&
           w->touched_bytes <= MAX_TOUCHED_BYTES;
}

static bool *held_in(const writer *w, int buffer, int phase)
{
    return &w->held[(int64_t)buffer * w->flow->phase_count + phase];
}

static void add_step(writer *w, int buffer, int phase, bool is_check)
{
    int64_t bytes = w->resolved->buffers[buffer].bytes;
    if (bytes == 0)
        return;
    w->touched_bytes += bytes;
    *SP_PUSH(w->arena, w->script.steps, w->script.count) =
        (sp_script_step){buffer, phase, is_check};
}

static void add_members(writer *w, int phase, bool is_check)
{
    for (int i = 0; i < w->member_count; i++)
        add_step(w, w->members[i], phase, is_check);
}

static void add_group(writer *w, int phase)
{
    add_members(w, phase, false);
    add_members(w, phase, true);
}

/* The phases in the order run. Of the loops that end together, the innermost repeats first. */
static int *route_of(sp_arena *arena, const sp_flow *flow, int *length)
{
    int *route = NULL;
    bool *repeated = SP_NEW(arena, bool, flow->loop_count);
    *length = 0;
    for (int phase = 0; phase < flow->phase_count;) {
        *SP_PUSH(arena, route, *length) = phase;
        int loop = flow->loop_count - 1;
        while (loop >= 0 && (repeated[loop] || flow->loops[loop].end != phase + 1))
            loop--;
        if (loop >= 0)
            repeated[loop] = true;
        phase = loop >= 0 ? flow->loops[loop].begin : phase + 1;
    }
    return route;
}

/* `next_turn` is, for each buffer, the turn after its last use; 0 before the first. */
static void take_turn(writer *w, const int *route, int turn, int *next_turn)
{
    int phase = route[turn];
    w->member_count = 0;
    for (int i = 0; i < w->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &w->resolved->buffers[i];
        if (!sp_runs_has(buffer->live, phase))
            continue;
        bool written = next_turn[i] == 0 || sp_runs_has(buffer->fresh, phase);
        if (written)
            add_step(w, i, phase, false);
        for (int since = written ? turn : next_turn[i]; since <= turn; since++)
            *held_in(w, i, route[since]) = true;
        next_turn[i] = turn + 1;
        w->members[w->member_count++] = i;
    }
    add_members(w, phase, true);
}

/* A group of all that is held in any of the phases, with a host standing for its aliases. */
static void add_held_group(writer *w, sp_runs phases, bool *included)
{
    const sp_resolved *resolved = w->resolved;
    w->member_count = 0;
    for (int run = 0; run < phases.count; run++)
        for (int phase = phases.items[run].begin; phase < phases.items[run].end; phase++) {
            w->visits += resolved->buffer_count;
            for (int i = 0; i < resolved->buffer_count; i++) {
                int owner = sp_script_owner(resolved, i);
                if (*held_in(w, i, phase) && !included[owner]) {
                    included[owner] = true;
                    w->members[w->member_count++] = owner;
                }
            }
        }
    for (int i = 0; i < w->member_count; i++)
        included[w->members[i]] = false;
    add_group(w, phases.items[0].begin);
}

/* Such an alias keeps all of its host's bytes, of which the walk has touched only its own. */
static bool alias_outlives_host(const writer *w, int phase)
{
    for (int i = 0; i < w->resolved->buffer_count; i++)
        if (*held_in(w, i, phase) && !*held_in(w, sp_script_owner(w->resolved, i), phase))
            return true;
    return false;
}

static void add_groups(writer *w)
{
    const sp_resolved *resolved = w->resolved;
    bool *included = SP_NEW(w->arena, bool, resolved->buffer_count);
    for (int i = 0; i < w->flow->concurrent_count && within_limits(w); i++)
        if (w->flow->concurrent[i].count > 0)
            add_held_group(w, w->flow->concurrent[i], included);
    for (int phase = 0; phase < w->flow->phase_count && within_limits(w); phase++)
        if (alias_outlives_host(w, phase))
            add_held_group(w, (sp_runs){&(sp_run){phase, phase + 1}, 1}, included);
    for (int i = 0; i < resolved->buffer_count && within_limits(w); i++)
        for (int k = 0; k < resolved->buffers[i].conflict_count; k++) {
            w->members[0] = sp_script_owner(resolved, i);
            w->members[1] = sp_script_owner(resolved, resolved->buffers[i].conflicts[k]);
            w->member_count = 2;
            add_group(w, -1);
        }
}

bool sp_script_of(sp_arena *arena, const sp_resolved *resolved, sp_script *script)
{
    writer w = {.arena = arena, .resolved = resolved, .flow = &resolved->layout->flow};
    int length;
    const int *route = route_of(arena, w.flow, &length);
    w.visits = (int64_t)length * resolved->buffer_count;
    if (!within_limits(&w))
        return false;
    int64_t cells = (int64_t)resolved->buffer_count * w.flow->phase_count;
    w.held = SP_NEW(arena, bool, cells);
    w.members = SP_NEW(arena, int, resolved->buffer_count + 2);
    int *next_turn = SP_NEW(arena, int, resolved->buffer_count);
    for (int turn = 0; turn < length && within_limits(&w); turn++)
        take_turn(&w, route, turn, next_turn);
    add_groups(&w);
    *script = w.script;
    return within_limits(&w);
}
