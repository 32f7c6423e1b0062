/* Events are put in order in up to three ways at once: see doubt.h. Faults are looked for in the
 * strict order, and the other two only weigh what it finds. More order can only remove a race, so a
 * pair that the strict order has is sound, one that even the lenient order lacks is a fault, and
 * one in between is undecided. */
#include "judge/judge.h"

#include "base/arith.h"
#include "judge/explain_pairs.h"
#include "judge/faults.h"
#include "judge/figures.h"
#include "judge/mixups.h"
#include "judge/overruns.h"
#include "judge/peers.h"
#include "judge/phases.h"
#include "judge/races.h"
#include "recording/stream.h"

/* A step compares two accesses, or some lanes of two clocks. An event takes a few as a rule, but
 * millions where thousands of threads touch the same bytes in no order. */
enum { USUAL_BUDGET = 100000000 };

struct sp_judge {
    sp_arena *arena, *of_cluster;
    const sp_recorded_launch *launch;
    sp_touches *touches;
    sp_surveyor *surveyor;
    const sp_survey *survey; /* NULL until it is finished */
    sp_pairs *pairs;
    bool gave_up;
    sp_judge *first; /* for a second look, the judge that wanted it; else NULL */
    int64_t steps_left;
    int unknown_size; /* a site that touches an unknown number of bytes, or -1 */
    /* For the cluster that is streaming. */
    sp_order *orders[SP_LENIENCIES];
    sp_races *races;
    sp_phases *phases;  /* NULL until an event gives one */
    sp_mixups *mixups;  /* NULL for a recording */
    sp_peers *peers[2]; /* by the most lenient order, and if that is in doubt by the next */
};

sp_judge *sp_judge_new(sp_arena *arena)
{
    sp_judge *judge = SP_NEW(arena, sp_judge, 1);
    *judge = (sp_judge){.arena = arena, .of_cluster = sp_arena_child(arena), .unknown_size = -1};
    sp_limit_judge(judge, USUAL_BUDGET);
    return judge;
}

void sp_limit_judge(sp_judge *judge, int64_t instructions)
{
    judge->steps_left = SP_STEPS_PER_EVENT * sp_min(instructions, INT64_C(1) << 52);
}

static void begin_launch(void *data, sp_recorded_launch *launch)
{
    sp_judge *judge = data;
    judge->launch = launch;
    judge->touches = sp_touches_new(judge->arena, launch);
    judge->surveyor = sp_surveyor_new(judge->arena, launch);
    judge->pairs = sp_pairs_new(judge->arena, launch);
}

static void begin_cluster(void *data, int64_t first_block)
{
    (void)first_block;
    sp_judge *judge = data;
    const sp_recorded_launch *launch = judge->launch;
    sp_order **orders = judge->orders;
    bool is_exact = launch->tells == SP_TELLS_ALL && !launch->unseen_count;
    sp_arena_reset(judge->of_cluster);
    sp_survey_cluster(judge->surveyor);
    for (int i = 0; i < SP_LENIENCIES; i++)
        orders[i] = i == SP_LENIENT && is_exact
                        ? NULL
                        : sp_order_new(judge->of_cluster, launch, (sp_leniency)i);
    judge->races = sp_races_new(judge->pairs, orders);
    judge->phases = NULL;
    judge->mixups = launch->simulated ? sp_mixups_new(judge->pairs, orders[SP_LOCKSTEP]) : NULL;
    if (launch->cluster_blocks == 1)
        return;
    judge->peers[0] =
        sp_peers_new(judge->pairs, orders[is_exact ? SP_LOCKSTEP : SP_LENIENT], SP_CERTAIN);
    judge->peers[1] =
        is_exact ? NULL : sp_peers_new(judge->pairs, orders[SP_LOCKSTEP], SP_DOUBTFUL);
}

static bool put_in_order(sp_judge *judge, const sp_event *event)
{
    for (int i = 0; i < SP_LENIENCIES && judge->orders[i]; i++) {
        if (!sp_order_step(judge->orders[i], event))
            return false;
    }
    return true;
}

static void take_event(void *data, const sp_event *event)
{
    sp_judge *judge = data;
    sp_touches *touches = judge->touches;
    sp_touches_of(event, touches);
    if (!sp_survey_event(judge->surveyor, event, touches) || judge->gave_up)
        return;
    judge->gave_up = !sp_pay_for_event(&judge->orders[SP_STRICT]->memory, &judge->steps_left) ||
                     !put_in_order(judge, event);
    if (judge->gave_up)
        return;
    if (event->flags & SP_UNKNOWN_SIZE)
        judge->unknown_size = event->site;
    if (event->kind == SP_EVENT_BARRIER_ARRIVE && event->flags & SP_MADE_UP_ADDRESS)
        judge->pairs->made_up_barrier = 1 + event->site;
    sp_races_step(judge->races, event, touches);
    if (event->phase && !judge->phases)
        judge->phases = sp_phases_new(judge->pairs, &judge->orders[SP_LOCKSTEP]->threads);
    if (judge->phases)
        sp_phases_step(judge->phases, event);
    if (judge->mixups &&
        (event->kind == SP_EVENT_BARRIER_ARRIVE || event->kind == SP_EVENT_BARRIER_LEAVE))
        sp_mixups_step(judge->mixups, event);
    for (int i = 0; i < 2 && judge->peers[i]; i++)
        sp_peers_step(judge->peers[i], event, touches);
}

