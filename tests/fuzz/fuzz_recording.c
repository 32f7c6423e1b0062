/* A stored recording. */
#include "../unit/recordings.h"

typedef struct {
    sp_arena *arena;
    const uint8_t *bytes;
    size_t size;
} recording_input;

static void read_input(void *data)
{
    const recording_input *input = data;
    check_any_bytes(input->arena, input->bytes, input->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    recording_input input = {sp_arena_new(), bytes, size};
    CHECK(input.arena && sp_arena_try(input.arena, read_input, &input), "out of memory");
    sp_arena_free(input.arena);
    return 0;
}
