/* Triton's metadata, and its IR. */
#include "kernel/triton_ir.h"
#include "scan.h"

static void fuzz(sp_arena *arena, sp_source input)
{
    int count;
    const sp_triton_buffer *buffers =
        sp_read_triton_buffers(arena, sp_substring(arena, input.text, input.length), &count);
    for (int i = 0; i < count; i++)
        CHECK(buffers[i].bytes > 0 && buffers[i].dimensions > 0, "buffer %d", i);
    sp_request request = sp_new_request();
    request.emit_layout = input.length % 5 == 0;
    fuzz_scan(arena, request, &input, 1, input.length);
}
