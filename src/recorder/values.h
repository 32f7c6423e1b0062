/* What shared memory holds, as far as the records tell, so that writes of one value are known. */
#ifndef SP_RECORDER_VALUES_H
#define SP_RECORDER_VALUES_H

#include "recorder/records.h"
#include "recording/launch.h"

typedef struct sp_contents sp_contents;

/* For one cluster. */
sp_contents *sp_contents_new(sp_arena *arena, const sp_recorded_launch *launch);
/* For each access, in order, with the record that it came from. Sets the `unchanged` of a write, or
 * SP_UNKNOWN_VALUE. */
void sp_contents_step(sp_contents *values, const sp_record *record, sp_event *event);

#endif
