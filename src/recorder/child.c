#include "recorder/child.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

static char *copy(sp_arena *arena, const char *text)
{
    return sp_substring(arena, text, strlen(text));
}

static bool is_changed(sp_strings settings, const char *entry)
{
    size_t length = strcspn(entry, "=");
    for (int i = 0; i < settings.count; i++)
        if (strcspn(settings.items[i], "=") == length && !strncmp(settings.items[i], entry, length))
            return true;
    return false;
}

static char **make_environment(sp_arena *arena, sp_strings settings)
{
    char **entries = NULL;
    int count = 0;
    for (char **entry = environ; *entry; entry++)
        if (!is_changed(settings, *entry))
            *SP_PUSH(arena, entries, count) = *entry;
    for (int i = 0; i < settings.count; i++)
        if (strchr(settings.items[i], '='))
            *SP_PUSH(arena, entries, count) = copy(arena, settings.items[i]);
    *SP_PUSH(arena, entries, count) = NULL;
    return entries;
}

/* The end of the child, and the signals that ask for an end, unless they are ignored, as by nohup.
 */
static sigset_t awaited_signals(void)
{
    static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (int i = 0; i < SP_COUNT(stops); i++) {
        struct sigaction action;
        if (!sigaction(stops[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&set, stops[i]);
    }
    return set;
}

/* Gives the signal that interrupted the run, or 0. A terminal sends its signals to the child too;
 * one from another process is passed on. */
static int wait_for(pid_t child, const sigset_t *awaited, int *status)
{
    int interruption = 0;
    for (bool has_ended = false;;) {
        siginfo_t signal;
        has_ended = has_ended || waitpid(child, status, WNOHANG) != 0;
        int number = has_ended ? sigtimedwait(awaited, &signal, &(struct timespec){0})
                               : sigwaitinfo(awaited, &signal);
        if (number < 0 && has_ended)
            return interruption;
        if (number < 0 || number == SIGCHLD)
            continue;
        interruption = number;
        if (!has_ended && signal.si_code <= SI_USER)
            kill(child, number);
    }
}

/* 0 or an errno. */
static int start(pid_t *child, char **arguments, char **environment, const sigset_t *mask)
{
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error)
        return error;
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    error = posix_spawnp(child, arguments[0], NULL, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

bool sp_run_child(sp_arena *arena, sp_findings *findings, sp_strings command, sp_strings settings)
{
    const char *name = command.items[0];
    char **arguments = SP_NEW(arena, char *, command.count + 1);
    arguments[0] = copy(arena, name);
    for (int i = 1; i < command.count; i++)
        arguments[i] = copy(arena, command.items[i]);
    char **environment = make_environment(arena, settings);

    sigset_t awaited = awaited_signals(), before;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the child's status would be lost */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t child;
    int status = 0, error = start(&child, arguments, environment, &before);
    int interruption = error ? 0 : wait_for(child, &awaited, &status);
    sigprocmask(SIG_SETMASK, &before, NULL);

    if (error)
        return sp_error(findings, SP_NOWHERE, "cannot run '%s': %s", name, strerror(error));
    if (interruption)
        return sp_error(findings, SP_NOWHERE,
                        "the run was interrupted (%s), so there is no verdict",
                        strsignal(interruption));
    if (WIFSIGNALED(status))
        return sp_error(findings, SP_NOWHERE,
                        "'%s' was ended by a signal (%s), so there is no verdict", name,
                        strsignal(WTERMSIG(status)));
    return !WEXITSTATUS(status) ||
           sp_error(findings, SP_NOWHERE, "'%s' failed with status %d, so there is no verdict",
                    name, WEXITSTATUS(status));
}
