/* Whole messages over a socket, for both of its ends. Each is false once the other end has gone. */
#ifndef SP_RUNTIME_WIRE_H
#define SP_RUNTIME_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

/* `file` may be NULL. Otherwise that open file goes along, or *file gets one that came along. */
bool sp_send(int socket, const void *bytes, size_t size, const int *file);
bool sp_receive(int socket, void *bytes, size_t size, int *file);

#endif
