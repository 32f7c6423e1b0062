#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These give 0 or an errno. None allocates while it has a file open. */

static int write_all(int file, const sp_text *text)
{
    for (size_t done = 0; done < text->length;) {
        ssize_t wrote = write(file, text->data + done, text->length - done);
        if (wrote < 0)
            return errno;
        done += (size_t)wrote;
    }
    return 0;
}

static int write_and_close(int file, const sp_text *text)
{
    if (file < 0)
        return errno;
    int failure = write_all(file, text);
    return close(file) && !failure ? errno : failure;
}

static bool has_contents(const char *path, const sp_text *text)
{
    int file = open(path, O_RDONLY);
    if (file < 0)
        return false;
    char chunk[8192];
    size_t done = 0;
    ssize_t got;
    while ((got = read(file, chunk, sizeof chunk)) > 0 && (size_t)got <= text->length - done &&
           !memcmp(chunk, text->data + done, (size_t)got))
        done += (size_t)got;
    close(file);
    return !got && done == text->length;
}

/* Signals wait until the temporary file has been renamed or removed. */
static int replace(sp_arena *arena, const char *path, mode_t mode, const sp_text *text)
{
    const char *slash = strrchr(path, '/');
    char *temporary =
        sp_format(arena, "%.*s.smemplan-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int file = mkstemp(temporary);
    int failure = write_and_close(file, text);
    if (!failure && (chmod(temporary, mode) || rename(temporary, path)))
        failure = errno;
    if (failure && file >= 0)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int write_file(sp_arena *arena, const char *path, const sp_text *text)
{
    const mode_t anyone = 0666;
    struct stat old, out;
    if (lstat(path, &old)) {
        mode_t mask = umask(0);
        umask(mask);
        return replace(arena, path, anyone & ~mask, text);
    }
    if (stat(path, &old) || !S_ISREG(old.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CREAT, anyone), text);
    /* As for /dev/stdout: replacing that file would cut off whoever else is writing to it. */
    if (!fstat(STDOUT_FILENO, &out) && same_file(&old, &out))
        return write_all(STDOUT_FILENO, text);
    if (has_contents(path, text))
        return 0;
    char real[PATH_MAX];
    if (access(path, W_OK) || !realpath(path, real))
        return errno;
    return replace(arena, real, old.st_mode & 0777, text);
}

static bool is_an_input(const char *path, sp_strings inputs)
{
    struct stat from, to;
    if (stat(path, &to) || !S_ISREG(to.st_mode))
        return false;
    for (int i = 0; i < inputs.count; i++) {
        bool piped = !strcmp(inputs.items[i], "-");
        if (!(piped ? fstat(STDIN_FILENO, &from) : stat(inputs.items[i], &from)) &&
            same_file(&from, &to))
            return true;
    }
    return false;
}

bool cli_deliver(sp_findings *findings, const char *path, const sp_text *text, sp_strings inputs)
{
    if (path && is_an_input(path, inputs))
        return sp_error(findings, SP_NOWHERE,
                        "that would overwrite the input '%s'; name another file", path);
    signal(SIGXFSZ, SIG_IGN);
    int failure = path ? write_file(findings->arena, path, text) : write_all(STDOUT_FILENO, text);
    return !failure || sp_error(findings, SP_NOWHERE, "cannot write %s: %s",
                                path ? sp_format(findings->arena, "'%s'", path) : "the output",
                                strerror(failure));
}
