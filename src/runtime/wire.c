#define _GNU_SOURCE /* NOLINT: for MSG_CMSG_CLOEXEC */
#include "runtime/wire.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
} room_for_file;

bool sp_send(int socket, const void *bytes, size_t size, const int *file)
{
    for (size_t done = 0; done < size;) {
        room_for_file room = {{0}};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an iovec has no const */
        struct iovec rest = {(void *)((uintptr_t)bytes + done), size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (file && !done) {
            message.msg_control = &room;
            message.msg_controllen = sizeof room;
            struct cmsghdr *header = CMSG_FIRSTHDR(&message);
            header->cmsg_len = CMSG_LEN(sizeof *file);
            header->cmsg_level = SOL_SOCKET;
            header->cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(header), file, sizeof *file);
        }
        const ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

bool sp_receive(int socket, void *bytes, size_t size, int *file)
{
    for (size_t done = 0; done < size;) {
        room_for_file room;
        struct iovec rest = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (file && !done) {
            message.msg_control = &room;
            message.msg_controllen = sizeof room;
        }
        const ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        if (!got || (got < 0 && errno != EINTR))
            return false;
        const struct cmsghdr *header = got < 0 ? NULL : CMSG_FIRSTHDR(&message);
        if (header && file && header->cmsg_type == SCM_RIGHTS)
            memcpy(file, header + 1, sizeof *file);
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}
