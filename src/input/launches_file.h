/* The file of `scan --launches` and `simulate --launch-file`: how each kernel is launched, which
 * its binary does not say. */
#ifndef SP_INPUT_LAUNCHES_FILE_H
#define SP_INPUT_LAUNCHES_FILE_H

#include "findings/findings.h"

enum { SP_MAX_LAUNCH_RULES = 10000 };

typedef struct {
    int index;
    int64_t offset;
    const char *value; /* a whole number or a fraction, in decimal */
} sp_launch_argument;

typedef struct {
    const char *kernel; /* as --kernel takes it */
    sp_loc loc;
    int64_t threads, dynamic_bytes, min_blocks; /* -1 if absent */
    int64_t block[3];                           /* a count of threads alone has 0 for y and z */
    sp_launch_argument *arguments;
    int argument_count;
} sp_launch_rule;

typedef struct {
    sp_launch_rule *items;
    int count;
} sp_launch_rules;

/* False after an error. */
bool sp_read_launches(sp_arena *arena, sp_findings *findings, const sp_source *source,
                      sp_launch_rules *rules);

#endif
