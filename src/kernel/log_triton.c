/* Triton refuses to load a kernel with a message that names neither it nor the GPU:
 *
 *     out of resource: shared memory, Required: 131072, Hardware limit: 101376.
 *
 * The resource may also be tensor memory, or threads, of which the registers allow only so many. */
#include "base/arith.h"
#include "kernel/log_reader.h"

enum { SHARED, TENSOR, THREADS, RESOURCE_COUNT };

void sp_log_read_triton(sp_build_log *in)
{
    static const struct {
        const char *words, *unit;
    } resources[] = {
        {"shared memory", "bytes"}, {"tensor memory", "columns"}, {"threads", "threads"}};
    sp_log_cursor *cursor = &in->cursor;
    sp_loc loc = sp_log_place(in);
    int resource = 0;
    while (!sp_log_accept(cursor, resources[resource].words))
        if (++resource == RESOURCE_COUNT)
            return;
    int64_t required, limit;
    if (!sp_log_accept(cursor, ", Required:") || !sp_log_number(cursor, &required) ||
        !sp_log_accept(cursor, ", Hardware limit:") || !sp_log_number(cursor, &limit) ||
        !required || !limit || sp_max(required, limit) > SP_MAX_BYTES) {
        sp_report(in->findings, SP_ERROR, loc,
                  "expected Triton's 'Required: N, Hardware limit: N'; was the line cut short?");
        return;
    }
    /* The size tells one config from another, and a traceback may repeat the message. */
    const char *name =
        sp_format(in->arena, "triton_%lld_%s", (long long)required, resources[resource].unit);
    if (sp_names_add(&in->triton_names, name, 0) >= 0)
        return;
    sp_kernel *kernel = sp_log_add_kernel(in, in->list, name, loc);
    kernel->origin = SP_FROM_TRITON;
    kernel->static_bytes = 0;
    if (resource == SHARED) {
        kernel->dynamic_bytes = required;
        kernel->refused_over = limit;
    } else if (resource == TENSOR) {
        kernel->tensor_columns = required;
    } else {
        kernel->required_threads = required;
        kernel->max_threads = limit;
    }
}
