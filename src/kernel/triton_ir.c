/* A buffer is a line such as
 *
 *     %left = ttg.local_alloc : () -> !ttg.memdesc<3x128x64xf16, #shared, #smem, mutable>
 *
 * It has no offset, and scratch space for reductions and conversions has no line at all. */
#include "kernel/triton_ir.h"

#include "base/arith.h"
#include "base/names.h"

#include <string.h>

static bool read_type(const char *word, sp_triton_buffer *buffer)
{
    static const struct {
        const char *start, *type;
        int bytes;
    } types[] = {
        {"f16", "half", 2},         {"bf16", "bf16", 2},
        {"f32", "float", 4},        {"f64", "double", 8},
        {"i8", "int8", 1},          {"i16", "int16", 2},
        {"i32", "int", 4},          {"i64", "int64", 8},
        {"i1,", "int8", 1},         {"f8E4M3FN,", "fp8_e4m3", 1},
        {"f8E5M2,", "fp8_e5m2", 1}, {"f8", "fp8", 1},
    };
    for (int i = 0; i < SP_COUNT(types); i++) {
        if (strncmp(word, types[i].start, strlen(types[i].start)) == 0) {
            buffer->type = types[i].type;
            buffer->bytes = buffer->element_bytes = types[i].bytes;
            return true;
        }
    }
    return false;
}

static bool read_shape(const char *at, sp_triton_buffer *buffer)
{
    while (*at >= '1' && *at <= '9') {
        int64_t size = 0;
        for (; *at >= '0' && *at <= '9' && size < SP_MAX_BYTES; at++)
            size = size * 10 + (*at - '0');
        if (*at++ != 'x' || buffer->dimensions == SP_MAX_IR_DIMENSIONS)
            return false;
        buffer->shape[buffer->dimensions++] = size;
    }
    bool ok = buffer->dimensions && read_type(at, buffer);
    for (int i = 0; ok && i < buffer->dimensions; i++)
        ok = sp_mul(buffer->bytes, buffer->shape[i], &buffer->bytes) &&
             buffer->bytes <= SP_MAX_BYTES;
    return ok;
}

static bool read_line(sp_arena *arena, const char *line, sp_triton_buffer *buffer)
{
    static const char type[] = ".memdesc<";
    const char *name = line + strspn(line, " \t"), *call = strstr(line, ".local_alloc ");
    const char *result = call ? strstr(call, "->") : NULL;
    const char *shape = result ? strstr(result, type) : NULL;
    if (*name != '%' || !shape || !read_shape(shape + sizeof type - 1, buffer))
        return false;
    buffer->name = sp_substring(arena, name + 1, sp_word_length(name + 1));
    return true;
}

sp_triton_buffer *sp_read_triton_buffers(sp_arena *arena, const char *ir, int *count)
{
    sp_triton_buffer *buffers = NULL;
    sp_text line = {.arena = arena};
    for (*count = 0; *ir && *count < SP_MAX_IR_BUFFERS;
         ir += line.length + (ir[line.length] != '\0')) {
        line.length = 0;
        sp_text_add(&line, ir, strcspn(ir, "\n"));
        sp_triton_buffer buffer = {0};
        if (read_line(arena, sp_text_string(&line), &buffer))
            *SP_PUSH(arena, buffers, *count) = buffer;
    }
    return buffers;
}
