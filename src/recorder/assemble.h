/* Makes a recording of what is in the spool. */
#ifndef SP_RECORDER_ASSEMBLE_H
#define SP_RECORDER_ASSEMBLE_H

#include "recorder/spool_read.h"
#include "recording/recording.h"

/* `blocks` is how many of each launch were asked for. The caller fills in `program`. */
sp_recording *sp_assemble(sp_arena *arena, const sp_spool_contents *spool, int64_t blocks);

#endif
