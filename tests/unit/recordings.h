/* What the unit test and the fuzzer of stored recordings share. */
#ifndef SP_TESTS_RECORDINGS_H
#define SP_TESTS_RECORDINGS_H

#include "check.h"
#include "recording/format.h"
#include "recording/recording.h"

#include <string.h>

static inline bool same_event(const sp_event *a, const sp_event *b)
{
    for (int lane = 0; lane < SP_WARP_LANES && sp_event_has_addresses(a->kind); lane++)
        if (a->lanes >> lane & 1 && a->address[lane] != b->address[lane])
            return false;
    return !memcmp(a, b, offsetof(sp_event, address));
}

/* Mends the checksum, so that damage reaches the other checks. What is then accepted must be in
 * range, and must come back the same when it is written anew. Gives whether it was accepted. */
static inline bool check_any_bytes(sp_arena *arena, const void *original, size_t size)
{
    unsigned char *bytes = sp_copy(arena, original, size, 1);
    if (size >= SP_CHECKSUM_BYTES)
        sp_recording_checksum(bytes, size - SP_CHECKSUM_BYTES, bytes + size - SP_CHECKSUM_BYTES);
    sp_findings findings = {.arena = arena};
    const sp_recording *read = sp_recording_read(arena, &findings, "in", bytes, size);
    CHECK(!read == !!findings.errors, "a failure and its message must go together");
    for (int i = 0; read && i < read->launch_count; i++) {
        const sp_recorded_launch *launch = &read->launches[i];
        for (int c = 0; c < launch->cluster_count; c++) {
            sp_log_reader *reader = sp_log_open(arena, &launch->clusters[c]);
            sp_log_writer *writer = sp_log_begin(arena);
            for (const sp_event *event; (event = sp_log_next(reader));) {
                CHECK(event->site < launch->site_count && event->owner < launch->cluster_blocks &&
                          event->warp * SP_WARP_LANES < launch->threads,
                      "an event is out of range");
                sp_log_add(writer, event);
            }
            sp_cluster_log copy = sp_log_end(writer);
            CHECK_EQUAL(copy.event_count, launch->clusters[c].event_count);
            sp_log_reader *again = sp_log_open(arena, &copy);
            reader = sp_log_open(arena, &launch->clusters[c]);
            for (const sp_event *event; (event = sp_log_next(reader));)
                CHECK(same_event(event, sp_log_next(again)), "an event has changed");
        }
    }
    if (read) {
        sp_text out = {.arena = arena};
        sp_recording_write(&out, read);
        CHECK(sp_recording_read(arena, &findings, "out", out.data, out.length),
              "it is not read back");
    }
    return read != NULL;
}

#endif