static void end_cluster(void *data)
{
    sp_judge *judge = data;
    const sp_order *lenient = judge->orders[SP_LENIENT];
    for (int i = 0; i < 2 && judge->peers[i]; i++)
        sp_peers_finish(judge->peers[i], lenient ? lenient->doubts : 0);
    judge->gave_up |= sp_is_spent(&judge->orders[SP_STRICT]->memory);
    if (judge->first)
        sp_add_chance_pairs(judge->first->pairs, judge->pairs);
}

sp_event_sink sp_judge_sink(sp_judge *judge)
{
    return (sp_event_sink){judge, begin_launch, begin_cluster, take_event, end_cluster};
}

const sp_event_sink *sp_judge_second_look(void *judge)
{
    sp_judge *first = judge;
    if (!first->pairs->any_of_one_value || first->gave_up)
        return NULL;
    sp_judge *second = sp_judge_new(first->arena);
    second->first = first;
    const sp_event_sink sink = sp_judge_sink(second);
    return sp_copy(first->arena, &sink, 1, sizeof sink);
}

sp_judge *sp_judge_logs(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_judge *judge = sp_judge_new(arena);
    sp_play_launch(arena, launch, sp_judge_sink(judge));
    judge->launch = launch; /* the sink's copy may not last as long */
    return judge;
}

const sp_survey *sp_judge_survey_so_far(const sp_judge *judge)
{
    return sp_survey_so_far(judge->surveyor);
}

const sp_survey *sp_judge_survey(sp_judge *judge)
{
    if (!judge->survey) {
        sp_survey *survey =
            sp_copy(judge->arena, sp_finish_survey(judge->surveyor), 1, sizeof *survey);
        /* Lifetimes would take as long to follow. */
        if (judge->steps_left < 0)
            survey->limit = "the search for races spent its budget, since so many threads touch "
                            "the same bytes; use a smaller problem, or simulate with a larger "
                            "--budget";
        judge->survey = survey;
        sp_arena_free(judge->of_cluster);
    }
    return judge->survey;
}

static bool has_touched(const sp_survey *survey)
{
    for (int i = 0; i < survey->launch->site_count; i++) {
        if (survey->sites[i].high)
            return true;
    }
    return false;
}

static void note_unseen(sp_arena *arena, sp_traced_launch *out, const sp_judge *judge)
{
    const sp_recorded_launch *launch = judge->launch;
    const sp_survey *survey = judge->survey;
    bool cut = false;
    for (int i = 0; i < launch->unseen_count; i++) {
        if (sp_hides_accesses(launch->unseen[i].kind))
            sp_add_unseen(arena, out, launch->unseen[i].reason);
    }
    for (int i = 0; i < launch->cluster_count; i++)
        cut |= launch->clusters[i].cut;
    if (cut)
        sp_add_unseen(arena, out, "the log filled up before the block ended; use a smaller input");
    if (survey->limit)
        sp_add_unseen(arena, out, survey->limit);
    if (judge->gave_up && judge->steps_left >= 0)
        sp_add_unseen(
            arena, out,
            sp_format(arena,
                      "following one of its blocks for races would take more "
                      "than %d MiB, or 4 billion events; use a smaller problem, or fewer threads",
                      SP_MAX_REPLAY_MIB));
    if (judge->unknown_size >= 0)
        sp_add_unseen(arena, out,
                      sp_format(arena,
                                "which bytes the instruction at %s touches, so that a "
                                "race with it may be missed; simulate sees them all",
                                sp_site_name(arena, &launch->sites[judge->unknown_size])));
    if (!out->unseen.count && !survey->clusters)
        sp_add_unseen(arena, out, "no block was recorded");
    if (!out->unseen.count && launch->simulated && launch->simulated->unrun_count &&
        !launch->fault_count && !has_touched(survey))
        sp_add_unseen(arena, out,
                      "none of its accesses to shared memory ran; give arguments that open "
                      "its guards, with --arg, or a larger --grid");
}

static void note_unsupported(sp_arena *arena, sp_traced_launch *out)
{
    static const struct {
        sp_telling telling;
        const char *check;
    } checks[] = {{SP_TELLS_VALUES, "whether two writes are of one value"},
                  {SP_TELLS_FLAGS, "flags and fences"},
                  {SP_TELLS_VOLATILE, "whether a race within a warp is volatile"},
                  {SP_TELLS_MEETINGS, "shuffles and votes between a warp's accesses"},
                  {SP_TELLS_PROXY_FENCES, "proxy fences"}};
    for (int i = 0; i < SP_COUNT(checks); i++) {
        if (!(out->recorded->tells & checks[i].telling))
            *SP_PUSH(arena, out->unsupported.items, out->unsupported.count) = checks[i].check;
    }
}

sp_traced_launch sp_judge_result(sp_arena *arena, sp_judge *judge, const sp_buffer_names *buffers)
{
    const sp_survey *survey = sp_judge_survey(judge);
    const sp_recorded_launch *launch = judge->launch;
    sp_traced_launch out = {.recorded = launch};
    note_unseen(arena, &out, judge);
    note_unsupported(arena, &out);
    sp_add_figures(arena, &out, survey, buffers);
    sp_explain_overruns(arena, &out, survey);
    sp_explain_pairs(arena, &out, survey, judge->pairs,
                     buffers ? *buffers : (sp_buffer_names){launch->arrays, launch->array_count});
    sp_add_producers_faults(arena, &out);
    out.verdict = sp_verdict_of_launch(&out);
    return out;
}
