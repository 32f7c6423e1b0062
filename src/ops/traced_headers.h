/* Puts traced headers in place of those of a layout that a build includes. */
#ifndef SP_OPS_TRACED_HEADERS_H
#define SP_OPS_TRACED_HEADERS_H

#include "compile/nvcc.h"
#include "lifetimes/subject.h"
#include "ops/ops.h"

/* How large a traced arena may be. No GPU limits a simulation, but the descriptors of wgmma and
 * tcgen05 reach only 256 KiB, and host code may ask what the GPU has. */
typedef enum { SP_ANY_ROOM, SP_ROOM_FOR_DESCRIPTORS, SP_ROOM_FOR_A_PROGRAM } sp_room;

/* Each is planned under the options that it records, with the request's laid over them, and is
 * added to the subject. There may be none. The build's files have been listed. */
sp_status sp_put_traced_headers(const sp_request *request, sp_result *result,
                                const sp_target *target, sp_room room, sp_subject *subject,
                                sp_cuda_build *build);
/* Whether this PTX has descriptors that cannot reach all of a traced arena. */
bool sp_is_past_descriptors(const sp_subject *subject, const char *ptx);

#endif
