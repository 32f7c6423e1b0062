#include "compile/stops.h"

#include <pthread.h>

static const int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void restore(void *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void sp_hold_stops(sp_arena *arena)
{
    sigset_t stops, *before = SP_NEW(arena, sigset_t, 1);
    sigemptyset(&stops);
    for (int i = 0; i < SP_COUNT(stop_signals); i++) {
        struct sigaction action;
        if (!sigaction(stop_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&stops, stop_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &stops, before);
    sp_arena_defer(arena, restore, before);
}

bool sp_is_asked_to_stop(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (int i = 0; i < SP_COUNT(stop_signals); i++)
        if (sigismember(&pending, stop_signals[i]))
            return true;
    return false;
}

sigset_t sp_mask_for_child(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int i = 0; i < SP_COUNT(stop_signals); i++)
        sigdelset(&mask, stop_signals[i]);
    return mask;
}
