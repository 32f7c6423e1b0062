/* Why this test of a layout is sound. The traced build gives each buffer its own bytes, so it
 * computes what the kernel means to, and each address tells its buffer. The real build differs only
 * in where the buffers lie, so it does the same until a read first gets another buffer's bytes. For
 * that, the other buffer must write them between the read and the write that it was meant to see.
 * Barriers and waits put accesses in an order that holds on every run: happens-before. Either the
 * other buffer's write is not ordered with one of those two, which is a race, or it is ordered
 * between them, which is a stale read. Both are properties of that order, not of the run's timing,
 * so a log with neither stands for every schedule in which the threads take the same branches and
 * the same arrivals meet at each barrier. An asynchronous access lasts from its start until it is
 * waited for.
 *
 * Where the log may lack an ordering, it is replayed twice: strictly, with only what is certain,
 * and leniently, with all that may have been there. More order can only remove a clash. So a pair
 * passes if the strict replay finds none, fails if the lenient one does, and is otherwise
 * inconclusive. If the log may lack accesses, no pair passes.
 *
 * The first search takes zones as wholes, as if any byte of one lay on any byte of the other. It is
 * quick, misses nothing, and is also the test of what some other plan could do. Only the pairs that
 * it suspects are searched byte by byte. */
#include "lifetimes/lifetimes.h"

#include "base/arith.h"
#include "lifetimes/explain.h"

enum { LOOK_BACK = 20000 /* events */ };

typedef struct {
    sp_arena *arena, *scratch;
    sp_traced_launch *out;
    const sp_survey *survey;
    const sp_zones *zones;
    const sp_resolved *resolved;
    bool *reported; /* for each pair of buffers: it has a finding, or is named as unjudged */
    bool gave_up;
} judge;

static sp_clash_search new_search(const judge *j, sp_leniency leniency)
{
    const sp_recorded_launch *recorded = j->survey->launch;
    int pairs = sp_pair_count(j->zones->count);
    /* A write that was not recorded may have put a buffer's contents back. */
    bool unseen_writes =
        sp_has_unseen(recorded, SP_UNSEEN_TENSOR_LOAD) || sp_has_unseen(recorded, SP_UNSEEN_ACCESS);
    return (sp_clash_search){.arena = j->scratch,
                             .survey = j->survey,
                             .zones = j->zones,
                             .leniency = leniency,
                             .races_only = leniency == SP_LENIENT && unseen_writes,
                             .wanted = SP_NEW(j->scratch, bool, pairs),
                             .found = SP_NEW(j->scratch, sp_clash *, pairs)};
}

static void want(sp_clash_search *search, int pair, bool wanted)
{
    search->wanted[pair] = wanted;
    search->wanted_count += wanted;
}

/* Marks the pairs of the two zones' buffers; false if they all were already. */
static bool mark_reported(judge *j, const sp_clash *clash)
{
    const sp_zone *a = &j->zones->items[clash->zones[0]], *b = &j->zones->items[clash->zones[1]];
    bool any = false;
    for (int i = 0; i < a->owner_count; i++) {
        for (int k = 0; k < b->owner_count; k++) {
            bool *reported = &j->reported[sp_pair_index(a->owners[i], b->owners[k])];
            any |= !*reported;
            *reported = true;
        }
    }
    return any;
}

static void add_unjudged(judge *j, int a, int b, const char *reason, bool inconclusive)
{
    const sp_buffer *buffers = j->resolved->buffers;
    j->reported[sp_pair_index(a, b)] = true;
    *SP_PUSH(j->arena, j->out->unjudged, j->out->unjudged_count) = (sp_unjudged_pair){
        {buffers[a < b ? a : b].name, buffers[a < b ? b : a].name}, reason, inconclusive};
}

static void add_doubtful(judge *j, const sp_clash *clash, unsigned doubts, bool inconclusive)
{
    const sp_zone *a = &j->zones->items[clash->zones[0]], *b = &j->zones->items[clash->zones[1]];
    const char *reason = sp_explain_doubt(j->arena, j->survey->launch, clash, doubts);
    if (!inconclusive)
        reason = sp_format(j->arena, "this plan is safe, but in another %s", reason);
    for (int i = 0; i < a->owner_count; i++) {
        for (int k = 0; k < b->owner_count; k++) {
            if (!j->reported[sp_pair_index(a->owners[i], b->owners[k])])
                add_unjudged(j, a->owners[i], b->owners[k], reason, inconclusive);
        }
    }
}

static bool is_reported(const judge *j, const sp_clash *clash)
{
    const sp_zone *zones = j->zones->items;
    return j->reported[sp_pair_index(zones[clash->zones[0]].owners[0],
                                     zones[clash->zones[1]].owners[0])];
}

static void report_clashes(judge *j, const sp_clash_search *lenient, sp_code code)
{
    for (int pair = 0; pair < sp_pair_count(j->zones->count); pair++) {
        if (lenient->found[pair] && mark_reported(j, lenient->found[pair]))
            sp_explain_clash(j->arena, j->out, j->survey, j->zones, lenient->found[pair], code);
    }
}

