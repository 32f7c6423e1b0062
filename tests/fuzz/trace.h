/* Judges whatever the reader of recordings accepts, with no layout and with two, and writes every
 * report. The input is a recording without its checksum, which is added here. */
#ifndef SP_TESTS_FUZZ_TRACE_H
#define SP_TESTS_FUZZ_TRACE_H

#include "../unit/trace_logs.h"
#include "lifetimes/match.h"
#include "lifetimes/timeline.h"
#include "recording/format.h"
#include "report/starter.h"
#include "report/trace.h"

static const char LAYOUT[] =
    "{'name': 'k', 'phases': ['p', 'q', 'r'], 'loops': ['p..q'], 'buffers': ["
    "{'name': 'a', 'type': 'int', 'count': 32, 'stages': 2, 'live': 'p', 'fresh': true},"
    "{'name': 'b', 'type': 'int', 'count': 64, 'live': 'q', 'fresh': true, 'overread': 32},"
    "{'name': 'c', 'type': 'char', 'count': 99, 'live': 'r'},"
    "{'name': 'in_c', 'type': 'char', 'alias': {'of': 'c'}},"
    "{'name': 'm', 'type': 'uint64_t', 'count': 2}]}";

static int recordings_judged;

static void check_text(const sp_text *text)
{
    for (size_t at = 0; at < text->length;) {
        uint32_t code;
        int length = sp_utf8_decode(text->data + at, text->length - at, &code);
        CHECK(length && (code == '\n' || !sp_is_control(code)), "byte %zu of %s", at, text->data);
        at += (size_t)length;
    }
}

static void judge(sp_arena *arena, sp_judge *streamed, const sp_apart *apart)
{
    const sp_survey *survey = sp_judge_survey(streamed);
    sp_traced_arena traced = {apart, apart ? apart->real : NULL, .base = ARENA_BASE};
    if (apart) {
        sp_match match = sp_match_launch(survey, &apart, 1, true);
        traced.base = match.kind == SP_MATCHED ? match.base : traced.base;
    }
    sp_traced_launch launch = apart ? sp_judge_with_layout(arena, streamed, &traced)
                                    : sp_judge_result(arena, streamed, NULL);
    launch.name = survey->launch->kernel;
    sp_trace_result result = {"", apart ? apart->real->resolved->layout : NULL, &launch, 1,
                              .verdict = launch.verdict};
    sp_text text = {.arena = arena}, json = {.arena = arena};
    sp_write_trace_text(&text, &result, &(sp_style){.width = 60});
    check_text(&text);
    sp_write_trace_json(&json, &result);
    if (apart)
        sp_timeline_of(arena, &launch);
}

/* An emitted layout must be one that can be read. */
static void emit(sp_arena *arena, const sp_survey *survey)
{
    sp_drawn_layout drawn = {.starter = sp_starter_of(arena, survey, NULL),
                             .kernel = survey->launch->kernel};
    drawn.buffers = sp_draw_buffers(arena, &drawn.starter, NULL);
    sp_text json = {.arena = arena};
    sp_write_drawn_layout(&json, &drawn);
    sp_findings findings = {.arena = arena};
    const sp_source *source = sp_source_from(arena, &findings, "k", json.data, json.length, 16);
    CHECK(source && sp_read_layout(arena, &findings, source), "%s in %s", findings.items->message,
          json.data);
}

static void fuzz(void *data)
{
    sp_text *input = data;
    sp_arena *arena = input->arena;
    sp_text file = {.arena = arena};
    unsigned char checksum[SP_CHECKSUM_BYTES];
    sp_recording_checksum((const unsigned char *)input->data, input->length, checksum);
    sp_text_add(&file, input->data, input->length);
    sp_text_add(&file, (const char *)checksum, sizeof checksum);
    sp_findings findings = {.arena = arena};
    const sp_recording *recording =
        sp_recording_read(arena, &findings, "in", file.data, file.length);
    if (!recording)
        return;
    recordings_judged++;
    const sp_apart *roomy = lay_apart(arena, LAYOUT, ROOMY);
    const sp_apart *crowded = sp_lay_apart(arena, &findings, roomy->real, 480);
    for (int i = 0; i < recording->launch_count; i++) {
        sp_arena *scratch = sp_arena_child(arena);
        sp_judge *streamed = sp_judge_logs(scratch, &recording->launches[i]);
        const sp_survey *survey = sp_judge_survey(streamed);
        judge(scratch, streamed, NULL);
        judge(scratch, streamed, roomy);
        judge(scratch, streamed, crowded);
        if (!survey->limit && survey->launch->cluster_count)
            emit(scratch, survey);
        sp_arena_free(scratch);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    sp_text input = {.arena = sp_arena_new(), .data = malloc(length + 1), .length = length};
    CHECK(input.arena && input.data, "out of memory");
    memcpy(input.data, bytes, length);
    CHECK(sp_arena_try(input.arena, fuzz, &input), "out of memory");
    free(input.data);
    sp_arena_free(input.arena);
    return 0;
}

#endif
