/* The device of one process of the program: a thread that answers its questions. */
#ifndef SP_RUNTIME_PROCESS_H
#define SP_RUNTIME_PROCESS_H

#include "runtime/launches.h"

/* What the processes of a run share. Start with the program and PTHREAD_MUTEX_INITIALIZER. */
typedef struct {
    const sp_whole_program *program;
    pthread_mutex_t progress_lock;
    _Atomic bool is_interrupted;
} sp_program_run;

typedef struct sp_served_process {
    struct sp_served_process *next;
    sp_program_run *run;
    int connection;
    pthread_t thread;
    _Atomic bool has_gone; /* and its thread is about to end */
    sp_arena *arena;       /* a root of its own */

    /* These may be read once the thread has ended. */
    sp_modules modules;
    sp_launches launches;
    sp_strings lacking;         /* what it asked of the stand-in in vain */
    sp_strings static_runtimes; /* the files that have one */
    sp_strings damage;          /* why a module could not be loaded */
    sp_cuda_status lost_by;     /* as of a kernel, for launches of none that is known */
    bool ran_short;             /* of memory */
} sp_served_process;

/* It answers until the connection is shut. NULL if memory is short, and then that is closed. */
sp_served_process *sp_start_process(sp_program_run *run, int connection);
/* Whether the other end is still open. */
bool sp_is_connected(const sp_served_process *process);
/* Shuts the connection, and waits for the launches, unless that has been done. */
void sp_end_process(sp_served_process *process);
void sp_free_process(sp_served_process *process);

#endif
