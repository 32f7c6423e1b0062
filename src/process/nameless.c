#define _GNU_SOURCE /* NOLINT: for memfd_create() and O_TMPFILE */
#include "process/nameless.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

const char *sp_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int sp_nameless_file(sp_arena *arena, sp_findings *findings, bool is_large, const void *bytes,
                     size_t size)
{
    int *file = SP_NEW(arena, int, 1);
    *file = is_large ? open(sp_temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    if (*file < 0)
        *file = memfd_create("smemplan", MFD_CLOEXEC);
    sp_arena_defer(arena, sp_close_descriptor, file);
    if (*file >= 0 && write(*file, bytes, size) == (ssize_t)size)
        return *file;
    sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot make a temporary file: %s", strerror(errno));
    return -1;
}

int sp_nameless_copy(sp_arena *arena, sp_findings *findings, const char *path)
{
    const int copy = sp_nameless_file(arena, findings, false, "", 0);
    if (copy < 0)
        return -1;
    const int original = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t moved = original < 0 ? -1 : 1;
    while (moved > 0)
        moved = sendfile(copy, original, NULL, INT32_MAX);
    const int error = errno;
    sp_close_descriptor(&(int){original});
    if (moved)
        sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot read '%s': %s", path, strerror(error));
    return moved ? -1 : copy;
}

const char *sp_path_of_open_file(sp_arena *arena, int file)
{
    return sp_format(arena, "/proc/%d/fd/%d", (int)getpid(), file);
}
