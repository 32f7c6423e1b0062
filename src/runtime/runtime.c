/* Only the library of standin/ runs inside the program. Its kernels run here, on device memory that
 * both have mapped, so nothing that the program does can spoil or lose a verdict.
 *
 * The libraries are carried inside smemplan and preloaded from files with no name, and the socket
 * has no file either: so there is nothing to install, and nothing to clean up however a run ends.
 */
#define _GNU_SOURCE /* NOLINT: for accept4() and struct ucred */
#include "runtime/runtime.h"

#include "process/nameless.h"
#include "runtime/account.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

extern const unsigned char sp_libcuda[], sp_libcuda_end[], sp_libcudart12[], sp_libcudart12_end[],
    sp_libcudart13[], sp_libcudart13_end[];

typedef struct {
    sp_program_run run;
    int listener;
    pthread_t thread;
    bool is_listening, lost_a_process;
    sp_served_process *processes;
} server;

static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

/* A test suite may start more processes than we may have open files. */
static void end_those_gone(const server *s)
{
    for (sp_served_process *process = s->processes; process; process = process->next)
        if (process->has_gone)
            sp_end_process(process);
}

/* A shut socket gives EINVAL. After any other error nobody is answered, so it is shut then too. */
static void *accept_all(void *data)
{
    server *s = data;
    for (sp_served_process **last = &s->processes; !s->lost_a_process;) {
        end_those_gone(s);
        const int connection = accept4(s->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno == EINVAL)
            return NULL;
        if (connection < 0)
            s->lost_a_process = errno != EINTR && errno != ECONNABORTED;
        else if (!is_same_user(connection))
            close(connection);
        else if ((*last = sp_start_process(&s->run, connection)))
            last = &(*last)->next;
        else
            s->lost_a_process = true;
    }
    close(s->listener);
    s->listener = -1;
    return NULL;
}

/* Gives the socket's name, which the kernel chooses; NULL after an error. */
static const char *start_listening(sp_arena *arena, sp_findings *findings, server *s)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    char *name = SP_NEW(arena, char, sizeof address.sun_path);
    s->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool is_open =
        s->listener >= 0 &&
        !bind(s->listener, (struct sockaddr *)&address, sizeof address.sun_family) &&
        !listen(s->listener, SOMAXCONN) &&
        !getsockname(s->listener, (struct sockaddr *)&address, &size);
    /* The signals that end a run are for the thread that waits for the program. */
    sigset_t all, before;
    sigfillset(&all);
    int error = is_open ? pthread_sigmask(SIG_BLOCK, &all, &before) : errno;
    if (!error) {
        error = pthread_create(&s->thread, NULL, accept_all, s);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    s->is_listening = !error;
    if (!error)
        return memcpy(name, address.sun_path + 1, sizeof address.sun_path - 1);
    sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot open the simulated device: %s",
              strerror(error));
    return NULL;
}

/* True if a process was still connected. */
static bool stop_listening(server *s)
{
    bool any_left = false;
    if (s->is_listening) {
        shutdown(s->listener, SHUT_RDWR);
        pthread_join(s->thread, NULL);
        for (sp_served_process *process = s->processes; process; process = process->next)
            any_left |= sp_is_connected(process);
        for (sp_served_process *process = s->processes; process; process = process->next)
            sp_end_process(process);
    }
    if (s->listener >= 0)
        close(s->listener);
    s->is_listening = false;
    s->listener = -1;
    return any_left;
}

static void free_server(void *data)
{
    server *s = data;
    s->run.is_interrupted = true;
    stop_listening(s);
    for (sp_served_process *process = s->processes, *next; process; process = next) {
        next = process->next;
        sp_free_process(process);
    }
}

/* "NAME=value", after which comes what the variable held already. */
static const char *put_before(sp_arena *arena, const char *name, const char *value)
{
    const char *held = getenv(name);
    return sp_format(arena, "%s=%s%s%s", name, value, held && *held ? ":" : "", held ? held : "");
}

/* NULL after an error. */
static const char *preloaded_libraries(sp_arena *arena, sp_findings *findings)
{
    const unsigned char *const libraries[][2] = {{sp_libcuda, sp_libcuda_end},
                                                 {sp_libcudart13, sp_libcudart13_end},
                                                 {sp_libcudart12, sp_libcudart12_end}};
    sp_text paths = {.arena = arena};
    for (int i = 0; i < SP_COUNT(libraries); i++) {
        const int file = sp_nameless_file(arena, findings, false, libraries[i][0],
                                          (size_t)(libraries[i][1] - libraries[i][0]));
        if (file < 0)
            return NULL;
        sp_text_printf(&paths, "%s%s", i ? ":" : "", sp_path_of_open_file(arena, file));
    }
    return paths.data;
}

bool sp_serve_program(sp_arena *arena, sp_findings *findings, const sp_whole_program *program,
                      sp_trace_result *trace)
{
    server *s = SP_NEW(arena, server, 1);
    *s = (server){
        .run = {sp_copy(arena, program, 1, sizeof *program), PTHREAD_MUTEX_INITIALIZER, false},
        .listener = -1};
    sp_arena_defer(arena, free_server, s);
    const char *libraries = preloaded_libraries(arena, findings);
    const char *socket_name = libraries ? start_listening(arena, findings, s) : NULL;
    if (!socket_name)
        return false;
    const char *settings[] = {put_before(arena, "LD_PRELOAD", libraries),
                              /* A program with AddressSanitizer wants that to be loaded first. */
                              put_before(arena, "ASAN_OPTIONS", "verify_asan_link_order=0"),
                              sp_format(arena, SP_ENV_DEVICE "=%s", socket_name)};
    sp_ended_program ended = {.program = program};
    sp_child child = program->child;
    child.settings = (sp_strings){settings, SP_COUNT(settings)};
    const bool has_run = sp_run_child(arena, findings, &child, &ended.end);
    s->run.is_interrupted = !has_run;
    ended.left_a_process = stop_listening(s);
    ended.processes = s->processes;
    if (has_run && s->lost_a_process)
        return sp_error(findings, SP_NOWHERE,
                        "a process of '%s' could not be served, so there is no verdict; memory or "
                        "open files ran short",
                        program->child.command.items[0]);
    return has_run && sp_account_for_program(arena, findings, &ended, trace);
}
