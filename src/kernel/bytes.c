#include "kernel/bytes.h"

#include <errno.h>
#include <unistd.h>

sp_damage sp_bytes_read(sp_bytes bytes, uint64_t offset, uint64_t size, void *into)
{
    if (!sp_bytes_hold(bytes, offset, size))
        return "it is cut short";
    if (bytes.memory) {
        memcpy(into, bytes.memory + bytes.start + offset, size);
        return NULL;
    }
    for (uint64_t done = 0; done < size;) {
        ssize_t got =
            pread(bytes.fd, (char *)into + done, size - done, (off_t)(bytes.start + offset + done));
        if (got == 0)
            return "it shrank while it was read; is a build still writing it?";
        if (got < 0 && errno != EINTR)
            return "the system reported an input error";
        done += got < 0 ? 0 : (uint64_t)got;
    }
    return NULL;
}
