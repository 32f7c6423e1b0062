/* Flags that a recorder cannot follow, for a lenient order. It sees neither what a load read nor
 * whether it acquires. So where a load or an atomic may be a flag's, and another thread has written
 * that word with nothing to order the two, the reader may learn all that the writer did before its
 * last fence. Events that show no fences may have had one before every write. */
#ifndef SP_JUDGE_UNSEEN_FLAGS_H
#define SP_JUDGE_UNSEEN_FLAGS_H

#include "judge/doubt.h"
#include "judge/threads.h"

typedef struct sp_unseen_flags sp_unseen_flags;

/* Adds to *doubts what it takes on trust. */
sp_unseen_flags *sp_unseen_flags_new(sp_threads *threads, const sp_recorded_launch *launch,
                                     unsigned *doubts);
/* Every event, before anything else is done with it. If it gives false, plain accesses can be left
 * out until it is next called. */
bool sp_unseen_flags_step(sp_unseen_flags *flags, const sp_event *event);

#endif
