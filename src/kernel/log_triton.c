/* Triton refuses to load a kernel with a message that names neither it nor the GPU:
 *
 *     out of resource: shared memory, Required: 131072, Hardware limit: 101376. */
#include "base/arith.h"
#include "kernel/log_reader.h"

void sp_log_read_triton(sp_log_reader *in)
{
    sp_log_cursor *cursor = &in->cursor;
    sp_loc loc = sp_log_place(in);
    bool is_shared = sp_log_accept(cursor, "shared memory");
    if (!is_shared && !sp_log_accept(cursor, "tensor memory"))
        return;
    int64_t required, limit;
    if (!sp_log_accept(cursor, ", Required:") || !sp_log_number(cursor, &required) ||
        !sp_log_accept(cursor, ", Hardware limit:") || !sp_log_number(cursor, &limit) ||
        sp_max(required, limit) > SP_MAX_BYTES) {
        sp_report(in->findings, SP_ERROR, loc,
                  "expected Triton's 'Required: N, Hardware limit: N'; was the line cut short?");
        return;
    }
    /* The size tells one config from another, and a traceback may repeat the message. */
    const char *name = sp_format(in->arena, "triton_%lld_%s", (long long)required,
                                 is_shared ? "bytes" : "columns");
    if (sp_names_add(&in->triton_names, name, 0) >= 0)
        return;
    sp_kernel *kernel = sp_log_add_kernel(in, in->list, name, loc);
    kernel->origin = SP_FROM_TRITON;
    kernel->static_bytes = 0;
    if (is_shared) {
        kernel->dynamic_bytes = required;
        kernel->refused_over = limit;
    } else {
        kernel->tensor_columns = required;
    }
}
