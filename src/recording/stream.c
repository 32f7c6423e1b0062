#include "recording/stream.h"

void sp_play_launch(sp_arena *arena, const sp_recorded_launch *launch, sp_event_sink sink)
{
    /* A sink may add logs to the launch that it is given, so it gets a copy of its own. */
    sink.begin_launch(sink.data, sp_copy(arena, launch, 1, sizeof *launch));
    for (int i = 0; i < launch->cluster_count; i++) {
        sp_arena *scratch = sp_arena_child(arena);
        sp_log_reader *reader = sp_log_open(scratch, &launch->clusters[i]);
        sink.begin_cluster(sink.data, launch->clusters[i].first_block);
        for (const sp_event *event; (event = sp_log_next(reader));)
            sink.event(sink.data, event);
        sink.end_cluster(sink.data);
        sp_arena_free(scratch);
    }
}

typedef struct {
    sp_arena *arena, *scratch; /* the second is for the writer */
    sp_event_sink next;
    sp_recorded_launch *launch;
    sp_log_writer *writer; /* NULL once the limit is reached */
    int64_t first_block;
    size_t kept_bytes;
    bool full;
} keeper;

static void begin_launch(void *data, sp_recorded_launch *launch)
{
    keeper *k = data;
    k->launch = launch;
    launch->clusters = NULL;
    launch->cluster_count = 0;
    k->next.begin_launch(k->next.data, launch);
}

static void begin_cluster(void *data, int64_t first_block)
{
    keeper *k = data;
    sp_arena_reset(k->scratch);
    k->writer = k->full ? NULL : sp_log_begin(k->scratch);
    k->first_block = first_block;
    k->next.begin_cluster(k->next.data, first_block);
}

static void finish_log(keeper *k)
{
    sp_cluster_log log = sp_log_end(k->writer);
    log.first_block = k->first_block;
    log.cut = k->full;
    log.data = sp_copy(k->arena, log.data, log.size, 1);
    *SP_PUSH(k->arena, k->launch->clusters, k->launch->cluster_count) = log;
    k->kept_bytes += log.size + sizeof log;
    k->writer = NULL;
}

static void take_event(void *data, const sp_event *event)
{
    keeper *k = data;
    if (k->writer) {
        k->full = k->kept_bytes + sp_log_end(k->writer).size > (size_t)SP_MAX_KEPT_MIB << 20;
        if (k->full)
            finish_log(k);
        else
            sp_log_add(k->writer, event);
    }
    k->next.event(k->next.data, event);
}

static void end_cluster(void *data)
{
    keeper *k = data;
    if (k->writer)
        finish_log(k);
    k->next.end_cluster(k->next.data);
}

sp_event_sink sp_keep_logs(sp_arena *arena, sp_event_sink next)
{
    keeper *k = SP_NEW(arena, keeper, 1);
    *k = (keeper){.arena = arena, .scratch = sp_arena_child(arena), .next = next};
    return (sp_event_sink){k, begin_launch, begin_cluster, take_event, end_cluster};
}
