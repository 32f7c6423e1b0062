/* The spool is opened for each chunk, because a program may close descriptors that it does not
 * know. One write appends a whole chunk, so those of different threads and processes do not mix. */
#include "recorder/injected/process.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

static struct iovec piece(const void *bytes, size_t size)
{
    struct iovec result = {.iov_len = size};
    memcpy((void *)&result.iov_base, (const void *)&bytes, sizeof bytes); /* it is only read */
    return result;
}

void sp_spool(const sp_process *process, sp_chunk_kind kind, uint32_t id, const void *bytes,
              size_t size, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    sp_chunk chunk = {process->id, size + length, kind, id};
    struct iovec pieces[] = {piece(&chunk, sizeof chunk), piece(bytes, size), piece(text, length)};
    int file = open(process->spool, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || writev(file, pieces, SP_COUNT(pieces)) != (ssize_t)(sizeof chunk + chunk.size))
        sp_spoil_spool(process);
    if (file >= 0)
        close(file);
}

void sp_spoil_spool(const sp_process *process)
{
    /* If this fails too, smemplan has gone and nobody will read it. */
    if (truncate(process->spool, 0) != 0)
        return;
}
