/* The signals that ask a process to stop, such as Ctrl-C's. They are held back while there is a
 * temporary folder to remove or a compiler to end. */
#ifndef SP_COMPILE_STOPS_H
#define SP_COMPILE_STOPS_H

#include "base/arena.h"

#include <signal.h>

/* Until `arena` is freed, in this thread and in those that it starts meanwhile. */
void sp_hold_stops(sp_arena *arena);
/* Whether one of them is waiting. */
bool sp_is_asked_to_stop(void);
/* This thread's mask without them, for a child process. */
sigset_t sp_mask_for_child(void);

#endif
