/* NOLINTNEXTLINE(bugprone-reserved-identifier): for pipe2() */
#define _GNU_SOURCE
#include "compile/workshop.h"

#include "base/path.h"
#include "compile/stops.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16, WAIT_MS = 100, MAX_PRINTED_BYTES = 1 << 24 };

struct sp_workshop {
    sp_arena *arena;
    sp_findings *findings;
    char *folder;
    pid_t child; /* leads a process group, so that the compiler's own children stop with it */
    int pipe;
};

static bool failed(const sp_workshop *shop, const char *what, const char *path, int error)
{
    char why[128];
    return sp_error(shop->findings, SP_NOWHERE, "cannot %s '%s': %s", what, path,
                    strerror_r(error, why, sizeof why));
}

/* True if it succeeded. */
static bool reap(sp_workshop *shop)
{
    int status = 0;
    close(shop->pipe);
    while (waitpid(shop->child, &status, 0) < 0 && errno == EINTR) {
    }
    shop->child = 0;
    return WIFEXITED(status) && !WEXITSTATUS(status);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void close_workshop(void *data)
{
    sp_workshop *shop = data;
    if (shop->child) {
        kill(-shop->child, SIGKILL);
        reap(shop);
    }
    if (shop->folder)
        nftw(shop->folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

sp_workshop *sp_open_workshop(sp_arena *arena, sp_findings *findings)
{
    const char *setting = getenv("TMPDIR"), *parent = setting && *setting ? setting : "/tmp";
    const char *real = sp_real_path(arena, parent);
    char *folder = sp_format(arena, "%s/smemplan-XXXXXX", real ? real : parent);
    sp_workshop *shop = SP_NEW(arena, sp_workshop, 1);
    *shop = (sp_workshop){.arena = arena, .findings = findings};
    sp_hold_stops(arena);
    sp_arena_defer(arena, close_workshop, shop);
    shop->folder = mkdtemp(folder);
    return shop->folder || failed(shop, "make a temporary folder in", parent, errno) ? shop : NULL;
}

const char *sp_workshop_folder(const sp_workshop *shop)
{
    return shop->folder;
}

static void make_folders(const sp_workshop *shop, const char *path)
{
    char *copy = sp_format(shop->arena, "%s", path);
    for (char *slash = copy + strlen(shop->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, S_IRWXU);
        *slash = '/';
    }
}

bool sp_workshop_write(const sp_workshop *shop, const char *path, const char *text, size_t length)
{
    make_folders(shop, path);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return errno == EEXIST || failed(shop, "write", path, errno);
    bool wrote = fwrite(text, 1, length, file) == length;
    return (!fclose(file) && wrote) || failed(shop, "write", path, errno);
}

bool sp_workshop_link(const sp_workshop *shop, const char *path, const char *to)
{
    make_folders(shop, path);
    return !symlink(to, path) || errno == EEXIST || failed(shop, "write", path, errno);
}

/* 0 or an errno. */
static int start(sp_workshop *shop, char **arguments)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    posix_spawnattr_init(&attributes);
    sigset_t mask = sp_mask_for_child();
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    if (!error)
        error = posix_spawn(&shop->child, arguments[0], &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    shop->pipe = ends[0];
    if (error) {
        close(shop->pipe);
        shop->child = 0;
    }
    return error;
}

bool sp_workshop_run(sp_workshop *shop, const char *folder, sp_strings command, sp_text *printed,
                     void (*waiting)(void *data), void *data)
{
    const char *const shell[] = {
        "/bin/sh",
        "-c",
        "exec 2>&1 </dev/null; export TMPDIR=\"$1\"; cd \"$2\" && shift 2 && exec \"$@\"",
        "sh",
        shop->folder,
        folder};
    int lead = SP_COUNT(shell);
    char **arguments = SP_NEW(shop->arena, char *, lead + command.count + 1);
    for (int i = 0; i < lead + command.count; i++)
        arguments[i] = sp_format(shop->arena, "%s", i < lead ? shell[i] : command.items[i - lead]);
    int error = start(shop, arguments);
    if (error)
        return failed(shop, "run", command.items[0], error);
    while (!sp_is_asked_to_stop()) {
        char chunk[4096];
        if (waiting)
            waiting(data);
        if (poll(&(struct pollfd){shop->pipe, POLLIN, 0}, 1, WAIT_MS) <= 0)
            continue;
        ssize_t got = read(shop->pipe, chunk, sizeof chunk);
        if (!got || (got < 0 && errno != EINTR))
            return reap(shop);
        if (got > 0 && printed->length < MAX_PRINTED_BYTES)
            sp_text_add(printed, chunk, (size_t)got);
    }
    return sp_error(shop->findings, SP_NOWHERE, "the build was interrupted");
}
