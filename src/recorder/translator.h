/* What the files that turn one cluster's records into events share. */
#ifndef SP_RECORDER_TRANSLATOR_H
#define SP_RECORDER_TRANSLATOR_H

#include "base/keys.h"
#include "recorder/classes.h"
#include "recorder/descriptors.h"
#include "recorder/unseen.h"
#include "recorder/values.h"
#include "recording/log.h"

typedef struct {
    size_t next_wait;       /* a record at or before its next wait for a group */
    uint32_t lanes_to_copy; /* in a loop that runs a bulk copy for each lane in turn */
    uint32_t last_alone;    /* the last lane to be logged alone */
    uint32_t have_stored;   /* lanes that have started a bulk store */
    sp_event
        mma_wait; /* logged before it ended, and so held back; it has no lanes if there is none */
} sp_warp_state;

typedef struct {
    sp_launch_code *code;
    sp_code_seen *coverage;
    sp_records records;
    sp_log_writer *writer;
    int64_t running; /* threads that have not exited */
    bool is_broken;  /* an event was out of range, so the log ends before it */
    sp_descriptors *descriptors;
    sp_keys mbarriers; /* those that have been used */
    bool *starts_odd;  /* in step with them */
    sp_trails *trails;
    const sp_classes *classes;
    sp_contents *values;
    sp_warp_state *warps;

    size_t index; /* of the record at hand */
    sp_record record;
    sp_code_place place;
    sp_warp_state *warp;
    uint32_t fenced_lanes; /* those that may have passed a fence on the way to it */
} sp_translator;

/* An event of the record at hand, by all its lanes. */
sp_event sp_new_event(const sp_translator *t, sp_event_kind kind);
void sp_set_mbarrier(sp_event *event, int owner, uint32_t address);
void sp_add_event(sp_translator *t, const sp_event *event);
void sp_add_counted(sp_translator *t, sp_event_kind kind, uint32_t count);
/* Nothing, for fewer than two lanes. */
void sp_add_meeting(sp_translator *t, uint32_t lanes, unsigned flags);

#endif