/* Searches leniently for the clashes that a strict search has found, and reports each as a finding
 * or as doubtful. */
static void confirm(judge *j, const sp_clash_search *strict, sp_code code)
{
    bool real = code == SP_WRONG_LIFETIME;
    int pairs = sp_pair_count(j->zones->count);
    sp_clash_search lenient = new_search(j, SP_LENIENT);
    for (int pair = 0; pair < pairs; pair++) {
        const sp_clash *clash = strict->found[pair];
        want(&lenient, pair,
             clash && (real || (sp_may_be_latent(j->zones, clash->zones[0], clash->zones[1]) &&
                                !is_reported(j, clash))));
    }
    (real ? sp_search_bytes : sp_search_whole_zones)(&lenient);
    j->gave_up |= real && lenient.gave_up;
    report_clashes(j, &lenient, code);
    for (int pair = 0; pair < pairs; pair++) {
        if (strict->found[pair] && lenient.wanted[pair])
            add_doubtful(j, strict->found[pair], lenient.doubts, real);
    }
}

/* A common fault is a race at the end of a long loop. It is found sooner by going byte by byte only
 * from a little before the first suspicion. Takes the pairs that it proves faulty out of `bytes`.
 */
static void try_the_end_first(judge *j, const sp_clash_search *whole, sp_clash_search *bytes)
{
    int pairs = sp_pair_count(j->zones->count);
    sp_clash_search lenient = new_search(j, SP_LENIENT);
    uint32_t first = UINT32_MAX;
    for (int pair = 0; pair < pairs; pair++) {
        const sp_clash *clash = whole->found[pair];
        want(&lenient, pair, bytes->wanted[pair] && clash && clash->kind == SP_RACE);
        if (lenient.wanted[pair] && clash->accesses->time < first)
            first = clash->accesses->time;
    }
    if (first < 2 * LOOK_BACK)
        return;
    lenient.from = first - LOOK_BACK;
    sp_search_bytes(&lenient);
    report_clashes(j, &lenient, SP_WRONG_LIFETIME);
    for (int pair = 0; pair < pairs; pair++) {
        bytes->wanted_count -= lenient.found[pair] != NULL;
        bytes->wanted[pair] &= !lenient.found[pair];
    }
}

/* How many bytes of the traced arena the launch did not ask for. */
static int64_t shortfall_of(const judge *j)
{
    const sp_traced_arena *traced = j->out->arena;
    if (traced->is_of_arrays || sp_is_of_columns(traced))
        return 0;
    return sp_max(0, traced->base + traced->apart->bytes - j->survey->end);
}

static sp_clash_search search_whole_zones(judge *j)
{
    int pairs = sp_pair_count(j->zones->count), sites = j->survey->launch->site_count;
    /* A launch that is a little short loses only red zone, but the real one would be as short of
     * the real bytes. */
    int64_t shortfall = shortfall_of(j) <= j->zones->arena.apart->red_zone ? shortfall_of(j) : 0;
    sp_clash_search search = new_search(j, SP_STRICT);
    for (int pair = 0; pair < pairs; pair++)
        want(&search, pair, j->zones->sharing[pair] != SP_NEVER_SHARE);
    search.unsettled = SP_NEW(j->scratch, bool, pairs);
    search.strays = SP_NEW(j->scratch, sp_stray, sites);
    search.cut_off = shortfall ? SP_NEW(j->scratch, sp_stray, sites) : NULL;
    search.real_limit = j->zones->arena.real->bytes - shortfall;
    sp_search_whole_zones(&search);
    if (!j->out->arena->is_of_arrays)
        sp_explain_strays(j->arena, j->out, j->survey, search.strays);
    if (shortfall)
        sp_explain_short_launch(j->arena, j->out, j->zones, search.cut_off, shortfall);
    return search;
}

static void judge_lifetimes(judge *j)
{
    sp_clash_search whole = search_whole_zones(j), bytes = new_search(j, SP_STRICT);
    for (int pair = 0; pair < sp_pair_count(j->zones->count); pair++)
        want(&bytes, pair,
             j->zones->sharing[pair] == SP_DO_SHARE &&
                 (whole.found[pair] || whole.unsettled[pair]));
    try_the_end_first(j, &whole, &bytes);
    sp_search_bytes(&bytes);
    j->gave_up = whole.gave_up || bytes.gave_up;
    confirm(j, &bytes, SP_WRONG_LIFETIME);
    if (!j->gave_up)
        confirm(j, &whole, SP_LATENT_LIFETIME);
}

static bool has_unplaced_zone(const sp_zones *zones, int buffer)
{
    for (const sp_zone *zone = zones->items; zone < zones->items + zones->count; zone++) {
        for (int i = 0; zone->unplaced && i < zone->owner_count; i++) {
            if (zone->owners[i] == buffer)
                return true;
        }
    }
    return false;
}

