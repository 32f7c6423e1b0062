#include "process/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/* The end of the child, and the signals that ask for a stop, unless they are ignored, as by nohup,
 * or the caller holds them back already, to act on them itself. */
static sigset_t awaited_signals(const sigset_t *held)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (int i = 0; i < SP_COUNT(stops); i++) {
        struct sigaction action;
        if (!sigismember(held, stops[i]) && !sigaction(stops[i], NULL, &action) &&
            action.sa_handler != SIG_IGN)
            sigaddset(&set, stops[i]);
    }
    return set;
}

static int held_stop(const sigset_t *held)
{
    sigset_t pending;
    sigpending(&pending);
    for (int i = 0; i < SP_COUNT(stops); i++)
        if (sigismember(held, stops[i]) && sigismember(&pending, stops[i]))
            return stops[i];
    return 0;
}

/* Gives the signal that interrupted the run, or 0. A terminal sends its signals to the child too;
 * one from another process is passed on. Another thread may take the child's SIGCHLD, so no wait is
 * long. */
static int wait_for(pid_t child, const sigset_t *awaited, const sigset_t *held, int *status)
{
    enum { LONGEST_WAIT_NS = 50000000 };
    int interruption = 0;
    for (bool has_ended = false;;) {
        siginfo_t signal;
        has_ended = has_ended || waitpid(child, status, WNOHANG) != 0;
        if (!interruption && (interruption = held_stop(held)) && !has_ended)
            kill(child, interruption);
        int number =
            sigtimedwait(awaited, &signal, &(struct timespec){0, has_ended ? 0 : LONGEST_WAIT_NS});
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
static int start(pid_t *id, const sp_child *child, char **arguments, char **environment,
                 sigset_t mask)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    for (int i = 0; i < SP_COUNT(stops); i++)
        sigdelset(&mask, stops[i]);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    int error = 0;
    if (child->output == SP_TO_OUR_ERRORS)
        error = posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    else if (child->output == SP_TO_NOWHERE)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error)
        error = posix_spawnp(id, child->executable ? child->executable : arguments[0], &files,
                             &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

bool sp_run_child(sp_arena *arena, sp_findings *findings, const sp_child *child, sp_child_end *end)
{
    const char *name = child->command.items[0];
    char **arguments = SP_NEW(arena, char *, child->command.count + 1);
    arguments[0] = copy(arena, name);
    for (int i = 1; i < child->command.count; i++)
        arguments[i] = copy(arena, child->command.items[i]);
    char **environment = make_environment(arena, child->settings);

    sigset_t held;
    pthread_sigmask(SIG_BLOCK, NULL, &held);
    const sigset_t awaited = awaited_signals(&held);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the child's status would be lost */
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    pid_t id;
    int status = 0, error = start(&id, child, arguments, environment, held);
    int interruption = error ? 0 : wait_for(id, &awaited, &held, &status);
    pthread_sigmask(SIG_SETMASK, &held, NULL);

    *end = WIFSIGNALED(status) ? (sp_child_end){.signal = WTERMSIG(status)}
                               : (sp_child_end){.status = WEXITSTATUS(status)};
    if (error)
        return sp_error(findings, SP_NOWHERE, "cannot run '%s': %s", name, strerror(error));
    return !interruption ||
           sp_error(findings, SP_NOWHERE, "the run was interrupted (%s), so there is no verdict",
                    strsignal(interruption));
}

const char *sp_say_child_end(sp_arena *arena, const char *name, sp_child_end end)
{
    return end.signal
               ? sp_format(arena, "'%s' was ended by a signal (%s)", name, strsignal(end.signal))
               : sp_format(arena, "'%s' failed with status %d", name, end.status);
}
