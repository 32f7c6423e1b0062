/* A fuzz target defines fuzz(), which gets each input as a source that has been loaded. */
#ifndef SP_TESTS_FUZZ_H
#define SP_TESTS_FUZZ_H

#include "../unit/check.h"
#include "input/source.h"

#include <string.h>

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source);

/* No text of a user's may reach a terminal as anything but text. */
static inline void check_printable(const sp_text *text)
{
    for (size_t at = 0; at < text->length;) {
        uint32_t code;
        int length = sp_utf8_decode(text->data + at, text->length - at, &code);
        CHECK(length && (code == '\n' || !sp_is_control(code)), "at byte %zu of %s", at,
              text->data);
        at += (size_t)length;
    }
}

typedef struct {
    sp_arena *arena;
    const char *bytes;
    size_t length;
} fuzz_input;

static void fuzz_body(void *data)
{
    const fuzz_input *input = data;
    sp_findings findings = {.arena = input->arena};
    const sp_source *source =
        sp_source_from(input->arena, &findings, "in", input->bytes, input->length, SP_MAX_FILE_MIB);
    if (source)
        fuzz(input->arena, &findings, source);
    sp_text said = {.arena = input->arena};
    sp_findings_write(&said, &findings);
    check_printable(&said);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_input input = {sp_arena_new(), (const char *)bytes, length};
    CHECK(input.arena && sp_arena_try(input.arena, fuzz_body, &input), "out of memory");
    sp_arena_free(input.arena);
    return 0;
}

#endif
