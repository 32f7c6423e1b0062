#include "cli/output.h"

#include "cli/replaceable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const mode_t ANYONE = 0666;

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

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* As for /dev/stdout: replacing that file would cut off whoever else is writing to it. */
static bool is_standard_output(const char *path)
{
    struct stat named, out;
    return !path || (!stat(path, &named) && S_ISREG(named.st_mode) && !fstat(STDOUT_FILENO, &out) &&
                     same_file(&named, &out));
}

/* One output on its way. A regular file is written under another name first. */
typedef struct {
    const char *path; /* NULL for standard output */
    const sp_text *text;
    char *temporary; /* NULL for a stream, and for a file that would not change */
    const char *real;
    mode_t mode;
    bool is_stream, is_staged;
} delivery;

static int find_way(sp_arena *arena, delivery *d)
{
    struct stat old;
    char real[PATH_MAX];
    if (is_standard_output(d->path)) {
        d->is_stream = true;
        return 0;
    }
    if (lstat(d->path, &old)) {
        mode_t mask = umask(0);
        umask(mask);
        d->mode = ANYONE & ~mask;
        d->real = d->path;
    } else {
        d->is_stream = stat(d->path, &old) || !S_ISREG(old.st_mode);
        if (d->is_stream || has_contents(d->path, d->text))
            return 0;
        if (access(d->path, W_OK) || !realpath(d->path, real))
            return errno;
        d->mode = old.st_mode & 0777;
        d->real = sp_format(arena, "%s", real);
    }
    const char *slash = strrchr(d->real, '/');
    d->temporary =
        sp_format(arena, "%.*s.smemplan-XXXXXX", slash ? (int)(slash + 1 - d->real) : 0, d->real);
    return 0;
}

static int write_stream(const delivery *d)
{
    if (!d->is_stream)
        return 0;
    return is_standard_output(d->path)
               ? write_all(STDOUT_FILENO, d->text)
               : write_and_close(open(d->path, O_WRONLY | O_CREAT, ANYONE), d->text);
}

static int stage(delivery *d)
{
    if (!d->temporary)
        return 0;
    int file = mkstemp(d->temporary);
    d->is_staged = file >= 0;
    int failure = write_and_close(file, d->text);
    return !failure && chmod(d->temporary, d->mode) ? errno : failure;
}

/* Signals wait until the temporary files have been renamed or removed. `*last` is the one that
 * failed, if one did. */
static int replace_files(delivery *all, int count, const delivery **last)
{
    sigset_t every, before;
    sigfillset(&every);
    sigprocmask(SIG_BLOCK, &every, &before);
    int failure = 0;
    for (delivery *d = all; !failure && d < all + count; d++) {
        *last = d;
        failure = stage(d);
    }
    for (const delivery *d = all; d < all + count; d++) {
        if (d->is_staged && !failure && rename(d->temporary, d->real)) {
            *last = d;
            failure = errno;
        }
        if (d->is_staged && failure)
            unlink(d->temporary);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool deliver_all(sp_findings *findings, delivery *all, int count)
{
    signal(SIGXFSZ, SIG_IGN);
    const delivery *last = all;
    int failure = 0;
    for (delivery *d = all; !failure && d < all + count; d++) {
        last = d;
        failure = find_way(findings->arena, d);
        failure = failure ? failure : write_stream(d);
    }
    failure = failure ? failure : replace_files(all, count, &last);
    return !failure ||
           sp_error(findings, SP_NOWHERE, "cannot write %s: %s",
                    last->path ? sp_format(findings->arena, "'%s'", last->path) : "the output",
                    strerror(failure));
}

static bool spares_inputs(sp_findings *findings, const char *path, sp_strings inputs)
{
    struct stat from, to;
    if (!path || stat(path, &to) || !S_ISREG(to.st_mode))
        return true;
    for (int i = 0; i < inputs.count; i++) {
        bool piped = !strcmp(inputs.items[i], "-");
        if (!(piped ? fstat(STDIN_FILENO, &from) : stat(inputs.items[i], &from)) &&
            same_file(&from, &to))
            return sp_error(findings, SP_NOWHERE,
                            "that would overwrite the input '%s'; name another file", path);
    }
    return true;
}

/* Whether two paths name one file, which need not exist yet. */
static bool is_same_place(sp_arena *arena, const char *a, const char *b)
{
    struct stat first, second;
    if (!stat(a, &first) && !stat(b, &second))
        return S_ISREG(first.st_mode) && same_file(&first, &second);
    const char *name_a = strrchr(a, '/') ? strrchr(a, '/') + 1 : a;
    const char *name_b = strrchr(b, '/') ? strrchr(b, '/') + 1 : b;
    return !strcmp(name_a, name_b) &&
           !stat(sp_format(arena, "%.*s.", (int)(name_a - a), a), &first) &&
           !stat(sp_format(arena, "%.*s.", (int)(name_b - b), b), &second) &&
           same_file(&first, &second);
}

static bool may_write(const sp_request *request, sp_result *result, const char *path,
                      cli_output_kind kind)
{
    return !path || (spares_inputs(&result->findings, path, request->files) &&
                     (request->force || is_standard_output(path) ||
                      cli_may_replace(&result->findings, path, kind)));
}

bool cli_check_outputs(const sp_command *command, const sp_request *request, sp_result *result)
{
    if (request->output && request->save &&
        is_same_place(result->arena, request->output, request->save))
        return sp_error(&result->findings, SP_NOWHERE,
                        "-o and --save both name '%s'; the report would overwrite the recording",
                        request->save);
    cli_output_kind kind = command->run == sp_op_header ? CLI_HEADER
                           : request->emit_layout       ? CLI_LAYOUT
                                                        : CLI_REPORT;
    return may_write(request, result, request->output, kind) &&
           may_write(request, result, request->save, CLI_RECORDING);
}

bool cli_deliver(const sp_request *request, sp_result *result, sp_status status)
{
    delivery wanted[] = {{.path = request->save, .text = &result->saved},
                         {.path = request->output, .text = &result->out}};
    /* A command that fails with no answer has nothing to write; a quiet success empties the file.
     */
    const bool exists[] = {request->save && result->saved.length,
                           result->out.length || status == SP_STATUS_OK};
    int count = 0;
    for (int i = 0; i < SP_COUNT(wanted); i++) {
        const char *path = wanted[i].path;
        if (!exists[i])
            continue;
        if (!spares_inputs(&result->findings, path, result->inputs))
            return false;
        if (status == SP_STATUS_BAD_INPUT && cli_holds_work(path) && !is_standard_output(path))
            sp_report(&result->findings, SP_NOTE, SP_NOWHERE,
                      "'%s' is left as it was, since this run failed", path);
        else
            wanted[count++] = wanted[i];
    }
    return deliver_all(&result->findings, wanted, count);
}
