/* Builds recordings by hand, for tests of the judge. */
#ifndef SP_TESTS_TRACE_LOGS_H
#define SP_TESTS_TRACE_LOGS_H

#include "check.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "lifetimes/lifetimes.h"
#include "plan/place.h"

#include <string.h>

enum { ARENA_BASE = 1024, LINES = 256, ROOMY = 227 * 1024 };

/* A layout, in which ' stands for ", planned and laid apart within `room`. */
static inline const sp_apart *lay_apart(sp_arena *arena, const char *json, int64_t room)
{
    char *text = sp_format(arena, "%s", json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    sp_findings findings = {.arena = arena};
    const sp_layout *layout = sp_read_layout(
        arena, &findings, sp_source_from(arena, &findings, "k", text, strlen(text), 1));
    layout = layout ? sp_layout_bind(arena, &findings, layout, NULL, (sp_strings){0}) : NULL;
    const sp_resolved *resolved = layout ? sp_resolve(arena, &findings, layout, 90) : NULL;
    CHECK(resolved, "%s in %s", findings.items->message, text);
    const sp_placement *real =
        sp_place(arena, &findings, resolved, &(sp_plan_options){.effort = 1});
    CHECK(real, "%s", findings.items->message);
    return sp_lay_apart(arena, &findings, real, room);
}

/* A launch of one cluster that is being written. Site n is line n of k.cu. */
typedef struct {
    sp_arena *arena;
    const sp_apart *apart;
    sp_recorded_launch launch;
    sp_log_writer *log;
    bool cut;
} kernel;

static inline kernel *start_kernel(sp_arena *arena, const sp_apart *apart, int threads, int blocks)
{
    kernel *k = SP_NEW(arena, kernel, 1);
    *k = (kernel){.arena = arena, .apart = apart, .log = sp_log_begin(arena)};
    k->launch = (sp_recorded_launch){.kernel = "k",
                                     .device = "no GPU",
                                     .arch = 90,
                                     .grid = {blocks, 1, 1},
                                     .block = {threads, 1, 1},
                                     .cluster = {blocks, 1, 1},
                                     .threads = threads,
                                     .cluster_blocks = blocks,
                                     .static_start = ARENA_BASE,
                                     .dynamic_start = ARENA_BASE,
                                     .dynamic_bytes = apart->bytes,
                                     .sites = SP_NEW(arena, sp_site, LINES),
                                     .site_count = LINES};
    for (int i = 0; i < LINES; i++)
        k->launch.sites[i] = (sp_site){.offset = 16 * (uint32_t)i, .file = "k.cu", .line = i};
    return k;
}

static inline uint32_t address_of(const kernel *k, int buffer, int64_t offset)
{
    return (uint32_t)(ARENA_BASE + k->apart->offsets[buffer] + offset);
}

/* An event with no `lanes` is for the whole warp. */
static inline void add(kernel *k, sp_event event)
{
    event.lanes = event.lanes ? event.lanes : SP_ALL_LANES;
    sp_log_add(k->log, &event);
}

/* Lane n touches the event's `bytes` at `first` + n * `stride`. */
static inline void add_access(kernel *k, sp_event event, uint32_t first, uint32_t stride)
{
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        event.address[lane] = first + lane * stride;
    add(k, event);
}

static inline void add_syncthreads(kernel *k, int line)
{
    for (int kind = SP_EVENT_BARRIER_ARRIVE; kind <= SP_EVENT_BARRIER_LEAVE; kind++)
        for (int warp = 0; warp < k->launch.threads / SP_WARP_LANES; warp++)
            add(k, (sp_event){.kind = (sp_event_kind)kind, .site = line, .warp = warp});
}

static inline void add_mark(kernel *k, sp_mark mark, uint32_t base)
{
    for (int step = 0; step < SP_MARK_LOADS; step++)
        add_access(k, (sp_event){SP_EVENT_LOAD, .site = LINES - 1 - step, .bytes = 1},
                   base + (uint32_t)sp_mark_byte(mark, step), 0);
}

static inline void add_unseen(kernel *k, sp_unseen_kind kind)
{
    *SP_PUSH(k->arena, k->launch.unseen, k->launch.unseen_count) =
        (sp_unseen){kind, -1, -1, "the recorder's reason"};
}

/* The stored form of the launch. */
static inline sp_text store_kernel(kernel *k)
{
    sp_cluster_log log = sp_log_end(k->log);
    log.cut = k->cut;
    sp_recorded_launch launch = k->launch;
    launch.clusters = &log;
    launch.cluster_count = 1;
    sp_text stored = {.arena = k->arena};
    sp_recording_write(&stored, &(sp_recording){"test", &launch, 1});
    return stored;
}

/* By way of the stored form, so that the reader checks the events. */
static inline sp_judge *stream_kernel(kernel *k)
{
    sp_text stored = store_kernel(k);
    sp_findings findings = {.arena = k->arena};
    const sp_recording *read =
        sp_recording_read(k->arena, &findings, "log", stored.data, stored.length);
    CHECK(read, "%s", findings.items->message);
    return sp_judge_logs(k->arena, read->launches);
}

static inline const sp_survey *survey_kernel(kernel *k)
{
    return sp_judge_survey(stream_kernel(k));
}

/* Keeps the findings that have one of these codes, and the verdict that follows from them. */
static inline sp_traced_launch with_only(sp_traced_launch got, sp_code_set codes)
{
    int count = got.finding_count;
    got.finding_count = 0;
    for (int i = 0; i < count; i++) {
        if (codes & SP_CODE_BIT(got.findings[i].finding.code))
            got.findings[got.finding_count++] = got.findings[i];
    }
    got.verdict = sp_verdict_of_launch(&got);
    return got;
}

/* What the layout adds to the judge's verdict. */
static inline sp_traced_launch judge_kernel(kernel *k)
{
    sp_traced_arena traced = {k->apart, k->apart->real, ARENA_BASE, false};
    return with_only(sp_judge_with_layout(k->arena, stream_kernel(k), &traced),
                     SP_CODE_BIT(SP_WRONG_LIFETIME) | SP_CODE_BIT(SP_LATENT_LIFETIME) |
                         SP_CODE_BIT(SP_OUT_OF_BOUNDS));
}

/* "fail; wrong-lifetime a b 1 2; unjudged a b" has the buffers and lines of each finding. */
static inline const char *summary_of(sp_arena *arena, const sp_traced_launch *got)
{
    sp_text text = {.arena = arena};
    sp_text_put(&text, sp_trace_verdict_name(got->verdict));
    for (int at = 0; at < got->finding_count; at++) {
        const sp_trace_finding *f = &got->findings[at];
        sp_text_printf(&text, "; %s%s", sp_code_name(f->finding.code), f->undecided ? "?" : "");
        for (int i = 0; i < f->buffers.count; i++)
            sp_text_printf(&text, " %s", f->buffers.items[i]);
        for (int i = 0; i < f->access_count; i++)
            sp_text_printf(&text, " %d", f->accesses[i].site->line);
    }
    for (int i = 0; i < got->unjudged_count; i++)
        sp_text_printf(&text, "; unjudged %s %s", got->unjudged[i].buffers[0],
                       got->unjudged[i].buffers[1]);
    return text.data;
}

#define SAYS(text, words) CHECK(strstr(text, words), "%s", text)

#endif
