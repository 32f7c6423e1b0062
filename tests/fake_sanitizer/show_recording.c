/* Prints the recording on standard input as JSON, for tests of what the recorder made. */
#include "../unit/check.h"
#include "base/json_writer.h"
#include "recording/recording.h"

/* clang-format off */
static const char *const kinds[SP_EVENT_KIND_COUNT] = {
    "load", "store", "atomic", "matrix-load", "matrix-store", "copy", "async-store",
    "bulk-write", "bulk-read", "mma-read",
    "copy-commit", "copy-wait", "bulk-commit", "bulk-wait", "mma-commit", "mma-wait",
    "barrier-arrive", "barrier-leave", "warp-arrive", "warp-leave", "cluster-arrive", "cluster-leave",
    "mbarrier-init", "mbarrier-arrive", "mbarrier-drop", "copy-arrive", "mbarrier-wait",
    "mbarrier-invalidate", "exit", "mbarrier-expect", "mbarrier-complete",
    "lanes-meet", "fence", "proxy-fence"};
static const char *const unseen_kinds[SP_UNSEEN_KIND_COUNT] = {
    "barrier-arrive", "bulk-wait", "fence", "mbarrier", "tensor-load", "tensor-store", "access",
    "code", "launch"};
/* clang-format on */

#define SHOW(from, member) sp_json_int(json, #member, (from)->member)

static void show_event(sp_json_writer *json, const sp_event *event, const sp_site *site)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "kind", kinds[event->kind]);
    sp_json_string(json, "file", site->file);
    SHOW(site, line);
    SHOW(site, offset);
    SHOW(event, flags);
    SHOW(event, block);
    SHOW(event, warp);
    SHOW(event, lanes);
    SHOW(event, owner);
    SHOW(event, bytes);
    SHOW(event, count);
    SHOW(event, barrier);
    SHOW(event, mbarrier_owner);
    SHOW(event, mbarrier);
    SHOW(event, scope);
    sp_json_open(json, "unchanged", "[");
    for (int word = 0; word < SP_MAX_LANE_WORDS; word++)
        sp_json_int(json, NULL, event->unchanged[word]);
    sp_json_close(json, "]");
    if (sp_event_has_addresses(event->kind))
        sp_json_int(json, "address", event->address[sp_first_lane(event->lanes)]);
    sp_json_open(json, "pieces", "[");
    SP_EACH_LANE(lane, event->kind == SP_EVENT_MMA_READ ? event->lanes : 0)
    {
        sp_json_int(json, NULL, event->address[lane]);
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void show_launch(sp_arena *arena, sp_json_writer *json, const sp_recorded_launch *launch)
{
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "kernel", launch->kernel);
    sp_json_string(json, "device", launch->device);
    SHOW(launch, ordinal);
    SHOW(launch, threads);
    SHOW(launch, cluster_blocks);
    SHOW(launch, registers);
    SHOW(launch, static_bytes);
    SHOW(launch, dynamic_start);
    SHOW(launch, dynamic_bytes);
    sp_json_open(json, "unseen", "{");
    for (int i = 0; i < launch->unseen_count; i++)
        sp_json_string(json, unseen_kinds[launch->unseen[i].kind], launch->unseen[i].reason);
    sp_json_close(json, "}");
    sp_json_open(json, "clusters", "[");
    for (const sp_cluster_log *log = launch->clusters;
         log < launch->clusters + launch->cluster_count; log++) {
        sp_json_open(json, NULL, "{");
        SHOW(log, first_block);
        SHOW(log, cut);
        sp_json_open(json, "events", "[");
        sp_log_reader *reader = sp_log_open(arena, log);
        for (const sp_event *event; (event = sp_log_next(reader));)
            show_event(json, event, &launch->sites[event->site]);
        sp_json_close(json, "]");
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void run(sp_arena *arena)
{
    sp_findings findings = {.arena = arena};
    const sp_recording *recording = sp_recording_load(arena, &findings, "-");
    CHECK(recording, "%s", findings.items[0].message);
    sp_text out = {.arena = arena};
    sp_json_writer json = {.out = &out};
    sp_json_open(&json, NULL, "[");
    for (int i = 0; i < recording->launch_count; i++)
        show_launch(arena, &json, &recording->launches[i]);
    sp_json_close(&json, "]");
    fputs(out.data, stdout);
}

CHECK_MAIN(run)