/* Names the pairs that no search could speak for, and counts those that share bytes. */
static void name_unjudged_pairs(judge *j)
{
    const sp_traced_arena *traced = j->out->arena;
    const sp_resolved *resolved = j->resolved;
    bool *unplaced = SP_NEW(j->scratch, bool, resolved->buffer_count);
    for (int a = 0; j->zones && a < resolved->buffer_count; a++)
        unplaced[a] = has_unplaced_zone(j->zones, a);
    for (int b = 0; b < resolved->buffer_count; b++) {
        for (int a = 0; a < b; a++) {
            if (!sp_buffers_overlap(resolved, traced->real->offsets, a, b))
                continue;
            if (sp_outermost(resolved, a) == sp_outermost(resolved, b)) {
                add_unjudged(j, a, b, "an alias stays inside its host", false);
                continue;
            }
            if (resolved->buffers[a].host >= 0 || resolved->buffers[b].host >= 0)
                continue;
            j->out->shared_pairs++;
            if (j->reported[sp_pair_index(a, b)])
                continue;
            if (sp_buffers_overlap(resolved, traced->apart->offsets, a, b) || unplaced[a] ||
                unplaced[b])
                add_unjudged(
                    j, a, b,
                    sp_is_of_columns(traced)
                        ? "tensor memory is judged only by simulate, from a source that uses the "
                          "header"
                        : "there was no room to lay them apart; give the header and trace a "
                          "roomier GPU with -t, or smaller tiles with -D",
                    true);
            else if (j->out->unseen.count)
                add_unjudged(j, a, b, "not all accesses were seen", true);
        }
    }
}

static void judge_layout(sp_arena *arena, sp_traced_launch *out, const sp_survey *survey)
{
    const sp_traced_arena *traced = out->arena;
    judge j = {.arena = arena,
               .scratch = sp_arena_child(arena),
               .out = out,
               .survey = survey,
               .resolved = traced->real->resolved};
    j.reported = SP_NEW(j.scratch, bool, sp_pair_count(j.resolved->buffer_count));
    if (traced->apart->bytes > SP_MAX_TRACED_WINDOW) {
        sp_add_unseen(arena, out, "its layout has more than 1 MiB");
    } else if (!survey->limit) {
        j.zones = sp_zones_of(j.scratch, *traced);
        judge_lifetimes(&j);
    }
    if (j.gave_up)
        sp_add_unseen(arena, out,
                      sp_format(arena, "following all of its log would take more than %d MiB",
                                SP_MAX_REPLAY_MIB));
    name_unjudged_pairs(&j);
    if (j.zones && shortfall_of(&j) > traced->apart->red_zone)
        sp_add_unseen(arena, out,
                      sp_format(arena,
                                "whether the real launch has enough bytes: this one asks for %s "
                                "fewer than its header says; launch with the header's LAUNCH_BYTES",
                                sp_commas(shortfall_of(&j)).text));
    sp_arena_free(j.scratch);
}

static sp_buffer_names name_buffers(sp_arena *arena, const sp_traced_arena *traced)
{
    const sp_resolved *resolved = traced->real->resolved;
    sp_array *items = NULL;
    int count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->host < 0)
            *SP_PUSH(arena, items, count) =
                (sp_array){buffer->name, traced->base + traced->apart->offsets[i], buffer->bytes,
                           buffer->align};
    }
    return (sp_buffer_names){items, count};
}

static void judge_columns(sp_arena *arena, sp_traced_launch *out, const sp_survey *survey)
{
    const sp_traced_arena *shared = out->arena;
    const sp_placement *ran = shared->apart->real->tensor;
    sp_apart apart = {ran, SP_NEW(arena, int64_t, ran->resolved->buffer_count),
                      .bytes = SP_TENSOR_BAND};
    for (int i = 0; i < ran->resolved->buffer_count; i++)
        apart.offsets[i] =
            ran->offsets[i] + (shared->apart->tags_columns ? sp_column_tag(ran->resolved, i) : 0);
    out->arena = &(sp_traced_arena){&apart, shared->real->tensor,
                                    .is_of_arrays = !shared->apart->tags_columns};
    judge_layout(arena, out, survey);
    out->arena = shared;
}

sp_traced_launch sp_judge_with_layout(sp_arena *arena, sp_judge *streamed,
                                      const sp_traced_arena *traced)
{
    sp_buffer_names buffers = name_buffers(arena, traced);
    sp_traced_launch out = sp_judge_result(arena, streamed, &buffers);
    out.arena = sp_copy(arena, traced, 1, sizeof *traced);
    judge_layout(arena, &out, sp_judge_survey(streamed));
    if (traced->real->tensor && traced->apart->real->tensor)
        judge_columns(arena, &out, sp_judge_survey(streamed));
    out.verdict = sp_verdict_of_launch(&out);
    return out;
}
