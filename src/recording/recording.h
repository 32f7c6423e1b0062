/* A recording: some launches of a program, with their events kept, so that they can be saved and
 * judged later. The reader checks ranges, not sense: a log may still leave a barrier that it never
 * entered. */
#ifndef SP_RECORDING_RECORDING_H
#define SP_RECORDING_RECORDING_H

#include "recording/log.h"

enum { SP_RECORDING_VERSION = 2, SP_MAX_RECORDING_MIB = 4096 };

typedef struct {
    const char *program; /* the command line, for showing */
    sp_recorded_launch *launches;
    int launch_count;
} sp_recording;

/* Reads any version. Every field and event is checked here, so that going through a log cannot
 * fail. The recording points into `bytes`, and `name` is for messages. NULL after an error. */
const sp_recording *sp_recording_read(sp_arena *arena, sp_findings *findings, const char *name,
                                      const void *bytes, size_t size);
/* The same for a file, or standard input for "-". */
const sp_recording *sp_recording_load(sp_arena *arena, sp_findings *findings, const char *path);
/* Appends the stored form. */
void sp_recording_write(sp_text *out, const sp_recording *recording);

/* Making one: only the program can, through recorder/recorder.h. */
typedef struct {
    sp_strings command; /* the program and its arguments */
    const char *kernel; /* a name or a glob; NULL for every kernel */
    int64_t launches;   /* of each kernel, in each process */
    int64_t blocks;     /* of each launch, rounded up to whole clusters */
    bool opts_in; /* for the program, where a launch has more dynamic bytes than it opted in to */
} sp_record_request;

typedef enum {
    SP_RECORDED,          /* the program succeeded, and at least one launch matched */
    SP_RECORD_FAILED,     /* it failed, or launched nothing that matches */
    SP_RECORD_UNAVAILABLE /* there is no GPU, no recorder or no Sanitizer API */
} sp_record_outcome;

/* Sets *recording for SP_RECORDED, and otherwise reports an error that says what to do. */
typedef sp_record_outcome sp_record_function(sp_arena *arena, sp_findings *findings,
                                             const sp_record_request *request,
                                             const sp_recording **recording);

#endif
